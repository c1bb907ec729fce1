package dev.graphmill.tensor;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * TensorFlow's CPU arithmetic on constants. Each function returns null where TensorFlow would fail
 * or where its answer is not certain, so a caller that gets a tensor may fold with it.
 *
 * <p>A result may take up to 2 GiB. Callers that want less check the result's shape first.
 */
public final class TensorMath {
  /** TensorFlow has no broadcasting kernel past this many runs of like axes. */
  private static final int MAX_BROADCAST_RUNS = 5;

  private TensorMath() {}

  /** The shape that both broadcast to, or null if they do not. */
  public static long @Nullable [] broadcastShape(long[] a, long[] b) {
    long[] shape = new long[Math.max(a.length, b.length)];
    int runs = 0;
    int previous = Integer.MIN_VALUE;
    for (int back = 1; back <= shape.length; back++) {
      long x = back <= a.length ? a[a.length - back] : 1;
      long y = back <= b.length ? b[b.length - back] : 1;
      if (x != y && x != 1 && y != 1) {
        return null;
      }
      shape[shape.length - back] = x == 1 ? y : x;
      int stretched = Boolean.compare(x == 1, y == 1);
      if ((x != 1 || y != 1) && stretched != previous) {
        runs++;
        previous = stretched;
      }
    }
    return runs > MAX_BROADCAST_RUNS ? null : shape;
  }

  public static @Nullable Tensor binary(BinaryOp op, Tensor a, Tensor b) {
    long[] shape = broadcastShape(a.shape(), b.shape());
    if (shape == null || a.dtype() != b.dtype()) {
      return null;
    }
    Tensor left = broadcastTo(a, shape);
    Tensor right = broadcastTo(b, shape);
    return left == null || right == null ? null : BinaryMath.apply(op, left, right);
  }

  public static @Nullable Tensor unary(UnaryOp op, Tensor a) {
    return UnaryMath.apply(op, a);
  }

  /** {@code Cast} with {@code Truncate} off. */
  public static @Nullable Tensor cast(Tensor a, DataType target) {
    return UnaryMath.cast(a, target);
  }

  /** Axes may count from the back. Float sums that depend on their order are declined. */
  public static @Nullable Tensor reduce(ReduceOp op, Tensor a, int[] axes, boolean keepDims) {
    return Reductions.apply(op, a, axes, keepDims);
  }

  public static @Nullable Tensor transpose(Tensor a, int[] perm) {
    return Movement.transpose(a, perm);
  }

  /** Along each axis, {@code sizes} elements from {@code begin}, {@code stride} apart. */
  public static @Nullable Tensor stridedSlice(Tensor a, long[] begin, long[] stride, long[] sizes) {
    return Movement.stridedSlice(a, begin, stride, sizes);
  }

  public static @Nullable Tensor concat(List<Tensor> parts, int axis) {
    return Movement.concat(parts, axis);
  }

  /** {@code GatherV2} without batch dimensions. */
  public static @Nullable Tensor gather(Tensor params, Tensor indices, int axis) {
    return Movement.gather(params, indices, axis);
  }

  public static @Nullable Tensor tile(Tensor a, long[] multiples) {
    return Movement.tile(a, multiples);
  }

  public static @Nullable Tensor broadcastTo(Tensor a, long[] shape) {
    return Movement.broadcastTo(a, shape);
  }

  /** {@code SelectV2}: all three tensors broadcast. */
  public static @Nullable Tensor select(Tensor condition, Tensor a, Tensor b) {
    long[] branches = broadcastShape(a.shape(), b.shape());
    long[] shape = branches == null ? null : broadcastShape(condition.shape(), branches);
    if (shape == null || condition.dtype() != DataType.DT_BOOL || a.dtype() != b.dtype()) {
      return null;
    }
    Tensor mask = broadcastTo(condition, shape);
    Tensor left = broadcastTo(a, shape);
    Tensor right = broadcastTo(b, shape);
    return mask == null || left == null || right == null
        ? null
        : Movement.select(mask, left, right);
  }

  /**
   * Multiplies float32 element i by {@code factors[(i / innerRun) % factors.length]}, in double,
   * and rounds once.
   */
  public static @Nullable Tensor scaleChannels(Tensor weights, double[] factors, int innerRun) {
    return Channels.scale(Kernels.forSize(weights.size()), weights, factors, innerRun);
  }

  /** Finite float32 weights as int8, with one scale for the whole tensor. */
  public static @Nullable Quantized quantize(Tensor weights) {
    return Channels.quantize(
        Kernels.forSize(weights.size()), weights, DataType.DT_INT8, new long[0]);
  }

  /** Finite float32 weights as qint8, with one scale per index of the last axis. */
  public static @Nullable Quantized quantizeChannels(Tensor weights) {
    if (weights.rank() == 0) {
      return null;
    }
    long[] channels = {weights.dim(weights.rank() - 1)};
    return Channels.quantize(Kernels.forSize(weights.size()), weights, DataType.DT_QINT8, channels);
  }
}
