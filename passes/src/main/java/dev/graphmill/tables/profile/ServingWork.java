package dev.graphmill.tables.profile;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.effects.TripCounts;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Fact;
import dev.graphmill.facts.shape.OneRow;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.limits.Deadline;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tables.Subject;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.SignatureDef;

/** The multiply-adds of one row through a graph's serving signature, node by node. */
public final class ServingWork {
  private static final String SERVING_SIGNATURE = "serving_default";
  private static final double UNKNOWN = Double.NaN;

  /** A function is walked once for each call of it. This keeps the total work linear. */
  private static final int VISITS_PER_NODE = 16;

  private static final OpSet OPENS_BRANCH = Ops.SWITCH.union(Ops.ENTER);
  private static final OpSet CLOSES_BRANCH = Ops.MERGE.union(Ops.EXIT);

  private final Graph graph;
  private final OneRow oneRow;
  private final Map<Site, Double> byNode = new HashMap<>();

  /** The functions that multiply nothing, so that no shape has to be inferred for them. */
  private final Set<String> idle = new HashSet<>();

  private long budget;

  public ServingWork(Subject subject) {
    graph = subject.graph();
    oneRow = new OneRow(graph);
    budget = VISITS_PER_NODE * (graph.nodeCount() + 1000);
    Verifier.verifyReachable(graph);
    for (GraphFunction function : CallGraph.of(graph).calleesFirst()) {
      if (function.body().isRewritable() && multipliesNothing(function.body())) {
        idle.add(function.name());
      }
    }
    if (!multipliesNothing(graph.top())) {
      BitSet served = neededForValues(graph.top(), outputsOf(subject));
      Shapes shapes = oneRow.top();
      walk(graph.top(), served, shapes, 1.0 / fixedBatch(served, shapes), 0);
    }
  }

  private boolean multipliesNothing(Body body) {
    if (body.hasOp(Products.OPS)) {
      return false;
    }
    for (int node : body.nodes()) {
      if (mayCallProducts(body, node)) {
        return false;
      }
    }
    return true;
  }

  /** An op that the catalogue lacks may do anything. */
  private boolean mayCallProducts(Body body, int node) {
    if (!body.is(node, Functions.RUNS_FUNCTIONS) && body.op(node).isRegistered()) {
      return false;
    }
    List<String> callees = Functions.runBy(body, node);
    return callees.isEmpty() || !idle.containsAll(callees);
  }

  /** Null if a size, a branch or the trips of a loop are only known when the model runs. */
  public @Nullable Long total() {
    return rounded(byNode.values().stream().mapToDouble(Double::doubleValue).sum());
  }

  /** Null also for a node that the signature does not run, or that multiplies nothing. */
  @Nullable Long of(Site site) {
    return rounded(byNode.getOrDefault(site, UNKNOWN));
  }

  private static @Nullable Long rounded(double count) {
    return Double.isNaN(count) ? null : Math.round(count);
  }

  private static int[] outputsOf(Subject subject) {
    MetaGraph meta = subject.model().meta();
    Map<String, SignatureDef> signatures = meta == null ? Map.of() : meta.signatures();
    SignatureDef signature =
        signatures.entrySet().stream()
            .filter(entry -> !entry.getKey().startsWith("__"))
            .min(Comparator.comparing(entry -> !entry.getKey().equals(SERVING_SIGNATURE)))
            .map(Map.Entry::getValue)
            .orElse(null);
    return signature == null
        ? subject.protection().outputs()
        : signature.getOutputsMap().values().stream()
            .flatMap(output -> MetaGraph.tensorNames(output).stream())
            .mapToInt(name -> Protection.nodeOf(subject.graph().top(), name))
            .filter(node -> node != Body.NONE)
            .toArray();
  }

  /** Keras runs a recurrent step once more to learn a shape. That is not counted as work. */
  private static BitSet neededForValues(Body body, int[] roots) {
    BitSet needed = new BitSet();
    IntList pending = new IntList();
    Arrays.stream(roots).forEach(pending::add);
    while (!pending.isEmpty()) {
      int node = pending.pop();
      if (!needed.get(node) && !body.is(node, Ops.READS_ONLY_SHAPE)) {
        needed.set(node);
        for (int slot = 0; slot < body.inputCount(node); slot++) {
          pending.add(body.inputNode(node, slot));
        }
      }
    }
    return needed;
  }

