package dev.graphmill.passes.mend;

import dev.graphmill.graph.Graph;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.GraphDef;

/** Compares a mended graph with a twin that was written for the CPU. Both have the output y. */
final class Twins {
  private Twins() {}

  static void assertAnswersAs(String twinText, Graph mended) {
    GraphDef twin = GraphText.parse(twinText);
    Map<String, Tensor> feeds = TensorFlowOracle.feedsFor(twin, 1);
    TensorFlowOracle.assertSame(
        TensorFlowOracle.run(twin, feeds, List.of(), List.of("y")),
        TensorFlowOracle.run(mended.toProto(), feeds, List.of(), List.of("y")),
        1e-5);
  }
}
