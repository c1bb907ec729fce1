package dev.graphmill.verify;

import dev.graphmill.schemas.Labelled;

/**
 * What one thing costs before and after a rewrite: milliseconds, or for memory bytes.
 *
 * @param rows of the request, for a step; else 0
 * @param gain the median of the ratios of before to after, in turns taken one after the other
 * @param gainLow the lower quartile of those ratios
 */
public record Measurement(
    Kind kind,
    long rows,
    int turns,
    double before,
    double after,
    double gain,
    double gainLow,
    double gainHigh) {
  /** What is measured. */
  public enum Kind implements Labelled {
    /** Loading, and the first answer. */
    START,
    /** The peak resident memory, above that of an idle TensorFlow. */
    MEMORY,
    /** One request, once warm. */
    STEP
  }

  public static Measurement ofMemory(double bytesBefore, double bytesAfter) {
    double gain = bytesBefore / bytesAfter;
    return new Measurement(Kind.MEMORY, 0, 1, bytesBefore, bytesAfter, gain, gain, gain);
  }
}
