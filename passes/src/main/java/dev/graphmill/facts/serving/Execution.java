package dev.graphmill.facts.serving;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/**
 * The nodes that one run of a session needs, those in functions too. It stops at fed tensors,
 * passes over results and arguments that nothing reads, and knows which way a constant flag goes.
 * The graph may be broken.
 */
public final class Execution {
  /** How surely a run needs a node, the least first. */
  public enum Need {
    NEVER,
    /** Only for a branch that is never taken. TensorFlow's optimizer may remove it, or may not. */
    UNTAKEN,
    /** In a branch that the data decides on. */
    SOMETIMES,
    ALWAYS
  }

  // A node's depth counts the undecided branches around it. These two are past all such counts.
  private static final int UNTAKEN = 1000;
  private static final int UNSEEN = UNTAKEN + 1;

  /** Which edges are followed. */
  private enum Scope {
    ALL,
    VALUES,
    CONTENTS
  }

  private record Demand(Body body, Output tensor, int depth) {}

  private final Graph graph;
  private final Set<Output> feeds;
  private final Scope scope;
  private final KnownScalars scalars;
  private final Set<Output> usedFeeds = new HashSet<>();
  private final Map<Body, int[]> depths = new LinkedHashMap<>();
  private final Map<Body, int[]> shapeDepths = new HashMap<>();
  private final Map<Body, Set<Site>> callers = new HashMap<>();
  private final Map<Body, UntakenBranches> branches = new HashMap<>();
  private final Deque<Demand> pending = new ArrayDeque<>();

  private Execution(Graph graph, Set<Output> feeds, List<Output> fetches, Scope scope) {
    this.graph = graph;
    this.feeds = feeds;
    this.scope = scope;
    this.scalars = new KnownScalars(feeds);
    fetches.forEach(fetch -> demand(graph.top(), fetch, 0));
    while (!pending.isEmpty()) {
      visit(pending.remove());
    }
  }

  /** All that runs. A fetch with the port {@link Body#CONTROL} is a node to run for its effect. */
  public static Execution of(Graph graph, Set<Output> feeds, List<Output> fetches) {
    return new Execution(graph, feeds, fetches, Scope.ALL);
  }

  /** Only what the fetched values are computed from: no control edge is followed. */
  public static Execution ofValues(Graph graph, Set<Output> feeds, List<Output> fetches) {
    return new Execution(graph, feeds, fetches, Scope.VALUES);
  }

  /** As {@link #ofValues}, without the tensors of which only the shape is read. */
  public static Execution ofContents(Graph graph, Set<Output> feeds, List<Output> fetches) {
    return new Execution(graph, feeds, fetches, Scope.CONTENTS);
  }

  public Need need(Site site) {
    int depth = depthOf(site.body(), site.node());
    return depth == 0
        ? Need.ALWAYS
        : depth < UNTAKEN ? Need.SOMETIMES : depth == UNTAKEN ? Need.UNTAKEN : Need.NEVER;
  }

  /** The nodes with one of these ops that the run has any need of. */
  public List<Site> sitesWithOp(OpSet ops) {
    return sites(body -> body.nodesWithOp(ops));
  }

  public List<Site> sites() {
    return sites(Body::nodes);
  }

  private List<Site> sites(Function<Body, int[]> candidates) {
    return depths.keySet().stream()
        .flatMap(
            body ->
                Arrays.stream(candidates.apply(body))
                    .filter(node -> depthOf(body, node) != UNSEEN)
                    .mapToObj(node -> new Site(body, node)))
        .toList();
  }

  public KnownScalars scalars() {
    return scalars;
  }

  public boolean readsAFeed() {
    return !usedFeeds.isEmpty();
  }

  /** The calls, conditionals and loops of this run that hand their inputs to a function. */
  public Set<Site> callersOf(Body function) {
    return callers.getOrDefault(function, Set.of());
  }

  boolean isFed(Body body, Output tensor) {
    // TensorFlow moves a placeholder's control edges to its feed. Any other node still runs.
    boolean waitsForPlaceholder =
        tensor.port() == Body.CONTROL && body.is(tensor.node(), ServedModel.NEEDS_A_FEED);
    return body.function() == null
        && feeds.contains(waitsForPlaceholder ? Output.of(tensor.node()) : tensor);
  }

  private int depthOf(Body body, int node) {
    int[] ofBody = depths.get(body);
    return ofBody == null || node >= ofBody.length ? UNSEEN : ofBody[node];
  }

  private void demand(Body body, Output tensor, int depth) {
    if (isFed(body, tensor)) {
      usedFeeds.add(tensor);
    } else if (depth < depthOf(body, tensor.node()) || passesOnByPort(body, tensor.node())) {
      pending.add(new Demand(body, tensor, depth));
    }
  }

  private static boolean passesOnByPort(Body body, int node) {
    return body.is(node, Ops.IF) || body.is(node, Ops.CASE) || body.callee(node) != null;
  }

  private void visit(Demand demand) {
    Body body = demand.body();
    int node = demand.tensor().node();
    int depth = demand.depth();
    int[] ofBody = depths.computeIfAbsent(body, Execution::allUnseen);
    boolean isNews = depth < ofBody[node];
    ofBody[node] = Math.min(depth, ofBody[node]);
    if (passesOnByPort(body, node)) {
      enterFunctions(new Site(body, node), demand.tensor().port(), depth, isNews);
    } else if (isNews) {
      demandDataInputs(body, node, depth);
    }
    if (isNews && scope == Scope.ALL) {
      for (int control : body.controlInputs(node)) {
        demand(body, new Output(control, Body.CONTROL), depth);
      }
    }
  }

