package dev.graphmill.graph;

import org.jspecify.annotations.Nullable;

/**
 * The attributes of the nodes that were asked for lately, since passes ask for the same ones again
 * and again. A graph has one of these, of a limited size, so that a huge graph stays columns.
 */
final class RecentAttrs {
  private static final int MOST_SLOTS = 1 << 17;

  private final @Nullable Attrs[] attrs;
  private final @Nullable Body[] bodies;
  private final int[] nodes;

  RecentAttrs(long graphNodes) {
    int slots = 4 * Integer.highestOneBit((int) Math.min(MOST_SLOTS / 4, graphNodes + 4));
    attrs = new Attrs[slots];
    bodies = new Body[slots];
    nodes = new int[slots];
  }

  @Nullable Attrs get(Body body, int node) {
    int slot = slotOf(body, node);
    return bodies[slot] == body && nodes[slot] == node ? attrs[slot] : null;
  }

  /** Null forgets the node's attributes. */
  void put(Body body, int node, @Nullable Attrs value) {
    int slot = slotOf(body, node);
    bodies[slot] = body;
    nodes[slot] = node;
    attrs[slot] = value;
  }

  private int slotOf(Body body, int node) {
    return (body.offset + node) & (nodes.length - 1);
  }
}
