package dev.graphmill.functions;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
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
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Drops the variables of a While that nothing reads: not the condition, no side effect, no variable
 * that stays, and no node after the loop. In a v1 loop, pruning dead nodes does the same.
 */
public final class PruneLoopVariables implements Pass {
  private static final PassInfo INFO =
      new PassInfo(
          "prune-loop-variables", "Removes the variables of a While loop that nothing reads.");

  /** TensorFlow's Python loops start with a counter and its limit, which gradients rely on. */
  private static final int PYTHON_VARIABLES = 2;

  private static final String ORIGINAL_OUTPUTS = "_num_original_outputs";
  private static final String READ_ONLY_INPUTS = "_read_only_resource_inputs";

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    CallGraph calls = graph.functions().isEmpty() ? null : rewriter.calls();
    for (Body body : graph.bodies()) {
      for (int loop :
          calls != null && body.isRewritable() ? body.nodesWithOp(Ops.WHILE) : new int[0]) {
        GraphFunction condition = graph.function(body.attrs(loop).functionName("cond"));
        GraphFunction step = graph.function(body.attrs(loop).functionName("body"));
        int variables = body.dataInputCount(loop);
        if (calls != null
            && condition != null
            && step != null
            && isOwn(rewriter, calls, condition, variables)
            && isOwn(rewriter, calls, step, variables)
            && step.body().results().length == variables
            && !rewriter.protection().isProtected(body, loop)
            && body.attrs(loop).hasOnlyHints()) {
          prune(rewriter.of(body), loop, condition, step);
        }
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
    BitSet kept = neededVariables(body, loop, condition.body(), step.body(), inStep);
    List<Output> inputs = body.dataInputs(loop);
    List<Output> dropped =
        IntStream.range(0, inputs.size())
            .filter(slot -> !kept.get(slot))
            .mapToObj(inputs::get)
            .toList();
    int[] dependencies =
        dropped.isEmpty() || kept.isEmpty() ? null : rewriter.dependenciesOn(dropped);
    if (dependencies == null) {
      return;
    }
    NodeSpec spec =
        NodeSpec.copyOf(body, loop).inputs(Slots.keep(inputs, kept)).controls(dependencies);
    renumberAttrs(body.attrs(loop), kept, spec);
    rewriter.redefine(loop, spec);
    int[] slots = kept.stream().toArray();
    rewriter.renumberOutputs(loop, port -> Arrays.binarySearch(slots, port));

    Rewriter stepRewriter = rewriter.graph().of(step.body());
    Arrays.stream(step.body().nodes())
        .filter(node -> !inStep.isKept(node))
        .forEach(stepRewriter::remove);
    Slots.keepResults(rewriter.graph(), step, kept);
    Slots.keepArguments(rewriter.graph(), step, kept);
    Slots.keepArguments(rewriter.graph(), condition, kept);
  }

  private static BitSet neededVariables(
      Body body, int loop, Body condition, Body step, Liveness inStep) {
    BitSet kept = new BitSet();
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
    inStep.keepAll(step.controlResults());
    Arrays.stream(step.nodes()).filter(node -> !step.is(node, Ops.PURE)).forEach(inStep::keep);
    int[] arguments = step.arguments();
    int[] results = step.results();
    for (int before = Body.NONE; before != inStep.count(); ) {
      before = inStep.count();
      for (int slot = 0; slot < arguments.length; slot++) {
        if (kept.get(slot) || inStep.isKept(arguments[slot])) {
          kept.set(slot);
          inStep.keep(results[slot]);
        }
      }
      inStep.keepColocationTargets(node -> true);
    }
    return kept;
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
