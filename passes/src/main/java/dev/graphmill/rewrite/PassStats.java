package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What one pass did to one graph, summed over its runs. */
public final class PassStats {
  /** A fact about one node, for the {@code pass_notes} table. */
  public record Note(String function, String node, String key, String value) {}

  private final String pass;
  private final Map<Body, Map<Integer, String>> reasons = new HashMap<>();
  private final List<Note> notes = new ArrayList<>(0);
  long changes;
  long nanos;
  long nodesRemoved;
  int runs;

  PassStats(String pass) {
    this.pass = pass;
  }

  public String pass() {
    return pass;
  }

  /** Nodes and functions that the pass removed or altered itself. */
  public long changes() {
    return changes;
  }

  public long nanos() {
    return nanos;
  }

  public long nodesRemoved() {
    return nodesRemoved;
  }

  public int runs() {
    return runs;
  }

  /** How many nodes the pass left alone, by the last reason that it gave for each. */
  public Map<String, Long> declined() {
    Map<String, Long> counts = new TreeMap<>();
    for (Map<Integer, String> byNode : reasons.values()) {
      byNode.values().forEach(reason -> counts.merge(reason, 1L, Long::sum));
    }
    return counts;
  }

  public List<Note> notes() {
    return Collections.unmodifiableList(notes);
  }

  void decline(Body body, int node, String reason) {
    reasons.computeIfAbsent(body, unused -> new HashMap<>()).put(node, reason);
  }

  void changed(Body body, int node) {
    changes++;
    Map<Integer, String> byNode = reasons.get(body);
    if (byNode != null) {
      byNode.remove(node);
    }
  }

  void add(Note note) {
    notes.add(note);
  }
}
