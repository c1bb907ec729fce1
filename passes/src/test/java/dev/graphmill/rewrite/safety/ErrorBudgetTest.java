package dev.graphmill.rewrite.safety;

import static dev.graphmill.testing.PassAssert.assertPasses;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ErrorBudgetTest {
  private static final String LAYER =
      "x = Placeholder(shape=[2,8]); m = MatMul(x, float[8,8]); s = Mul(m, 0.3); ";

  private static PassAssert on(String graph) {
    return assertPasses("fold-inexact-constants,fold-output-scales").on(graph).fetching("y");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "y = Floor(s)",
        "y = Cast(s, DstT=int32)",
        "y = Cast(s, DstT=half)",
        "y = ArgMax(s, 1)",
        "r = Relu(s); y = Greater(r, 1.0)",
        "n = MatMul(s, float[8,8]); y = Round(n)",
        "y = PartitionedCall(s, f=rounds)"
      })
  void resultThatIsRoundedStays(String rest) {
    on("def rounds(a: float) { b = Ceil(a); return b }; " + LAYER + rest).declines("rounded-later");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "y = Sin(s)",
        "r = Relu(s); y = Log(r)",
        "y = RealDiv(x, s)",
        "r = Relu(s); y = Sub(r, 1000000.0)",
        "r = Relu(s); t = Mul(r, 100000.0); y = Tanh(t)",
        "d = Sub(s, x); y = Mul(d, 100000.0)",
        "a = Sub(s, 1000000.0); y = Mul(a, 0.7)",
        "w = While(0, s, cond=test, body=doubles); y = Identity(w:1)"
      })
  void resultThatIsAmplifiedStays(String rest) {
    on("def test(i: int32, a: float) { c = Less(i, 30); return c };"
            + "def doubles(i: int32, a: float) { j = AddV2(i, 1); b = Mul(a, 2.0); return j, b }; "
            + LAYER
            + rest)
        .declines("amplified-later");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "y = Softmax(s)",
        "y = Shape(s)",
        "r = Relu(s); n = MatMul(r, float[8,8]); y = ArgMax(n, 1)",
        "q = Square(s); v = Mean(q, 1); e = AddV2(v, 0.001); y = Rsqrt(e)"
      })
  void whatNetworksDoCostsNothing(String rest) {
    on(LAYER + rest).leaves("Mul=0");
  }

  @Test
  void resultOfAFunctionIsFollowedIntoItsCaller() {
    on("def f(a: float) { e = Exp(1.5); b = Mul(a, e); return b }; x = Placeholder(); c = PartitionedCall(x, f=f); y = Floor(c)")
        .declines("rounded-later");
  }

  @Test
  void largeConstantMayCancel() {
    on("x = Placeholder(); e = Exp(14.0); y = Sub(x, e)").declines("amplified-later");
  }

  @Test
  void largeConstantMayScale() {
    on("x = Placeholder(); e = Exp(14.0); y = Mul(x, e)").leaves("Exp=0");
  }

  @Test
  void sixteenBitsHaveNothingToSpare() {
    on("y = Tanh(half[]{0.3})").declines("inexact-type");
  }

  @Test
  void loneShiftIsExact() {
    on("x = Placeholder(shape=[2,8]); m = MatMul(x, float[8,8]); a = AddV2(m, float[8]); y = Floor(a)")
        .leaves("BiasAdd=1");
  }

  @Test
  void budgetCanBeSwitchedOff() {
    on(LAYER + "y = ArgMax(s, 1)").setting("error-budget", "off").leaves("Mul=0");
  }
}
