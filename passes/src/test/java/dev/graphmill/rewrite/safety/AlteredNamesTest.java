package dev.graphmill.rewrite.safety;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.engine.Presets;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Graph;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/** Graphs whose outputs are guessed. Every name that is left is fetched and fed in TensorFlow. */
class AlteredNamesTest {
  private static final String X = "x = Placeholder(shape=[2,2]);";
  private static final String WEIGHTS = "Const(float[2,2]{1,2,3,-4})";

  @Test
  void productWithScaledWeightsLosesItsName() {
    assertThat(
            namesLeft(
                "inference",
                X + "w = " + WEIGHTS + "; MatMul = MatMul(x, w); s = Const([10.,20.])",
                "mul = Mul(MatMul, s); Tanh = Tanh(mul); y = Neg(Tanh)"))
        .contains("MatMul_rewritten", "Tanh")
        .doesNotContain("MatMul");
  }

  @Test
  void nodesBetweenTwoChangesLoseTheirNamesThoughNotEdited() {
    assertThat(
            namesLeft(
                "inference",
                X + "s = Const([2.,3.]); b = Const([1.,-1.]); w = " + WEIGHTS,
                "mul = Mul(x, s); add = Add(mul, b); Relu = Relu(add); y = MatMul(Relu, w)"))
        .contains("Relu_rewritten", "add_rewritten");
  }

  @Test
  void nodeThatTakesOverTheReadersOfItsTwinLosesItsName() {
    assertThat(namesLeft("default", X + "Neg = Neg(x); Neg_1 = Neg(x); y = Sub(Neg, Neg_1)"))
        .containsExactlyInAnyOrder("x", "Neg_rewritten", "y");
  }

  @Test
  void constantThatIsFoldedIntoOneReaderLosesItsName() {
    assertThat(
            namesLeft(
                "default",
                X + "Const = Const(0.5); Neg = Neg(Const); Square = Square(Neg)",
                "mul = Mul(x, Square); y = Sub(mul, Const)"))
        .contains("Const_rewritten", "mul");
  }

  @Test
  void nodeThatOneReaderSkipsLosesItsName() {
    assertThat(
            namesLeft(
                "default",
                X + "order = Const([1,0]); transpose = Transpose(x, order)",
                "Const = Const([4]); Const_1 = Const([1,4]); Reshape = Reshape(transpose, Const)",
                "Reshape_1 = Reshape(Reshape, Const_1); y = Sub(Reshape_1, Reshape)"))
        .contains("Reshape_rewritten", "transpose");
  }

  @Test
  void newNodeDoesNotPassForARemovedOne() {
    assertThat(
            namesLeft(
                "inference",
                X + "MatMul/weights = " + WEIGHTS + "; Neg = Neg(MatMul/weights)",
                "MatMul = MatMul(x, Neg); s = Const([10.,20.]); y = Mul(MatMul, s)"))
        .doesNotContain("MatMul/weights");
  }

  @Test
  void tensorsThatSomebodyNamedAreKept() {
    assertThat(
            namesLeft(
                "inference",
                X + "keep_prob = Const(0.8); Neg = Neg(keep_prob); mul = Mul(x, Neg)",
                "pool_3 = Identity(mul); kernel = " + WEIGHTS + "; kernel/read = Identity(kernel)",
                "logits = MatMul(pool_3, kernel/read); mul_1/y = Const(2.)",
                "mul_1 = Mul(logits, mul_1/y); Identity = Identity(mul_1); y = Tanh(Identity)"))
        .contains("keep_prob", "pool_3", "logits")
        .doesNotContain("kernel/read", "Identity");
  }

  private static List<String> namesLeft(String passes, String... lines) {
    GraphDef before = GraphText.parse(String.join("; ", lines));
    Supplier<GraphRewriter> fresh =
        () ->
            new GraphRewriter(
                new ModelGraph(Graph.of(before), null),
                Endpoints.NONE,
                List.of(),
                ModelFolder.NONE,
                Options.DEFAULTS);
    GraphDef after =
        new PassManager(Presets.stagesOf(passes))
            .run(fresh.get(), fresh)
            .result()
            .graph()
            .toProto();
    List<String> left = after.getNodeList().stream().map(NodeDef::getName).toList();
    List<String> shared =
        before.getNodeList().stream()
            .map(NodeDef::getName)
            .filter(name -> left.contains(name) && !name.equals("x"))
            .toList();
    Map<String, Tensor> feeds = TensorFlowOracle.feedsFor(before, 1);
    List<Tensor> values = assertSame(before, after, feeds, shared);
    for (int index = 0; index < shared.size(); index++) {
      Tensor value = values.get(index);
      if (value.dtype() == DataType.DT_FLOAT && shared.size() > 1) {
        double[] other = value.toDoubles();
        other[0] += 0.25;
        Map<String, Tensor> more = new HashMap<>(feeds);
        more.put(shared.get(index), Tensor.ofDoubles(value.dtype(), value.shape(), other));
        assertSame(
            before, after, more, shared.stream().filter(name -> !more.containsKey(name)).toList());
      }
    }
    return left;
  }

  private static List<Tensor> assertSame(
      GraphDef before, GraphDef after, Map<String, Tensor> feeds, List<String> fetches) {
    List<Tensor> expected = TensorFlowOracle.run(before, feeds, List.of(), fetches);
    TensorFlowOracle.assertSame(
        expected, TensorFlowOracle.run(after, feeds, List.of(), fetches), 1e-4);
    return expected;
  }
}
