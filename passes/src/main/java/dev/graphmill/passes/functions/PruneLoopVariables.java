package dev.graphmill.passes.functions;

import dev.graphmill.facts.effects.Effects;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.DeviceName;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.tensorflow.proto.DataType;

/**
 * Drops the variables of a While that nothing reads: not the condition, no side effect, no variable
 * that stays, and no node after the loop. In a v1 loop, pruning dead nodes does the same.
 */
public final class PruneLoopVariables implements Pass {
  private static final PassInfo INFO =
      new PassInfo(
          "prune-loop-variables", "Removes the variables of a While loop that nothing reads.");

  /** TensorFlow's Python loops start with a counter and its limit, which gradients rely on. */
  public static final int PYTHON_VARIABLES = 2;

  private static final String ORIGINAL_OUTPUTS = "_num_original_outputs";
  private static final String READ_ONLY_INPUTS = "_read_only_resource_inputs";

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    if (graph.functions().isEmpty()) {
      return;
    }
    CallGraph calls = rewriter.calls();
    for (Body body : graph.bodies()) {
      for (int loop : lastLoopsFirst(body)) {
        GraphFunction condition = graph.function(body.attrs(loop).functionName("cond"));
        GraphFunction step = graph.function(body.attrs(loop).functionName("body"));
        int variables = body.dataInputCount(loop);
        Rewriter owner = rewriter.of(body);
        if (condition == null || step == null || step.body().results().length != variables) {
          owner.decline(loop, Refusal.MALFORMED);
        } else if (!isOwn(rewriter, calls, condition, variables)
            || !isOwn(rewriter, calls, step, variables)) {
          owner.decline(loop, "function-is-shared");
        } else if (rewriter.protection().isProtected(body, loop)) {
          owner.decline(loop, Refusal.PROTECTED);
        } else if (!body.attrs(loop).hasOnlyHints()) {
          owner.decline(loop, Refusal.ANNOTATED);
        } else if (mayReachAcrossDevices(body, loop)) {
          owner.decline(loop, Refusal.OTHER_DEVICE);
        } else {
          prune(owner, loop, condition, step);
        }
      }
    }
  }

  /**
   * A loop hangs if it is passed a variable of another device, and TensorFlow's optimizer removes
   * the last node that it has there. Whether it does depends on the number of loop variables.
   */
  private static boolean mayReachAcrossDevices(Body body, int loop) {
    Body top = body.graph().top();
    return body.attrs(loop).types("T").contains(DataType.DT_RESOURCE)
        && Arrays.stream(top.nodesWithOp(Ops.VARIABLE))
            .anyMatch(variable -> !DeviceName.parse(top.device(variable)).mayBeFirstCpu());
  }

  /** A variable that a loop drops may have been all that read a variable of the loop before it. */
  private static int[] lastLoopsFirst(Body body) {
    int[] order =
        body.isRewritable() && body.hasOp(Ops.WHILE) ? body.topologicalOrder() : new int[0];
    return IntStream.range(0, order.length)
        .map(index -> order[order.length - 1 - index])
        .filter(node -> body.is(node, Ops.WHILE))
        .toArray();
  }

  /**
   * Removes what only computed the first values of dropped variables, so that earlier loops see it
   * at once.
   */
  private static void removeUnread(Rewriter rewriter, List<Output> firstValues) {
    Body body = rewriter.body();
    Deque<Output> pending = new ArrayDeque<>(firstValues);
    while (!pending.isEmpty()) {
      int node = pending.pop().node();
      if (body.is(node, Ops.PURE)
          && body.useCount(node) == 0
          && body.dataInputCount(node) > 0
          && !body.hasControlInputs(node)
          && rewriter.canRemove(node)) {
        pending.addAll(body.dataInputs(node));
        rewriter.remove(node);
      }
    }
  }

  private static boolean isOwn(
      GraphRewriter rewriter, CallGraph calls, GraphFunction function, int variables) {
    return rewriter.isPrivate(function, calls)
        && calls.sites(function).size() == 1
        && function.body().arguments().length == variables;
  }

  private static void prune(
      Rewriter rewriter, int loop, GraphFunction condition, GraphFunction step) {
    Body body = rewriter.body();
    Liveness inStep = new Liveness(step.body());
    BitSet kept = readVariables(body, loop, condition.body());
    inStep.keepAll(step.body().controlResults());
    closeOver(step.body(), kept, inStep);
    int read = kept.cardinality();
    keepWhatMatters(rewriter, loop, step.body(), kept, inStep);
    List<Output> inputs = body.dataInputs(loop);
    if (kept.cardinality() == inputs.size()) {
      if (read < inputs.size()) {
        rewriter.decline(loop, Refusal.CHANGES_WHAT_RUNS);
      }
      return;
    }
    NodeSpec spec = NodeSpec.copyOf(body, loop).inputs(Slots.keep(inputs, kept));
    renumberAttrs(body.attrs(loop), kept, spec);
    rewriter.unreviewed().redefine(loop, spec);
    removeUnread(rewriter, inputs);
    int[] slots = kept.stream().toArray();
    rewriter.unreviewed().renumberOutputs(loop, port -> Arrays.binarySearch(slots, port));

    Rewriter stepRewriter = rewriter.graph().of(step.body());
    Arrays.stream(step.body().nodes())
        .filter(node -> !inStep.isKept(node))
        .forEach(stepRewriter::remove);
    Slots.keepResults(rewriter.graph(), step, kept);
    Slots.keepArguments(rewriter.graph(), step, kept);
    Slots.keepArguments(rewriter.graph(), condition, kept);
  }

  /** The variables that the condition or a node after the loop reads, or that TensorFlow needs. */
  private static BitSet readVariables(Body body, int loop, Body condition) {
    BitSet kept = new BitSet();
    kept.set(Lowering.pacingSlot(body, loop));
    if (body.attrs(loop).has(ORIGINAL_OUTPUTS)
        || body.attrs(loop).has("_lower_using_switch_merge")) {
      kept.set(0, Math.min(PYTHON_VARIABLES, body.dataInputCount(loop)));
    }
    for (int use = body.firstUse(loop); use != Body.NONE; use = body.nextUse(use)) {
      if (body.usePort(use) != Body.CONTROL) {
        kept.set(body.usePort(use));
      }
    }
    int[] tested = condition.arguments();
    IntStream.range(0, tested.length)
        .filter(slot -> condition.useCount(tested[slot]) > 0)
        .forEach(kept::set);
    return kept;
  }

  /**
   * Whether an unread variable is computed depends on how the loop is run, and on who waits for it.
   * No control edge can say the same, so it stays if computing it could show.
   */
  private static void keepWhatMatters(
      Rewriter rewriter, int loop, Body step, BitSet kept, Liveness inStep) {
    Body body = rewriter.body();
    Effects effects = rewriter.graph().effects();
    BitSet afterEffect = new BitSet();
    for (int node : step.topologicalOrder()) {
      boolean after =
          !effects.isHarmless(step, node)
              && (!inStep.isKept(node) || !Lowering.runsWhole(step, node));
      for (int slot = 0; slot < step.inputCount(node); slot++) {
        after |= afterEffect.get(step.inputNode(node, slot));
      }
      afterEffect.set(node, after);
    }
    int[] results = step.results();
    for (int slot = 0; slot < results.length; slot++) {
      Output first = body.input(loop, slot);
      if (afterEffect.get(results[slot])
          || rewriter.matters(first.node())
          || body.outputType(first) == DataType.DT_RESOURCE) {
        kept.set(slot);
      }
    }
    Arrays.stream(step.nodes())
        .filter(node -> !effects.isHarmless(step, node))
        .forEach(inStep::keep);
    closeOver(step, kept, inStep);
  }

  /** Adds the variables that the kept ones, and the kept nodes, are computed from. */
  private static void closeOver(Body step, BitSet kept, Liveness inStep) {
    int[] results = step.results();
    kept.stream().forEach(slot -> inStep.keep(results[slot]));
    for (int next = 0; next < inStep.count(); next++) {
      int node = inStep.found(next);
      if (step.is(node, Ops.ARGUMENT)) {
        kept.set(step.position(node));
        inStep.keep(results[step.position(node)]);
      }
      step.attrs(node).colocatedWith().stream()
          .mapToInt(step::find)
          .filter(target -> target != Body.NONE)
          .forEach(inStep::keep);
    }
  }

  private static void renumberAttrs(Attrs attrs, BitSet kept, NodeSpec spec) {
    spec.without(Attrs.OUTPUT_SHAPES)
        .attr("T", AttrValues.types(Slots.keep(attrs.types("T"), kept)));
    if (attrs.has("output_shapes")) {
      spec.attr("output_shapes", Slots.keepShapes(attrs.value("output_shapes"), kept));
    }
    if (attrs.has(ORIGINAL_OUTPUTS)) {
      long original = attrs.integer(ORIGINAL_OUTPUTS);
      spec.attr(
          ORIGINAL_OUTPUTS, AttrValues.of(kept.stream().filter(slot -> slot < original).count()));
    }
    if (attrs.has(READ_ONLY_INPUTS)) {
      long[] slots = kept.stream().asLongStream().toArray();
      spec.attr(
          READ_ONLY_INPUTS,
          AttrValues.integers(
              Arrays.stream(attrs.integers(READ_ONLY_INPUTS))
                  .map(slot -> Arrays.binarySearch(slots, slot))
                  .filter(slot -> slot >= 0)
                  .toArray()));
    }
  }
}
