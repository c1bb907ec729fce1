package dev.graphmill.rewrite.driver;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.FactKey;
import dev.graphmill.graph.Journal;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.wire.Span;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Files the pure nodes of a body by what they compute: op, device, inputs, control inputs and
 * attributes. The table lasts from one round to the next, and only looks again at the nodes that
 * the {@link Journal} names.
 */
public final class ValueTable {
  /** What becomes of equal nodes. */
  public interface Merger {
    boolean mayTakePart(int node);

    /** Gives the node's readers to its twin; false if that was refused. */
    boolean merge(int node, int twin);
  }

  private static final FactKey<ValueTable> KEY = FactKey.untilEdited();
  private static final AttrsKey<Integer> MEANING_HASH = new AttrsKey<>();

  /** Up to this size, constants compare by value, however their files spell them. */
  private static final int SMALL_CONSTANT_BYTES = 512;

  private final Body body;

  /** The nodes that are new, edited or were left out. What the slots say of them is void. */
  private final BitSet unfiled = new BitSet();

  /** The hashes that unequal nodes have shared. A hash reads only samples of a long value. */
  private final Set<Integer> crowded = new HashSet<>();

  /** Each slot is a hash above a node plus one, or zero when free. */
  private long[] slots;

  private int used;
  private int cursor;

  private ValueTable(Body body) {
    this.body = body;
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
    int hash = hashOf(node);
    int slot = slotOf(node, hash);
    if (slots[slot] == 0 && !crowded.isEmpty() && crowded.contains(hash)) {
      hash = scramble(hash, hashOfEveryByte(node));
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
        if (areEqual(node, other)) {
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

  private int hashOf(int node) {
    int hash = scramble(body.opId(node), body.deviceId(node));
    int controls = 0; // a sum, since their order means nothing
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      int edge = scramble(body.inputNode(node, slot), body.inputPort(node, slot));
      if (slot < body.dataInputCount(node)) {
        hash = scramble(hash, edge);
      } else {
        controls += edge;
      }
    }
    Attrs attrs = body.attrs(node);
    int meaning =
        body.is(node, Ops.CONST)
            ? attrs.remember(MEANING_HASH, ValueTable::hashOfConstant)
            : attrs.hashOfMeaning();
    return scramble(hash + controls, meaning);
  }

  private int hashOfEveryByte(int node) {
    Tensor small = smallValueAt(node);
    if (small != null) {
      return small.dtype() == DataType.DT_STRING ? 0 : checksumOf(small.bytes());
    }
    int hash = 0;
    for (Map.Entry<String, Span> attr : body.attrs(node).meaning().entrySet()) {
      hash += scramble(attr.getKey().hashCode(), checksumOf(attr.getValue().buffer()));
    }
    return hash;
  }

  private static int checksumOf(ByteBuffer bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes);
    return (int) checksum.getValue();
  }

  private @Nullable Tensor smallValueAt(int node) {
    return body.is(node, Ops.CONST) ? smallValue(body.attrs(node)) : null;
  }

  private static int scramble(int first, int second) {
    long mixed =
        ((long) first << Integer.SIZE | Integer.toUnsignedLong(second)) * 0x9E3779B97F4A7C15L;
    return (int) ((mixed ^ mixed >>> 32) * 0x9E3779B97F4A7C15L >>> 32);
  }

  private static int hashOfConstant(Attrs attrs) {
    Tensor small = smallValue(attrs);
    return small != null ? small.hashCode() : attrs.hashOfMeaning();
  }

  private static @Nullable Tensor smallValue(Attrs constant) {
    return constant.hasAnnotations() ? null : constant.tensor("value", SMALL_CONSTANT_BYTES);
  }

  private boolean areEqual(int one, int other) {
    return body.opId(one) == body.opId(other)
        && body.deviceId(one) == body.deviceId(other)
        && body.dataInputs(one).equals(body.dataInputs(other))
        && Arrays.equals(sortedControls(one), sortedControls(other))
        && (body.attrs(one) == body.attrs(other) || meaningOf(one).equals(meaningOf(other)));
  }

  private int[] sortedControls(int node) {
    int[] controls = body.controlInputs(node);
    Arrays.sort(controls);
    return controls;
  }

  private Object meaningOf(int node) {
    Tensor small = smallValueAt(node);
    return small != null ? small : body.attrs(node).meaning();
  }
}
