package dev.graphmill.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.engine.Presets;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.testing.GraphText;
import dev.graphmill.testing.TensorFlowOracle;
import dev.graphmill.verify.TensorFlowSession;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;

/**
 * Random programs whose outputs are guessed, and whose nodes all look as if TensorFlow had named
 * them. Each float tensor that keeps its name is fetched, and then fed, before and after.
 */
class GuessedNamesTest {
  private static final long FIRST_SEED = Long.getLong("graphmill.seed", 0);
  private static final int PROGRAMS = Integer.getInteger("graphmill.programs", 80);
  private static final double TOLERANCE = 1e-3;

  /** With these, a fetch of every node fails, or depends on what else is fetched. */
  private static final Pattern ORDER_MATTERS = Pattern.compile("Var|Random|Inplace|Switch|Enter");

  @Test
  void namesThatAreLeftKeepTheirMeaning() {
    List<String> faults = new ArrayList<>();
    int compared = 0;
    for (long seed = FIRST_SEED; seed < FIRST_SEED + PROGRAMS; seed++) {
      Program program = Generator.program(seed);
      if (!ORDER_MATTERS.matcher(program.text()).find()) {
        compared += compare(program, "seed " + seed, faults);
      }
    }
    assertThat(faults).isEmpty();
    assertThat(compared).isGreaterThan(PROGRAMS);
  }

  private static int compare(Program program, String label, List<String> faults) {
    GraphDef before = GraphText.parse(automatic(program.text()));
    Body top = Graph.of(before).top();
    Map<String, Tensor> feeds = new HashMap<>();
    program
        .feeds()
        .forEach(
            (name, text) ->
                feeds.put(
                    automatic(name), TensorProtos.decode(Trial.tensorOf(text), Integer.MAX_VALUE)));
    feeds.keySet().removeIf(name -> !top.opName(top.find(name)).equals("Placeholder"));
    Graph rewritten = rewrite(before);
    GraphDef after = rewritten.toProto();
    List<String> left =
        Arrays.stream(top.nodes())
            .filter(node -> top.outputType(node, 0) == DataType.DT_FLOAT)
            .mapToObj(top::name)
            .filter(name -> rewritten.top().find(name) != Body.NONE && !feeds.containsKey(name))
            .toList();
    List<Tensor> values = run(before, feeds, left).orElse(List.of());
    for (int fed = -1; fed < left.size() && !values.isEmpty(); fed++) {
      Map<String, Tensor> all = new HashMap<>(feeds);
      if (fed >= 0) {
        Tensor value = values.get(fed);
        double[] other = Arrays.stream(value.toDoubles()).map(number -> number + 0.25).toArray();
        all.put(left.get(fed), Tensor.ofDoubles(value.dtype(), value.shape(), other));
      }
      List<String> fetches = left.stream().filter(name -> !all.containsKey(name)).toList();
      String how = label + (fed < 0 ? "" : ", feeding " + left.get(fed)) + ", fetching " + fetches;
      run(before, all, fetches)
          .flatMap(
              expected ->
                  TensorFlowOracle.difference(
                      expected, run(after, all, fetches).orElse(List.of()), TOLERANCE))
          .ifPresent(difference -> faults.add(how + ": " + difference));
    }
    return values.isEmpty() ? 0 : left.size();
  }

  /** {@code n7} becomes {@code n7/Const}, which ends in the name of an op. */
  private static String automatic(String text) {
    return text.replaceAll("\\bn\\d+\\b(?!/)", "$0/Const");
  }

  private static Graph rewrite(GraphDef graph) {
    Supplier<GraphRewriter> fresh =
        () -> {
          ModelGraph model = new ModelGraph(Graph.of(graph), null);
          Verifier.verify(model.graph());
          return new GraphRewriter(
              model, Endpoints.NONE, List.of(), ModelFolder.NONE, Options.DEFAULTS);
        };
    return new PassManager(Presets.stagesOf("serve")).run(fresh.get(), fresh).result().graph();
  }

  private static Optional<List<Tensor>> run(
      GraphDef graph, Map<String, Tensor> feeds, List<String> fetches) {
    try {
      return fetches.isEmpty()
          ? Optional.empty()
          : Optional.of(TensorFlowOracle.run(graph, feeds, List.of(), fetches));
    } catch (TensorFlowSession.Refused e) {
      return Optional.empty();
    }
  }
}
