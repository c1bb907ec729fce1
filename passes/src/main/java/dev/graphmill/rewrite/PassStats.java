package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

  private record Reason(int op, String text) {}

  private final String pass;
  private final Map<Body, Map<Integer, Reason>> reasons = new LinkedHashMap<>();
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
    forEachDeclined((site, reason) -> counts.merge(reason, 1L, Long::sum));
    return counts;
  }

  /** What the pass left alone and no other has replaced since, each with the last reason given. */
  public List<Declined> declinedNodes() {
    List<Declined> all = new ArrayList<>();
    forEachDeclined(
        (site, reason) -> {
          Body body = site.body();
          boolean node = site.node() != Body.NONE;
          all.add(
              new Declined(
                  body.functionName(),
                  node ? body.name(site.node()) : "",
                  node ? body.opName(site.node()) : "",
                  reason));
        });
    return all;
  }

  private void forEachDeclined(BiConsumer<Site, String> action) {
    reasons.forEach(
        (body, byNode) -> {
          GraphFunction function = body.function();
          if (function == null || function.equals(body.graph().function(function.name()))) {
            byNode.forEach(
                (node, reason) -> {
                  if (node == Body.NONE || body.opId(node) == reason.op()) {
                    action.accept(new Site(body, node), reason.text());
                  }
                });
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
    reasons
        .computeIfAbsent(body, unused -> new TreeMap<>())
        .put(node, new Reason(node == Body.NONE ? Body.NONE : body.opId(node), reason));
  }

  void changed(Body body, int node) {
    changes++;
    forget(body, node);
  }

  void forget(Body body, int node) {
    Map<Integer, Reason> byNode = reasons.get(body);
    if (byNode != null) {
      byNode.remove(node);
    }
  }

  void add(Note note) {
    notes.add(note);
  }
}
