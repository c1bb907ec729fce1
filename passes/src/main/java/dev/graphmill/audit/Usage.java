package dev.graphmill.audit;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.serving.ServedModel;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.Site;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.formats.SavedModelFormat;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import dev.graphmill.tables.Subject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells when a node can run: while the model is served, while its variables are restored, or only
 * when a function of a SavedModel's Python objects is called.
 */
public final class Usage {
  /**
   * The nodes that run when some root nodes or functions do, including those in called functions.
   */
  private final class Closure {
    private final Liveness top = new Liveness(graph.top());
    private final Set<GraphFunction> functions;

    Closure(int[] roots, Collection<GraphFunction> rootFunctions) {
      for (int root : roots) {
        if (root != Body.NONE) {
          top.keep(root);
        }
      }
      List<GraphFunction> called = new ArrayList<>(rootFunctions);
      for (GraphFunction function : graph.functions()) {
        if (calls.sites(function).stream()
            .anyMatch(site -> site.body().function() == null && top.isKept(site.node()))) {
          called.add(function);
        }
      }
      functions = calls.reachableFrom(called);
    }

    boolean contains(Site site) {
      GraphFunction function = site.body().function();
      return function == null
          ? top.isKept(site.node())
          : functions.contains(function) && runsInFunction(site);
    }
  }

  public final CallGraph calls;
  private final Graph graph;
  private final Map<Body, Liveness> runInFunctions = new HashMap<>();
  private final Supplier<Closure> outputs;
  private final Supplier<Closure> serving;
  private final Supplier<Closure> restoring;
  private final Supplier<Closure> callable;
  private final Supplier<Closure> needed;
  private final Set<GraphFunction> loaded;
  private final Map<Body, Liveness> keptByServer = new HashMap<>();
  private final @Nullable ServedModel served;
  private final boolean forServer;

  /** {@code forServer} says that only a server's loader counts, and not Python's. */
  public Usage(Subject subject, boolean forServer) {
    this.forServer = forServer;
    graph = subject.graph();
    calls = CallGraph.of(graph);
    Body top = graph.top();
    Protection protection = subject.protection();
    MetaGraph meta = subject.model().meta();
    List<String> initializers = meta == null ? List.of() : meta.initializers();
    String restoreOp = meta == null ? "" : meta.withoutGraph().getSaverDef().getRestoreOpName();
    List<GraphFunction> exposed =
        graph.functions().stream().filter(protection::isProtected).toList();
    outputs = once(() -> new Closure(protection.outputs(), List.of()));
    serving =
        initializers.isEmpty()
            ? outputs
            : once(
                () ->
                    new Closure(
                        IntStream.concat(
                                Arrays.stream(protection.outputs()),
                                initializers.stream()
                                    .mapToInt(name -> Protection.nodeOf(top, name)))
                            .toArray(),
                        List.of()));
    restoring = once(() -> new Closure(new int[] {Protection.nodeOf(top, restoreOp)}, List.of()));
    callable = once(() -> new Closure(new int[0], exposed));
    needed = once(() -> new Closure(protectedNodes(top, protection), exposed));
    List<GraphFunction> roots = new ArrayList<>(forServer ? List.of() : exposed);
    for (GraphFunction function : graph.functions()) {
      // A server looks into a function only when it is about to run it.
      if (calls.sites(function).stream()
          .anyMatch(site -> site.body() == top && (!forServer || runsOnServer(site)))) {
        roots.add(function);
      }
    }
    loaded = calls.reachableFrom(roots);
    served =
        meta != null && SavedModelFormat.holds(subject.file()) && meta.tags().contains("serve")
            ? new ServedModel(graph, meta)
            : null;
  }

  private static int[] protectedNodes(Body top, Protection protection) {
    IntList found = new IntList();
    for (int node : top.nodes()) {
      if (protection.isProtected(top, node)) {
        found.add(node);
      }
    }
    return found.toArray();
  }

  /** Most audits ask for only two of the closures. */
  private static Supplier<Closure> once(Supplier<Closure> work) {
    List<Closure> made = new ArrayList<>(1);
    return () -> {
      if (made.isEmpty()) {
        made.add(work.get());
      }
      return made.get(0);
    };
  }

  /** Null unless the graph is a SavedModel's, and is tagged for serving. */
  public @Nullable ServedModel served() {
    return served;
  }

  boolean isForServer() {
    return forServer;
  }

  /** Whether the outputs depend on the node. */
  public boolean feedsOutputs(Site site) {
    return outputs.get().contains(site);
  }

  /** Whether the outputs, or the initializers that a loader runs, depend on the node. */
  public boolean isReachable(Site site) {
    return serving.get().contains(site);
  }

  /** Whether the node runs when the variables are restored. */
  public boolean isRestoring(Site site) {
    return restoring.get().contains(site);
  }

  /** Whether a server may run the node, as it loads the model or for a request. */
  public boolean runsOnServer(Site site) {
    Body body = site.body();
    return (isReachable(site) || isRestoring(site))
        && (body.function() == null
            || keptByServer
                .computeIfAbsent(body, same -> keptWith(body, node -> hasState(body, node)))
                .isKept(site.node()));
  }

  /** Whether a function of the object graph runs the node. */
  public boolean isCallable(Site site) {
    return callable.get().contains(site);
  }

  /** Whether anything protected depends on the node. */
  public boolean isNeeded(Site site) {
    return needed.get().contains(site);
  }

  /** Whether the body is the top level, or a function that a loader looks into. */
  public boolean isLoaded(Body body) {
    return body.function() == null || loaded.contains(body.function());
  }

  private boolean runsInFunction(Site site) {
    return runInFunctions.computeIfAbsent(site.body(), Usage::runningNodes).isKept(site.node());
  }

  private static Liveness runningNodes(Body body) {
    return keptWith(body, node -> !body.is(node, Ops.PURE));
  }

  /** TensorFlow prunes a function down to its results and what is marked as stateful. */
  private static boolean hasState(Body body, int node) {
    OpSignature signature = body.op(node).signature();
    return !body.isNode(node) || signature == null || signature.def().getIsStateful();
  }

  private static Liveness keptWith(Body body, IntPredicate isRoot) {
    Liveness running = new Liveness(body);
    for (int node = 0; node < body.size(); node++) {
      if (isRoot.test(node)) {
        running.keep(node);
      }
    }
    return running;
  }
}
