package dev.graphmill.graph;

import dev.graphmill.ops.OpSet;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanColumn;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The per-node columns of one body. A removed node keeps its index, so side arrays stay valid. */
final class NodeColumns {
  /** In the op column, for a removed node. No {@code OpSet} contains it. */
  static final int REMOVED = Integer.MAX_VALUE;

  int size;
  int[] ops;
  int[] devices;
  final SpanColumn names;

  /**
   * Each node's serialized {@code NodeDef}. For a node in {@link #edited}, only the fields after
   * the device count; the columns have the rest.
   */
  final SpanColumn defs;

  /** Every op that a node has had, each once. Most searches are for ops that are not among them. */
  private @Nullable IntList opsSeen;

  private final BitSet isSeen = new BitSet(0);

  final BitSet edited = new BitSet(0);

  NodeColumns(int size, int[] ops, int[] devices, SpanColumn names, SpanColumn defs) {
    this.size = size;
    this.ops = ops;
    this.devices = devices;
    this.names = names;
    this.defs = defs;
  }

  void setOp(int node, int op) {
    ops[node] = op;
    if (opsSeen != null) {
      see(op, opsSeen);
    }
  }

  /** False only if no node has such an op. */
  boolean mayHave(OpSet family) {
    if (opsSeen == null) {
      opsSeen = new IntList();
      for (int node = 0; node < size; node++) {
        see(ops[node], opsSeen);
      }
    }
    for (int index = 0; index < opsSeen.size(); index++) {
      if (family.contains(opsSeen.get(index))) {
        return true;
      }
    }
    return false;
  }

  private void see(int op, IntList seen) {
    if (op != REMOVED && !isSeen.get(op)) {
      isSeen.set(op);
      seen.add(op);
    }
  }

  int add(int op, Span name, Span def, int device) {
    if (size == ops.length) {
      int capacity = size + size / 2 + 8;
      ops = Arrays.copyOf(ops, capacity);
      devices = Arrays.copyOf(devices, capacity);
    }
    setOp(size, op);
    devices[size] = device;
    names.set(size, name);
    defs.set(size, def);
    return size++;
  }
}
