package dev.graphmill.simplify;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.shape.Shape;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * {@code Reshape(Squeeze(x), s)} becomes {@code Reshape(x, s)}, and two Transposes become one. Only
 * elements move, so results are exact.
 */
public final class MergeLayoutOps implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "merge-layout-ops",
          "Merges chains of reshapes or of transposes, and a reshape into the reduction before it.");

  private static final OpSet RESHAPE = OpSet.of("Reshape");
  private static final OpSet RESHAPING = OpSet.of("Reshape", "Squeeze", "ExpandDims");
  private static final OpSet REDUCTIONS =
      OpSet.of("Sum", "Prod", "Min", "Max", "Mean", "All", "Any");
  private static final OpSet TRANSPOSE = OpSet.of("Transpose");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.topologicalOrder()) {
      if (body.is(node, RESHAPING) && body.is(body.inputNode(node, 0), RESHAPING)) {
        mergeReshapes(body, rewriter, node);
      } else if (body.is(node, RESHAPING) && body.is(body.inputNode(node, 0), REDUCTIONS)) {
        keepReducedAxes(body, rewriter, node);
      } else if (body.is(node, TRANSPOSE) && body.is(body.inputNode(node, 0), TRANSPOSE)) {
        mergeTransposes(body, rewriter, node);
      }
    }
  }

  private static void mergeReshapes(Body body, Rewriter rewriter, int outer) {
    int inner = body.inputNode(outer, 0);
    if (body.is(outer, RESHAPE)) {
      rewriter.skipProducer(outer, 0);
    } else if (rewriter.canRedefine(outer)) {
      Shape origin = rewriter.shapes().input(inner, 0).shape();
      if (origin.isSameAs(rewriter.shapes().shape(Output.of(outer)))
          && canDropOtherInputs(rewriter, outer)
          && rewriter.skipProducer(outer, 0)) {
        rewriter.redefineAsIdentity(outer, 0);
      }
    }
  }

  /** A reshape that only puts the reduced axes back becomes the reduction, with keep_dims. */
  private static void keepReducedAxes(Body body, Rewriter rewriter, int reshape) {
    int reduction = body.inputNode(reshape, 0);
    Tensor axes = rewriter.constantInput(reduction, 1);
    if (axes == null
        || !Types.isIndex(axes.dtype())
        || !rewriter.hasSoleConsumer(reduction)
        || !rewriter.canRemove(reduction)
        || !rewriter.canRedefine(reduction)
        || !rewriter.canRedefine(reshape)
        || body.deviceId(reduction) != body.deviceId(reshape)
        || rewriter.mayBeOverwritten(body.input(reduction, 0))) {
      return;
    }
    long[] kept = rewriter.shapes().input(reduction, 0).shape().dims();
    for (long axis : axes.toLongs()) {
      if (axis < -kept.length || axis >= kept.length) {
        return;
      }
      kept[Math.floorMod(axis, kept.length)] = 1;
    }
    int[] dependencies =
        rewriter.dependenciesOn(body.dataInputs(reshape).subList(1, body.dataInputCount(reshape)));
    boolean restores =
        kept.length > 0 && Shape.of(kept).isSameAs(rewriter.shapes().shape(Output.of(reshape)));
    if (restores
        && dependencies != null
        && Arrays.stream(dependencies).noneMatch(node -> node == reduction)) {
      rewriter.redefine(
          reshape,
          NodeSpec.copyOf(body, reduction)
              .without(Attrs.OUTPUT_SHAPES)
              .attr("keep_dims", AttrValues.of(true))
              .inputs(body.dataInputs(reduction))
              .controls(dependencies)
              .controls(body.controlInputs(reduction)));
      rewriter.remove(reduction);
    }
  }

  private static boolean canDropOtherInputs(Rewriter rewriter, int node) {
    List<Output> inputs = rewriter.body().dataInputs(node);
    return rewriter.dependenciesOn(inputs.subList(1, inputs.size())) != null;
  }

  private static void mergeTransposes(Body body, Rewriter rewriter, int outer) {
    Tensor second = rewriter.constantInput(outer, 1);
    Tensor first = rewriter.constantInput(body.inputNode(outer, 0), 1);
    Tensor both =
        first == null || second == null || first.size() != second.size()
            ? null
            : TensorMath.gather(first, second, 0);

    if (both == null || second == null || !canDropOtherInputs(rewriter, outer)) {
      return;
    }
    boolean cancels = IntStream.range(0, both.size()).allMatch(axis -> both.getLong(axis) == axis);
    if ((cancels || rewriter.hasSoleConsumer(body.inputNode(outer, 0)))
        && rewriter.skipProducer(outer, 0)) {
      Tensor perm = Tensor.ofLongs(second.dtype(), second.shape(), both.toLongs());
      rewriter.replaceConstantInput(outer, 1, "perm", perm);
    }
  }
}
