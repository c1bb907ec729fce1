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

  /** Every op that a node has had. Most searches are for ops that are not among them. */
  private OpSet.@Nullable Seen opsSeen;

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
      opsSeen.add(op);
    }
  }

  /** False only if no node has such an op. */
  boolean mayHave(OpSet family) {
    if (opsSeen == null) {
      opsSeen = new OpSet.Seen();
      for (int node = 0; node < size; node++) {
        opsSeen.add(ops[node]);
      }
    }
    return opsSeen.hasAnyOf(family);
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
