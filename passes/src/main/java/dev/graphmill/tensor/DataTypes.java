package dev.graphmill.tensor;

import org.tensorflow.proto.DataType;

/** What the kernels know about each element type. */
public final class DataTypes {
  private DataTypes() {}

  /** Bytes per element, or 0 for strings and for types that a {@link Tensor} cannot hold. */
  public static int width(DataType dtype) {
    return switch (dtype) {
      case DT_BOOL, DT_INT8, DT_UINT8, DT_QINT8, DT_QUINT8 -> 1;
      case DT_INT16, DT_UINT16, DT_QINT16, DT_QUINT16, DT_HALF, DT_BFLOAT16 -> 2;
      case DT_FLOAT, DT_INT32, DT_UINT32, DT_QINT32 -> 4;
      case DT_DOUBLE, DT_INT64, DT_UINT64, DT_COMPLEX64 -> 8;
      case DT_COMPLEX128 -> 16;
      default -> 0;
    };
  }

  /** Real floating-point types. */
  public static boolean isFloating(DataType dtype) {
    return switch (dtype) {
      case DT_FLOAT, DT_DOUBLE, DT_HALF, DT_BFLOAT16 -> true;
      default -> false;
    };
  }

  /** Plain integers: neither bool nor quantized. */
  public static boolean isInteger(DataType dtype) {
    return switch (dtype) {
      case DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64 -> true;
      default -> false;
    };
  }

  public static boolean isComplex(DataType dtype) {
    return dtype == DataType.DT_COMPLEX64 || dtype == DataType.DT_COMPLEX128;
  }

  static boolean isUnsigned(DataType dtype) {
    return switch (dtype) {
      case DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_QUINT8, DT_QUINT16, DT_BOOL -> true;
      default -> false;
    };
  }
}
