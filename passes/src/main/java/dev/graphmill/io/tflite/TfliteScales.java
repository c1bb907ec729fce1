package dev.graphmill.io.tflite;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How the integers of a TFLite tensor stand for real numbers. */
record TfliteScales(float[] scales, long[] zeroPoints, int axis) {
  static final TfliteScales NONE = new TfliteScales(new float[0], new long[0], 0);

  private static final int SCALES = 2;
  private static final int ZERO_POINTS = 3;
  private static final int AXIS = 6;

  static TfliteScales of(@Nullable FlatTable table) {
    return table == null
        ? NONE
        : new TfliteScales(table.floats(SCALES), table.longs(ZERO_POINTS), table.int32(AXIS));
  }

  boolean isPresent() {
    return scales.length > 0;
  }

  boolean isByChannel() {
    return scales.length > 1;
  }

  /** As the interpreter has it: 0 unless one scale holds for the whole tensor. */
  float scale() {
    return scales.length == 1 ? scales[0] : 0;
  }

  long zeroPoint() {
    return scales.length == 1 && zeroPoints.length == 1 ? zeroPoints[0] : 0;
  }

  boolean isSameAs(TfliteScales other) {
    return scale() == other.scale() && zeroPoint() == other.zeroPoint();
  }

  boolean isSymmetric() {
    return Arrays.stream(zeroPoints).allMatch(point -> point == 0);
  }

  boolean hasPositiveScales() {
    return IntStream.range(0, scales.length)
        .allMatch(index -> scales[index] > 0 && Float.isFinite(scales[index]));
  }

  /**
   * Why the interpreter refuses it for a tensor of this shape, as a phrase; null if it does not.
   */
  @Nullable String faultFor(long[] shape) {
    if (!isPresent()) {
      return null;
    }
    if (scales.length != zeroPoints.length) {
      return "has " + scales.length + " scales and " + zeroPoints.length + " zero points";
    }
    if (axis < 0 || (shape.length > 0 && axis >= shape.length)) {
      return "has rank " + shape.length + ", and its scales run along axis " + axis;
    }
    return scales.length == 1 || shape.length == 0 || scales.length == shape[axis]
        ? null
        : "has " + scales.length + " scales for an axis of size " + shape[axis];
  }
}
