package dev.graphmill.passes.loops;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.effects.TripCounts;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Exemption;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * A While that may be restructured: it has no side effect, and its two functions are its own. The
 * "step" is its body, and a "slot" is the position of one of its variables.
 */
final class Loop {
  static final OpSet ADD = OpSet.of("Add", "AddV2");
  private static final OpSet GET_ITEM = OpSet.of("TensorListGetItem");
  private static final OpSet FROM_TENSOR = OpSet.of("TensorListFromTensor");

  final Rewriter outside;
  final Rewriter inside;
  final Rewriter condition;
  final Body caller;
  final Body step;
  final int node;
  final int[] arguments;
  final int[] results;

  /** The slots that keep their first value. */
  final BitSet unchanged;

  private Loop(Rewriter outside, int node, Body step, Body test) {
    this.outside = outside;
    this.inside = outside.graph().of(step);
    this.condition = outside.graph().of(test);
    this.caller = outside.body();
    this.step = step;
    this.node = node;
    this.arguments = step.arguments();
    this.results = step.results();
    this.unchanged = Functions.unchangedSlots(step);
  }

  /** Offers each such loop of a graph, and records why any other is left alone. */
  static void forEach(GraphRewriter rewriter, Consumer<Loop> action) {
    CallGraph calls = rewriter.calls();
    List<Body> bodies = new ArrayList<>();
    // Inner loops first: changing an outer loop may copy its step, which the call graph would not
    // show.
    calls.calleesFirst().forEach(function -> bodies.add(function.body()));
    bodies.add(rewriter.graph().top());
    for (Body body : bodies) {
      int[] loops = body.isRewritable() ? body.nodesWithOp(Ops.WHILE) : new int[0];
      boolean hasV1Flow = loops.length > 0 && body.hasOp(Ops.V1_CONTROL_FLOW);
      for (int node : loops) {
        Rewriter outside = rewriter.of(body);
        GraphFunction step = rewriter.graph().function(body.attrs(node).functionName("body"));
        GraphFunction test = rewriter.graph().function(body.attrs(node).functionName("cond"));
        int width = body.dataInputCount(node);
        if (step == null
            || test == null
            || !isOwn(rewriter, calls, step, width, width)
            || !isOwn(rewriter, calls, test, width, 1)) {
          outside.decline(node, "function-is-shared");
        } else if (hasV1Flow
            || rewriter.hasInPlaceOps()
            || !rewriter.effects().isHarmless(body, node)) {
          outside.decline(node, Refusal.CHANGES_WHAT_RUNS);
        } else if (rewriter.effects().hasReferences() && outside.matters(node)) {
          outside.decline(
              node, Refusal.READS_REFERENCE); // moved work might read a variable at another time
        } else if (!body.attrs(node).hasOnlyHints() || outside.isFed(node)) {
          outside.decline(node, outside.isFed(node) ? Refusal.FED : Refusal.ANNOTATED);
        } else if (body.deviceId(node) != 0
            || Arrays.stream(step.body().nodes())
                .anyMatch(inner -> step.body().deviceId(inner) != 0)) {
          outside.decline(node, Refusal.OTHER_DEVICE);
        } else {
          action.accept(new Loop(outside, node, step.body(), test.body()));
        }
      }
    }
  }

  private static boolean isOwn(
      GraphRewriter rewriter, CallGraph calls, GraphFunction function, int arguments, int results) {
    return rewriter.isPrivate(function, calls)
        && calls.sites(function).size() == 1
        && function.body().arguments().length == arguments
        && function.body().results().length == results;
  }

  void decline(String reason) {
    outside.decline(node, reason);
  }

  Output first(int slot) {
    return caller.input(node, slot);
  }

  Output next(int slot) {
    return step.input(results[slot], 0);
  }

  /**
   * The slot, if a tensor of the step is a variable as the round got it; else {@link Body#NONE}.
   */
  int slotOf(Output tensor) {
    return step.is(tensor.node(), Ops.ARGUMENT) ? step.position(tensor.node()) : Body.NONE;
  }

  /** {@link TripCounts#UNKNOWN} unless it is the same in every run. */
  long trips() {
    return TripCounts.ofWhile(caller, node, outside::constantValue);
  }

  /** Whether the variable counts the rounds: it starts at 0, and each round adds 1. */
  boolean isCounter(int slot) {
    int sum = next(slot).node();
    return step.is(sum, ADD)
        && step.inputNode(sum, 0) == arguments[slot]
        && isInt32(inside.constantInput(sum, 1), 1)
        && isInt32(outside.constantValue(first(slot)), 0)
        && !outside.matters(first(slot).node());
  }

