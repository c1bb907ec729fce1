package dev.graphmill.verify;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What TensorFlow said of a rewrite.
 *
 * @param reason how the graphs differed, why they were not run, or a remark on how they were
 * @param maxError see {@link Difference}; null if no results were compared
 */
public record Verdict(
    Outcome outcome,
    @Nullable String reason,
    @Nullable Double maxError,
    List<Measurement> measurements) {
  public Verdict(Outcome outcome, @Nullable String reason, @Nullable Double maxError) {
    this(outcome, reason, maxError, List.of());
  }

  /** How a comparison ended. */
  public enum Outcome {
    EQUAL,
    DIFFERENT,
    /** A mending pass changed the graph, and the result runs. */
    MENDED,
    NOT_RUN,
    /** TensorFlow cannot run the original, or one of its signatures. */
    ORIGINAL_FAILS,
    /** A request does not fit the original. */
    BAD_SAMPLE
  }

  static Verdict measured(List<Measurement> measurements) {
    return new Verdict(Outcome.EQUAL, null, null, measurements);
  }

  public static Verdict notRun(String reason) {
    return new Verdict(Outcome.NOT_RUN, reason, null);
  }

  public static Verdict badSample(String reason) {
    return new Verdict(Outcome.BAD_SAMPLE, reason, null);
  }

  static Verdict originalFails(String reason) {
    return new Verdict(Outcome.ORIGINAL_FAILS, reason, null);
  }

  static Verdict equal(double maxError) {
    return new Verdict(Outcome.EQUAL, null, maxError);
  }

  static Verdict different(String reason) {
    return new Verdict(Outcome.DIFFERENT, reason, null);
  }

  Verdict withMaxError(double error) {
    return new Verdict(outcome, reason, error);
  }

  public Verdict noting(String remark) {
    return new Verdict(
        outcome, reason == null ? remark : reason + "; " + remark, maxError, measurements);
  }

  boolean blamesOriginal() {
    return outcome == Outcome.ORIGINAL_FAILS || outcome == Outcome.BAD_SAMPLE;
  }
}
