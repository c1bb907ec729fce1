package dev.graphmill.tables.profile;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.OpSet;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The multiply-adds of one run of a matrix product or a convolution. */
record Products(Body body, Shapes shapes) {
  /** The ops that do such work, be it countable or not. */
  static final OpSet OPS =
      OpSet.of(
          OpCatalogue.all().stream()
              .map(Op::name)
              .filter(
                  Pattern.compile(
                          "MatMul|Conv(?!er)|LSTM|GRU|CudnnRNN|Einsum|Dot|XlaCallModule|TRTEngine")
                      .asPredicate())
              .toArray(String[]::new));

  /** Null if a shape is not known, or the op is not one of those that can be counted. */
  @Nullable Long multiplyAdds(int node) {
    if (body.dataInputCount(node) < 2) {
      return null;
    }
    Output result = Output.of(node);
    Attrs attrs = body.attrs(node);
    return switch (body.opName(node)) {
      case "MatMul",
          "_FusedMatMul",
          "SparseMatMul",
          "QuantizedMatMul",
          "UniformQuantizedDotHybrid" ->
          perElement(result, node, attrs.bool("transpose_b") ? 1 : 0, 1);
      case "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3" ->
          perElement(result, node, attrs.bool("adj_y") ? -1 : -2, 1);
      case "Conv2D", "_FusedConv2D", "QuantizedConv2D", "UniformQuantizedConvolutionHybrid" ->
          perElement(result, node, 0, 3);
      case "Conv3D" -> perElement(result, node, 0, 4);
      case "DepthwiseConv2dNative" -> perElement(result, node, 0, 2);
      // A transposed convolution does the work of the convolution that it undoes.
      case "Conv2DBackpropInput" ->
          body.dataInputCount(node) == 3 ? perElement(body.input(node, 2), node, 0, 3) : null;
      case "Conv3DBackpropInputV2" ->
          body.dataInputCount(node) == 3 ? perElement(body.input(node, 2), node, 0, 4) : null;
      case "Einsum" -> einsum(node);
      default -> null;
    };
  }

  /**
   * The multiply-adds when each element of the tensor is a sum over some consecutive axes of the
   * weights, which are the node's second input.
   */
  private @Nullable Long perElement(Output tensor, int node, int firstAxis, int axes) {
    Shape weights = shape(body.input(node, 1));
    int from = firstAxis < 0 ? weights.rank() + firstAxis : firstAxis;
    long[] elements = known(shape(tensor));
    if (elements == null || !weights.hasRank() || from < 0 || from + axes > weights.rank()) {
      return null;
    }
    long[] summed = Arrays.copyOfRange(weights.dims(), from, from + axes);
    return Arrays.stream(summed).allMatch(size -> size >= 0)
        ? Costs.times(Costs.product(elements), Costs.product(summed))
        : null;
  }

  /** One multiply-add for each combination of values of the equation's indices. */
  private @Nullable Long einsum(int node) {
    String[] operands = body.attrs(node).string("equation").split("->", -1)[0].split(",", -1);
    Map<String, Long> sizeByLetter = new HashMap<>();
    for (int slot = 0; slot < Math.min(operands.length, body.dataInputCount(node)); slot++) {
      long[] dims = known(shape(body.input(node, slot)));
      String letters = operands[slot].strip().replace("...", ".");
      int dots = letters.indexOf('.');
      int spanned = dims == null ? -1 : dims.length - letters.length() + 1;
      if (dims == null || (dots < 0 ? spanned != 1 : spanned < 0)) {
        return null;
      }
      for (int axis = 0; axis < dims.length; axis++) {
        boolean inDots = dots >= 0 && axis >= dots && axis < dots + spanned;
        int position = dots < 0 || axis < dots ? axis : axis - spanned + 1;
        String letter =
            inDots ? "." + (dots + spanned - axis) : letters.substring(position, position + 1);
        sizeByLetter.merge(letter, dims[axis], Math::max);
      }
    }
    return Costs.product(sizeByLetter.values().stream().mapToLong(Long::longValue).toArray());
  }

  private static long @Nullable [] known(Shape shape) {
    return shape.isStatic() ? shape.dims() : null;
  }

  private Shape shape(Output tensor) {
    return shapes.shape(tensor);
  }
}
