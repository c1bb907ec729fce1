package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import java.util.function.IntConsumer;

/**
 * A rewrite of one node at a time. Where several follow each other in a preset, they share one
 * worklist: each sees at once what the others have made of a node and its inputs.
 *
 * <p>They also share the facts of one pass. So a rewrite that brings in a bias, or that changes
 * what a weight is multiplied with, must not be one of these.
 */
public interface NodePass extends BodyPass {
  /** The pass is shown only nodes with these ops. */
  OpSet ops();

  /** Starts a walk over a body. The result is given each node, producers first. */
  IntConsumer start(Rewriter rewriter);

  /** Does what needs the whole body, once the worklist is empty. */
  default void finish(Rewriter rewriter) {}

  @Override
  default void run(Body body, Rewriter rewriter) {
    rewriter.visitInOrder(ops(), start(rewriter));
    finish(rewriter);
  }
}
