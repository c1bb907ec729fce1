package dev.graphmill.programs;

import dev.graphmill.engine.Passes;
import dev.graphmill.engine.Presets;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.ShapeInference;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.options.Options;
import dev.graphmill.passes.loops.SkipMaskedRounds;
import dev.graphmill.passes.serve.NarrowAttention;
import dev.graphmill.passes.serve.PadProducts;
import dev.graphmill.passes.serve.SwapProducts;
import dev.graphmill.programs.Finding.Verdict;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.PassStats;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.GraphText;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorProto;

/** Rewrites one program, and holds the result to what the preset promises. */
final class Trial {
  /** These let the rewrites for large weights fire on small ones. */
  private static final Options FOR_SMALL_WEIGHTS =
      Options.DEFAULTS
          .with(PadProducts.LEAST_DEPTH, "2")
          .with(SwapProducts.LEAST_ROWS, "5")
          .with(NarrowAttention.LEAST_WEIGHTS, "1")
          .with(SkipMaskedRounds.FEWEST_ROUNDS, "1");

  private record Rewritten(
      GraphDef graph, List<String> errors, Set<String> fired, boolean replayed) {}

  private static final double INFERENCE_TOLERANCE = 1e-4;

  /** The passes that changed the program. */
  final Set<String> fired = new HashSet<>();

  private final Program program;
  private final GraphDef original;
  private final Map<String, TensorProto> feeds = new LinkedHashMap<>();
  private final Comparison comparison;
  private final Map<String, Rewritten> rewrites = new HashMap<>();

  Trial(Program program, Workers workers) {
    this.program = program;
    this.original = GraphText.parse(program.text());
    program.feeds().forEach((name, literal) -> feeds.put(name, tensorOf(literal)));
    this.comparison =
        new Comparison(workers, original, feeds, program.top().targets(), program.fetches());
  }

  static TensorProto tensorOf(String literal) {
    return GraphText.parse("c = Const(" + literal + ")")
        .getNode(0)
        .getAttrOrThrow("value")
        .getTensor();
  }

  Finding judge(String preset, Setting setting) {
    return judge(preset, preset, setting);
  }

  boolean servingAddsNothing() {
    return rewritten("serve").graph().equals(rewritten("inference").graph())
        && rewritten("serve").errors().isEmpty();
  }

  private Rewritten rewritten(String passes) {
    return rewrites.computeIfAbsent(passes, unused -> rewrite(original, passes));
  }

  /** Holds some passes to the promise of a preset. */
  Finding judge(String preset, String passes, Setting setting) {
    Rewritten rewritten = rewritten(passes);
    if (!rewritten.errors().isEmpty()) {
      return Finding.fault("cannot be rewritten", rewritten.errors().toString());
    }
    if (rewritten.graph().equals(original)) {
      return new Finding(Verdict.UNCHANGED);
    }
    double ofHalves =
        rewritten.fired().contains("fold-half-batch-norm")
            ? Passes.named("fold-half-batch-norm").info().tolerance()
            : 0;
    Finding finding =
        comparison.judge(
            rewritten.graph(), setting, Math.max(ofHalves, tolerance(preset, setting)));
    // Where no other judge can run the original, a result of an impossible shape shows it to be
    // wrong.
    if (finding.verdict() == Verdict.FAULT
        && !comparison.kills(rewritten.graph(), setting)
        && !comparison.original(Setting.PLAIN).ran()
        && contradictedShape(withFedShapes(), comparison.original(setting)).isPresent()) {
      return new Finding(Verdict.OPTIMIZER_CHANGES_ORIGINAL);
    }
    if (setting == Setting.PLAIN
        && finding.verdict() != Verdict.FAULT
        && passes.equals(preset)
        && !rewritten.replayed()
        && !settles(rewritten, passes)) {
      return Finding.fault("does not settle", "a second run changes the graph");
    }
    return finding;
  }

  /**
   * Not asked after a replay, which forbids sharper shapes in the whole graph for the sake of one
   * misfit. It may still prune that misfit, and a second run then has nothing to hold back from.
   */
  private boolean settles(Rewritten first, String passes) {
    Rewritten second = rewrite(first.graph(), passes);
    return second.errors().isEmpty() && second.graph().equals(first.graph());
  }

  private static double tolerance(String preset, Setting setting) {
    return (preset.equals("default") ? 0 : INFERENCE_TOLERANCE)
        + (setting == Setting.PLAIN ? 0 : Comparison.REGROUPING_TOLERANCE);
  }

  /** Whether the shapes that the passes would rely on are those that TensorFlow computed. */
  Optional<Fault> checkInferredShapes() {
    return contradictedShape(original, comparison.original(Setting.PLAIN))
        .map(detail -> new Fault("none", Setting.PLAIN, "infers a wrong shape", detail));
  }

  private GraphDef withFedShapes() {
    GraphDef.Builder graph = original.toBuilder();
    for (NodeDef.Builder node : graph.getNodeBuilderList()) {
      if (node.getOp().equals("Placeholder") && feeds.containsKey(node.getName())) {
        node.putAttr(
            "shape",
            AttrValue.newBuilder().setShape(feeds.get(node.getName()).getTensorShape()).build());
      }
    }
    return graph.build();
  }

  private Optional<String> contradictedShape(GraphDef def, Answer answer) {
    if (!answer.ran()) {
      return Optional.empty();
    }
    Graph graph = Graph.of(def);
    Shapes shapes =
        new ShapeInference(
                graph, (body, node) -> body == graph.top() && feeds.containsKey(body.name(node)))
            .of(graph.top());
    List<Tensor> results = answer.tensors();
    List<String> fetches = program.fetches();
    for (int index = 0; index < fetches.size(); index++) {
      String[] parts = (fetches.get(index) + ":0").split(":", -1);
      Shape inferred =
          shapes.shape(new Output(graph.top().find(parts[0]), Integer.parseInt(parts[1])));
      Shape actual = Shape.of(results.get(index).shape());
      if (!inferred.join(actual).toString().equals(inferred.toString())) {
        return Optional.of(fetches.get(index) + " is " + actual + ", not " + inferred);
      }
    }
    return Optional.empty();
  }

  Answer answerOfOriginal(Setting setting) {
    return comparison.original(setting);
  }

  private Rewritten rewrite(GraphDef graph, String passes) {

    Supplier<GraphRewriter> fresh =
        () -> {
          ModelGraph model = new ModelGraph(Graph.of(graph), null);
          Verifier.verify(model.graph());
          return new GraphRewriter(
              model, program.endpoints(), List.of(), ModelFolder.NONE, FOR_SMALL_WEIGHTS);
        };
    try {
      GraphRewriter first = fresh.get();
      PassManager.Report report = new PassManager(Presets.stagesOf(passes)).run(first, fresh);
      Set<String> changing =
          report.stats().stream()
              .filter(pass -> pass.changes() > 0)
              .map(PassStats::pass)
              .collect(Collectors.toSet());
      fired.addAll(changing);
      List<String> errors = report.settled() ? List.of() : List.of("The passes did not settle");
      return new Rewritten(
          report.result().graph().toProto(), errors, changing, report.result() != first.model());
    } catch (GraphException e) {
      return new Rewritten(graph, List.of(e.getMessage()), Set.of(), false);
    }
  }
}
