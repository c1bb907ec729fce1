package dev.graphmill.graph;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.UnknownFieldSet;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.RandomProgram;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.FunctionDefLibrary;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.OpDef;

class GraphTest {
  private static void touchEveryNode(Graph graph) {
    for (Body body : graph.bodies()) {
      BodyEditor editor = new BodyEditor(body);
      Arrays.stream(body.nodes()).forEach(node -> editor.setDevice(node, body.device(node)));
    }
  }

  @Test
  void writingEveryNodeAfreshGivesAnEqualMessage() {
    UnknownFieldSet unknown =
        UnknownFieldSet.newBuilder()
            .addField(99, UnknownFieldSet.Field.newBuilder().addVarint(7).build())
            .build();
    for (int seed = 0; seed < 100; seed++) {
      GraphDef.Builder def =
          GraphText.parse(new RandomProgram(seed).text().replace(":0", "")).toBuilder()
              .setUnknownFields(unknown);
      def.getNodeBuilder(0).setUnknownFields(unknown);
      Graph graph = Graph.of(def.build());
      touchEveryNode(graph);
      assertThat(graph.toProto()).isEqualTo(def.build());
    }
  }

  @Test
  void outputsOfUnknownOpsKeepTheirText() {
    GraphDef def =
        GraphText.parse("def f(a: float) { u = Custom(a); b = Neg(u:1); return b }; y = f(1.0)");
    Graph graph = Graph.of(def);
    touchEveryNode(graph);
    assertThat(graph.toProto()).isEqualTo(def);
  }

  @Test
  void constantWhoseTensorHasAnotherTypeHasNoValue() {
    GraphDef.Builder def = GraphText.parse("c = Const(\"text\")").toBuilder();
    def.getNodeBuilder(0).putAttr("dtype", AttrValues.of(DataType.DT_FLOAT));
    assertThat(Graph.of(def.build()).top().attrs(0).tensor("value", 100)).isNull();
  }

  @Test
  void emptyOpNameIsCountedLikeAnyOther() {
    byte[] node = {0x0A, 5, 0x0A, 1, 'a', 0x12, 0};
    byte[] withoutOp = {0x0A, 3, 0x0A, 1, 'b'};
    Span file = Span.of(new WireWriter().raw(Span.of(node)).raw(Span.of(withoutOp)).toArray());
    assertThat(Graph.parse(file).opCounts()).containsExactly(new OpCount("", 2, 0));
  }

  @Test
  void consumersFollowRandomEdits() {
    Random random = new Random(1);
    Body body = GraphText.graph("a = Const(1.0); b = Neg(a)").top();
    BodyEditor editor = new BodyEditor(body);
    for (int step = 0; step < 3000; step++) {
      int node = 1 + random.nextInt(body.size() - 1);
      int other = random.nextInt(body.size());
      switch (random.nextInt(12)) {
        case 0 -> editor.add("n" + step, NodeSpec.of("Neg", Output.of(other)), "");
        case 1 -> editor.setInputs(node, List.of(Output.of(other), Output.of(other)), new int[0]);
        case 2, 3 -> editor.setInput(node, 0, Output.of(other));
        case 4, 5, 6 ->
            Arrays.stream(body.controlInputs(node))
                .limit(1)
                .forEach(source -> editor.removeControl(node, source));
        default -> editor.addControl(node, other);
      }
      int[] readers =
          Arrays.stream(body.nodes())
              .filter(
                  n ->
                      IntStream.range(0, body.inputCount(n))
                          .anyMatch(slot -> body.inputNode(n, slot) == other))
              .toArray();
      assertThat(body.consumers(other)).isEqualTo(readers);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          DUPLICATE_NAME | a = NoOp(); a = NoOp()
          DANGLING_INPUT | a = Neg(gone)
          DANGLING_INPUT | c = Const(1.0); a = Neg(c:1)
          DANGLING_INPUT | def f(a: float) { b = Neg(a, ^gone); return b }; y = f(1.0)
          CYCLE | a = Neg(b); b = Neg(a)
          CYCLE | n = NextIteration(a); a = Neg(n)
          """)
  void verifierNamesTheFault(ErrorCode code, String text) {
    assertThatThrownBy(() -> Verifier.verify(GraphText.graph(text)))
        .isInstanceOfSatisfying(
            GraphException.class, fault -> assertThat(fault.code()).isEqualTo(code));
  }

  @Test
  void signatureThatIsStoredInTwoPartsIsMerged() {
    FunctionDef whole =
        GraphText.parse("def f(a: float) { n = Neg(a); return n }\nx = Placeholder()")
            .getLibrary()
            .getFunction(0);
    FunctionDef rest =
        FunctionDef.newBuilder().setSignature(OpDef.newBuilder().setIsStateful(true)).build();
    Span parts = Span.of(whole.toByteString().concat(rest.toByteString()).toByteArray());
    WireWriter library = new WireWriter().field(FunctionDefLibrary.FUNCTION_FIELD_NUMBER, parts);
    Span stored = Span.of(new WireWriter().field(GraphDef.LIBRARY_FIELD_NUMBER, library).toArray());

    GraphFunction function = Graph.parse(stored).functions().get(0);
    assertThat(function.signature()).isEqualTo(parts.parse(FunctionDef.parser()).getSignature());
    assertThat(function.body().arguments()).hasSize(1);
  }
}
