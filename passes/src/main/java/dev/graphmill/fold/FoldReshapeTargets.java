package dev.graphmill.fold;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.shape.Shape;
import dev.graphmill.shape.Shapes;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * {@code Reshape(x, Pack(batch, 7, 64))} becomes {@code Reshape(x, [-1, 7, 64])}. Whenever the
 * original runs, the one unknown size is the only one that fits.
 */
public final class FoldReshapeTargets implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "fold-reshape-targets",
          "Replaces a computed Reshape target with one unknown size by a constant with -1.");

  private static final OpSet RESHAPE = OpSet.of("Reshape");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(RESHAPE)) {
      Output target = body.input(node, 1);
      if (rewriter.constantNode(target) != Body.NONE || rewriter.isFed(node)) {
        continue;
      }
      long[] sizes = constantTarget(rewriter.shapes(), node);
      int[] dependencies = sizes == null ? null : rewriter.dependenciesOn(List.of(target));
      if (sizes != null && dependencies != null) {
        Tensor value =
            Tensor.ofLongs(body.attrs(node).type("Tshape"), new long[] {sizes.length}, sizes);
        rewriter.replaceConstantInput(node, 1, "shape", value);
      }
    }
  }

  private static long @Nullable [] constantTarget(Shapes shapes, int node) {
    Shape output = shapes.shape(Output.of(node));
    long[] sizes = output.dims();
    int open = 0;
    for (int axis = 0; axis < sizes.length; axis++) {
      // Beside a zero, -1 would be ambiguous.
      if (sizes[axis] == 0 || sizes[axis] > Integer.MAX_VALUE) {
        return null;
      }
      sizes[axis] = Math.max(-1, sizes[axis]);
      open += sizes[axis] < 0 ? 1 : 0;
    }
    return output.hasRank() && open <= 1 ? sizes : null;
  }
}
