package dev.graphmill.graph;

import dev.graphmill.ops.Op;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import org.jspecify.annotations.Nullable;

/**
 * The attributes of the nodes that were asked for lately, since passes ask for the same ones again
 * and again. A graph has one of these, of a limited size, so that a huge graph stays columns. Nodes
 * whose op and attribute bytes are equal share one {@link Attrs}, and all that it has decoded.
 */
final class RecentAttrs {
  private static final int MOST_SLOTS = 1 << 17;

  private static final int MOST_SHARED = 1 << 12;

  /** Longer attributes are mostly weights, which seldom repeat. */
  private static final int LONGEST_SHARED = 512;

  private final @Nullable Attrs[] shared;
  private @Nullable Attrs @Nullable [] twins;
  private final @Nullable Attrs[] attrs;
  private final @Nullable Body[] bodies;
  private final int[] nodes;

  RecentAttrs(long graphNodes) {
    int slots = 4 * Integer.highestOneBit((int) Math.min(MOST_SLOTS / 4, graphNodes + 4));
    shared = new Attrs[Math.min(MOST_SHARED, slots)];
    attrs = new Attrs[slots];
    bodies = new Body[slots];
    nodes = new int[slots];
  }

  @Nullable Attrs get(Body body, int node) {
    int slot = slotOf(body, node);
    return bodies[slot] == body && nodes[slot] == node ? attrs[slot] : null;
  }

  /** The attributes in a serialized node. */
  Attrs decode(Span def, Op op) {
    int start = def.end();
    int end = def.end();
    WireReader reader = def.reader();
    while (reader.next()) {
      if (reader.isBytes(Fields.NODE_ATTR)) {
        start = Math.min(start, reader.fieldStart());
        end = reader.end();
      }
    }
    Span fields = new Span(def.data(), start, end);
    if (fields.length() > LONGEST_SHARED) {
      return new Attrs(fields, op);
    }
    int slot = (fields.hashCode() + 31 * op.id()) & (shared.length - 1);
    Attrs known = shared[slot];
    if (known == null || known.op != op || !known.fields.equals(fields)) {
      known = new Attrs(fields, op);
      known.neighbours = this;
      shared[slot] = known;
    }
    return known;
  }

  /** Earlier attributes that differ from these only in their annotations; or else these. */
  Attrs firstLike(Attrs wanted) {
    if (twins == null) {
      twins = new Attrs[shared.length];
    }
    int slot = (wanted.hashBesidesAnnotations() + 31 * wanted.op.id()) & (twins.length - 1);
    Attrs known = twins[slot];
    if (known == null || known.op != wanted.op || !known.equalsBesidesAnnotations(wanted)) {
      known = wanted;
      twins[slot] = known;
    }
    return known;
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
