package dev.graphmill.view;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which passes removed, made or changed each node of one graph, found by looking after each. */
final class PassHistory {
  private record Definition(
      String op, String device, List<String> inputs, List<Attrs.Entry> attrs) {}

  private record Snapshot(Body body, int version, Map<String, Definition> nodes) {}

  private final Graph graph;
  private final Map<NodeName, String> removers = new HashMap<>();
  private final Map<NodeName, String> makers = new HashMap<>();
  private final Map<NodeName, Set<String>> editors = new HashMap<>();
  private final Map<NodeName, String> newOps = new HashMap<>();
  private Map<String, Snapshot> byFunction = Map.of();

  PassHistory(Graph graph) {
    this.graph = graph;
    byFunction = snapshots();
  }

  /** Puts all that has happened since the last call down to this pass. */
  void record(String pass) {
    Map<String, Snapshot> now = snapshots();
    Set<String> functions = new HashSet<>(now.keySet());
    functions.addAll(byFunction.keySet());
    for (String function : functions) {
      Snapshot before = byFunction.get(function);
      Snapshot after = now.get(function);
      if (before != after) {
        compare(
            function,
            before == null ? Map.of() : before.nodes,
            after == null ? Map.of() : after.nodes,
            pass);
      }
    }
    byFunction = now;
  }

  /** Empty unless the node is gone. */
  List<String> remover(NodeName node) {
    return removers.containsKey(node) ? List.of(removers.get(node)) : List.of();
  }

  /** Empty unless a pass made the node and it is still there. */
  List<String> maker(NodeName node) {
    return makers.containsKey(node) ? List.of(makers.get(node)) : List.of();
  }

  /** In the order in which they first touched the node. */
  List<String> editors(NodeName node) {
    return List.copyOf(editors.getOrDefault(node, Set.of()));
  }

  /** Says which pass last changed the node's op, which is often why another could remove it. */
  @Nullable String newOp(NodeName node) {
    return newOps.get(node);
  }

  private void compare(
      String function, Map<String, Definition> before, Map<String, Definition> after, String pass) {
    for (String name : before.keySet()) {
      if (!after.containsKey(name)) {
        removers.put(new NodeName(function, name), pass);
        makers.remove(new NodeName(function, name));
      }
    }
    after.forEach(
        (name, definition) -> {
          NodeName node = new NodeName(function, name);
          if (!before.containsKey(name)) {
            makers.put(node, pass);
            removers.remove(node);
          }
          Definition earlier = before.get(name);
          if (earlier != null && !earlier.op.equals(definition.op)) {
            newOps.put(node, pass + " had turned it into " + definition.op);
          }
          if (!definition.equals(earlier)) {
            editors.computeIfAbsent(node, unused -> new LinkedHashSet<>()).add(pass);
          }
        });
  }

  private Map<String, Snapshot> snapshots() {
    Map<String, Snapshot> now = new HashMap<>();
    for (Body body : graph.bodies()) {
      Snapshot last = byFunction.get(body.functionName());
      now.put(
          body.functionName(),
          last != null && last.body == body && last.version == body.version()
              ? last
              : new Snapshot(body, body.version(), definitions(body)));
    }
    return now;
  }

  private static Map<String, Definition> definitions(Body body) {
    Map<String, Definition> nodes = new HashMap<>();
    for (int node : body.nodes()) {
      List<String> inputs = new ArrayList<>();
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        inputs.add(body.name(body.inputNode(node, slot)) + ":" + body.inputPort(node, slot));
      }
      nodes.put(
          body.name(node),
          new Definition(
              body.opName(node), body.device(node), inputs, body.attrs(node).meaningfulEntries()));
    }
    return nodes;
  }
}
