package dev.graphmill.engine;

import dev.graphmill.verify.Measurement;
import dev.graphmill.verify.Measurement.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that was measured of one form, beside the original. */
record Gains(List<Measurement> all) {
  /** Repeats of one model differ by about this much. */
  private static final double NOISE = 0.95;

  /** Peak memory varies by this much in any process, however small the model. */
  private static final long MEMORY_NOISE_BYTES = 8 << 20;

  /** The geometric mean; null if nothing of this kind was measured. */
  @Nullable Double of(Kind kind) {
    OptionalDouble log = stream(kind).mapToDouble(one -> Math.log(one.gain())).average();
    return log.isPresent() ? Math.exp(log.getAsDouble()) : null;
  }

  @Nullable Double mean(Kind kind, ToDoubleFunction<Measurement> figure) {
    OptionalDouble mean = stream(kind).mapToDouble(figure).average();
    return mean.isPresent() ? mean.getAsDouble() : null;
  }

  /** Start, memory and latency count alike. */
  double score() {
    return Math.cbrt(
        Stream.of(Kind.values())
            .mapToDouble(kind -> Objects.requireNonNullElse(of(kind), 1.0))
            .reduce(1, (one, other) -> one * other));
  }

  /**
   * In what the form is worse than the original beyond the spread of its turns; empty if in
   * nothing.
   */
  List<String> losses() {
    return all.stream()
        .filter(
            one ->
                one.gainHigh() < NOISE
                    && (one.kind() != Kind.MEMORY
                        || one.after() - one.before() > MEMORY_NOISE_BYTES))
        .map(
            one ->
                one.kind() == Kind.STEP ? "step at batch size " + one.rows() : one.kind().label())
        .toList();
  }

  /**
   * As {@link #losses()}, and memory too if only the original's could be measured: the process may
   * have been ended for taking too much.
   */
  List<String> lossesOrGaps(boolean originalWasWeighed) {
    List<String> losses = new ArrayList<>(losses());
    if (originalWasWeighed && of(Kind.MEMORY) == null) {
      losses.add("memory, which could be measured only for the original");
    }
    return losses;
  }

  /**
   * Whether this form is clearly better in all, and gives up nothing for that. Both have the same
   * measurements.
   */
  boolean beats(Gains other) {
    return score() * Math.cbrt(NOISE) > other.score()
        && all.size() == other.all.size()
        && IntStream.range(0, all.size())
            .allMatch(index -> all.get(index).gain() >= NOISE * other.all.get(index).gainLow());
  }

  /** The original, measured beside itself. */
  Gains ofOriginal() {
    return new Gains(
        all.stream()
            .map(
                one ->
                    new Measurement(
                        one.kind(), one.rows(), one.turns(), one.before(), one.before(), 1, 1, 1))
            .toList());
  }

  private Stream<Measurement> stream(Kind kind) {
    return all.stream().filter(one -> one.kind() == kind);
  }
}
