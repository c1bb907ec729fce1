package dev.graphmill.passes.loops;

import static dev.graphmill.rewrite.NodePattern.constant;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.passes.functions.PruneLoopVariables;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;

/**
 * Moves a constant that a While only passes round into its functions. As a variable it costs a
 * Merge, a Switch and a NextIteration in every round. A resource costs none of those, so freezing
 * the weights of a recurrent layer would otherwise make it slower.
 */
public final class SinkLoopConstants extends LoopPass {
  /** A constant of this size is copied even if others read it. */
  private static final int SMALL_BYTES = 256;

  public SinkLoopConstants() {
    super(
        new PassInfo(
            "sink-loop-constants",
            "Moves constants that a While passes through unchanged into its functions."));
  }

  @Override
  void run(Loop loop) {
    Body test = loop.condition.body();
    int[] tested = test.arguments();
    for (int slot : loop.unchanged.stream().toArray()) {
      int constant = loop.first(slot).node();
      boolean readInStep = isRead(loop, slot);
      boolean readInTest = test.useCount(tested[slot]) > 0;
      if (!loop.caller.is(constant, Ops.CONST)
          || !loop.isPlain(constant)
          || !(readInStep || readInTest)) {
        continue;
      }
      boolean goes =
          loop.outside.hasSoleConsumer(constant)
              && !loop.caller.isUsed(loop.node, slot)
              && readInStep != readInTest
              && slot >= PruneLoopVariables.PYTHON_VARIABLES
              && !loop.outside.isProtected(loop.node);
      if (!goes && loop.caller.storedSize(constant) > SMALL_BYTES) {
        loop.decline("weights-shared");
      } else if (!loop.inside.maySharpenShapes(Body.NONE)) {
        loop.decline(Refusal.SHARPER_SHAPES.label());
      } else {
        if (readInStep) {
          sink(loop, constant, loop.inside, loop.arguments[slot], loop.results[slot]);
        }
        if (readInTest) {
          sink(loop, constant, loop.condition, tested[slot], Body.NONE);
        }
      }
    }
  }

  /** Whether the step does anything with the variable but hand it back. */
  private static boolean isRead(Loop loop, int slot) {
    return loop.step.useCount(loop.arguments[slot]) > 1
        || loop.next(slot).node() != loop.arguments[slot];
  }

  private static void sink(Loop loop, int constant, Rewriter function, int argument, int result) {
    int copy =
        function
            .unreviewed()
            .addNamed(loop.caller.name(constant), NodeSpec.movedCopyOf(loop.caller, constant), "");
    function.graph().noteSharperShapes(function.body(), argument);
    function.unreviewed().replaceAllUses(argument, copy);
    if (result != Body.NONE) {
      function.unreviewed().setInput(result, 0, Output.of(argument));
    }
  }
}
