package dev.graphmill.verify;

import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** Compares two results. */
final class Difference {
  private Difference() {}

  /**
   * How they differ, or null if they agree. Floats agree within {@code tolerance} times the largest
   * finite magnitude of {@code before}, or times 1, with NaNs and infinities in the same places.
   */
  static @Nullable String between(Tensor before, Tensor after, double tolerance) {
    if (before.dtype() != after.dtype() || !Arrays.equals(before.shape(), after.shape())) {
      return "was " + describe(before) + " and is " + describe(after);
    }
    if (before.equals(after)) {
      return null;
    }
    if (DataTypes.isComplex(before.dtype())) {
      return between(parts(before), parts(after), tolerance);
    }
    if (!DataTypes.isFloating(before.dtype())) {
      return "has other values";
    }
    double scale = 1;
    double worst = 0;
    for (int index = 0; index < before.size(); index++) {
      double x = before.getDouble(index);
      double y = after.getDouble(index);
      if (Double.isFinite(x) && Double.isFinite(y)) {
        scale = Math.max(scale, Math.abs(x));
        worst = Math.max(worst, Math.abs(x - y));
      } else if (Double.compare(x, y) != 0) {
        return "was " + x + " and is " + y + " at element " + index;
      }
    }
    return worst <= tolerance * scale
        ? null
        : String.format(Locale.ROOT, "differs by %.3g, past %.3g", worst, tolerance * scale);
  }

  private static String describe(Tensor tensor) {
    return tensor.dtype() + Arrays.toString(tensor.shape());
  }

  private static Tensor parts(Tensor complex) {
    byte[] bytes = new byte[(int) complex.byteSize()];
    complex.bytes().get(bytes);
    boolean single = complex.dtype() == DataType.DT_COMPLEX64;
    long[] shape = {2L * complex.size()};
    return Tensor.wrap(single ? DataType.DT_FLOAT : DataType.DT_DOUBLE, shape, bytes, 0);
  }
}
