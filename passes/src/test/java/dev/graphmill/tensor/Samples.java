package dev.graphmill.tensor;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.tensorflow.proto.DataType;

/** Seeded tensors, with the values on which arithmetic goes wrong. */
final class Samples {
  static final List<DataType> REAL_TYPES =
      Arrays.stream(DataType.values())
          .filter(t -> DataTypes.isFloating(t) || DataTypes.isInteger(t) || t == DataType.DT_BOOL)
          .toList();

  static final double[] FLOAT_CORNERS = {
    0,
    -0.0,
    1,
    -1,
    0.5,
    -0.5,
    1.5,
    2.5,
    -0.3,
    7,
    65504,
    65520,
    6e-8,
    1e-30,
    1e-40,
    3e38,
    -3e38,
    1e300,
    1e-310,
    0x1p31,
    Double.NaN,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY
  };

  static final long[] INTEGER_CORNERS = {
    0,
    1,
    -1,
    2,
    -7,
    3,
    127,
    -128,
    32767,
    -32768,
    16777217,
    Integer.MAX_VALUE,
    Integer.MIN_VALUE,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };

  private Samples() {}

  static Tensor corners(DataType dtype) {
    return DataTypes.isFloating(dtype)
        ? Tensor.ofDoubles(dtype, new long[] {FLOAT_CORNERS.length}, FLOAT_CORNERS)
        : Tensor.ofLongs(dtype, new long[] {INTEGER_CORNERS.length}, INTEGER_CORNERS);
  }

  /** Non-zero values of moderate size. */
  static Tensor ordinary(Random random, DataType dtype, long... shape) {
    int count = (int) Tensor.elementCount(shape);
    if (dtype == DataType.DT_STRING) {
      byte[][] strings = new byte[count][];
      Arrays.setAll(strings, i -> "x".repeat(random.nextInt(40)).getBytes(StandardCharsets.UTF_8));
      return Tensor.ofStrings(shape, strings);
    }
    if (DataTypes.isFloating(dtype)) {
      return Tensor.ofDoubles(dtype, shape, random.doubles(count, -9, 9).toArray());
    }
    long[] values = random.longs(count, dtype == DataType.DT_BOOL ? 0 : 1, 40).toArray();
    Arrays.setAll(values, i -> random.nextBoolean() ? values[i] : -values[i]);
    return Tensor.ofLongs(dtype, shape, values);
  }

  static Tensor longs(long... values) {
    return Tensor.ofLongs(DataType.DT_INT64, new long[] {values.length}, values);
  }
}
