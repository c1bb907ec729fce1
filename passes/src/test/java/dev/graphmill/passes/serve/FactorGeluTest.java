package dev.graphmill.passes.serve;

import static dev.graphmill.testing.PassAssert.assertPasses;

import dev.graphmill.testing.PassAssert;
import java.util.List;
import org.junit.jupiter.api.Test;

class FactorGeluTest {
  private static final String BLOCK =
      """
      x = Placeholder(shape=[?,3]); m = MatMul(x, float[3,4]); r = Reshape(m, [-1,2,4]); b = BiasAdd(r, float[4])
      h = Mul(0.5, b); s = Mul(b, 0.70710677); e = Erf(s); gate = AddV2(e, 1.0); g = Mul(h, gate)
      rows = Reshape(g, [-1,4]); top = MatMul(rows, float[4,4]); sizes = Shape(b); y = Reshape(top, sizes)
      """;

  private static PassAssert on(String graph) {
    return assertPasses("factor-gelu").on(graph).feeding("x", "float[4,3]").fetching("y");
  }

  @Test
  void bothScalesEndInTheWeights() {
    for (String graph :
        List.of(BLOCK, BLOCK.replace("Mul(b, 0.70710677)", "RealDiv(b, 1.4142135)"))) {
      assertPasses(
              "factor-gelu,fold-output-scales,fold-input-scales,fold-identity,prune-dead-nodes")
          .on(graph)
          .feeding("x", "float[4,3]")
          .fetching("y")
          .leaves("Mul=1, RealDiv=0, Erf=1");
    }
  }

  @Test
  void geluThatTensorFlowFusesStays() {
    on(BLOCK.replace("BiasAdd(r,", "BiasAdd(m,")).changesNothing();
  }

  @Test
  void gateOfAnotherTensorStays() {
    on(BLOCK.replace("Mul(0.5, b)", "Mul(0.5, r)")).changesNothing();
  }

  @Test
  void otherConstantsStay() {
    on(BLOCK.replace("0.70710677", "0.0")).declines("not-a-gelu");
    on(BLOCK.replace("0.5", "2.0")).declines("not-a-gelu");
    on(BLOCK.replace("1.0", "float[4]")).declines("not-a-gelu");
  }

  @Test
  void partThatIsReadElsewhereStays() {
    on(BLOCK + "z = Neg(b)").fetching("y", "z").declines("shared");
    on(BLOCK + "z = Neg(e)").fetching("y", "z").declines("shared");
  }

  @Test
  void shapeDoesNotComeToWaitForWhatTheFactorWaitsFor() {
    on(BLOCK.replace("0.70710677", "c") + "c = Const(0.70710677, ^sizes)")
        .declines("control-dependency");
  }

  @Test
  void roundedResultStays() {
    on(BLOCK + "z = Floor(y)").fetching("z").declines("rounded-later");
  }

  @Test
  void newScaleDoesNotWaitForANodeThatGoes() {
    String inFrame =
        BLOCK.replace(
            "m = MatMul(x, float[3,4])", "in = Enter(x, frame_name=f); m = MatMul(in, float[3,4])");
    on(inFrame).withoutTensorFlow().declines("control-dependency");
  }
}