  /** The first size of the inputs that have rows, if they agree on it. */
  private long fixedBatch(BitSet served, Shapes shapes) {
    long[] sizes =
        Arrays.stream(graph.top().nodesWithOp(Ops.PLACEHOLDER))
            .filter(served::get)
            .mapToObj(node -> shapes.shape(Output.of(node)))
            .filter(shape -> shape.rank() > 1)
            .mapToLong(shape -> shape.dim(0))
            .distinct()
            .toArray();
    return sizes.length == 1 ? Math.max(1, sizes[0]) : 1;
  }

  private void walk(Body body, BitSet running, Shapes shapes, double runs, int depth) {
    Deadline.check();
    Products products = new Products(body, shapes);
    // How many TensorFlow 1 branches and loops are around each node.
    int[] nesting = new int[body.size()];
    boolean branches = body.hasOp(OPENS_BRANCH) || body.hasOp(CLOSES_BRANCH);
    for (int node : body.topologicalOrder()) {
      nesting[node] = branches ? nestingOf(body, node, nesting) : 0;
      if (!running.get(node) || !body.isNode(node)) {
        continue;
      }
      double times = nesting[node] > 0 ? UNKNOWN : runs;
      if (body.is(node, Products.OPS)) {
        add(new Site(body, node), products.multiplyAdds(node), times);
      } else if (mayCallProducts(body, node)) {
        enter(new Site(body, node), shapes, times, depth);
      }
    }
  }

  private static int nestingOf(Body body, int node, int[] nesting) {
    int around = 0;
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      around = Math.max(around, nesting[body.inputNode(node, slot)]);
    }
    return around + (body.is(node, OPENS_BRANCH) ? 1 : body.is(node, CLOSES_BRANCH) ? -1 : 0);
  }

  private void add(Site product, @Nullable Long multiplyAdds, double times) {
    byNode.merge(product, multiplyAdds == null ? UNKNOWN : times * multiplyAdds, Double::sum);
  }

  private void enter(Site call, Shapes shapes, double runs, int depth) {
    Body body = call.body();
    int node = call.node();
    List<String> names = Functions.runBy(body, node);
    List<Fact> arguments =
        body.dataInputs(node).stream()
            .skip(Functions.firstArgumentSlot(body, node))
            .map(shapes::fact)
            .toList();
    double times = runs;
    if (body.is(node, Ops.WHILE)) {
      long trips = TripCounts.ofWhile(body, node, tensor -> shapes.fact(tensor).value());
      times = trips == TripCounts.UNKNOWN ? UNKNOWN : runs * trips;
      // What a loop returns is what holds in each of its rounds.
      arguments =
          IntStream.range(0, arguments.size())
              .mapToObj(port -> shapes.fact(new Output(node, port)))
              .toList();
    } else if (Functions.firstArgumentSlot(body, node) > 0) {
      Tensor choice =
          body.is(node, Ops.IF) && body.dataInputCount(node) > 0
              ? shapes.input(node, 0).value()
              : null;
      boolean decided = choice != null && choice.rank() == 0;
      names = decided ? List.of(names.get(requireNonNull(choice).getLong(0) != 0 ? 0 : 1)) : names;
      times = decided ? runs : UNKNOWN;
    }
    if (names.isEmpty()) {
      byNode.put(call, UNKNOWN); // an op that the catalogue lacks
    }
    for (String name : names) {
      GraphFunction function = graph.function(name);
      if (function == null
          || !function.body().isRewritable()
          || depth > Limits.NESTING
          || budget < 0) {
        byNode.put(call, UNKNOWN);
        return;
      }
      Body callee = function.body();
      budget -= callee.size();
      BitSet running =
          neededForValues(
              callee,
              IntStream.concat(
                      Arrays.stream(callee.results()), Arrays.stream(callee.controlResults()))
                  .toArray());
      walk(callee, running, oneRow.of(function, arguments), times, depth + 1);
    }
  }
}
