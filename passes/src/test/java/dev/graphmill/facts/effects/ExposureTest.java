package dev.graphmill.facts.effects;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ExposureTest {
  private static Exposure scaled(double... factors) {
    return Exposure.PLAIN.scaledBy(factors);
  }

  @Test
  void joinKeepsTheWorstOfEitherReader() {
    Exposure harsh = new Exposure(new double[] {3}, true, 7, true, true, true);
    assertThat(harsh.join(Exposure.PLAIN)).usingRecursiveComparison().isEqualTo(harsh);
    assertThat(Exposure.PLAIN.join(harsh)).usingRecursiveComparison().isEqualTo(harsh);
    assertThat(scaled(1).join(Exposure.PLAIN)).usingRecursiveComparison().isEqualTo(Exposure.PLAIN);
  }

  @Test
  void scalesMultiplyByChannelOnlyWhereTheChannelsLineUp() {
    assertThat(scaled(2, -5).scaledBy(new double[] {10, 1}).scales()).containsExactly(20, 5);
    assertThat(scaled(2, 5).scaledBy(new double[] {3}).scales()).containsExactly(6, 15);
    assertThat(scaled(2, 5).scaledBy(new double[] {10, 1, 1}).scales()).containsExactly(50);
    assertThat(scaled(2, 5).acrossChannels().scales()).containsExactly(5);
  }

  @Test
  void layerHidesAGainUpToItsLimit() {
    assertThat(scaled(10_000).behindNoise().gain()).isEqualTo(1);
    assertThat(scaled(10_001).behindNoise().gain()).isEqualTo(10_001);
  }

  @Test
  void callersScaleMultipliesTheFunctions() {
    Exposure whole = scaled(2).withGain(3).followedBy(scaled(5));
    assertThat(whole.scales()).containsExactly(10);
    assertThat(whole.gain()).isEqualTo(15);
    assertThat(whole.isAbsolute()).isFalse();
  }
}
