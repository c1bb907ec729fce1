package dev.graphmill.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.FunctionDefLibrary;
import org.tensorflow.proto.GradientDef;

/** Which functions each body refers to. A snapshot: edits do not update it. */
public final class CallGraph {
  private static final FactKey<CallGraph> KEY = FactKey.untilEdited();

  private final Graph graph;
  private final Map<Body, Set<GraphFunction>> callees = new HashMap<>();
  private final Map<GraphFunction, List<Site>> sites = new HashMap<>();
  private final Set<GraphFunction> mentioned = new HashSet<>();

  private @Nullable List<GraphFunction> calleesFirst;

  private CallGraph(Graph graph) {
    this.graph = graph;
  }

  /** Who refers to which function, as of now. */
  public static CallGraph of(Graph graph) {
    return graph.facts().get(KEY, stale -> scanned(graph));
  }

  private static CallGraph scanned(Graph graph) {
    CallGraph calls = new CallGraph(graph);
    if (!graph.functions().isEmpty()) {
      graph.bodies().forEach(calls::scan);
      calls.scanGradients();
    }
    return calls;
  }

  /** What the body's nodes name, and what the function needs beside it, such as its gradient. */
  public Set<GraphFunction> callees(Body body) {
    return callees.getOrDefault(body, Set.of());
  }

  /** One entry for each time that a node names the function, by its op or in an attribute. */
  public List<Site> sites(GraphFunction function) {
    return sites.getOrDefault(function, List.of());
  }

  /**
   * Whether something other than a node's op or function attribute involves the function: a
   * gradient entry, or its name as text. Such a function must keep its name and signature.
   */
  public boolean isMentioned(GraphFunction function) {
    return mentioned.contains(function);
  }

  /** The given functions and all that they lead to. */
  public Set<GraphFunction> reachableFrom(Collection<GraphFunction> roots) {
    Set<GraphFunction> reached = new LinkedHashSet<>(roots);
    Deque<GraphFunction> pending = new ArrayDeque<>(reached);
    while (!pending.isEmpty()) {
      for (GraphFunction callee : callees(pending.pop().body())) {
        if (reached.add(callee)) {
          pending.add(callee);
        }
      }
    }
    return reached;
  }

  /** The functions that call themselves, and those that lead to one that does, by name. */
  public Set<GraphFunction> leadingToRecursion() {
    Set<GraphFunction> functions = new LinkedHashSet<>(graph.functions());
    calleesFirst().forEach(functions::remove);
    return functions;
  }

  /** The functions that lead to no recursion, each after all that it refers to. */
  public List<GraphFunction> calleesFirst() {
    if (calleesFirst == null) {
      calleesFirst = List.copyOf(sortCalleesFirst());
    }
    return calleesFirst;
  }

  private List<GraphFunction> sortCalleesFirst() {
    Map<GraphFunction, Integer> waiting = new HashMap<>();
    Map<GraphFunction, List<GraphFunction>> callers = new HashMap<>();
    for (GraphFunction callee : graph.functions()) {
      for (Site site : sites(callee)) {
        GraphFunction caller = site.body().function();
        if (caller != null) {
          waiting.merge(caller, 1, Integer::sum);
          callers.computeIfAbsent(callee, unused -> new ArrayList<>()).add(caller);
        }
      }
    }
    List<GraphFunction> order = new ArrayList<>(graph.functions());
    order.removeIf(waiting::containsKey);
    for (int done = 0; done < order.size(); done++) {
      for (GraphFunction caller : callers.getOrDefault(order.get(done), List.of())) {
        if (waiting.merge(caller, -1, Integer::sum) == 0) {
          order.add(caller);
        }
      }
    }
    return order;
  }

  private void scan(Body body) {
    References references = References.of(body);
    for (int index = 0; index < references.names.size(); index++) {
      int node = references.nodes.get(index);
      GraphFunction callee = need(body, references.names.get(index));
      if (callee != null && node == Body.NONE) {
        mentioned.add(callee);
      } else if (callee != null) {
        sites.computeIfAbsent(callee, unused -> new ArrayList<>()).add(new Site(body, node));
      }
    }
  }

  /** The top level counts as needing all that the gradient entries name. */
  private void scanGradients() {
    FunctionDefLibrary library = graph.gradients();
    for (GradientDef gradient : library.getGradientList()) {
      mention(graph.top(), gradient.getFunctionName());
      mention(graph.top(), gradient.getGradientFunc());
    }
    library
        .getRegisteredGradientsList()
        .forEach(one -> mention(graph.top(), one.getGradientFunc()));
  }

  private void mention(Body body, String name) {
    GraphFunction function = need(body, name);
    if (function != null) {
      mentioned.add(function);
    }
  }

  private @Nullable GraphFunction need(Body body, String name) {
    GraphFunction function = graph.function(name);
    if (function != null) {
      callees.computeIfAbsent(body, unused -> new LinkedHashSet<>()).add(function);
    }
    return function;
  }
}
