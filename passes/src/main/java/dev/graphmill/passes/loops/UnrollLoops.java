package dev.graphmill.passes.loops;

import static dev.graphmill.rewrite.NodePattern.constant;

import dev.graphmill.facts.effects.TripCounts;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Option;
import dev.graphmill.passes.functions.BodyCopy;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A While that always makes the same few rounds becomes that many copies of its step. */
public final class UnrollLoops extends LoopPass {
  /** Each node adds to the time that TensorFlow's optimizer takes before the first answer. */
  private static final Option<Long> MOST_NODES =
      Option.number(
          "unroll-loops.max-nodes", 400, "Do not unroll a loop into more nodes than this.");

  public UnrollLoops() {
    super(
        new PassInfo("unroll-loops", "Unrolls a While that has few iterations.")
            .options(MOST_NODES));
  }

  @Override
  void run(Loop loop) {
    Body step = loop.step;
    long trips = loop.trips();
    int[] constants = step.nodesWithOp(Ops.CONST);
    if (trips == TripCounts.UNKNOWN) {
      loop.decline("unknown-trip-count");
    } else if (trips * Math.max(1, step.nodeCount() - constants.length)
        > loop.outside.options().get(MOST_NODES)) {
      loop.decline("too-large");
    } else if (Arrays.stream(step.nodes()).anyMatch(node -> !isCopyable(step, node))) {
      loop.decline("holds-unmovable-op");
    } else if (loop.inside.returnsUnfusable()) {
      loop.decline(Refusal.FUSED_KERNEL.label());
    } else if (loop.outside.graph().protection().computedInputs().length > 0) {
      // TensorFlow's optimizer trusts the shape that it infers for a fed tensor, and the loop hid
      // that.
      loop.decline(Refusal.SHARPER_SHAPES.label());
    } else if (loop.outside.matters(loop.node)) {
      // The loop runs what an input comes from even if the first round overwrites that input.
      loop.decline(Refusal.CHANGES_WHAT_RUNS.label());
    } else {
      unroll(loop, trips, constants);
    }
  }

  private static boolean isCopyable(Body step, int node) {
    return step.is(node, Ops.NO_OP)
        ? step.inputCount(node) == 0
        : step.is(node, Ops.PURE)
            && !step.hasControlInputs(node)
            && step.attrs(node).hasOnlyHints();
  }

  private static void unroll(Loop loop, long trips, int[] constants) {
    Body step = loop.step;
    Edit edit = loop.outside.edit(loop.node);
    BodyCopy copy = new BodyCopy(loop.caller, loop.node, step);
    for (int constant : constants) {
      copy.bind(
          constant, edit.add(loop.node, step.name(constant), NodeSpec.movedCopyOf(step, constant)));
    }
    List<Output> values = loop.caller.dataInputs(loop.node);
    for (int round = 0; round < trips; round++) {
      for (int slot = 0; slot < values.size(); slot++) {
        copy.bind(loop.arguments[slot], values.get(slot));
      }
      for (int node : step.topologicalOrder()) {
        if (step.is(node, Ops.PURE) && !step.is(node, Ops.CONST)) {
          NodeSpec spec =
              NodeSpec.movedCopyOf(step, node)
                  .inputs(step.dataInputs(node).stream().map(copy::translate).toList());
          copy.bind(node, edit.add(loop.node, round + "/" + step.name(node), spec));
        }
      }
      values =
          IntStream.range(0, values.size())
              .mapToObj(slot -> copy.translate(loop.next(slot)))
              .toList();
    }
    loop.replaceWith(edit, values::get);
  }
}
