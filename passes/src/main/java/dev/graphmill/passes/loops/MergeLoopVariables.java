package dev.graphmill.passes.loops;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import java.util.HashMap;
import java.util.Map;

/**
 * Makes a While read one of two variables that are always equal, so that the other can be pruned.
 * Keras counts the rounds twice, and passes the length of the sequence twice.
 */
public final class MergeLoopVariables extends LoopPass {
  public MergeLoopVariables() {
    super(
        new PassInfo(
            "merge-loop-variables", "Merges two loop variables of a While that are always equal."));
  }

  @Override
  void run(Loop loop) {
    Map<Object, Integer> firstOfKind = new HashMap<>();
    int[] tested = loop.condition.body().arguments();
    for (int slot = 0; slot < loop.arguments.length; slot++) {
      Object kind =
          loop.isCounter(slot) ? "counter" : loop.unchanged.get(slot) ? loop.first(slot) : null;
      Integer twin = kind == null ? null : firstOfKind.putIfAbsent(kind, slot);
      if (twin != null) {
        moveReaders(
            loop.inside,
            loop.arguments[slot],
            loop.arguments[twin],
            loop.unchanged.get(slot) ? loop.results[slot] : loop.next(slot).node());
        moveReaders(loop.condition, tested[slot], tested[twin], Body.NONE);
      }
    }
  }

  /** The node that makes the variable's next value goes on reading it. */
  private static void moveReaders(Rewriter function, int from, int to, int spared) {
    Body body = function.body();
    for (int reader : body.consumers(from)) {
      for (int slot = 0;
          reader != spared
              && !body.is(reader, Ops.ANY_IDENTITY)
              && slot < body.dataInputCount(reader);
          slot++) {
        if (body.inputNode(reader, slot) == from) {
          function.unreviewed().setInput(reader, slot, Output.of(to));
        }
      }
    }
  }
}