  private static int[] allUnseen(Body body) {
    int[] depths = new int[body.size()];
    Arrays.fill(depths, UNSEEN);
    return depths;
  }

  private void demandDataInputs(Body body, int node, int depth) {
    if (body.is(node, Ops.ARGUMENT)) {
      callersOf(body).forEach(call -> demandArgument(call, body, node));
    } else if (scope == Scope.CONTENTS && body.is(node, Ops.READS_ONLY_SHAPE)) {
      ShapeSources.of(body, node, tensor -> noteShapeRead(body, tensor, depth))
          .forEach(source -> demand(body, source, depth));
    } else if (body.is(node, Ops.MERGE)) {
      UntakenBranches untaken =
          branches.computeIfAbsent(body, same -> new UntakenBranches(body, scalars));
      int inBranch = untaken.liveInputs(node) > 1 ? deeper(depth) : depth;
      body.dataInputs(node)
          .forEach(input -> demand(body, input, untaken.isDead(input) ? UNTAKEN : inBranch));
    } else {
      int outside =
          depth > 0 && depth < UNTAKEN && opensUndecidedBranch(body, node) ? depth - 1 : depth;
      for (int slot = 0; slot < body.dataInputCount(node); slot++) {
        demand(body, body.input(node, slot), outside);
      }
      if (body.isNode(node) && !body.is(node, Ops.PURE)) {
        enterWholeFunctions(new Site(body, node), depth);
      }
    }
  }

  /** Returns whether the shape is needed more surely than was known. */
  private boolean noteShapeRead(Body body, Output tensor, int depth) {
    int[] ofBody = shapeDepths.computeIfAbsent(body, Execution::allUnseen);
    if (isFed(body, tensor) || depth >= ofBody[tensor.node()]) {
      return false;
    }
    ofBody[tensor.node()] = depth;
    return true;
  }

  private boolean opensUndecidedBranch(Body body, int node) {
    return body.is(node, Ops.SWITCH)
        && body.dataInputCount(node) == 2
        && !body.is(body.inputNode(node, 1), Ops.LOOP_COND)
        && scalars.input(body, node, 1).isEmpty();
  }

  private static int deeper(int depth) {
    return depth < UNTAKEN - 1 ? depth + 1 : depth;
  }

  /** A loop is taken to go round at least once. Other ops, such as a dataset's, may never call. */
  private void enterWholeFunctions(Site site, int depth) {
    boolean isLoop = site.body().is(site.node(), Ops.WHILE);
    for (String name : site.attrs().functionNames()) {
      GraphFunction function = graph.function(name);
      if (function != null) {
        Body inner = function.body();
        if (isLoop) {
          callers.computeIfAbsent(inner, unused -> new LinkedHashSet<>()).add(site);
        }
        int inside = isLoop ? depth : deeper(depth);
        Arrays.stream(inner.results()).forEach(result -> demand(inner, Output.of(result), inside));
        demandEffects(inner, inside);
      }
    }
  }

  private void enterFunctions(Site call, int port, int depth, boolean isNews) {
    Body body = call.body();
    boolean hasSelector =
        Functions.firstArgumentSlot(body, call.node()) == 1 && body.dataInputCount(call.node()) > 0;
    if (hasSelector && isNews) {
      demand(body, body.input(call.node(), 0), depth);
    }
    List<String> names = Functions.runBy(body, call.node());
    OptionalInt taken = hasSelector ? takenBranch(call, names.size()) : OptionalInt.of(0);
    for (int branch = 0; branch < names.size(); branch++) {
      GraphFunction function = graph.function(names.get(branch));
      if (function == null) {
        continue;
      }
      Body inner = function.body();
      int inside = taken.isEmpty() ? deeper(depth) : taken.getAsInt() == branch ? depth : UNTAKEN;
      int[] results = inner.results();
      if (port >= 0 && port < results.length) {
        demand(inner, Output.of(results[port]), inside);
      }
      if (isNews) {
        callers.computeIfAbsent(inner, unused -> new LinkedHashSet<>()).add(call);
        demandEffects(inner, inside);
        Arrays.stream(inner.arguments()).forEach(argument -> demandArgument(call, inner, argument));
      }
    }
  }

  private OptionalInt takenBranch(Site call, int count) {
    boolean isIf = call.body().is(call.node(), Ops.IF);
    // An index that is out of range picks the last branch.
    return scalars.input(call.body(), call.node(), 0).stream()
        .mapToInt(
            value ->
                isIf ? (value != 0 ? 0 : 1) : value >= 0 && value < count ? (int) value : count - 1)
        .findAny();
  }

  /**
   * Functions from before TensorFlow 2 list no control results, and fill their tables all the same.
   */
  private void demandEffects(Body function, int depth) {
    if (scope != Scope.ALL) {
      return;
    }
    int[] listed = function.controlResults();
    for (int node : listed.length > 0 ? listed : function.nodesWithOp(LookupTables.FILLS)) {
      demand(function, new Output(node, Body.CONTROL), depth);
    }
  }

  /** A caller computes an input before the call, whichever branch then reads it. */
  private void demandArgument(Site call, Body function, int argument) {
    int inside = depthOf(function, argument);
    int slot = function.position(argument) + Functions.firstArgumentSlot(call.body(), call.node());
    if (inside == UNSEEN || slot >= call.body().dataInputCount(call.node())) {
      return;
    }
    Output input = call.body().input(call.node(), slot);
    demand(call.body(), input, inside == UNTAKEN ? UNTAKEN : depthOf(call.body(), call.node()));
  }
}
