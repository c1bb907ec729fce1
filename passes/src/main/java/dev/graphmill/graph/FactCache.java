package dev.graphmill.graph;

import dev.graphmill.wire.Span;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The analysis manager of one graph: it keeps what has been worked out about the graph and its
 * bodies, and drops it when edits have made it stale.
 *
 * <p>Keeping facts must change only the speed. With the system property {@value #OFF} set to true,
 * nothing is carried from one pass to the next, which is how the tests check that.
 */
public final class FactCache {
  public static final String OFF = "graphmill.forgetFacts";

  /**
   * Works a fact out.
   *
   * @param <T> the class of the fact
   */
  public interface Update<T> {
    /** {@code stale} is the fact from before some edits, for reusing the parts that still hold. */
    T from(@Nullable T stale);
  }

  /** A fact, the edit count that it is true of, and the last pass that has relied on it. */
  static final class Entry {
    final Object value;
    final long edits;
    int pass;

    Entry(Object value, long edits) {
      this.value = value;
      this.edits = edits;
    }
  }

  /** The entries of one body, or of the whole graph, by key. */
  static final class Shelf {
    private @Nullable Entry[] entries = {};

    @Nullable Entry get(FactKey<?> key) {
      return key.id < entries.length ? entries[key.id] : null;
    }

    void put(FactKey<?> key, Entry entry) {
      if (key.id >= entries.length) {
        entries = Arrays.copyOf(entries, key.id + 4);
      }
      entries[key.id] = entry;
    }
  }

  private final Graph graph;
  private final boolean on = !Boolean.getBoolean(OFF);
  private final Shelf ofGraph = new Shelf();
  private final BitSet asked = new BitSet();
  private @Nullable RecentAttrs recentAttrs;
  private long built;
  private int pass;
  private int firstTrustedPass;
  private long editsBeforePass;

  FactCache(Graph graph) {
    this.graph = graph;
  }

  /** A fact about the whole graph. */
  public <T> T get(FactKey<T> key, Update<T> update) {
    return get(ofGraph, graph.editCount, key, update);
  }

  /** A fact about one body. */
  public <T> T get(FactKey<T> key, Body body, Update<T> update) {
    // Facts that last a pass look into other bodies too.
    return get(body.shelf(), key.outlivesEdits ? graph.editCount : body.version, key, update);
  }

  @SuppressWarnings("unchecked") // an entry is only ever stored under its own key
  private <T> T get(Shelf shelf, long edits, FactKey<T> key, Update<T> update) {
    graph.spend(1);
    asked.set(key.id);
    Entry entry = shelf.get(key);
    boolean trusted =
        entry != null && (entry.pass >= firstTrustedPass || (on && !key.outlivesEdits));
    if (entry == null
        || !trusted
        || !(entry.edits == edits || (key.outlivesEdits && entry.pass == pass))) {
      T stale = entry != null && trusted && on ? (T) entry.value : null;
      // What is made halfway through a pass may rest on other facts from the start of that pass.
      built++;
      entry = new Entry(update.from(stale), key.outlivesEdits ? editsBeforePass : edits);
      shelf.put(key, entry);
    }
    entry.pass = pass;
    return (T) entry.value;
  }

  /** Ends the time for which {@link FactKey#forOnePass} facts outlive edits. */
  public void startPass() {
    pass++;
    editsBeforePass = graph.editCount;
    if (!on) {
      firstTrustedPass = pass;
    }
  }

  /** Drops the facts that rest on which nodes callers feed and fetch, because that has changed. */
  public void forgetProtection() {
    startPass();
    firstTrustedPass = pass;
  }

  /** Has a fact about the whole graph brought up to date now, and not only for the next pass. */
  public void refresh(FactKey<?> key) {
    Entry entry = ofGraph.get(key);
    if (entry != null) {
      entry.pass = Math.min(entry.pass, pass - 1);
    }
  }

  /** How often a fact has been worked out, for the first time or again. */
  public long built() {
    return built;
  }

  /** Whether a caller may remember conclusions of its own, to save work. */
  public boolean isOn() {
    return on;
  }

  /** Whether this kind of fact has been asked for since {@link #resetAsked}. */
  public boolean wasAsked(FactKey<?> key) {
    return asked.get(key.id);
  }

  public void resetAsked() {
    asked.clear();
  }

  /** A node's attributes. They are asked for so often that they have a table of their own. */
  Attrs attrs(Body body, int node) {
    if (recentAttrs == null) {
      recentAttrs = new RecentAttrs(graph.nodeCount());
    }
    Attrs attrs = recentAttrs.get(body, node);
    if (attrs == null) {
      Span def = body.nodes.defs.get(node);
      attrs = on ? recentAttrs.decode(def, body.op(node)) : new Attrs(def, body.op(node));
      recentAttrs.put(body, node, on ? attrs : null);
    }
    return attrs;
  }

  void forgetAttrs(Body body, int node) {
    if (recentAttrs != null) {
      recentAttrs.put(body, node, null);
    }
  }
}
