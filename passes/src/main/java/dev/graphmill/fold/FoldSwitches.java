package dev.graphmill.fold;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.tensorflow.proto.DataType;

/**
 * With a constant predicate, {@code Merge(f(Switch(x):0), g(Switch(x):1))} becomes {@code g(x)}.
 * This only cuts the dead branch off at its Merges. It stays dead until pruning takes it, so a
 * protected node in it behaves as before.
 */
public final class FoldSwitches implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "fold-switches", "Cuts off the dead branch of a Switch with a constant predicate.");

  private static final OpSet SWITCH = OpSet.of("Switch");
  private static final OpSet MERGE = OpSet.of("Merge");
  private static final OpSet TRIGGER = OpSet.of("ControlTrigger");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    List<Output> deadPorts = new ArrayList<>();
    for (int node : body.nodesWithOp(SWITCH)) {
      Tensor predicate = rewriter.constantInput(node, 1);
      if (predicate != null
          && predicate.rank() == 0
          && predicate.dtype() == DataType.DT_BOOL
          && rewriter.canRedefine(node)) {
        int livePort = (int) predicate.getLong(0);
        deadPorts.add(new Output(node, 1 - livePort));
        forward(body, rewriter, new Output(node, livePort));
      }
    }
    if (!deadPorts.isEmpty()) {
      new DeadBranches(body, rewriter, deadPorts).cutOff();
    }
  }

  private static void forward(Body body, Rewriter rewriter, Output live) {
    int node = live.node();
    int[] dependencies = rewriter.dependenciesOn(List.of(body.input(node, 1)));
    if (body.isUsed(node, live.port()) && dependencies != null) {
      NodeSpec copy = NodeSpec.identity(body.input(node, 0), body.outputType(live));
      rewriter.replaceUses(
          live,
          rewriter.add(
              node, "taken", copy.controls(dependencies).controls(body.controlInputs(node))));
    }
  }

  /** The nodes that are dead whatever is fed. Loops are never entered: their Merges stay. */
  private static final class DeadBranches {
    private final Body body;
    private final Rewriter rewriter;
    private final Set<Output> deadPorts;
    private final BitSet dead = new BitSet();
    private final IntList pending = new IntList();
    private final Map<Integer, Integer> deadInputsOfMerge = new TreeMap<>();

    DeadBranches(Body body, Rewriter rewriter, List<Output> deadPorts) {
      this.body = body;
      this.rewriter = rewriter;
      this.deadPorts = new HashSet<>(deadPorts);
      deadPorts.forEach(port -> spread(port.node(), used -> used == port.port()));
      while (!pending.isEmpty()) {
        int node = pending.pop();
        spread(node, used -> !this.deadPorts.contains(new Output(node, used)));
      }
    }

    private void spread(int producer, IntPredicate ports) {
      for (int use = body.firstUse(producer); use != Body.NONE; use = body.nextUse(use)) {
        int node = body.useConsumer(use);
        if (ports.test(body.usePort(use)) && !dead.get(node) && dies(node, use)) {
          dead.set(node);
          pending.add(node);
        }
      }
    }

    private boolean dies(int node, int use) {
      if (rewriter.isFed(node) || body.is(node, TRIGGER) || body.op(node).signature() == null) {
        return false;
      }
      if (!body.is(node, Ops.MERGE)) {
        return true;
      }
      if (body.usePort(use) == Body.CONTROL) {
        return false;
      }
      // A loop's Merge dies with its entering input, if isWholeLoopDead agrees.
      int deadInputs = deadInputsOfMerge.merge(node, 1, Integer::sum);
      return deadInputs == body.dataInputCount(node) - backEdges(node);
    }

    private long backEdges(int merge) {
      return body.dataInputs(merge).stream()
          .filter(input -> body.isBackEdge(input.node(), merge))
          .count();
    }

    private boolean isDead(Output tensor) {
      return dead.get(tensor.node()) || deadPorts.contains(tensor);
    }

    /** Taking a loop's Merge for dead was a guess. It holds if its back edge came out dead too. */
    private boolean isWholeLoopDead(int merge) {
      return backEdges(merge) == 0
          || (dead.get(merge) && body.dataInputs(merge).stream().allMatch(this::isDead));
    }

    void cutOff() {
      if (!deadInputsOfMerge.keySet().stream().allMatch(this::isWholeLoopDead)) {
        return;
      }
      for (int merge : deadInputsOfMerge.keySet()) {
        if (dead.get(merge) || !body.is(merge, MERGE)) {
          continue;
        }
        List<Output> live = body.dataInputs(merge);
        live.removeIf(this::isDead);
        if (!rewriter.usesOnlyFirstOutput(merge)
            || body.hasControlInputs(merge)
            || !rewriter.canRedefine(merge)) {
          rewriter.decline(merge, "merge-is-observed"); // output 1 tells which input arrived
        } else if (live.size() == 1) {
          rewriter.redefine(merge, NodeSpec.identity(live.get(0), body.outputType(merge, 0)));
        } else {
          rewriter.redefine(
              merge,
              NodeSpec.of("Merge")
                  .inputs(live)
                  .attr("T", body.outputType(merge, 0))
                  .attr("N", AttrValues.of(live.size())));
        }
      }
    }
  }
}
