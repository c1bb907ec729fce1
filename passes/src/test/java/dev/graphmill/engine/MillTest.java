package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.driver.Stage;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;

class MillTest {
  private static final String GRAPH = "x = Placeholder(); a = Identity(x); y = Neg(a)";

  private final Collected rows = new Collected();

  private ModelFile rewrite(GraphDef graph, Mill mill, Endpoints endpoints) throws IOException {
    return mill.process(ModelSource.of("a.pb", graph.toByteArray()), endpoints, rows).rewritten();
  }

  private ModelFile rewrite(String graph, BiConsumer<Body, Rewriter> edit) throws IOException {
    BodyPass pass =
        new BodyPass() {
          @Override
          public PassInfo info() {
            return new PassInfo("faulty", "Goes wrong.");
          }

          @Override
          public void run(Body body, Rewriter rewriter) {
            edit.accept(body, rewriter);
          }
        };
    List<Stage> stages =
        List.of(Stage.once(Passes.named("fold-identity")), new Stage(List.of(pass), true));
    return rewrite(
        GraphText.parse(graph), new Mill(MillPlan.rewriting("none"), stages), Endpoints.NONE);
  }

  private void assertOriginalKept(ModelFile result) {
    assertThat(result.graphs().get(0).graph().toProto()).isEqualTo(GraphText.parse(GRAPH));
    assertThat(rows.column("rewrites", "status")).containsExactly("failed");
    assertThat(rows.column("errors", "code")).containsExactly("PASS_FAILED");
    assertThat(rows.column("errors", "message").get(0)).asString().contains("faulty");
  }

  @Test
  void passThatThrowsCostsNothing() throws IOException {
    assertOriginalKept(rewrite(GRAPH, (body, rewriter) -> rewriter.remove(body.find("y"))));
  }

  @Test
  void passThatBreaksTheGraphIsNamed() throws IOException {
    assertOriginalKept(
        rewrite(
            GRAPH,
            (body, rewriter) -> {
              if (!body.hasControlInputs(0)) {
                rewriter.unreviewed().addControl(0, body.find("y"));
              }
            }));
  }

  @Test
  void passThatNeverSettlesIsFlagged() throws IOException {
    rewrite(GRAPH, (body, rewriter) -> rewriter.setDevice(0, "/cpu:0"));
    assertThat(rows.column("errors", "code")).containsExactly("NO_FIXED_POINT");
  }

  @Test
  void invalidGraphIsCountedAndKept() throws IOException {
    MillPlan plan =
        MillPlan.parse(List.of("graphs", "rewrites"), "default", Map.of(), List.of(), false);
    assertThat(rewrite(GraphText.parse("y = Neg(gone)"), new Mill(plan), Endpoints.NONE).isEdited())
        .isFalse();
    assertThat(rows.column("graphs", "nodes")).containsExactly(1L);
    assertThat(rows.column("rewrites", "status")).containsExactly("invalid");
  }

  @Test
  void recursionIsRefusedByName() throws IOException {
    GraphDef graph =
        GraphText.parse(
            "def f(a: float) { b = PartitionedCall(a, f=f, Tout=[float]); return b }; y = f(1.0)");
    assertThat(rewrite(graph, new Mill(MillPlan.rewriting("default")), Endpoints.NONE).isEdited())
        .isFalse();
    assertThat(rows.column("errors", "code")).containsExactly("RECURSIVE_FUNCTION");
    assertThat(rows.column("rewrites", "status")).containsExactly("refused");
  }

  @Test
  void enormousConstantIsNeverExpanded() throws IOException {
    GraphDef.Builder graph = GraphText.parse("c = Const([1.0]); y = Neg(c)").toBuilder();
    AttrValue.Builder value = graph.getNode(0).getAttrOrThrow("value").toBuilder();
    value.getTensorBuilder().getTensorShapeBuilder().getDimBuilder(0).setSize(1L << 40);
    graph.getNodeBuilder(0).putAttr("value", value.build());
    assertThat(
            rewrite(graph.build(), new Mill(MillPlan.rewriting("default")), Endpoints.NONE)
                .isEdited())
        .isFalse();
    assertThat(rows.column("pass_stats", "declined_reasons")).contains("too-large=1");
  }

  @Test
  void pinnedGraphIsNotHeldToItsOldAnswers() throws IOException {
    MillPlan plan =
        MillPlan.parse(List.of("rewrites"), "pin", Map.of("pin.x", "2"), List.of(), true);
    assertThat(rewrite(GraphText.parse(GRAPH), new Mill(plan), Endpoints.NONE).isEdited()).isTrue();
    assertThat(rows.column("rewrites", "verified")).containsExactly("not-run");
  }

  @Test
  void keptNamesSurvive() throws IOException {
    MillPlan plan = MillPlan.parse(List.of("rewrites"), "default", Map.of(), List.of("^a$"), false);
    assertThat(rewrite(GraphText.parse(GRAPH), new Mill(plan), Endpoints.NONE).isEdited())
        .isFalse();
    assertThat(rows.column("rewrites", "protected_by")).containsExactly("guessed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"z", "y:1"})
  void outputThatIsNotThereIsAnError(String output) throws IOException {
    rewrite(
        GraphText.parse(GRAPH),
        new Mill(MillPlan.rewriting("default")),
        new Endpoints(List.of(), List.of(output)));
    assertThat(rows.column("errors", "code")).containsExactly("UNKNOWN_ENDPOINT");
  }

  @Test
  void longChainOverflowsNoStack() throws IOException {
    GraphDef.Builder chain = GraphText.parse("n0 = Placeholder(shape=[?,3])").toBuilder();
    int length = 100_000;
    for (int index = 1; index <= length; index++) {
      chain
          .addNodeBuilder()
          .setName("n" + index)
          .setOp(index % 2 == 0 ? "Identity" : "Tanh")
          .addInput("n" + (index - 1))
          .putAttr("T", AttrValues.of(DataType.DT_FLOAT));
    }
    chain
        .addNodeBuilder()
        .setName("y")
        .setOp("Rank")
        .addInput("n" + length)
        .putAttr("T", AttrValues.of(DataType.DT_FLOAT));
    rewrite(
        chain.build(),
        new Mill(MillPlan.rewriting("default")),
        new Endpoints(List.of("n0"), List.of("y")));
    assertThat(rows.column("rewrites", "nodes_after")).containsExactly(2L);
  }
}
