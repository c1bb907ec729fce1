package dev.graphmill.integration.plugin;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;

/** An example of a user's pass: {@code Abs(Abs(x))} becomes {@code Abs(x)}. */
public final class RemoveRepeatedAbs implements BodyPass {
  private static final OpSet ABS = OpSet.of("Abs");

  @Override
  public PassInfo info() {
    return new PassInfo("remove-repeated-abs", "Takes an absolute value once.");
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.topologicalOrder()) {
      if (body.is(node, ABS)
          && body.is(body.inputNode(node, 0), ABS)
          && !rewriter.skipProducer(node, 0)) {
        rewriter.decline(node, "inner-is-observed");
      }
    }
  }
}
