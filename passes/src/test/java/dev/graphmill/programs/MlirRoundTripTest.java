package dev.graphmill.programs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.mlir.Islands;
import dev.graphmill.io.reader.ModelReader;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.MlirText;
import dev.graphmill.testing.Shared;
import dev.graphmill.testing.TensorFlowOracle;
import dev.graphmill.verify.TensorFlowSession;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.tensorflow.proto.GraphDef;

/** Graphs written as MLIR, with single and with merged islands, and read again. */
class MlirRoundTripTest {
  private static final long FIRST_SEED = Long.getLong("graphmill.seed", 0);
  private static final int PROGRAMS = Integer.getInteger("graphmill.programs", 100);

  private static List<ModelGraph> readBack(ModelFile file, Endpoints endpoints, Islands islands) {
    List<ModelGraph> graphs =
        MlirText.file("a.mlir", MlirText.write(file, endpoints, islands).getBytes(UTF_8)).graphs();
    assertThat(graphs).extracting(ModelGraph::gap).containsOnlyNulls();
    return graphs;
  }

  @ParameterizedTest
  @EnumSource(Islands.class)
  void randomProgramsGiveTheSameAnswers(Islands islands) {
    int compared = 0;
    for (long seed = FIRST_SEED; seed < FIRST_SEED + PROGRAMS; seed++) {
      Program program = Generator.program(seed);
      // A session skips the unused parts of an If, Case or While that it lowers. An island runs
      // them.
      String lowered = "_lower_using_switch_merge=";
      GraphDef before =
          GraphText.parse(
              islands == Islands.MERGED
                  ? program.text().replace(lowered + true, lowered + false)
                  : program.text());
      Map<String, Tensor> feeds = new HashMap<>();
      program
          .feeds()
          .forEach(
              (name, text) ->
                  feeds.put(name, TensorProtos.decode(Trial.tensorOf(text), Integer.MAX_VALUE)));
      List<Tensor> expected = run(before, feeds, program.top().targets(), program.fetches());

      if (!expected.isEmpty() && !program.text().contains("Random")) {
        // An initializer is no part of the call, so it is not among the outputs.
        Endpoints endpoints = new Endpoints(List.copyOf(feeds.keySet()), program.fetches());
        GraphDef after =
            readBack(MlirText.file("a.pb", before.toByteArray()), endpoints, islands)
                .get(0)
                .graph()
                .toProto();
        assertThat(
                TensorFlowOracle.difference(
                    expected, run(after, feeds, program.top().targets(), program.fetches()), 0))
            .as("seed %d", seed)
            .isEmpty();
        compared++;
      }
    }
    assertThat(compared).isGreaterThan(PROGRAMS / 5);
  }

  /** Empty if TensorFlow refuses the graph or the feeds. */
  private static List<Tensor> run(
      GraphDef graph, Map<String, Tensor> feeds, List<String> init, List<String> fetches) {
    try {
      return TensorFlowOracle.run(graph, feeds, init, fetches);
    } catch (TensorFlowSession.Refused refused) {
      return List.of();
    }
  }

  @Test
  void corpusKeepsItsNodesAndEdges() throws IOException {
    int written = 0;
    for (Map<String, String> row : Shared.table("expected/graphs.tsv")) {
      String path = row.get("path");
      ModelFile file = new ModelReader().readGraphs(ModelSource.of(Shared.path("corpus/" + path)));
      if (!canBeWritten(file)) {
        continue;
      }
      written++;
      List<ModelGraph> single = readBack(file, Endpoints.NONE, Islands.SINGLE);
      List<ModelGraph> merged = readBack(file, Endpoints.NONE, Islands.MERGED);
      for (int index = 0; index < file.graphs().size(); index++) {
        Graph original = file.graphs().get(index).graph();
        for (Body body : single.get(index).graph().bodies()) {
          String function = body.functionName();
          Body source =
              function.isEmpty()
                  ? original.top()
                  : requireNonNull(original.function(function)).body();
          assertThat(nodesOf(body)).as("%s %s", path, function).isEqualTo(nodesOf(source));
        }
        Verifier.verify(merged.get(index).graph());
        assertThat(countsOf(merged.get(index).graph()))
            .as(path)
            .isEqualTo(countsOf(single.get(index).graph()));
      }
    }
    assertThat(written).isGreaterThan(250);
  }

  private static boolean canBeWritten(ModelFile file) {
    try {
      return !MlirText.write(file, Endpoints.NONE, Islands.SINGLE).isEmpty();
    } catch (GraphException invalidOrUnknownOp) {
      return false;
    }
  }

  /** Without NoOps, which the reader adds where hundreds of ops wait for hundreds of others. */
  private static Map<String, Long> countsOf(Graph graph) {
    return graph.bodies().stream()
        .flatMap(body -> IntStream.of(body.nodes()).mapToObj(body::opName))
        .filter(op -> !op.equals("NoOp"))
        .collect(Collectors.groupingBy(op -> op, Collectors.counting()));
  }

  /**
   * Each node's op and device, and what it reads. MLIR has no token to wait for an argument with.
   */
  private static List<String> nodesOf(Body body) {
    return IntStream.of(body.nodes())
        .mapToObj(
            node ->
                body.opName(node)
                    + body.device(node)
                    + body.dataInputs(node).stream()
                        .map(input -> body.opName(input.node()) + input.port())
                        .toList()
                    + IntStream.of(body.controlInputs(node))
                        .filter(body::isNode)
                        .distinct()
                        .mapToObj(body::opName)
                        .sorted()
                        .toList())
        .sorted()
        .toList();
  }
}
