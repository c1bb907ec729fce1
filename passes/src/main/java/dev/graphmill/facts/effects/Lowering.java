package dev.graphmill.facts.effects;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.IntList;
import dev.graphmill.ops.Ops;
import java.util.Arrays;
import java.util.BitSet;
import org.tensorflow.proto.DataType;

/**
 * What runs, and what waits, around an If, Case, While or call. Every pass asks here.
 *
 * <p>TensorFlow runs such a node in one of two ways, depending on its settings and on the loader:
 *
 * <ul>
 *   <li><b>Whole</b>, as one kernel. It waits for all inputs, runs every stateful op in its
 *       functions, and is dead if any input is.
 *   <li><b>Lowered</b>: its functions are copied into the graph, and what no fetch needs is pruned.
 *       A data edge out of it then waits only for what that one output is computed from. A control
 *       edge out of it waits for the control results of an If, Case or partitioned call, for all
 *       variables of a While, and for all results of a call by op name. A data input runs only if
 *       something that is needed reads it, while a control input holds up everything.
 * </ul>
 *
 * <p>A rewrite must be right for both ways, so around these nodes a data edge and a control edge
 * never stand in for each other. {@link CallNeeds} works out what each edge makes run.
 */
public final class Lowering {
  private Lowering() {}

  /** Whether the node is an If, a Case, a While or a call. */
  public static boolean isLowerable(Body body, int node) {
    return body.is(node, Functions.RUNS_FUNCTIONS) || body.callee(node) != null;
  }

  /**
   * Whether any edge out of the node waits for all of its inputs and all of its work. An IdentityN
   * does not: TensorFlow's optimizer cuts off the inputs whose outputs nobody reads.
   */
  public static boolean runsWhole(Body body, int node) {
    return body.is(node, Ops.ANY_IDENTITY)
        ? body.dataInputCount(node) == 1
        : !isLowerable(body, node);
  }

  /**
   * TensorFlow's optimizer gives up on a graph whose If tests a number. Without the If, it would
   * not.
   */
  public static boolean stopsOptimizer(Body body, int node) {
    return body.is(node, Ops.IF) && body.attrs(node).type("Tcond") != DataType.DT_BOOL;
  }

  /** Whether an If, Case or While is lowered even with TensorFlow's optimizer off. */
  public static boolean asksToBeLowered(Body body, int node) {
    return body.attrs(node).bool("_lower_using_switch_merge");
  }

  /**
   * Whether it matters that the node has some control input, whichever that is. If it is passed a
   * resource and has none, TensorFlow's optimizer adds one from the producer of each data input.
   */
  public static boolean countsControlInputs(Body body, int node) {
    if (isLowerable(body, node)) {
      for (int slot = 0; slot < body.dataInputCount(node); slot++) {
        if (body.outputType(body.input(node, slot)) == DataType.DT_RESOURCE) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether TensorFlow's optimizer adds a control edge from the producer of each data input. */
  public static boolean gainsControlInputs(Body body, int node) {
    if (!body.hasControlInputs(node) && countsControlInputs(body, node)) {
      return true;
    }
    return isLowerable(body, node)
        && body.dataInputs(node).stream()
            .anyMatch(
                input ->
                    body.is(input.node(), Ops.ENTER)
                        && body.attrs(input.node()).bool("is_constant"));
  }

  /**
   * Whether it matters that a control edge leaves the node. TensorFlow's optimizer only lowers a
   * call of a function with stateful ops if one does.
   */
  public static boolean countsControlOutputs(Body body, int node) {
    GraphFunction callee = body.callee(node);
    return callee != null && callee.signature().getIsStateful();
  }

  /** The nodes that come after a control edge which {@link #countsControlOutputs counts}. */
  public static BitSet lowersCallIfKept(Body body) {
    BitSet found = new BitSet();
    IntList pending = new IntList();
    Arrays.stream(body.nodes())
        .filter(node -> countsControlOutputs(body, node))
        .forEach(pending::add);
    while (!pending.isEmpty()) {
      int node = pending.pop();
      for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
        int reader = body.useConsumer(use);
        if (!found.get(reader) && (found.get(node) || body.usePort(use) == Body.CONTROL)) {
          found.set(reader);
          pending.add(reader);
        }
      }
    }
    return found;
  }

  /**
   * Whether a control edge into a lowered node would be lost. TensorFlow's optimizer drops one that
   * runs beside a data edge, although there the two do not say the same. A barrier on the data edge
   * changes nothing here, or a second run would find more to do than the first.
   */
  public static boolean losesControlEdge(Body body, int source, int reader) {
    if (isLowerable(body, reader)) {
      for (int slot = 0; slot < body.dataInputCount(reader); slot++) {
        int producer = body.inputNode(reader, slot);
        if (producer == source
            || (Barrier.isAt(body, producer) && body.inputNode(producer, 0) == source)) {
          return true;
        }
      }
    }
    return false;
  }

  /** The variable of a While that paces its lowered form, and so always runs: the first value. */
  public static int pacingSlot(Body body, int loop) {
    int slot = 0;
    while (slot < body.dataInputCount(loop) - 1
        && body.outputType(body.input(loop, slot)) == DataType.DT_RESOURCE) {
      slot++;
    }
    return slot;
  }
}
