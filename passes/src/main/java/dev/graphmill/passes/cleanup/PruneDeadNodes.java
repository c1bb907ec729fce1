package dev.graphmill.passes.cleanup;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Liveness;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.NodePass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.Arrays;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Removes the nodes that nothing protected depends on. A session runs only what a fetch needs, so
 * at the top level that includes stateful nodes. A function runs its stateful nodes regardless.
 */
public final class PruneDeadNodes implements NodePass {
  private static final PassInfo INFO =
      new PassInfo("prune-dead-nodes", "Removes nodes that no protected node depends on.");

  private static final OpSet SILENT_IN_FUNCTIONS =
      Ops.PURE.union(Ops.NO_OP, Ops.V1_CONTROL_FLOW, OpSet.of("FakeParam", "VarHandleOp"));

  /** The runtime finds these by an attribute or a key, with no edge to show it. */
  private static final OpSet IMPLICITLY_USED =
      OpSet.of("TPUReplicateMetadata", "_Arg", "_Retval", "_Send", "_HostSend", "Send");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public OpSet ops() {
    return Ops.PURE;
  }

  /** Erases what an edit has just left unread, so that the next sees who really reads a node. */
  @Override
  public IntConsumer start(Rewriter rewriter) {
    Body body = rewriter.body();
    return node -> {
      if (body.useCount(node) == 0
          && rewriter.canRemove(node)
          && reasonToKeep(body, node) == null) {
        rewriter.remove(node);
      }
    };
  }

  @Override
  public void finish(Rewriter rewriter) {
    run(rewriter.body(), rewriter);
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    Liveness liveness = new Liveness(body);
    int live = 0;
    for (int node = 0; node < body.size(); node++) {
      live += body.isLive(node) ? 1 : 0;
      if (body.isLive(node)
          && (!body.isNode(node) || rewriter.graph().protection().isProtected(body, node))) {
        liveness.keep(node);
      }
    }
    if (liveness.count() < live) {
      for (int node : body.nodes()) {
        String reason = liveness.isKept(node) ? null : reasonToKeep(body, node);
        if (reason != null) {
          rewriter.decline(node, reason);
          liveness.keep(node);
        }
      }
      keepTableInitializers(body, liveness);
      liveness.keepColocationTargets(rewriter::isColocationTarget);
      for (int node : body.nodes()) {
        if (!liveness.isKept(node)) {
          rewriter.remove(node);
        }
      }
    }
  }

  private static @Nullable String reasonToKeep(Body body, int node) {
    if (body.op(node).signature() == null) {
      return "unknown-op";
    }
    if (body.function() == null) {
      return body.is(node, IMPLICITLY_USED) ? "used-by-runtime" : null;
    }
    if (!body.is(node, SILENT_IN_FUNCTIONS)) {
      return "may-have-effect";
    }
    boolean awaitsCall =
        Arrays.stream(body.controlInputs(node))
            .anyMatch(source -> Lowering.countsControlOutputs(body, source));
    return awaitsCall ? Refusal.CHANGES_WHAT_RUNS.label() : null;
  }

  /** A table is useless without its initializer, though no fetch depends on that. */
  private static void keepTableInitializers(Body body, Liveness liveness) {
    for (int node : body.nodesWithOp(Ops.TABLE_INITIALIZER)) {
      boolean needed = body.inputCount(node) > 0 && liveness.isKept(body.inputNode(node, 0));
      if (needed && !liveness.isKept(node)) {
        liveness.keep(node);
        for (int consumer : body.consumers(node)) {
          if (body.is(consumer, Ops.NO_OP)) {
            liveness.keep(consumer); // such as init_all_tables, which callers run by name
          }
        }
      }
    }
  }
}
