package dev.graphmill.facts.effects;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.ops.Ops;

/** A node that hands on its input, and that TensorFlow's optimizer does not look across. */
public final class Barrier {
  /** TensorFlow's optimizer neither removes a node with this attribute nor looks through it. */
  public static final String KEEP = "_grappler_do_not_remove";

  private Barrier() {}

  /** Whether the node is the Identity that cuts a trap, or the call of a function that holds it. */
  public static boolean isAt(Body body, int node) {
    GraphFunction callee = body.callee(node);
    return callee != null
        ? callee.attrs().has(KEEP) && body.dataInputCount(node) == 1
        : body.is(node, Ops.IDENTITY) && body.attrs(node).has(KEEP);
  }
}
