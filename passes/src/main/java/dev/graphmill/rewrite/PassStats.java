package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** What one pass did to one graph, summed over its runs. */
public final class PassStats {
  /** A fact about one node, for the {@code pass_notes} table. */
  public record Note(String function, String node, String key, String value) {
    /** The key of a note on the whole graph, which commands print. */
    public static final String WARNING = "warning";
  }

  /** One node that the pass left alone, or with an empty {@code node} one function. */
  public record Declined(String function, String node, String op, String reason) {}

  private final String pass;
  private final Map<Body, Declines> declines = new LinkedHashMap<>();
  private final List<Note> notes = new ArrayList<>(0);
  long changes;
  private long nanos;
  private long nodesRemoved;
  private int runs;
  private long visits;
  private long factsBuilt;
  private int replays;

  public PassStats(String pass) {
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

  /**
   * The nodes and edges that it read or edited. Unlike its time, this is the same on any machine.
   */
  public long visits() {
    return visits;
  }

  /** How often it had to wait for a fact to be worked out, such as a body's order or its shapes. */
  public long factsBuilt() {
    return factsBuilt;
  }

  /** How often its work was thrown away, and all passes ran again on the original. */
  public int replays() {
    return replays;
  }

  /** How many of {@link #declinedNodes} there are for each reason. */
  public Map<String, Long> declined() {
    Map<String, Long> counts = new TreeMap<>();
    forEachKeptBody(
        (body, left) -> left.forEach((reason, node) -> counts.merge(reason, 1L, Long::sum)));
    return counts;
  }

  /** What the pass left alone and no other has replaced since, each with the last reason given. */
  public List<Declined> declinedNodes() {
    List<Declined> all = new ArrayList<>();
    forEachKeptBody(
        (body, left) -> {
          SortedMap<Integer, String> byNode = new TreeMap<>();
          left.forEach((reason, node) -> byNode.put(node, reason));
          byNode.forEach(
              (node, reason) ->
                  all.add(
                      node == Body.NONE
                          ? new Declined(body.functionName(), "", "", reason)
                          : new Declined(
                              body.functionName(), body.name(node), body.opName(node), reason)));
        });
    return all;
  }

  private void forEachKeptBody(BiConsumer<Body, Declines> action) {
    declines.forEach(
        (body, left) -> {
          GraphFunction function = body.function();
          if (function == null || function.equals(body.graph().function(function.name()))) {
            action.accept(body, left);
          }
        });
  }

  public List<Note> notes() {
    return Collections.unmodifiableList(notes);
  }

  public void addRun(long tookNanos) {
    runs++;
    nanos += tookNanos;
  }

  public void addWork(long moreVisits, long moreFacts, long removedNodes) {
    visits += moreVisits;
    factsBuilt += moreFacts;
    nodesRemoved += removedNodes;
  }

  public void addReplay() {
    replays++;
  }

  void decline(Body body, int node, String reason) {
    declines.computeIfAbsent(body, Declines::new).add(node, reason);
  }

  void changed(Body body, int node) {
    changes++;
    forget(body, node);
  }

  void forget(Body body, int node) {
    Declines left = declines.get(body);
    if (left != null) {
      left.withdraw(node);
    }
  }

  void add(Note note) {
    notes.add(note);
  }
}
