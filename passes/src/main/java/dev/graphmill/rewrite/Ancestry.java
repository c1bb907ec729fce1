package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;

/**
 * What lies upstream of each node of a body. It decides when an edge may be dropped, and where a
 * new constant belongs.
 *
 * <p>An edit only gives a node inputs that were upstream of it already, or that are new, so these
 * facts stay safe while a pass runs. Nodes added since count as mattering.
 */
final class Ancestry {
  private static final OpSet HARMLESS = Ops.PURE.and(Ops.PLACEHOLDER, Ops.NO_OP, Ops.ARGUMENT);

  private final Body body;
  private final boolean[] matters;
  private final int[] loopDepth;
  private boolean hasRefs;

  Ancestry(Body body) {
    this.body = body;
    matters = new boolean[body.size()];
    loopDepth = new int[body.size()];
    for (int node : body.topologicalOrder()) {
      boolean upstream = !body.is(node, HARMLESS);
      if (upstream) {
        OpSignature signature = body.op(node).signature();
        hasRefs |= signature == null ? body.isNode(node) : signature.hasRefOutputs();
      }
      int depth = 0;
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        int producer = body.inputNode(node, slot);
        upstream |= matters[producer];
        depth = Math.max(depth, deliveredDepth(producer));
      }
      matters[node] = upstream;
      loopDepth[node] = body.is(node, Ops.ENTER) ? depth + 1 : depth;
    }
  }

  /**
   * Whether waiting for this node means anything: it, or a node before it, may have a side effect,
   * may be dead, or is in a loop.
   */
  boolean matters(int node) {
    return node >= matters.length || matters[node];
  }

  /** Whether what reads this node runs in a loop's frame. */
  boolean deliversIntoLoop(int producer) {
    int node = producer;
    while (node >= loopDepth.length) {
      if (body.is(node, Ops.ENTER) || body.inputCount(node) == 0) {
        return body.is(node, Ops.ENTER);
      }
      node = body.inputNode(node, 0);
    }
    return deliveredDepth(node) > 0;
  }

  /** Whether some tensor may alias a variable's buffer, so that a copy of it is observable. */
  boolean hasRefs() {
    return hasRefs;
  }

  private int deliveredDepth(int producer) {
    return body.is(producer, Ops.EXIT) ? loopDepth[producer] - 1 : loopDepth[producer];
  }
}
