package dev.graphmill.graph;

import org.jspecify.annotations.Nullable;

/**
 * The attributes of the nodes that were asked for lately, since passes ask for the same ones again
 * and again. Its size has a limit, so that a huge body stays columns.
 */
final class RecentAttrs {
  private static final int MOST_SLOTS = 1 << 14;
  private static final int[] UNUSED = {};

  private final int mask;
  private int[] nodes = UNUSED;
  private @Nullable Attrs[] attrs = {};

  RecentAttrs(int bodySize) {
    mask = 4 * Integer.highestOneBit(Math.min(MOST_SLOTS / 4, bodySize + 4)) - 1;
  }

  @Nullable Attrs get(int node) {
    return nodes != UNUSED && nodes[node & mask] == node ? attrs[node & mask] : null;
  }

  /** Null forgets the node's attributes. */
  void put(int node, @Nullable Attrs value) {
    if (nodes == UNUSED) {
      nodes = new int[mask + 1];
      attrs = new Attrs[mask + 1];
    }
    nodes[node & mask] = node;
    attrs[node & mask] = value;
  }
}
