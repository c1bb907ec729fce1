package dev.graphmill.passes.serve;

import static dev.graphmill.testing.PassAssert.assertPasses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Body;
import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class PadProductsTest {
  private static final String DENSE =
      "x = Placeholder(shape=[?,3]); w = Const(float[3,1024]); m = MatMul(x, w);";

  private static PassAssert on(String graph) {
    return assertPasses("pad-products,prune-dead-nodes")
        .on(graph)
        .setting("pad-products.min-rows", "3")
        .fetching("y");
  }

  @Test
  void sliceComesAfterWhatTensorFlowFuses() {
    Body after =
        on(DENSE + "b = BiasAdd(m, float[1024]); y = Relu(b)")
            .leaves("Slice=1, Relu=1, BiasAdd=1")
            .top();
    assertThat(after.opName(after.find("y"))).isEqualTo("Slice");
  }

  @Test
  void productThatTwoNodesReadIsCutAtOnce() {
    Body after = on(DENSE + "b = BiasAdd(m, float[1024]); y = Mul(b, m)").leaves("Slice=1").top();
    assertThat(after.opName(after.find("m"))).isEqualTo("Slice");
  }

  @Test
  void otherWidthsAndShallowWeightsStay() {
    on(DENSE.replace("1024", "1536") + "y = Neg(m)").changesNothing();
    on(DENSE + "y = Neg(m)").setting("pad-products.min-rows", "4").changesNothing();
  }

  @Test
  void weightsAreNotStoredTwice() {
    on(DENSE + "y = ConcatV2(m, w, 0)").declines("weights-shared");
  }

  @Test
  void roundedResultStays() {
    on(DENSE + "y = Floor(m)").declines("rounded-later");
  }
}
