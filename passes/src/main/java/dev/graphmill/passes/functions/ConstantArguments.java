package dev.graphmill.passes.functions;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Rewriter;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Moves the constants that every call passes, and nothing else reads, into a function that stays.
 * Only there can they be folded: a Keras export hands its weights from two signatures to one
 * function.
 */
final class ConstantArguments {
  private ConstantArguments() {}

  /** The function must be private, and these must be all of its sites. */
  static void bind(GraphRewriter graph, GraphFunction function, List<Site> sites) {
    if (sites.isEmpty() || graph.hasInPlaceOps()) {
      return;
    }
    Body body = sites.get(0).body();
    if (!body.isRewritable() || body == function.body()) {
      return;
    }
    Rewriter caller = graph.of(body);
    if (!sites.stream().allMatch(site -> isPlainCall(caller, site, function))
        || !graph.of(function.body()).maySharpenShapes(Body.NONE)) {
      return;
    }
    Rewriter callee = graph.of(function.body());
    int[] arguments = function.body().arguments();
    BitSet kept = new BitSet();
    kept.set(0, arguments.length);
    slotsOfConstants(caller, callee, sites)
        .forEach(
            (constant, slots) -> {
              if (body.useCount(constant) == slots.cardinality() * sites.size()) {
                NodeSpec spec = NodeSpec.copyOf(body, constant).without(Attrs.OUTPUT_SHAPES);
                int copy =
                    callee.unreviewed().addNamed(body.name(constant), spec, body.device(constant));
                slots.stream()
                    .forEach(slot -> callee.unreviewed().replaceAllUses(arguments[slot], copy));
                graph.noteSharperShapes(function.body(), copy);
                kept.andNot(slots);
              }
            });
    if (kept.cardinality() < arguments.length) {
      sites.forEach(site -> keepInputs(caller, site.node(), kept));
      Slots.keepArguments(graph, function, kept);
    }
  }

  private static boolean isPlainCall(Rewriter caller, Site site, GraphFunction function) {
    Body body = site.body();
    int call = site.node();
    return body == caller.body()
        && body.is(call, Ops.PARTITIONED_CALL)
        && function.equals(body.callee(call))
        && !caller.isFed(call)
        && !mayLoseItsBranch(body, call)
        && body.attrs(call).hasOnlyHints()
        && !body.attrs(call).instantiatesFunction("f")
        && body.dataInputCount(call) == function.body().arguments().length;
  }

  /**
   * A control edge ties the constants of a called function to the branch or loop that the call is
   * in. TensorFlow's optimizer may keep just one such edge, and then drop it beside a data edge.
   */
  private static boolean mayLoseItsBranch(Body body, int call) {
    return body.function() != null
        && Arrays.stream(body.controlInputs(call))
            .anyMatch(source -> Lowering.losesControlEdge(body, source, call));
  }

  /** The constants that are free to move, each with the slots at which all calls pass it. */
  private static Map<Integer, BitSet> slotsOfConstants(
      Rewriter caller, Rewriter callee, List<Site> sites) {
    Body body = caller.body();
    int[] arguments = callee.body().arguments();
    Map<Integer, BitSet> found = new LinkedHashMap<>();
    for (int index = 0; index < arguments.length; index++) {
      int slot = index;
      int source = body.inputNode(sites.get(0).node(), slot);
      if (body.is(source, Ops.CONST)
          && !body.hasControlInputs(source)
          && !body.attrs(source).hasAnnotations()
          && caller.canRemove(source)
          && !callee.isColocationTarget(arguments[slot])
          && sites.stream().allMatch(site -> body.inputNode(site.node(), slot) == source)) {
        found.computeIfAbsent(source, unused -> new BitSet()).set(slot);
      }
    }
    return found;
  }

  private static void keepInputs(Rewriter caller, int call, BitSet kept) {
    Body body = caller.body();
    caller
        .unreviewed()
        .redefine(
            call,
            NodeSpec.copyOf(body, call)
                .without("_read_only_resource_inputs")
                .attr("Tin", AttrValues.types(Slots.keep(body.attrs(call).types("Tin"), kept)))
                .inputs(Slots.keep(body.dataInputs(call), kept)));
  }
}
