package dev.graphmill.passes.fold;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Exemption;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The nodes that are dead whatever is fed, given the outputs of Switches that never fire. */
final class DeadBranches {
  private static final OpSet MERGE = OpSet.of("Merge");
  private static final OpSet TRIGGER = OpSet.of("ControlTrigger");

  /** How far back from a Merge to look for the side effects that only its dead inputs need. */
  private static final int MOST_SEARCHED_NODES = 4096;

  private final Body body;
  private final Rewriter rewriter;
  private final Set<Output> deadPorts;
  private final BitSet dead = new BitSet();
  private final IntList pending = new IntList();
  private final Map<Integer, Integer> deadInputsOfMerge = new TreeMap<>();

  /** The live nodes that leave a trace when they run, and all nodes after those. */
  private final BitSet afterEffect = new BitSet();

  DeadBranches(Rewriter rewriter, List<Output> deadPorts) {
    this.body = rewriter.body();
    this.rewriter = rewriter;
    this.deadPorts = new HashSet<>(deadPorts);
    deadPorts.forEach(port -> spread(port.node(), used -> used == port.port()));
    while (!pending.isEmpty()) {
      int node = pending.pop();
      spread(node, used -> !this.deadPorts.contains(new Output(node, used)));
    }
    for (int node : body.topologicalOrder()) {
      boolean after = isLiveEffect(node);
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        after |= afterEffect.get(body.inputNode(node, slot));
      }
      afterEffect.set(node, after);
    }
  }

  /** Takes the dead inputs off each Merge that has a live one. */
  void cutOff() {
    if (!deadInputsOfMerge.keySet().stream().allMatch(this::isWholeLoopDead)) {
      deadPorts.forEach(port -> rewriter.decline(port.node(), "loop-partly-dead"));
      return;
    }
    for (int merge : deadInputsOfMerge.keySet()) {
      if (!dead.get(merge) && body.is(merge, MERGE)) {
        cutOff(merge);
      }
    }
  }

  private void cutOff(int merge) {
    List<Output> live = body.dataInputs(merge);
    live.removeIf(this::isDead);
    Edit edit = rewriter.edit(merge).assuming(Exemption.INPUTS_ARE_DEAD);
    if (!rewriter.usesOnlyFirstOutput(merge) || body.hasControlInputs(merge)) {
      edit.refuse("merge-is-observed"); // output 1 tells which input arrived
    } else if (losesEffect(merge, live)) {
      edit.refuse(Refusal.CHANGES_WHAT_RUNS);
    } else if (live.size() == 1) {
      edit.forward(merge, live.get(0));
    } else {
      edit.redefine(
          merge,
          NodeSpec.of("Merge")
              .inputs(live)
              .attr("T", body.outputType(merge, 0))
              .attr("N", live.size()));
    }
    edit.commit();
  }

  /** A session runs every live node before a fetch, even one that only feeds a dead branch. */
  private boolean losesEffect(int merge, List<Output> live) {
    Set<Integer> before =
        effectsBefore(body.dataInputs(merge).stream().filter(this::isDead).toList());
    Set<Integer> after = before == null || before.isEmpty() ? Set.of() : effectsBefore(live);
    return before == null || after == null || !after.containsAll(before);
  }

  /** The last live side effects on the ways to these tensors; null if they are too far to find. */
  private @Nullable Set<Integer> effectsBefore(List<Output> tensors) {
    Set<Integer> found = new HashSet<>();
    Set<Integer> seen = new HashSet<>();
    tensors.forEach(tensor -> pending.add(tensor.node()));
    while (!pending.isEmpty() && seen.size() < MOST_SEARCHED_NODES) {
      int node = pending.pop();
      if (!afterEffect.get(node) || !seen.add(node)) {
        continue;
      }
      if (isLiveEffect(node)) {
        found.add(node);
      }
      for (int slot = 0; slot < body.inputCount(node) && !found.contains(node); slot++) {
        pending.add(body.inputNode(node, slot));
      }
    }
    boolean complete = pending.isEmpty();
    pending.clear();
    return complete ? found : null;
  }

  /** What a caller passes may come from a side effect that only runs if the argument is read. */
  private boolean isLiveEffect(int node) {
    return body.is(node, Ops.ARGUMENT)
        ? rewriter.matters(node)
        : !dead.get(node) && rewriter.graph().effects().leavesTrace(body, node);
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
    boolean control = body.usePort(use) == Body.CONTROL;
    if (!body.is(node, Ops.MERGE)) {
      // Lowered, a node's other outputs may outlive a dead argument.
      return control
          || Lowering.runsWhole(body, node)
          || body.useSlot(use) < Functions.firstArgumentSlot(body, node);
    }
    // A loop's Merge dies with its entering input, if isWholeLoopDead agrees.
    return !control
        && deadInputsOfMerge.merge(node, 1, Integer::sum)
            == body.dataInputCount(node) - backEdges(node);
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
}
