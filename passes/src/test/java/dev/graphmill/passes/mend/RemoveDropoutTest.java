package dev.graphmill.passes.mend;

import static dev.graphmill.testing.PassAssert.assertPass;

import dev.graphmill.graph.Graph;
import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RemoveDropoutTest {
  private static final String NOISE =
      "x = Placeholder(shape=[?,4]); s = Shape(x); u = RandomUniform(s, dtype=float); ";

  private static PassAssert removing(String graph) {
    return assertPass(new RemoveDropout()).on(graph).fetching("y").withoutTensorFlow();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "m = GreaterEqual(u, 0.2); k = Mul(x, 1.25); y = SelectV2(m, k, 0.0)",
        "m = GreaterEqual(u, 0.2); c = Cast(m, DstT=float); k = RealDiv(x, 0.8); y = Mul(c, k)",
        "w = Sub(1.0, 0.0); r = Mul(u, w); v = Add(r, 0.0); a = Add(0.8, v); m = Floor(a); k = RealDiv(x, 0.8); y = Mul(k, m)",
        "m = Less(u, 0.8); k = Mul(x, 1.25); y = SelectV2(m, k, 0.0)",
        "a = Add(0.8, u); m = Floor(a); k = Mul(x, m); y = RealDiv(k, 0.8)",
        "p = Placeholder(); a = Add(p, u); m = Floor(a); k = RealDiv(x, p); y = Mul(k, m)"
      })
  void eachFormBecomesItsInput(String dropout) {
    Twins.assertAnswersAs(
        "x = Placeholder(shape=[?,4]); y = Identity(x)",
        removing(NOISE + dropout).leaves("RandomUniform=0"));
  }

  @Test
  void maskThatGivesTheShapeStillDoes() {
    Graph mended =
        removing(NOISE + "m = GreaterEqual(u, 0.5); k = Mul(3.0, 2.0); y = SelectV2(m, k, 0.0)")
            .leaves("RandomUniform=0");
    Twins.assertAnswersAs(NOISE + "y = Fill(s, 3.0)", mended);
  }

  @Test
  void otherMasksStay() {
    removing(NOISE + "m = GreaterEqual(u, 0.2); y = SelectV2(m, x, 0.0)").changesNothing();
    removing(NOISE + "m = GreaterEqual(u, 0.2); k = Mul(x, 3.0); y = SelectV2(m, k, 0.0)")
        .changesNothing();
    removing(NOISE + "m = GreaterEqual(0.2, u); k = Mul(x, 1.25); y = SelectV2(m, k, 0.0)")
        .changesNothing();
  }

  @Test
  void dropoutThatTheCallerSetsStays() {
    removing(
            NOISE
                + "p = Placeholder(); a = Add(p, u); m = Floor(a); k = RealDiv(x, p); y = Mul(k, m)")
        .feeding("p", "0.5")
        .declines("set-by-an-input");
  }

  @Test
  void dropoutWhoseGradientIsAnOutputStays() {
    removing(
            NOISE
                + "m = GreaterEqual(u, 0.5); k = Mul(x, 2.0); d = SelectV2(m, k, 0.0); y = SelectV2(m, d, 0.0)")
        .declines("mask-is-shared");
  }
}
