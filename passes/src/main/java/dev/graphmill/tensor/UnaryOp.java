package dev.graphmill.tensor;

import org.tensorflow.proto.DataType;

/** Element-wise operations on one tensor. */
public enum UnaryOp {
  NEG,
  ABS,
  SQUARE,
  SQRT,
  RSQRT,
  RECIPROCAL,
  FLOOR,
  CEIL,
  /** Halves go to the even neighbour. */
  ROUND,
  SIGN,
  RELU,
  RELU6,
  LOGICAL_NOT,
  EXP,
  LOG,
  TANH,
  SIGMOID,
  SIN,
  COS;

  /**
   * Whether results have TensorFlow's bits, NaN payloads aside. TensorFlow approximates the other
   * ops, in ways that vary with the processor, so they agree to a few units in the last place.
   */
  public boolean isExact(DataType dtype) {
    return switch (this) {
      case SQRT, RSQRT, RECIPROCAL, EXP, LOG, TANH, SIGMOID, SIN, COS ->
          !DataTypes.isFloating(dtype);
      default -> true;
    };
  }
}
