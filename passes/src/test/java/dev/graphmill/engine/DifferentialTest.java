package dev.graphmill.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.format.ModelSource;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.protect.Endpoints;
import dev.graphmill.shape.Shape;
import dev.graphmill.shape.ShapeInference;
import dev.graphmill.shape.Shapes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.RandomProgram;
import dev.graphmill.testing.TensorFlowOracle;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.GraphDef;

/**
 * Random programs, optimized and then compared in TensorFlow. For a long run, set {@code
 * -Dgraphmill.programs=20000}; {@code -Dgraphmill.seed} gives the first seed.
 */
class DifferentialTest {
  private static final long FIRST_SEED = Long.getLong("graphmill.seed", 0);
  private static final int PROGRAMS = Integer.getInteger("graphmill.programs", 250);

  @Test
  void optimizedProgramsGiveTheSameAnswers() throws IOException {
    List<String> faults = new ArrayList<>();
    for (long seed = FIRST_SEED; seed < FIRST_SEED + PROGRAMS && faults.size() < 10; seed++) {
      RandomProgram program = new RandomProgram(seed);
      try {
        check(program, seed);
      } catch (AssertionError | RuntimeException e) {
        faults.add(
            "seed "
                + seed
                + ": "
                + e
                + (faults.isEmpty() ? "\n" + program.fetches() + "\n" + program.text() : "\n"));
      }
    }
    assertThat(faults).isEmpty();
  }

  private static void check(RandomProgram program, long seed) throws IOException {
    GraphDef before = GraphText.parse(program.text());
    Map<String, Tensor> feeds = TensorFlowOracle.feedsFor(before, seed * 31 + 7);
    List<String> init = List.of(program.initializer());
    List<Tensor> expected = TensorFlowOracle.run(before, feeds, init, program.fetches());
    checkInferredShapes(Graph.of(before), program.fetches(), expected);
    Endpoints endpoints =
        new Endpoints(
            List.copyOf(feeds.keySet()),
            Stream.concat(program.fetches().stream(), init.stream()).toList());
    for (String preset : List.of("default", "inference")) {
      GraphDef after = optimize(before, preset, endpoints);
      assertThat(optimize(after, preset, endpoints).equals(after))
          .as("a second %s run changes nothing", preset)
          .isTrue();
      List<Tensor> actual = TensorFlowOracle.run(after, feeds, init, program.fetches());
      TensorFlowOracle.assertSame(expected, actual, preset.equals("default") ? 0 : 1e-3);
    }
  }

  private static GraphDef optimize(GraphDef graph, String preset, Endpoints endpoints)
      throws IOException {
    Collected rows = new Collected();
    Outcome outcome =
        new Mill(Plan.rewriting(preset))
            .process(ModelSource.of("random.pb", graph.toByteArray()), endpoints, rows);
    assertThat(rows.column("errors", "message")).isEmpty();
    return outcome.rewritten().graphs().get(0).graph().toProto();
  }

  private static void checkInferredShapes(Graph graph, List<String> fetches, List<Tensor> results) {
    Shapes shapes = ShapeInference.asCalled(graph).get(graph.top());
    for (int index = 0; index < fetches.size(); index++) {
      String[] parts = (fetches.get(index) + ":0").split(":", -1);
      Shape inferred =
          shapes.shape(new Output(graph.top().find(parts[0]), Integer.parseInt(parts[1])));
      Shape actual = Shape.of(results.get(index).shape());
      assertThat(inferred.join(actual).toString())
          .as(fetches.get(index))
          .isEqualTo(inferred.toString());
    }
  }
}
