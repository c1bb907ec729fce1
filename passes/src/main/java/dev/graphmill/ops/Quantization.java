package dev.graphmill.ops;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How an op relates to quantized data. */
public enum Quantization {
  /** It computes on quantized tensors, or converts to or from them. */
  QUANTIZED,
  /** Float arithmetic that rounds as if it were quantized. */
  FAKE_QUANT,
  /** Quantized data crosses it with one scale and zero point, so it needs no requantizing. */
  SAME_SCALE,
  /** Its weights can be stored quantized. */
  QUANTIZABLE;

  public static final OpSet QUANTIZABLE_OPS =
      OpSet.of(
          "MatMul",
          "BatchMatMulV2",
          "Einsum",
          "Conv2D",
          "Conv3D",
          "DepthwiseConv2dNative",
          "Gather",
          "GatherV2",
          "ResourceGather",
          "XlaConvV2",
          "XlaDotV2",
          "XlaGather");

  private static final OpSet SAME_SCALE_OPS =
      OpSet.of(
          "AvgPool",
          "Concat",
          "ConcatV2",
          "ExpandDims",
          "Identity",
          "IdentityN",
          "MaxPool",
          "PadV2",
          "Rank",
          "Reshape",
          "Select",
          "SelectV2",
          "Shape",
          "ShapeN",
          "Size",
          "Squeeze",
          "Transpose");

  private static final Map<String, Quantization> BY_OP = classifyAll();

  private final String label = name().toLowerCase(Locale.ROOT).replace('_', '-');

  /** Null for every other op, and for ops that the catalogue lacks. */
  public static @Nullable Quantization of(String name) {
    return BY_OP.get(name);
  }

  private static Map<String, Quantization> classifyAll() {
    Map<String, Quantization> byOp = new HashMap<>();
    for (Op op : OpCatalogue.all()) {
      Quantization kind = classify(op);
      if (kind != null) {
        byOp.put(op.name(), kind);
      }
    }
    return byOp;
  }

  private static @Nullable Quantization classify(Op op) {
    String name = op.name();
    if (QUANTIZABLE_OPS.contains(op.id())) {
      return QUANTIZABLE;
    }
    if (SAME_SCALE_OPS.contains(op.id())) {
      return SAME_SCALE;
    }
    if (name.startsWith("FakeQuant") || name.startsWith("QuantizeAndDequantize")) {
      return FAKE_QUANT;
    }
    return name.contains("Quantiz") || name.contains("quantiz") ? QUANTIZED : null;
  }

  public String label() {
    return label;
  }
}
