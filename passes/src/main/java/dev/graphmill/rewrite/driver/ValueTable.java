package dev.graphmill.rewrite.driver;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.FactKey;
import dev.graphmill.graph.Journal;
import dev.graphmill.ops.Ops;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;

/**
 * Files the pure nodes of a body by what they compute, as {@link NodeEquality} tells it. The table
 * lasts from one round to the next, and only looks again at the nodes that the {@link Journal}
 * names.
 */
public final class ValueTable {
  /** What becomes of equal nodes. */
  public interface Merger {
    boolean mayTakePart(int node);

    /** Gives the node's readers to its twin; false if that was refused. */
    boolean merge(int node, int twin);
  }

  private static final FactKey<ValueTable> KEY = FactKey.untilEdited();

  private final Body body;
  private final NodeEquality equality;

  /** The nodes that are new, edited or were left out. What the slots say of them is void. */
  private final BitSet unfiled = new BitSet();

  /** The quick hashes that unequal nodes have shared. */
  private final Set<Integer> crowded = new HashSet<>();

  /** Each slot is a hash above a node plus one, or zero when free. */
  private long[] slots;

  private int used;
  private int cursor;

  private ValueTable(Body body) {
    this.body = body;
    this.equality = new NodeEquality(body);
    this.slots = new long[4 * Integer.highestOneBit(body.size() + 1)];
    this.cursor = body.journal().end();
    unfiled.set(0, body.size());
  }

  public static ValueTable of(Body body) {
    return body.graph()
        .facts()
        .get(KEY, body, stale -> stale == null ? new ValueTable(body) : stale);
  }

  /** Merges each node into the first that equals it, producers first. */
  public void mergeEqual(Merger merger) {
    catchUp();
    BitSet passed = new BitSet(body.size());
    for (int node : body.topologicalOrder()) {
      if (unfiled.get(node) && body.is(node, Ops.PURE) && merger.mayTakePart(node)) {
        fileOrMerge(node, passed, merger);
      }
      passed.set(node);
    }
  }

  private void catchUp() {
    Journal journal = body.journal();
    for (; cursor < journal.end(); cursor++) {
      if (journal.isEdit(cursor)) {
        unfiled.set(journal.node(cursor));
      }
    }
  }

  private void fileOrMerge(int node, BitSet passed, Merger merger) {
    int hash = equality.hashOf(node);
    int slot = slotOf(node, hash);
    if (slots[slot] == 0 && !crowded.isEmpty() && crowded.contains(hash)) {
      hash = equality.hashOfEveryByte(node);
      slot = slotOf(node, hash);
    }
    int twin = (int) slots[slot] - 1;
    if (twin != Body.NONE && passed.get(twin) && merger.mayTakePart(twin)) {
      if (merger.merge(node, twin)) {
        catchUp();
      }
      return;
    }
    // A twin from an earlier round may come later in the order. It is merged when its turn comes.
    if (twin != Body.NONE) {
      unfiled.set(twin);
    }
    slots[slot] = (long) hash << Integer.SIZE | (node + 1);
    unfiled.clear(node);
    if (twin == Body.NONE && ++used * 2 > slots.length) {
      grow();
    }
  }

  /** The slot of a filed node that equals this one, or else a free slot. */
  private int slotOf(int node, int hash) {
    int slot = hash & (slots.length - 1);
    for (long entry = slots[slot]; entry != 0; entry = slots[slot]) {
      int other = (int) entry - 1;
      if ((int) (entry >> Integer.SIZE) == hash && !unfiled.get(other)) {
        if (equality.areEqual(node, other)) {
          break;
        }
        crowded.add(hash);
      }
      slot = (slot + 1) & (slots.length - 1);
    }
    return slot;
  }

  private void grow() {
    long[] old = slots;
    slots = new long[2 * old.length];
    for (long entry : old) {
      int slot = (int) (entry >> Integer.SIZE) & (slots.length - 1);
      while (entry != 0 && slots[slot] != 0) {
        slot = (slot + 1) & (slots.length - 1);
      }
      slots[slot] |= entry;
    }
  }
}
