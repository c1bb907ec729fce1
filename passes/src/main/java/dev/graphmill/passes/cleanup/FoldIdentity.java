package dev.graphmill.passes.cleanup;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Refusal;
import dev.graphmill.rewrite.Rewriter;

/** {@code y = Relu(Identity(x))} becomes {@code y = Relu(x)}, where the copy moves nothing. */
public final class FoldIdentity implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo("fold-identity", "Removes Identity and IdentityN nodes that have no effect.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    int before = Body.NONE;
    while (before != body.version() && body.hasOp(Ops.ANY_IDENTITY)) {
      before = body.version();
      int[] order = body.topologicalOrder();
      // Along a chain, consumers move upstream and control inputs move downstream. Going against
      // each flow moves every edge once.
      for (int node : order) {
        if (body.is(node, Ops.ANY_IDENTITY) && !body.hasControlInputs(node)) {
          fold(body, rewriter, node);
        }
      }
      for (int index = order.length - 1; index >= 0; index--) {
        if (body.is(order[index], Ops.ANY_IDENTITY) && body.hasControlInputs(order[index])) {
          fold(body, rewriter, order[index]);
        }
      }
    }
  }

  private static void fold(Body body, Rewriter rewriter, int node) {
    for (int slot = 0; slot < body.dataInputCount(node); slot++) {
      if (body.deviceId(body.inputNode(node, slot)) != body.deviceId(node)) {
        rewriter.decline(node, Refusal.OTHER_DEVICE);
        return;
      }
    }
    if (body.attrs(node).hasAnnotations()) {
      rewriter.decline(node, Refusal.ANNOTATED);
    } else {
      rewriter.bypass(node);
    }
  }
}
