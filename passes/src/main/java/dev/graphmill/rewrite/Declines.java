package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** The nodes of one body that one pass has left alone. Most are never reported, so it is a log. */
final class Declines {
  private final Body body;

  /** A node and the op that it had, for each of the reasons. */
  private final IntList entries = new IntList();

  private final List<String> reasons = new ArrayList<>();

  /** By node plus one, since {@link Body#NONE} stands for the whole function. */
  private final BitSet standing = new BitSet();

  Declines(Body body) {
    this.body = body;
  }

  void add(int node, String reason) {
    entries.add(node, opOf(node));
    reasons.add(reason);
    standing.set(node + 1);
  }

  void withdraw(int node) {
    standing.clear(node + 1);
  }

  /** Gives the last reason for each node that still has its op, in no fixed order. */
  void forEach(ObjIntConsumer<String> action) {
    BitSet left = (BitSet) standing.clone();
    for (int entry = reasons.size() - 1; entry >= 0; entry--) {
      int node = entries.get(2 * entry);
      if (left.get(node + 1) && opOf(node) == entries.get(2 * entry + 1)) {
        action.accept(reasons.get(entry), node);
      }
      left.clear(node + 1);
    }
  }

  private int opOf(int node) {
    return node == Body.NONE ? Body.NONE : body.opId(node);
  }
}
