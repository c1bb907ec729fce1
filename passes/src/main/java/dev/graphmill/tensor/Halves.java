package dev.graphmill.tensor;

/** The two 16-bit float formats. Narrowing rounds to nearest, ties to even. */
final class Halves {
  private static final float HALF_OVERFLOW = 65520f;
  private static final float HALF_MIN_NORMAL = 0x1p-14f;

  private Halves() {}

  static float halfToFloat(int half) {
    int sign = (half & 0x8000) << 16;
    int exponent = (half >> 10) & 0x1f;
    int fraction = half & 0x3ff;
    if (exponent == 0) {
      return Float.intBitsToFloat(sign | Float.floatToRawIntBits(fraction * 0x1p-24f));
    }
    int widened = exponent == 0x1f ? 0xff : exponent + 127 - 15;
    return Float.intBitsToFloat(sign | widened << 23 | fraction << 13);
  }

  static int floatToHalf(float value) {
    int sign = (Float.floatToRawIntBits(value) >>> 16) & 0x8000;
    float magnitude = Math.abs(value);
    if (Float.isNaN(value)) {
      return sign | 0x7e00;
    }
    if (magnitude >= HALF_OVERFLOW) {
      return sign | 0x7c00;
    }
    if (magnitude < HALF_MIN_NORMAL) {
      return sign | (int) Math.rint(magnitude * 0x1p24f);
    }
    return sign | (roundOff(Float.floatToRawIntBits(magnitude), 13) - ((127 - 15) << 10));
  }

  static float bfloatToFloat(int bfloat) {
    return Float.intBitsToFloat(bfloat << 16);
  }

  static int floatToBfloat(float value) {
    int bits = Float.floatToRawIntBits(value);
    return Float.isNaN(value) ? ((bits >>> 16) & 0x8000) | 0x7fc0 : roundOff(bits, 16);
  }

  private static int roundOff(int bits, int dropped) {
    return (bits + (1 << (dropped - 1)) - 1 + ((bits >>> dropped) & 1)) >>> dropped;
  }
}
