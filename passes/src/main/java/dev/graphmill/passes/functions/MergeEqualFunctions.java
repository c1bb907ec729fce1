package dev.graphmill.passes.functions;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.OpDef;

/** Points the callers of a function at an earlier one that differs only in its names. */
public final class MergeEqualFunctions implements Pass {
  private static final PassInfo INFO =
      new PassInfo("merge-equal-functions", "Makes callers of equal functions share one of them.");

  private static final OpSet CONTROL_FLOW = Ops.WHILE.union(Ops.IF, Ops.CASE);

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    if (graph.functions().size() < 2) {
      return;
    }
    CallGraph calls = rewriter.calls();
    Set<GraphFunction> relocatable = FunctionOps.relocatable(calls);
    Map<List<Integer>, Integer> sizes = new HashMap<>();
    relocatable.forEach(function -> sizes.merge(sizeOf(function), 1, Integer::sum));
    Map<List<Object>, GraphFunction> firstWithBody = new HashMap<>();
    Map<List<Object>, GraphFunction> firstOfKind = new HashMap<>();
    Set<GraphFunction> compared = new HashSet<>();
    // Callees first, so that two callers of equal functions become equal in the same run.
    for (GraphFunction function : calls.calleesFirst()) {
      if (!relocatable.contains(function) || sizes.getOrDefault(sizeOf(function), 0) < 2) {
        continue;
      }
      String obstacle = obstacle(rewriter, calls, function);
      if (obstacle != null) {
        rewriter.decline(function, obstacle);
        continue;
      }
      GraphFunction alike = firstWithBody.putIfAbsent(structureOf(function.body()), function);
      if (alike == null) {
        continue; // so most headers are never decoded
      }
      if (compared.add(alike)) {
        firstOfKind.put(List.of(alike, anonymous(alike.header())), alike);
      }
      GraphFunction first =
          firstOfKind.putIfAbsent(List.of(alike, anonymous(function.header())), function);
      if (first != null && !rewriter.isPrivate(function, calls)) {
        rewriter.decline(function, Refusal.PROTECTED.label());
      } else if (first != null) {
        for (Site site : calls.sites(function)) {
          if (site.body().isRewritable()) {
            rewriter
                .of(site.body())
                .unreviewed()
                .redirectCalls(site.node(), function.name(), first.name());
          }
        }
      }
    }
  }

  private static @Nullable String obstacle(
      GraphRewriter rewriter, CallGraph calls, GraphFunction function) {
    if (function.isMarked() || calls.isMentioned(function)) {
      return "function-is-marked";
    }
    if (calls.sites(function).stream().anyMatch(MergeEqualFunctions::isControlFlow)) {
      return "branch-or-loop";
    }
    return rewriter.hasInPlaceOps() ? Refusal.IN_PLACE_OPS.label() : null;
  }

  /**
   * To take a gradient, TensorFlow extends the functions of a loop or a conditional and names the
   * results after them. Two nodes that shared one would get different functions of one name.
   */
  private static boolean isControlFlow(Site site) {
    return site.body().is(site.node(), CONTROL_FLOW);
  }

  private static List<Integer> sizeOf(GraphFunction function) {
    return List.of(
        function.body().nodeCount(),
        function.body().arguments().length,
        function.body().results().length);
  }

  /** Everything but names. Nodes are numbered in the order that the results need them. */
  private static List<Object> structureOf(Body body) {
    Liveness order = new Liveness(body);
    List.of(body.arguments(), body.results(), body.controlResults(), body.nodes())
        .forEach(order::keepAll);
    int[] nodes = order.inOrderFound();
    int[] numbers = new int[body.size()];
    for (int number = 0; number < nodes.length; number++) {
      numbers[nodes[number]] = number;
    }
    List<Object> structure = new ArrayList<>();
    for (int node : nodes) {
      structure.addAll(List.of(body.opName(node), body.deviceId(node), body.attrs(node).byName()));
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        structure.add(new Output(numbers[body.inputNode(node, slot)], body.inputPort(node, slot)));
      }
    }
    return structure;
  }

  private static FunctionDef anonymous(FunctionDef header) {
    FunctionDef.Builder bare = header.toBuilder().removeAttr("_original_func_name");
    OpDef.Builder signature = bare.getSignatureBuilder().clearName().clearControlOutput();
    signature.getInputArgBuilderList().forEach(OpDef.ArgDef.Builder::clearName);
    signature.getOutputArgBuilderList().forEach(OpDef.ArgDef.Builder::clearName);
    bare.clearArgAttr();
    header
        .getArgAttrMap()
        .forEach(
            (slot, attrs) -> {
              FunctionDef.ArgAttrs nameless =
                  attrs.toBuilder().removeAttr("_user_specified_name").build();
              if (nameless.getAttrCount() > 0) {
                bare.putArgAttr(slot, nameless);
              }
            });
    return bare.build();
  }
}
