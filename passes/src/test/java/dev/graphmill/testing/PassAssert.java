package dev.graphmill.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.engine.Presets;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.options.Options;
import dev.graphmill.programs.Served;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.rewrite.driver.Stage;
import dev.graphmill.tensor.Tensor;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.tensorflow.proto.GraphDef;

/**
 * Runs passes on a graph and checks what every pass owes: the result verifies, keeps its fetches,
 * is left alone by a second run, and gives the same answers in real TensorFlow.
 */
public final class PassAssert {
  /** Set by the mutation run, which repeats each test thousands of times. */
  private static final boolean WITHOUT_TENSORFLOW =
      Boolean.getBoolean("graphmill.withoutTensorFlow");

  private final List<Stage> stages;
  private final Map<String, String> options = new HashMap<>();
  private final Map<String, Tensor> feeds = new LinkedHashMap<>();
  private GraphDef before;
  private List<String> fetches = List.of();
  private List<String> init = List.of();
  private List<String> unfetched = List.of();
  private ModelFolder folder = ModelFolder.NONE;
  private boolean runnable = !WITHOUT_TENSORFLOW;
  private List<PassStats> stats = List.of();

  private PassAssert(List<Stage> stages) {
    this.stages = stages;
  }

  public static PassAssert assertPass(Pass pass) {
    return new PassAssert(List.of(Stage.once(pass)));
  }

  /** Pass and preset names, as {@code --passes} takes them. */
  public static PassAssert assertPasses(String names) {
    return new PassAssert(Presets.stagesOf(names));
  }

  public PassAssert on(String text) {
    return on(GraphText.parse(text));
  }

  public PassAssert on(GraphDef graph) {
    before = graph;
    return this;
  }

  public PassAssert fetching(String... tensors) {
    fetches = List.of(tensors);
    return this;
  }

  /** Outputs that only other callers fetch. */
  public PassAssert protecting(String... tensors) {
    unfetched = List.of(tensors);
    return this;
  }

  /** Targets to run once, before the fetches. */
  public PassAssert initializing(String... targets) {
    init = List.of(targets);
    return this;
  }

  /** Declares an input, with a literal for its value. Placeholders get seeded values anyway. */
  public PassAssert feeding(String tensor, String literal) {
    feeds.put(tensor, Literals.tensor(new Tokens(literal)));
    return this;
  }

  public PassAssert setting(String option, String value) {
    options.put(option, value);
    return this;
  }

  public PassAssert in(Path modelFolder) {
    folder = ModelFolder.of(modelFolder);
    return this;
  }

  /** For a graph that TensorFlow cannot run here, or whose answers the pass is meant to change. */
  public PassAssert withoutTensorFlow() {
    runnable = false;
    return this;
  }

  public Graph produces(String text) {
    Graph after = result();
    assertThat(Outline.of(after)).containsExactlyElementsOf(Outline.of(GraphText.graph(text)));
    return after;
  }

  /** Checks the counts of some ops, functions included: {@code "Mul=0, Conv2D=1"}. */
  public Graph leaves(String counts) {
    Graph after = result();
    Map<String, Long> found = new HashMap<>();
    after.opCounts().forEach(count -> found.put(count.op(), count.nodes() + count.functionNodes()));
    for (String expected : counts.split(",\\s*", -1)) {
      String op = expected.split("=", 2)[0];
      assertThat(op + "=" + found.getOrDefault(op, 0L))
          .as("%s", Outline.of(after))
          .isEqualTo(expected);
    }
    return after;
  }

  public void changesNothing() {
    Graph after = rewrite(before);
    assertThat(Outline.of(after)).containsExactlyElementsOf(Outline.of(Graph.of(before)));
    assertThat(after.toProto()).isEqualTo(before);
  }

  public void declines(String reason) {
    changesNothing();
    assertThat(stats.stream().flatMap(pass -> pass.declined().keySet().stream())).contains(reason);
  }

  /** The statistics of the last check. */
  public List<PassStats> stats() {
    return stats;
  }

  /** The rewritten graph, read back from its bytes, after the shared checks. */
  public Graph result() {
    GraphDef after = rewrite(before).toProto();
    List<PassStats> first = stats;
    assertThat(rewrite(after).toProto()).as("a second run").isEqualTo(after);
    stats = first;
    if (runnable) {
      Map<String, Tensor> values = TensorFlowOracle.feedsFor(before, 1);
      values.putAll(feeds);
      double tolerance =
          new PassManager(stages)
              .passes().stream().mapToDouble(p -> p.info().tolerance()).max().orElse(0);
      assertThat(fetches).as("fetches to compare").isNotEmpty();
      Served.assertSame(before, after, values, init, fetches, tolerance);
      TensorFlowOracle.assertSame(
          TensorFlowOracle.run(before, values, init, fetches),
          TensorFlowOracle.run(after, values, init, fetches),
          tolerance);
    }
    return Graph.of(after);
  }

  private Graph rewrite(GraphDef graph) {
    Endpoints endpoints =
        new Endpoints(
            List.copyOf(feeds.keySet()),
            Stream.of(fetches, init, unfetched).flatMap(List::stream).toList());
    Supplier<GraphRewriter> fresh =
        () ->
            new GraphRewriter(
                new ModelGraph(Graph.of(graph), null),
                endpoints,
                List.of(),
                folder,
                new Options(options));
    GraphRewriter rewriter = fresh.get();
    Verifier.verify(rewriter.graph());
    PassManager.Report report = new PassManager(stages).run(rewriter, fresh);
    assertThat(report.settled()).as("the passes settle").isTrue();
    stats = report.stats();
    return report.result().graph();
  }
}
