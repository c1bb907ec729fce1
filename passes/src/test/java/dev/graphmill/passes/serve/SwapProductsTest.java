package dev.graphmill.passes.serve;

import static dev.graphmill.testing.PassAssert.assertPass;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class SwapProductsTest {
  private static final String TIED =
      "x = GatherV2(w, ids, 0); m = MatMul(x, w, transpose_b=true); shares = Softmax(m); y = ArgMax(shares, 1)";
  private static final String TOP =
      "ids = Placeholder(dtype=int32, shape=[?]); w = Const(float[8,3]);";

  private static PassAssert on(String graph) {
    return assertPass(new SwapProducts())
        .on(graph)
        .setting("swap-products.min-rows", "8")
        .feeding("ids", "[7,0]")
        .fetching("y");
  }

  @Test
  void tiedTableMovesToTheLeft() {
    on(TOP + TIED).leaves("Transpose=1, MatMul=1");
  }

  @Test
  void tableThatAFunctionIsPassedMovesToo() {
    on("def f(ids: int32, w: float) { " + TIED + "; return y };" + TOP + "y = f(ids, w)")
        .leaves("Transpose=1");
  }

  @Test
  void otherWeightsMoveOnlyOnRequest() {
    String untied = TOP + TIED.replace("GatherV2(w", "GatherV2(float[9,3]");
    on(untied).declines("may-be-slower");
    on(untied).setting("swap-products.untied", "true").leaves("Transpose=1");
  }

  @Test
  void smallTableAndSingleRowStay() {
    on(TOP + TIED).setting("swap-products.min-rows", "9").changesNothing();
    on(TOP.replace("[?]", "[1]") + TIED).feeding("ids", "[7]").changesNothing();
  }
}
