package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.DataTypes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the control edges that stand in for data edges. A data edge does more than carry a value:
 * it keeps a node in its loop frame, makes it dead in an untaken branch, and makes it wait for side
 * effects.
 */
final class Dependencies {
  /** A control edge from these stays live when their data is dead. */
  private static final OpSet BRANCHING = Ops.SWITCH.union(OpSet.of("_Recv", "_HostRecv"));

  /** How far the search looks past the producers themselves. */
  private static final int SKIPPED_NODES = 32;

  /**
   * How many control edges one edit may copy. Along a chain of edits, each would copy all that the
   * ones before it had copied.
   */
  static final int MOST_COPIED_CONTROLS = 32;

  private Dependencies() {}

  static boolean hasManyControls(Body body, int node) {
    return body.inputCount(node) - body.dataInputCount(node) > MOST_COPIED_CONTROLS;
  }

  /** Whether a control edge from the node says just what a data edge from it did. */
  static boolean canWaitFor(Guards guards, int node) {
    Body body = guards.body;
    return body.isNode(node)
        && !body.is(node, BRANCHING)
        && !guards.isFed(node)
        && Lowering.runsWhole(body, node);
  }

  /** See {@link Guards#dependenciesOn}. */
  static int @Nullable [] on(Guards guards, List<Output> dropped) {
    Body body = guards.body;
    IntList controls = new IntList();
    IntList pending = new IntList();
    dropped.forEach(input -> pending.add(input.node()));
    for (int next = 0; next < pending.size(); next++) {
      int producer = pending.get(next);
      boolean constant = body.is(producer, Ops.CONST);
      if (!constant && !guards.matters(producer)) {
        continue;
      }
      if (!canWaitFor(guards, producer)) {
        if (constant && !body.hasControlInputs(producer)) {
          continue;
        }
        return null;
      }
      if (!hasManyControls(body, producer)
          && (constant
              || (pending.size() < dropped.size() + SKIPPED_NODES
                  && canWaitForInputsOf(guards, producer)))) {
        for (int slot = 0; slot < body.inputCount(producer); slot++) {
          (slot < body.dataInputCount(producer) ? pending : controls)
              .add(body.inputNode(producer, slot));
        }
      } else {
        controls.add(producer);
      }
    }
    return controls.toSortedSet();
  }

  /** Waiting for the inputs of a shape computation, not for itself, lets it be pruned. */
  private static boolean canWaitForInputsOf(Guards guards, int node) {
    Body body = guards.body;
    if (!body.is(node, Ops.PURE) || DataTypes.isFloating(body.outputType(node, 0))) {
      return false;
    }
    for (int slot = 0; slot < body.dataInputCount(node); slot++) {
      int producer = body.inputNode(node, slot);
      if (!canWaitFor(guards, producer) && guards.matters(producer)) {
        return false;
      }
    }
    return true;
  }
}
