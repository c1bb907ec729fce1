package dev.graphmill.passes.xla;

import dev.graphmill.facts.flow.NodeOrder;
import dev.graphmill.facts.xla.Blocker.Reason;
import dev.graphmill.facts.xla.Clusters;
import dev.graphmill.facts.xla.KernelTable;
import dev.graphmill.facts.xla.MustBeConstant;
import dev.graphmill.facts.xla.Placement;
import dev.graphmill.facts.xla.PortFacts;
import dev.graphmill.facts.xla.XlaOps;
import dev.graphmill.facts.xla.XlaOptions;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntPredicate;

/** Takes nodes back out of clusters where they would cost a copy to the host or a recompilation. */
public final class Decluster extends XlaStep {
  private static final PassInfo INFO =
      new PassInfo("xla-decluster", "Unclusters nodes that would force host copies or recompiling.")
          .options(XlaOptions.DEVICE);

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void apply(Context context) {
    Body body = context.body();
    Clusters clusters = new Clusters(body);
    // Only this step leaves a marked node without a cluster. A second round would peel off more.
    IntPredicate declustered =
        node -> clusters.of(node) == Clusters.NONE && body.attrs(node).has(Clusters.MARKED_ATTR);
    if (clusters.names().isEmpty() || Arrays.stream(body.nodes()).anyMatch(declustered)) {
      return;
    }
    Placement placement = context.placement();
    int[] order = NodeOrder.of(body);
    for (int index = order.length - 1; index >= 0; index--) {
      if (copiesToHost(body, clusters, placement, order[index])
          && !context.rewriter().isFed(order[index])) {
        recomputeOutside(context, clusters, order[index]);
      }
    }
    order = Arrays.stream(order).filter(body::isLive).toArray();
    MustBeConstant.EdgeFilter withinCluster =
        (producer, consumer) ->
            clusters.of(producer) != Clusters.NONE
                && clusters.of(producer) == clusters.of(consumer);
    BitSet constant = new MustBeConstant().find(body, order, withinCluster);
    for (int node : order) {
      if (constant.get(node) && leads(body, clusters, node) && canRunAlone(body, placement, node)) {
        leave(context, clusters, node, Reason.RECOMPILATION);
      }
    }
    for (int node : order) {
      if (body.is(node, XlaOps.SHAPE_OPS) && leads(body, clusters, node)) {
        leave(context, clusters, node, Reason.LEADING_SHAPE_OP);
      }
    }
  }

  /** XLA puts every output in device memory, even one that both ends would keep on the host. */
  private static boolean copiesToHost(Body body, Clusters clusters, Placement placement, int node) {
    if (clusters.of(node) == Clusters.NONE || body.is(node, XlaOps.SHAPE_OPS)) {
      return false;
    }
    for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
      if (leaves(body, clusters, node, use)) {
        String type = placement.type(node);
        if (PortFacts.isInHostMemory(type, body, node, true, body.usePort(use))
            && PortFacts.isInHostMemory(
                type, body, body.useConsumer(use), false, body.useSlot(use))) {
          return (PortFacts.allTypes(body, node) & PortFacts.RESOURCE) == 0;
        }
      }
    }
    return false;
  }

  private static boolean leaves(Body body, Clusters clusters, int node, int use) {
    return body.usePort(use) != Body.CONTROL
        && clusters.of(body.useConsumer(use)) != clusters.of(node);
  }

  private static void recomputeOutside(Context context, Clusters clusters, int node) {
    Body body = context.body();
    Rewriter rewriter = context.rewriter();
    IntList places = new IntList();
    for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
      if (leaves(body, clusters, node, use)) {
        places.add(body.useSlot(use));
        places.add(body.useConsumer(use));
      }
    }
    boolean stillUsed = places.size() / 2 < body.useCount(node);
    if (!stillUsed && !rewriter.canRemove(node)) {
      leave(context, clusters, node, Reason.HOST_COPY);
      return;
    }
    NodeSpec spec =
        NodeSpec.copyOf(body, node)
            .without(Clusters.ATTR)
            .attr(Clusters.MARKED_ATTR, AttrValues.of(true))
            .inputs(body.dataInputs(node))
            .controls(body.controlInputs(node));
    int copy = rewriter.unreviewed().addNamed(body.name(node) + "/declustered", spec, "");
    context.blockers().add(copy, Reason.HOST_COPY.blocker());
    while (!places.isEmpty()) {
      int consumer = places.pop();
      int slot = places.pop();
      rewriter
          .unreviewed()
          .setInput(consumer, slot, new Output(copy, body.inputPort(consumer, slot)));
    }
    if (!stillUsed) {
      rewriter.remove(node);
    }
  }

  /** Whether a clustered node has no input from its own cluster. */
  private static boolean leads(Body body, Clusters clusters, int node) {
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      if (clusters.of(body.inputNode(node, slot)) == clusters.of(node)) {
        return false;
      }
    }
    return clusters.of(node) != Clusters.NONE;
  }

  private static boolean canRunAlone(Body body, Placement placement, int node) {
    if (body.is(node, XlaOps.ANY_CONST)
        && Arrays.stream(body.controlInputs(node))
            .allMatch(control -> placement.device(control).equals(placement.device(node)))) {
      return false;
    }
    return KernelTable.ordinary(placement.type(node), body, node) != null;
  }

  private static void leave(Context context, Clusters clusters, int node, Reason reason) {
    clusters.leave(node);
    context.rewriter().removeAttr(node, Clusters.ATTR);
    if (!context.body().attrs(node).has(Clusters.MARKED_ATTR)) {
      context.rewriter().setAttr(node, Clusters.MARKED_ATTR, AttrValues.of(true));
    }
    context.blockers().add(node, reason.blocker());
  }
}
