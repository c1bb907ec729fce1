package dev.graphmill.passes.cleanup;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.Arrays;

/**
 * {@code n = NoOp(^a); y = Neg(x, ^n)} becomes {@code y = Neg(x, ^a)}, where no edges are added.
 */
public final class BypassNoOpNodes implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "bypass-noop-nodes",
          "Removes NoOp nodes whose consumers can wait for their inputs directly.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    int[] order = body.hasOp(Ops.NO_OP) ? body.topologicalOrder() : new int[0];
    // Along a chain, readers move upstream and inputs move downstream. Going against each flow
    // moves
    // every edge once.
    for (int node : order) {
      if (body.is(node, Ops.NO_OP) && body.inputCount(node) <= 1) {
        bypass(body, rewriter, node);
      }
    }
    for (int index = order.length - 1; index >= 0; index--) {
      if (body.is(order[index], Ops.NO_OP) && body.inputCount(order[index]) > 1) {
        bypass(body, rewriter, order[index]);
      }
    }
  }

  private static void bypass(Body body, Rewriter rewriter, int node) {
    long inputs = body.inputCount(node);
    long uses = body.useCount(node);
    if (inputs * uses > inputs + uses) {
      rewriter.decline(node, Refusal.TOO_MANY_EDGES);
    } else if (!body.attrs(node).hasOnlyHints()) {
      rewriter.decline(node, Refusal.ANNOTATED);
    } else if (!onOneDevice(body, node)) {
      rewriter.decline(node, Refusal.OTHER_DEVICE);
    } else {
      rewriter.bypass(node);
    }
  }

  /** A NoOp at a device boundary turns many messages between the devices into one. */
  private static boolean onOneDevice(Body body, int node) {
    return body.inputCount(node) <= 1
        || Arrays.stream(body.consumers(node))
            .allMatch(consumer -> body.deviceId(consumer) == body.deviceId(node));
  }
}
