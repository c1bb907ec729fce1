package dev.graphmill.tensor;

/**
 * The inner loops over float32 weights. Every implementation gives the same bits.
 *
 * <p>Arrays of bytes hold little-endian elements. An {@code ...At} is a byte offset, and a {@code
 * count} is a number of elements. Per-element parameters start at index 0 of their array.
 */
public interface Kernels {
  /** The operations of {@link #arithmetic}. */
  enum Arithmetic {
    ADD,
    SUB,
    MUL,
    DIV
  }

  /** The fastest kernels that this JVM can run. */
  static Kernels get() {
    return KernelProvider.BEST;
  }

  /**
   * The kernels for one tensor. Vector code is very slow until it has been compiled, and small
   * tensors would never earn that back.
   */
  static Kernels forSize(int elements) {
    return elements < 1 << 15 ? scalar() : get();
  }

  static Kernels scalar() {
    return KernelProvider.SCALAR;
  }

  /** {@code scalar}, or {@code vector-} and the width in bits. */
  String name();

  /** {@code out = a op b}, with every NaN made the canonical one. */
  void arithmetic(
      Arithmetic op, byte[] a, int aAt, byte[] b, int bAt, byte[] out, int outAt, int count);

  /** {@code out[i] = in[i] * factors[i]}, computed in double and rounded once. */
  void scale(byte[] in, int inAt, double[] factors, byte[] out, int outAt, int count);

  /**
   * Raises each {@code largest[i]} to the bits of {@code |in[i]|}. As integers, those bits sort as
   * the magnitudes do, with infinity and then NaN on top.
   */
  void raiseToMagnitudes(byte[] in, int inAt, int[] largest, int count);

  /** Whether some element is non-zero and no larger than the smallest normal float. */
  boolean anyTiny(byte[] in, int inAt, int count);

  /**
   * {@code out[i] = in[i] / steps[i]} as int8, rounded half away from zero. The quotients must be
   * within 127 of zero.
   *
   * @return the largest difference between an element and its dequantized value
   */
  float quantize(byte[] in, int inAt, Steps steps, byte[] out, int outAt, int count);

  /** Casts int32 to float32. */
  void intsToFloats(byte[] in, int inAt, byte[] out, int outAt, int count);

  /** Casts int8 to float32. */
  void bytesToFloats(byte[] in, int inAt, byte[] out, int outAt, int count);

  /** The real value of one quantization step, per element, in the forms that the loops need. */
  final class Steps {
    final double[] exact;
    final float[] stored;
    final float[] inverse;

    public Steps(double[] steps) {
      exact = steps.clone();
      stored = new float[steps.length];
      inverse = new float[steps.length];
      for (int index = 0; index < steps.length; index++) {
        stored[index] = (float) steps[index];
        inverse[index] = (float) (1 / steps[index]);
      }
    }
  }
}
