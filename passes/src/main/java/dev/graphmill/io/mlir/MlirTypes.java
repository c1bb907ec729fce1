package dev.graphmill.io.mlir;

import dev.graphmill.ops.Types;
import java.util.Locale;
import java.util.stream.Collectors;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorShapeProto;

/** TensorFlow's types and shapes, as MLIR spells them. */
public final class MlirTypes {
  private MlirTypes() {}

  public static String element(DataType type) {
    if (Types.isRef(type)) {
      String base =
          switch (Types.base(type)) {
            case DT_FLOAT -> "f32";
            case DT_DOUBLE -> "f64";
            default -> plain(Types.base(type)).replace("_", "");
          };
      return "!tf_type." + base + "ref";
    }
    return switch (type) {
      case DT_HALF -> "f16";
      case DT_BFLOAT16 -> "bf16";
      case DT_FLOAT -> "f32";
      case DT_DOUBLE -> "f64";
      case DT_BOOL -> "i1";
      case DT_INT4, DT_INT8, DT_INT16, DT_INT32, DT_INT64 -> plain(type).replace("int", "i");
      case DT_UINT4, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64 -> plain(type).replace("uint", "ui");
      case DT_COMPLEX64 -> "complex<f32>";
      case DT_COMPLEX128 -> "complex<f64>";
      case DT_FLOAT8_E5M2 -> "f8E5M2";
      case DT_FLOAT8_E4M3FN -> "f8E4M3FN";
      default -> "!tf_type." + plain(type);
    };
  }

  static String unranked(String element) {
    return "tensor<*x" + element + ">";
  }

  static String tensor(TensorShapeProto shape, String element) {
    return "tensor<"
        + dimensions(shape)
        + (shape.getDimCount() > 0 || shape.getUnknownRank() ? "x" : "")
        + element
        + ">";
  }

  /** Such as {@code ?x2}; empty for a scalar and {@code *} for an unknown rank. */
  static String dimensions(TensorShapeProto shape) {
    if (shape.getUnknownRank()) {
      return "*";
    }
    return shape.getDimList().stream()
        .map(dim -> dim.getSize() < 0 ? "?" : Long.toString(dim.getSize()))
        .collect(Collectors.joining("x"));
  }

  private static String plain(DataType type) {
    return type.name().substring("DT_".length()).toLowerCase(Locale.ROOT);
  }
}
