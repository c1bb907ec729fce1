package dev.graphmill.rewrite.driver;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.BodyEditor;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.GraphText;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

class ValueTableTest {
  /** By the name of each node that would be merged, that of its twin. */
  private static Map<String, String> twinsIn(Body body) {
    Map<String, String> twins = new HashMap<>();
    ValueTable.of(body)
        .mergeEqual(
            new ValueTable.Merger() {
              @Override
              public boolean mayTakePart(int node) {
                return true;
              }

              @Override
              public boolean merge(int node, int twin) {
                twins.put(body.name(node), body.name(twin));
                return false;
              }
            });
    return twins;
  }

  @Test
  void onlyTheLastOfTwoAttributesWithOneNameCounts() {
    WireWriter graph =
        new WireWriter().raw(Span.of(GraphText.parse("x = Placeholder()").toByteArray()));
    graph.field(GraphDef.NODE_FIELD_NUMBER, leakyRelu("a", 0.1f, 0.2f));
    graph.field(GraphDef.NODE_FIELD_NUMBER, leakyRelu("b", 0.2f, 0.1f));
    assertThat(twinsIn(Graph.parse(Span.of(graph.toArray())).top())).isEmpty();
  }

  private static WireWriter leakyRelu(String name, float... alphas) {
    NodeDef head = NodeDef.newBuilder().setName(name).setOp("LeakyRelu").addInput("x").build();
    WireWriter node = new WireWriter().raw(Span.of(head.toByteArray()));
    for (float alpha : alphas) {
      AttrValue value = AttrValue.newBuilder().setF(alpha).build();
      node.raw(Span.of(NodeDef.newBuilder().putAttr("alpha", value).build().toByteArray()));
    }
    return node;
  }

  @ParameterizedTest
  @ValueSource(ints = {128, 1024})
  void constantsThatDifferInOneElementAreComparedInLinearWork(int size) {
    assertThat(visitsFor(1000, size)).isLessThan(5 * visitsFor(250, size));
  }

  private static long visitsFor(int constants, int size) {
    Body body = GraphText.graph("x = Placeholder()").top();
    BodyEditor editor = new BodyEditor(body);
    for (int index = 0; index < constants; index++) {
      float[] values = new float[size];
      values[size - 1] = 1;
      // These are bytes that a quick hash skips.
      values[24] = Float.intBitsToFloat(index << 8);
      NodeSpec constant = NodeSpec.constant(Tensor.ofFloats(new long[] {size}, values));
      editor.add("first" + index, constant, "");
      editor.add("second" + index, constant, "");
    }
    long before = body.graph().visits();
    assertThat(twinsIn(body)).hasSize(constants);
    return body.graph().visits() - before;
  }
}
