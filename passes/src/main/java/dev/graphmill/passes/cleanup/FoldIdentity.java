package dev.graphmill.passes.cleanup;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.NodePass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.Arrays;
import java.util.function.IntConsumer;

/** {@code y = Relu(Identity(x))} becomes {@code y = Relu(x)}, where the copy moves nothing. */
public final class FoldIdentity implements NodePass {
  private static final PassInfo INFO =
      new PassInfo("fold-identity", "Removes Identity and IdentityN nodes that have no effect.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public OpSet ops() {
    return Ops.ANY_IDENTITY;
  }

  // Along a chain, consumers move upstream and control inputs move downstream. Going against each
  // flow moves every edge once.

  @Override
  public IntConsumer start(Rewriter rewriter) {
    Body body = rewriter.body();
    return node -> {
      if (!body.hasControlInputs(node)) {
        fold(body, rewriter, node);
      }
    };
  }

  @Override
  public void finish(Rewriter rewriter) {
    Body body = rewriter.body();
    if (Arrays.stream(body.nodesWithOp(Ops.ANY_IDENTITY)).anyMatch(body::hasControlInputs)) {
      int[] order = body.topologicalOrder();
      for (int index = order.length - 1; index >= 0; index--) {
        if (body.is(order[index], Ops.ANY_IDENTITY) && body.hasControlInputs(order[index])) {
          fold(body, rewriter, order[index]);
        }
      }
    }
  }

  /** By itself, it goes on until one bypass makes way for no other. */
  @Override
  public void run(Body body, Rewriter rewriter) {
    int before = Body.NONE;
    while (before != body.version()) {
      before = body.version();
      NodePass.super.run(body, rewriter);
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
