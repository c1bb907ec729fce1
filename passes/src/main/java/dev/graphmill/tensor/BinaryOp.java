package dev.graphmill.tensor;

import org.tensorflow.proto.DataType;

/** Element-wise operations on two tensors. */
public enum BinaryOp {
  ADD,
  SUB,
  MUL,
  /** {@code RealDiv} and {@code Div}: integers truncate. */
  DIV,
  FLOOR_DIV,
  FLOOR_MOD,
  TRUNCATE_DIV,
  TRUNCATE_MOD,
  MAXIMUM,
  MINIMUM,
  SQUARED_DIFFERENCE,
  POW,
  EQUAL,
  NOT_EQUAL,
  LESS,
  LESS_EQUAL,
  GREATER,
  GREATER_EQUAL,
  LOGICAL_AND,
  LOGICAL_OR;

  /** Whether results have TensorFlow's bits, NaN payloads aside, and not just its first digits. */
  public boolean isExact(DataType dtype) {
    return this != POW || !DataTypes.isFloating(dtype);
  }

  public boolean isComparison() {
    return switch (this) {
      case EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL -> true;
      default -> false;
    };
  }
}
