package dev.graphmill.facts.shape;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.tensorflow.proto.DataType;

/** {@link ShapeFits} and {@link OpRanks}, less the cases in which TensorFlow is more lenient. */
final class SureRefusals {
  private SureRefusals() {}

  static boolean refuses(Node node) {
    return !(ShapeFits.fits(node) && OpRanks.fit(node)) && !isDoubtful(node);
  }

  private static boolean isDoubtful(Node node) {
    return switch (node.op()) {
      case "Range", "SigmoidGrad", "TanhGrad", "SoftmaxCrossEntropyWithLogits" -> true;
      case "GatherV2" -> node.attrs.integer("batch_dims") < 0;
      case "ArgMax", "ArgMin" -> node.attrs.type("Tidx") == DataType.DT_INT16;
      case "StridedSlice" ->
          node.attrs.type("Index") == DataType.DT_INT16
              || hasEmptyInput(node)
              || hasStrayEllipsis(node);
      case "Conv2D", "Conv3D", "DepthwiseConv2dNative" -> hasEmptyInput(node);
      case "AvgPool", "MaxPool", "AvgPool3D", "MaxPool3D" ->
          hasEmptyInput(node) || leavesTheImage(node, "strides") || leavesTheImage(node, "ksize");
      default -> false;
    };
  }

  private static boolean hasEmptyInput(Node node) {
    return IntStream.range(0, node.inputCount())
        .anyMatch(slot -> Arrays.stream(node.shape(slot).dims()).anyMatch(size -> size == 0));
  }

  private static boolean hasStrayEllipsis(Node node) {
    long steps = node.shape(1).dim(0);
    return steps >= 0 && node.attrs.integer("ellipsis_mask") >> steps != 0;
  }

  /** Whether a window spans, or steps over, the batch or the channels. */
  private static boolean leavesTheImage(Node node, String attr) {
    long[] sizes = node.attrs.integers(attr);
    return sizes.length > 1
        && (sizes[0] != 1 || sizes[node.channelsFirst() ? 1 : sizes.length - 1] != 1);
  }
}