  boolean isRoundNumber(Output tensor) {
    return slotOf(tensor) != Body.NONE && isCounter(slotOf(tensor));
  }

  static boolean isInt32(@Nullable Tensor value, long wanted) {
    return value != null
        && value.rank() == 0
        && value.dtype() == DataType.DT_INT32
        && value.getLong(0) == wanted;
  }

  /** Whether a tensor of the step is a constant, or a variable that keeps its first value. */
  boolean isFixed(Output tensor) {
    return step.is(tensor.node(), Ops.CONST)
        || (slotOf(tensor) != Body.NONE && unchanged.get(slotOf(tensor)));
  }

  /** The shape of a tensor that {@link #isFixed}. */
  Shape shapeOf(Output fixed) {
    return slotOf(fixed) == Body.NONE
        ? Shape.ofConstant(step.attrs(fixed.node()))
        : outside.shapes().shape(first(slotOf(fixed)));
  }

  /** A tensor of the caller with the value of one that {@link #isFixed}. */
  Output takeOut(Output fixed, NodeBuilder build) {
    return slotOf(fixed) == Body.NONE
        ? build.add(NodeSpec.movedCopyOf(step, fixed.node()))
        : first(slotOf(fixed));
  }

  /**
   * The slot of the list, if a tensor of the step is this round's item of a float list that was
   * made from a tensor of the shape [rounds, rows, features]; else {@link Body#NONE}.
   */
  int listOf(Output item) {
    if (!step.is(item.node(), GET_ITEM)
        || !isRoundNumber(step.input(item.node(), 1))
        || step.outputType(item) != DataType.DT_FLOAT) {
      return Body.NONE;
    }
    int slot = slotOf(step.input(item.node(), 0));
    int list = slot == Body.NONE || !unchanged.get(slot) ? Body.NONE : first(slot).node();
    boolean fits =
        list != Body.NONE
            && caller.is(list, FROM_TENSOR)
            && isPlain(list)
            && outside.constantNode(caller.input(list, 1)) != Body.NONE
            && !outside.matters(caller.inputNode(list, 1))
            && caller.outputType(caller.input(list, 0)) == DataType.DT_FLOAT
            && outside.shapes().input(list, 0).shape().rank() == 3;
    return fits ? slot : Body.NONE;
  }

  /** The tensor behind the list in a slot that {@link #listOf} gave. */
  Output sequence(int slot) {
    return caller.input(first(slot).node(), 0);
  }

  /** Whether a node of the caller is no more than its op and data inputs say. */
  boolean isPlain(int other) {
    return !caller.hasControlInputs(other) && !outside.isFed(other);
  }

  /**
   * Whether a node of the step is a float MatMul of a tensor with weights that are fixed, and of
   * this many rows.
   */
  boolean isProduct(int product, long depth) {
    return step.opName(product).equals("MatMul")
        && step.outputType(product, 0) == DataType.DT_FLOAT
        && !step.attrs(product).bool("transpose_a")
        && !step.attrs(product).bool("transpose_b")
        && isFixed(step.input(product, 1))
        && depth > 0
        && shapeOf(step.input(product, 1)).rank() == 2
        && shapeOf(step.input(product, 1)).dim(0) == depth
        && shapeOf(step.input(product, 1)).dim(1) > 0;
  }

  /**
   * Ends an edit that has made each variable's last value without the loop. As after a lowered
   * While, readers wait for the loop's control inputs, and a control edge from it waits for every
   * variable.
   */
  boolean replaceWith(Edit edit, IntFunction<Output> lastValue) {
    boolean awaited = caller.isUsed(node, Body.CONTROL);
    BitSet read = new BitSet();
    for (int use = caller.firstUse(node); use != Body.NONE; use = caller.nextUse(use)) {
      read.set(caller.usePort(use) + 1);
    }
    NodeSpec done = NodeSpec.of("NoOp");
    for (int slot = 0; slot < arguments.length; slot++) {
      if (awaited || read.get(slot + 1)) {
        Output value =
            edit.add(
                node,
                "output_" + slot,
                NodeSpec.identity(lastValue.apply(slot), caller.outputType(node, slot))
                    .controls(caller.controlInputs(node)));
        edit.moveReaders(new Output(node, slot), value);
        done.controls(value.node());
      }
    }
    // Run whole, the loop would make every reader wait for every input.
    if (!Lowering.asksToBeLowered(caller, node) && outside.matters(node)) {
      edit.refuse(Refusal.CHANGES_WHAT_RUNS);
    }
    return edit.assuming(Exemption.CALL_IS_EXPANDED).redefine(node, done).commit();
  }
}
