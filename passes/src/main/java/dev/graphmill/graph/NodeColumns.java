package dev.graphmill.graph;

import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanColumn;
import java.util.Arrays;
import java.util.BitSet;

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

  final BitSet edited = new BitSet(0);

  NodeColumns(int size, int[] ops, int[] devices, SpanColumn names, SpanColumn defs) {
    this.size = size;
    this.ops = ops;
    this.devices = devices;
    this.names = names;
    this.defs = defs;
  }

  int add(int op, Span name, Span def, int device) {
    if (size == ops.length) {
      int capacity = size + size / 2 + 8;
      ops = Arrays.copyOf(ops, capacity);
      devices = Arrays.copyOf(devices, capacity);
    }
    ops[size] = op;
    devices[size] = device;
    names.set(size, name);
    defs.set(size, def);
    return size++;
  }
}
