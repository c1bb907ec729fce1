package dev.graphmill.facts.shape;

import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Ports;
import dev.graphmill.graph.Site;
import dev.graphmill.limits.Deadline;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The nodes whose shapes TensorFlow is sure to refuse, each with a sentence that says why. Where
 * {@link ImportCheck} errs towards a refusal, this errs towards none.
 */
public final class ShapeFaults {
  private static final OpSet DECLARES_SHAPE = OpSet.of("VariableV2", "PlaceholderWithDefault");

  /** The importer follows a shape that it knows only in part through no other op. */
  private static final OpSet IMPORTER_SEES_THROUGH =
      OpSet.of("Shape", "Pack", "ConcatV2", "StridedSlice", "Cast");

  /** Callees are inferred anew for each set of arguments. This keeps the total work linear. */
  private static final int VISITS_PER_NODE = 16;

  private static final AttrsKey<RecentOutputs> AT_IMPORT = AttrsKey.besidesAnnotations();
  private static final AttrsKey<RecentOutputs> WHEN_RUN = AttrsKey.besidesAnnotations();

  private record Call(GraphFunction function, List<Fact> arguments) {}

  /** The nodes that run; null at import, which judges every node and looks into no call. */
  private final @Nullable Predicate<Site> runs;

  private final Map<Site, String> faults = new LinkedHashMap<>();
  private final Map<Call, Fact[]> results = new HashMap<>();
  private long budget;

  private ShapeFaults(Graph graph, @Nullable Predicate<Site> runs) {
    this.runs = runs;
    this.budget = runs == null ? 0 : VISITS_PER_NODE * (graph.nodeCount() + 1000);
  }

  /** What stops the import of one body. The importer believes every shape that the file states. */
  public static Map<Site, String> atImport(Body body) {
    ShapeFaults check = new ShapeFaults(body.graph(), null);
    check.visit(body, ShapeWalk.statedArguments(body), 0);
    return check.faults;
  }

  /** What shows only once shapes are followed through calls, and so stops a run. */
  public static Map<Site, String> acrossCalls(Graph graph, Predicate<Site> runs) {
    Body top = graph.top();
    CallGraph calls = CallGraph.of(graph);
    for (GraphFunction function : calls.callees(top)) {
      for (Site site : calls.sites(function)) {
        if (site.body() == top && Calls.isCall(top, site.node()) && runs.test(site)) {
          return whenRun(graph, runs);
        }
      }
    }
    return Map.of();
  }

  /** What stops every run, whatever shapes the file states. */
  public static Map<Site, String> whenRun(Graph graph, Predicate<Site> runs) {
    ShapeFaults check = new ShapeFaults(graph, runs);
    check.visit(graph.top(), List.of(), 0);
    return check.faults;
  }

  /** Gives the body's results. */
  private Fact[] visit(Body body, List<Fact> arguments, int depth) {
    Deadline.check();
    budget -= body.size();
    int[] order = orderOf(body);
    BitSet mayNotRun = runs == null ? new BitSet() : behindSwitches(body, order);
    ShapeWalk walk =
        new ShapeWalk(
            body,
            arguments,
            new ShapeWalk.Judge() {
              @Override
              public Fact[] outputsOf(Node node) {
                return judge(node, depth);
              }

              @Override
              public boolean looksAt(int node) {
                return runs == null || (!mayNotRun.get(node) && runs.test(new Site(body, node)));
              }
            });
    walk.visitAll(order);
    return walk.results();
  }

