package dev.graphmill.tensor;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** Reductions whose result does not depend on the order in which TensorFlow visits elements. */
final class Reductions {
  private Reductions() {}

  static @Nullable Tensor apply(ReduceOp op, Tensor a, int[] axes, boolean keepDims) {
    boolean[] reduced = new boolean[a.rank()];
    for (int given : axes) {
      int axis = Movement.axis(given, a.rank());
      if (axis < 0 || reduced[axis]) {
        return null;
      }
      reduced[axis] = true;
    }
    int[] kept = IntStream.range(0, a.rank()).filter(axis -> !reduced[axis]).toArray();
    IntStream gone = IntStream.range(0, a.rank()).filter(axis -> reduced[axis]);
    long[] shape =
        keepDims
            ? IntStream.range(0, a.rank()).mapToLong(i -> reduced[i] ? 1 : a.dim(i)).toArray()
            : Arrays.stream(kept).mapToLong(a::dim).toArray();
    if (!hasKernel(op, a.dtype()) || Floats.anyTiny(a)) {
      return null;
    }
    Tensor rows = Movement.transpose(a, IntStream.concat(Arrays.stream(kept), gone).toArray());
    Tensor out = Tensor.blank(a.dtype(), shape);
    if (rows == null || out == null || out.size() == 0) {
      return out;
    }
    int run = a.size() / out.size();
    if (run == 0 && (op == ReduceOp.MIN || op == ReduceOp.MAX || op == ReduceOp.MEAN)) {
      return null;
    }
    for (int row = 0; row < out.size(); row++) {
      boolean certain =
          DataTypes.isFloating(a.dtype())
              ? floatRow(op, rows, row, run, out)
              : integerRow(op, rows, row, run, out);
      if (!certain) {
        return null;
      }
    }
    return Floats.anyTiny(out) ? null : out;
  }

  private static boolean hasKernel(ReduceOp op, DataType dtype) {
    return switch (dtype) {
      case DT_BOOL -> op == ReduceOp.ALL || op == ReduceOp.ANY;
      case DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE -> op != ReduceOp.ALL && op != ReduceOp.ANY;
      case DT_HALF, DT_BFLOAT16, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16 ->
          op == ReduceOp.MIN || op == ReduceOp.MAX;
      default -> false;
    };
  }

  private static boolean integerRow(ReduceOp op, Tensor rows, int row, int run, Tensor out) {
    long result =
        switch (op) {
          case PROD, ALL -> 1;
          case MIN -> Long.MAX_VALUE;
          case MAX -> Long.MIN_VALUE;
          default -> 0;
        };
    double magnitudes = 0;
    for (int index = row * run; index < (row + 1) * run; index++) {
      long value = rows.getLong(index);
      magnitudes += Math.abs((double) value);
      result =
          switch (op) {
            case SUM, MEAN -> result + value;
            case PROD -> result * value;
            case MIN, ALL -> Math.min(result, value);
            case MAX, ANY -> Math.max(result, value);
          };
    }
    out.setLong(row, op == ReduceOp.MEAN ? result / run : result);
    // A mean's running sum may be wider than its type, so an overflow has no one answer.
    return op != ReduceOp.MEAN || magnitudes < Math.scalb(1.0, 8 * rows.width - 2);
  }

  private static boolean floatRow(ReduceOp op, Tensor rows, int row, int run, Tensor out) {
    double result = op == ReduceOp.PROD ? 1 : 0;
    double magnitudes = 0;
    double grain = Double.POSITIVE_INFINITY;
    for (int index = row * run; index < (row + 1) * run; index++) {
      double value = rows.getDouble(index);
      if (!Double.isFinite(value) || Floats.isNegativeZero(value)) {
        return false;
      }
      boolean first = index == row * run;
      result =
          switch (op) {
            case PROD -> result * value;
            case MIN -> first ? value : Math.min(result, value);
            case MAX -> first ? value : Math.max(result, value);
            default -> result + value;
          };
      magnitudes += Math.abs(value);
      grain = value == 0 ? grain : Math.min(grain, lowestBit(value));
    }
    DataType dtype = rows.dtype();
    out.setDouble(row, op == ReduceOp.MEAN ? Floats.round(dtype, result) / run : result);
    if (run <= 2 || op == ReduceOp.MIN || op == ReduceOp.MAX) {
      return true;
    }
    // Order is irrelevant when no partial result is ever rounded.
    double exactBelow = dtype == DataType.DT_FLOAT ? 0x1p24 : 0x1p53;
    return op == ReduceOp.PROD
        ? grain >= 1 && result != 0 && Math.abs(result) < exactBelow
        : !Floats.isTiny(dtype, grain)
            && magnitudes < Math.min(grain * exactBelow, Float.MAX_VALUE);
  }

  /** The largest power of two that divides a normal, non-zero value. */
  private static double lowestBit(double value) {
    long significand = Double.doubleToRawLongBits(value) | 1L << 52;
    return Math.scalb(Math.ulp(value), Long.numberOfTrailingZeros(significand));
  }
}
