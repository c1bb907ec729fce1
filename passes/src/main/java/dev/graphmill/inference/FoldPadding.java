package dev.graphmill.inference;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.shape.Shape;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import org.tensorflow.proto.DataType;

/** {@code Conv2D(Pad(x), padding=VALID)} becomes a convolution that pads for itself. */
public final class FoldPadding implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
              "fold-padding",
              "Absorbs a zero Pad of height and width into the convolution after it.")
          .mayChange(
              "The last digits of float results. Explicit padding needs TensorFlow 2.3 or later.")
          .tolerance(1e-5);

  private static final OpSet PAD = OpSet.of("Pad");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(LinearOp.CONVOLUTIONS)) {
      int pad = body.inputNode(node, 0);
      Tensor amounts =
          body.is(pad, PAD) && rewriter.hasSoleConsumer(pad)
              ? rewriter.constantInput(pad, 1)
              : null;
      Attrs attrs = body.attrs(node);
      if (amounts == null
          || amounts.size() != 8
          || attrs.type("T") != DataType.DT_FLOAT
          || !attrs.string("padding").equals("VALID")) {
        continue;
      }
      long[] paddings = amounts.toLongs();
      int height = attrs.string("data_format").startsWith("NC") ? 2 : 1;
      if (!fitsWindow(rewriter, node, paddings, height)) {
        continue;
      }
      boolean same = isSame(rewriter, node, paddings, height);
      if (rewriter.skipProducer(node, 0)) {
        rewriter.setAttr(node, "padding", AttrValues.of(same ? "SAME" : "EXPLICIT"));
        if (!same) {
          rewriter.setAttr(node, "explicit_paddings", AttrValues.integers(paddings));
        }
      }
    }
  }

  /** Only height and width are padded, and by less than the window, as every kernel supports. */
  private static boolean fitsWindow(Rewriter rewriter, int node, long[] paddings, int height) {
    Shape filter = rewriter.shapes().input(node, 1).shape();
    for (int index = 0; index < paddings.length; index++) {
      int spatial = index / 2 - height;
      long limit = spatial == 0 || spatial == 1 ? filter.dim(spatial) : 1;
      if (paddings[index] < 0 || paddings[index] >= limit) {
        return false;
      }
    }
    return Arrays.stream(rewriter.body().attrs(node).integers("dilations"))
        .allMatch(rate -> rate == 1);
  }

  /** SAME is what every runtime and converter knows, so it is used where it pads alike. */
  private static boolean isSame(Rewriter rewriter, int node, long[] paddings, int height) {
    Shape input = rewriter.shapes().input(rewriter.body().inputNode(node, 0), 0).shape();
    Shape filter = rewriter.shapes().input(node, 1).shape();
    long[] strides = rewriter.body().attrs(node).integers("strides");
    for (int axis = height; axis < height + 2; axis++) {
      if (strides.length != 4 || strides[axis] < 1 || (strides[axis] > 1 && input.dim(axis) < 0)) {
        return false;
      }
      long lastStep =
          strides[axis] == 1 ? 1 : Math.floorMod(input.dim(axis) - 1, strides[axis]) + 1;
      long total = Math.max(0, filter.dim(axis - height) - lastStep);
      if (paddings[2 * axis] != total / 2 || paddings[2 * axis + 1] != total - total / 2) {
        return false;
      }
    }
    return true;
  }
}