  private static BitSet behindSwitches(Body body, int[] order) {
    BitSet behind = new BitSet();
    for (int node : body.hasOp(Ops.SWITCH) ? order : new int[0]) {
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        int producer = body.inputNode(node, slot);
        if (body.is(producer, Ops.SWITCH) || behind.get(producer)) {
          behind.set(node);
        }
      }
    }
    return behind;
  }

  /** Nothing for a body that has a cycle, which is another fault. */
  private static int[] orderOf(Body body) {
    try {
      return body.isRewritable() ? body.topologicalOrder() : new int[0];
    } catch (GraphException fault) {
      if (fault.code() == ErrorCode.TIME_LIMIT) {
        throw fault;
      }
      return new int[0];
    }
  }

  /** Nothing is known of a faulty node's outputs, so that one fault is reported once. */
  private Fact[] judge(Node node, int depth) {
    Fact[] outputs =
        Calls.isCall(node.body, node.index)
            ? resultsOf(node.body.callee(node.index), node.inputs, depth)
            : outputsOfOp(node);
    if (outputs == null) {
      String shapes =
          Arrays.stream(node.inputs)
              .map(input -> textOf(input.shape()))
              .collect(Collectors.joining(", "));
      return refuse(node, node.op() + " refuses its inputs, whose shapes are " + shapes);
    }
    return runs == null && node.attrs.statesShapes() ? withStatedShapes(node, outputs) : outputs;
  }

  /** Null if the op refuses its inputs. Layers repeat, so most nodes are like an earlier one. */
  private Fact @Nullable [] outputsOfOp(Node node) {
    RecentOutputs recent =
        node.attrs.remember(runs == null ? AT_IMPORT : WHEN_RUN, attrs -> new RecentOutputs());
    // The rule of a Merge also looks at what its loop does with a handle.
    Fact[] outputs = node.body.is(node.index, Ops.MERGE) ? null : recent.get(node.inputs);
    if (outputs == null) {
      boolean hasItsInputs = Ports.expectedInputs(node.body, node.index) == node.inputCount();
      if (hasItsInputs && SureRefusals.refuses(node)) {
        return null;
      }
      outputs = hasItsInputs ? infer(node) : ShapeWalk.NOTHING;
      recent.put(node.inputs, outputs);
    }
    return outputs;
  }

  private Fact[] infer(Node node) {
    if (node.body.is(node.index, DECLARES_SHAPE)) {
      return new Fact[] {Fact.of(node.shapeAttr("shape"))};
    }
    Fact[] outputs = node.ruleOutputs();
    if (runs != null || node.allInputsKnown() || node.body.is(node.index, IMPORTER_SEES_THROUGH)) {
      outputs = Values.refine(node, outputs);
    }
    return outputs.length > 0 ? outputs : Fact.ofEach(OpRanks.outputs(node), Fact::of);
  }

  private Fact[] resultsOf(@Nullable GraphFunction callee, Fact[] arguments, int depth) {
    if (callee == null || budget <= 0 || depth > Limits.NESTING) {
      return new Fact[0];
    }
    Call call = new Call(callee, List.of(arguments));
    Fact[] known = results.get(call);
    if (known == null) {
      known = visit(callee.body(), call.arguments(), depth + 1);
      results.put(call, known);
    }
    return known;
  }

  private Fact[] withStatedShapes(Node node, Fact[] inferred) {
    List<Shape> stated = StatedShapes.in(node.attrs);
    int count = node.body.outputCount(node.index);
    if (stated.size() < count) {
      return refuse(
          node,
          "The file states the shapes of "
              + stated.size()
              + " outputs, but "
              + node.op()
              + " has "
              + count);
    }
    if (count == 1 && inferred.length == 1 && inferred[0].shape().equals(stated.get(0))) {
      return inferred;
    }
    Fact[] outputs = new Fact[Math.max(0, count)];
    for (int port = 0; port < outputs.length; port++) {
      Fact known = port < inferred.length ? inferred[port] : Fact.UNKNOWN;
      if (!ShapeFits.agree(known.shape(), stated.get(port))) {
        return refuse(
            node,
            "The file states the shape %s for output %d, but %s gives %s"
                .formatted(textOf(stated.get(port)), port, node.op(), textOf(known.shape())));
      }
      outputs[port] = known.meet(stated.get(port));
    }
    return outputs;
  }

  private Fact[] refuse(Node node, String why) {
    faults.putIfAbsent(new Site(node.body, node.index), why);
    return new Fact[0];
  }

  private static String textOf(Shape shape) {
    return Objects.requireNonNullElse(shape.text(), "unknown");
  }
}
