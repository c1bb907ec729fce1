package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.verify.Measurement;
import dev.graphmill.verify.Measurement.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;

class GainsTest {
  private static Measurement timed(Kind kind, double gain) {
    return new Measurement(kind, 4, 9, gain, 1, gain, gain - 0.1, gain + 0.1);
  }

  private static Gains gains(double start, double megabytesAfter, double step) {
    return new Gains(
        List.of(
            timed(Kind.START, start),
            Measurement.ofMemory(40e6, megabytesAfter * 1e6),
            timed(Kind.STEP, step)));
  }

  @Test
  void aLossInAnyOfTheThreeCounts() {
    assertThat(gains(0.09, 40, 3).losses()).containsExactly("start");
    assertThat(gains(3, 60, 0.8).losses()).containsExactly("memory", "step at batch size 4");
  }

  @Test
  void aLossWithinTheSpreadDoesNot() {
    assertThat(gains(0.9, 45, 0.9).losses()).isEmpty();
  }

  @Test
  void aFormWinsOnlyIfItIsClearlyBetterAndTradesNothing() {
    assertThat(gains(2, 40, 1.5).beats(gains(2, 40, 1.2))).isTrue();
    assertThat(gains(2, 40, 1.22).beats(gains(2, 40, 1.2))).isFalse();
    assertThat(gains(1.2, 40, 9).beats(gains(2, 40, 1.2))).isFalse();
  }

  @Test
  void memoryThatOnlyTheOriginalCouldShowIsALoss() {
    Gains unweighed = new Gains(List.of(timed(Kind.START, 2), timed(Kind.STEP, 2)));
    assertThat(unweighed.lossesOrGaps(true)).singleElement().asString().startsWith("memory");
    assertThat(unweighed.lossesOrGaps(false)).isEmpty();
    assertThat(gains(2, 40, 2).lossesOrGaps(true)).isEmpty();
  }
}
