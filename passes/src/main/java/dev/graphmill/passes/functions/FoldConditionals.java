package dev.graphmill.passes.functions;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NameAttrList;

/**
 * {@code If(true, x, then=f, else=g)} becomes a call of f; likewise {@code Case}. A call may run
 * whole where the lowered If would not have. If that could show, f is inlined instead.
 */
public final class FoldConditionals implements Pass {
  private static final PassInfo INFO =
      new PassInfo(
          "fold-conditionals",
          "Turns an If or Case with a constant selector into a call of its branch.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    if (graph.bodies().stream()
        .noneMatch(body -> body.isRewritable() && hasConstantSelector(rewriter.of(body)))) {
      return;
    }
    Inlining inlining = new Inlining(rewriter);
    List<Body> bodies = new ArrayList<>(List.of(graph.top()));
    Inlining.callersFirst(rewriter.calls()).forEach(function -> bodies.add(function.body()));
    for (Body body : bodies) {
      if (body.isRewritable() && !inlining.wasInlined(body)) {
        foldAll(rewriter.of(body), inlining);
      }
    }
  }

  private static boolean hasConstantSelector(Rewriter rewriter) {
    Body body = rewriter.body();
    return Arrays.stream(body.nodesWithOp(Ops.CONDITIONAL))
        .anyMatch(node -> rewriter.constantNode(body.input(node, 0)) != Body.NONE);
  }

  /** The body grows as this runs, so the conditionals of an inlined branch get their turn. */
  private static void foldAll(Rewriter rewriter, Inlining inlining) {
    Body body = rewriter.body();
    for (int node = 0; node < body.size(); node++) {
      NameAttrList branch = body.is(node, Ops.CONDITIONAL) ? takenBranch(rewriter, node) : null;
      if (branch != null) {
        int before = body.version();
        fold(rewriter, node, branch, inlining);
        if (body.version() != before) {
          inlining.forget(body);
          openIfItDecidesMore(rewriter, node, inlining);
        }
      }
    }
  }

  /**
   * Inlines the new call if it passes a constant to the selector of a further conditional. Left to
   * the next round, conditionals nested a hundred deep would need a hundred rounds.
   */
  private static void openIfItDecidesMore(Rewriter rewriter, int call, Inlining inlining) {
    Body body = rewriter.body();
    GraphFunction function = body.callee(call);
    if (function == null
        || !inlining.isCalledOnceFromUsedCode(function)
        || inlining.obstacle(function) != null
        || inlining.obstacle(body, call, function) != null) {
      return;
    }
    Body callee = function.body();
    boolean decides =
        Arrays.stream(callee.nodesWithOp(Ops.CONDITIONAL))
            .map(inner -> callee.inputNode(inner, 0))
            .anyMatch(
                selector ->
                    callee.is(selector, Ops.ARGUMENT)
                        && rewriter.constantNode(body.input(call, callee.position(selector)))
                            != Body.NONE);
    if (decides) {
      inlining.inlineOnlyCall(rewriter, call, function);
    }
  }

  private static @Nullable NameAttrList takenBranch(Rewriter rewriter, int node) {
    Tensor selector = rewriter.constantInput(node, 0);
    if (selector == null) {
      return null;
    }
    Attrs attrs = rewriter.body().attrs(node);
    List<NameAttrList> branches =
        rewriter.body().is(node, Ops.IF)
            ? List.of(attrs.value("else_branch").getFunc(), attrs.value("then_branch").getFunc())
            : attrs.value("branches").getList().getFuncList();
    // TensorFlow's optimizer gives up on a graph whose If tests a number, and would stop doing so.
    DataType usual = rewriter.body().is(node, Ops.IF) ? DataType.DT_BOOL : DataType.DT_INT32;
    if (selector.rank() > 0 || branches.isEmpty() || selector.dtype() != usual) {
      rewriter.decline(node, "unusual-selector");
      return null;
    }
    // An index out of range picks the last branch of a Case.
    long index = selector.getLong(0);
    return branches.get(index >= 0 && index < branches.size() ? (int) index : branches.size() - 1);
  }

  private static void fold(Rewriter rewriter, int node, NameAttrList branch, Inlining inlining) {
    Body body = rewriter.body();
    GraphFunction function = body.graph().function(branch.getName());
    if (function == null || !function.body().isRewritable() || !body.attrs(node).hasOnlyHints()) {
      rewriter.decline(node, function == null ? Refusal.MALFORMED : Refusal.ANNOTATED);
    } else if (inlining.drawsSeededNumbers(function)) {
      rewriter.decline(node, "seeded-random-op");
    } else if (callRunsAlike(body, node, function, inlining)) {
      rewriter.edit(node).redefine(node, callOf(body, node, branch)).commit();
    } else {
      boolean inlinable = Lowering.asksToBeLowered(body, node) && inlining.isCalledOnce(function);
      String obstacle = inlinable ? inlining.obstacle(function) : Refusal.CHANGES_WHAT_RUNS.label();
      obstacle = obstacle != null ? obstacle : inlining.obstacle(body, node, function);
      if (obstacle == null) {
        inlining.inlineOnlyCall(rewriter, node, function);
      } else {
        rewriter.decline(node, obstacle);
      }
    }
  }

  private static boolean callRunsAlike(
      Body body, int node, GraphFunction function, Inlining inlining) {
    return inlining.nothingNestedMatters(function.body())
        && (Lowering.asksToBeLowered(body, node)
            ? inlining.runsSameNodes(body, node, function)
            : inlining.runsSameEffects(body, node, function));
  }

  private static NodeSpec callOf(Body body, int node, NameAttrList branch) {
    List<Output> inputs = body.dataInputs(node);
    return NodeSpec.of(
            body.opName(node).startsWith("Stateless")
                ? "PartitionedCall"
                : "StatefulPartitionedCall")
        .inputs(inputs.subList(1, inputs.size()))
        .attr("f", AttrValue.newBuilder().setFunc(branch).build())
        .inherit(body.attrs(node), "Tin", "Tout");
  }
}
