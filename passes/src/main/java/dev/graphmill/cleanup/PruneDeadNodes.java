package dev.graphmill.cleanup;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Liveness;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;

/**
 * Removes the nodes that nothing protected depends on. A session runs only what a fetch needs, so
 * at the top level that includes stateful nodes. A function runs its stateful nodes regardless.
 */
public final class PruneDeadNodes implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo("prune-dead-nodes", "Removes nodes that no protected node depends on.");

  private static final OpSet SILENT_IN_FUNCTIONS =
      Ops.PURE.and(Ops.NO_OP, Ops.V1_CONTROL_FLOW, OpSet.of("FakeParam", "VarHandleOp"));

  private static final OpSet TABLE_INITIALIZERS =
      OpSet.of(
          "InitializeTable",
          "InitializeTableV2",
          "InitializeTableFromDataset",
          "InitializeTableFromTextFile",
          "InitializeTableFromTextFileV2",
          "LookupTableImport",
          "LookupTableImportV2");

  /** The runtime finds these by an attribute or a key, with no edge to show it. */
  private static final OpSet IMPLICITLY_USED =
      OpSet.of("TPUReplicateMetadata", "_Arg", "_Retval", "_Send", "_HostSend", "Send");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    Liveness liveness = new Liveness(body);
    for (int node = 0; node < body.size(); node++) {
      if (body.isLive(node) && isRoot(body, rewriter, node)) {
        liveness.keep(node);
      }
    }
    if (liveness.count() < body.topologicalOrder().length) {
      keepTableInitializers(body, liveness);
      liveness.keepColocationTargets(rewriter::isColocationTarget);
      for (int node : body.nodes()) {
        if (!liveness.isKept(node)) {
          rewriter.remove(node);
        }
      }
    }
  }

  private static boolean isRoot(Body body, Rewriter rewriter, int node) {
    if (!body.isNode(node) || rewriter.graph().protection().isProtected(body, node)) {
      return true;
    }
    if (body.function() != null) {
      return !body.is(node, SILENT_IN_FUNCTIONS);
    }
    return body.op(node).signature() == null || body.is(node, IMPLICITLY_USED);
  }

  /** A table is useless without its initializer, though no fetch depends on that. */
  private static void keepTableInitializers(Body body, Liveness liveness) {
    for (int node : body.nodesWithOp(TABLE_INITIALIZERS)) {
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
