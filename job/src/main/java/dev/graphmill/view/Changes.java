package dev.graphmill.view;

import dev.graphmill.tables.drift.GraphDiff;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code graphmill diff} says of each node, with the passes behind it where they are known.
 */
final class Changes {
  static final Changes NONE = new Changes(Map.of());

  /**
   * What happened to one node.
   *
   * @param kind {@code removed}, {@code added} or {@code changed}
   */
  record Change(String kind, List<String> passes, @Nullable String detail) {}

  private final Map<NodeName, Change> byNode;

  private Changes(Map<NodeName, Change> byNode) {
    this.byNode = byNode;
  }

  static Changes of(List<GraphDiff.Change> differences, @Nullable PassHistory history) {
    Map<NodeName, Change> byNode = new HashMap<>();
    for (GraphDiff.Change difference : differences) {
      NodeName node = new NodeName(difference.function(), difference.name());
      switch (difference.kind()) {
        case "removed" ->
            byNode.put(
                node,
                history == null
                    ? new Change("removed", List.of(), null)
                    : new Change("removed", history.remover(node), history.newOp(node)));
        case "added" ->
            byNode.put(
                node, new Change("added", history == null ? List.of() : history.maker(node), null));
        case "changed", "weights" -> {
          List<String> details = new ArrayList<>(List.of(difference.detail()));
          if (byNode.containsKey(node)) {
            details.add(byNode.get(node).detail());
          }
          List<String> passes = history == null ? List.of() : history.editors(node);
          byNode.put(node, new Change("changed", passes, String.join("; ", details)));
        }
        default -> {} // Counts of ops and graphs, which are about no node.
      }
    }
    return new Changes(byNode);
  }

  @Nullable Change of(NodeName node) {
    return byNode.get(node);
  }
}
