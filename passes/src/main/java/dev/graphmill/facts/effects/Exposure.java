package dev.graphmill.facts.effects;

import java.util.function.DoubleBinaryOperator;

/**
 * What the rest of a graph makes of a small error in one float tensor.
 *
 * @param scales the constant factors that the error is multiplied by: one, or one for each channel
 * @param isAbsolute whether the scaled tensor meets a sum or a bounded function, after which the
 *     size of the error counts, and not its ratio to the tensor's own values
 * @param gain how many times further cancellation magnifies a relative error; may be infinite
 * @param isSingular whether the tensor is divided by, or meets another function that is steep at 0
 * @param isRounded whether the last digit can decide an element of an answer, as with Floor
 * @param isCompared whether it can decide a choice, as with ArgMax or Greater
 */
@SuppressWarnings("ArrayRecordComponent") // never changed, and never compared
public record Exposure(
    double[] scales,
    boolean isAbsolute,
    double gain,
    boolean isSingular,
    boolean isRounded,
    boolean isCompared) {

  private static final double[] ONE = {1};

  /** A gain past this is no artifact of the estimate, and counts behind a trained layer too. */
  private static final double LARGEST_HIDDEN_GAIN = 1e4;

  /** For a tensor that is fetched, or whose values nothing reads. */
  static final Exposure PLAIN = new Exposure(ONE, false, 1, false, false, false);

  static final Exposure ROUNDED = new Exposure(ONE, false, 1, false, true, false);
  static final Exposure COMPARED = new Exposure(ONE, false, 1, false, false, true);
  static final Exposure UNBOUNDED = PLAIN.withGain(Double.POSITIVE_INFINITY);

  /** How many times an error in the last digits of these constant values grows. */
  public double amplificationOf(double[] values) {
    return isAbsolute ? Math.max(gain, largest(product(values, scales))) : gain;
  }

  /** The same for a sum of a tensor of ordinary size and of constant terms as large as these. */
  public double amplificationOfSum(double[] terms) {
    return isSingular
        ? Double.POSITIVE_INFINITY
        : Math.max(amplificationOf(ONE), Math.max(largest(terms), largest(product(terms, scales))));
  }

  /** Whether the last digits can decide an answer or a choice. */
  public boolean isDecisive() {
    return isRounded || isCompared;
  }

  /** For a tensor with both kinds of reader. */
  Exposure join(Exposure other) {
    if (this == other) {
      return this;
    }
    return new Exposure(
        combine(scales, other.scales, Math::max),
        isAbsolute || other.isAbsolute,
        Math.max(gain, other.gain),
        isSingular || other.isSingular,
        isRounded || other.isRounded,
        isCompared || other.isCompared);
  }

  /** Before a multiplication by constants. */
  Exposure scaledBy(double[] factors) {
    return new Exposure(
        product(factors, scales), isAbsolute, gain, isSingular, isRounded, isCompared);
  }

  /** Before an op that mixes or moves channels. */
  Exposure acrossChannels() {
    return scales.length == 1
        ? this
        : new Exposure(
            new double[] {largestScale()}, isAbsolute, gain, isSingular, isRounded, isCompared);
  }

  /** Before an op that keeps relative errors as they are, and whose result has an ordinary size. */
  Exposure relative(boolean singular) {
    return new Exposure(ONE, false, amplificationOf(ONE), singular, isRounded, isCompared);
  }

  /** Before a sum with constants as large as these, which may cancel unless all is positive. */
  Exposure summed(double[] terms, boolean mayCancel) {
    double cancelled =
        isSingular && mayCancel ? Double.POSITIVE_INFINITY : largest(product(terms, scales));
    return new Exposure(scales, true, Math.max(gain, cancelled), false, isRounded, isCompared);
  }

  /** Before a layer whose own sums come out differently on each of TensorFlow's kernels. */
  public Exposure behindNoise() {
    double all = amplificationOfSum(ONE);
    return new Exposure(ONE, false, all > LARGEST_HIDDEN_GAIN ? all : 1, false, isRounded, false);
  }

  /** For a function's argument, given what its caller does with the results. */
  Exposure followedBy(Exposure results) {
    Exposure outside = results.acrossChannels().scaledBy(new double[] {largestScale()});
    return join(isAbsolute ? outside.summed(ONE, true) : outside)
        .withGain(gain * results.largestScale());
  }

  Exposure withGain(double atLeast) {
    return new Exposure(
        scales, isAbsolute, Math.max(gain, atLeast), isSingular, isRounded, isCompared);
  }

  double largestScale() {
    return largest(scales);
  }

  private static double[] product(double[] values, double[] factors) {
    return combine(values, factors, (value, factor) -> Math.abs(value) * factor);
  }

  private static double[] combine(double[] left, double[] right, DoubleBinaryOperator operator) {
    boolean aligned = left.length == right.length || left.length == 1 || right.length == 1;
    if (!aligned || left.length == 0) {
      return new double[] {operator.applyAsDouble(largest(left), largest(right))};
    }
    double[] combined = new double[Math.max(left.length, right.length)];
    for (int index = 0; index < combined.length; index++) {
      combined[index] =
          operator.applyAsDouble(
              left[left.length == 1 ? 0 : index], right[right.length == 1 ? 0 : index]);
    }
    return combined;
  }

  /** NaN is passed over: it stays NaN whatever its last digit is. */
  static double largest(double[] values) {
    double largest = 0;
    for (double value : values) {
      largest = Math.abs(value) > largest ? Math.abs(value) : largest;
    }
    return largest;
  }
}
