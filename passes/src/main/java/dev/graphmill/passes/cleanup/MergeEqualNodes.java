package dev.graphmill.passes.cleanup;

import dev.graphmill.graph.Body;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.driver.ValueTable;

/**
 * {@code a = Neg(x); b = Neg(x); y = Add(a, b)} becomes {@code a = Neg(x); y = Add(a, a)}. Nodes
 * are equal when their pure op, inputs, control inputs, device and attributes are.
 */
public final class MergeEqualNodes implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo("merge-equal-nodes", "Computes equal pure nodes and equal constants once.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    ValueTable.of(body)
        .mergeEqual(
            new ValueTable.Merger() {
              @Override
              public boolean mayTakePart(int node) {
                return isMergeable(body, rewriter, node);
              }

              @Override
              public boolean merge(int node, int twin) {
                return rewriter.mergeInto(node, twin);
              }
            });
  }

  private static boolean isMergeable(Body body, Rewriter rewriter, int node) {
    // An output that gained a consumer would no longer be guessed as one by the next run.
    if (rewriter.isFed(node) || body.useCount(node) == 0) {
      return false;
    }
    for (int slot = 0; slot < body.dataInputCount(node); slot++) {
      if (body.mayBeRef(body.input(node, slot))) {
        return false;
      }
    }
    return true;
  }
}
