package dev.graphmill.verify;

import org.jspecify.annotations.Nullable;

/**
 * What TensorFlow said of a rewrite.
 *
 * @param reason how the graphs differed, why they were not run, or what was left out
 */
public record Verdict(Outcome outcome, @Nullable String reason) {
  /** The values of the column {@code verified}. */
  public enum Outcome {
    EQUAL("equal"),
    DIFFERENT("different"),
    NOT_RUN("not-run");

    private final String label;

    Outcome(String label) {
      this.label = label;
    }

    public String label() {
      return label;
    }
  }

  public static Verdict notRun(String reason) {
    return new Verdict(Outcome.NOT_RUN, reason);
  }

  static Verdict different(String reason) {
    return new Verdict(Outcome.DIFFERENT, reason);
  }
}
