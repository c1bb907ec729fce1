package dev.graphmill.fold;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NameAttrList;

/** {@code If(true, x, then=f, else=g)} becomes a call of f; likewise {@code Case}. */
public final class FoldConditionals implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "fold-conditionals",
          "Turns an If or Case with a constant selector into a call of its branch.");

  private static final OpSet CONDITIONALS = Ops.IF.and(Ops.CASE);

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(CONDITIONALS)) {
      Tensor selector = rewriter.constantInput(node, 0);
      boolean simple =
          selector != null
              && selector.rank() == 0
              && (selector.dtype() == DataType.DT_BOOL || Types.isIndex(selector.dtype()));
      if (selector != null && simple && !rewriter.isFed(node) && body.attrs(node).hasOnlyHints()) {
        fold(body, rewriter, node, selector.getLong(0));
      }
    }
  }

  private static void fold(Body body, Rewriter rewriter, int node, long selector) {
    Attrs attrs = body.attrs(node);
    List<Output> inputs = body.dataInputs(node);
    int[] dependencies = rewriter.dependenciesOn(inputs.subList(0, 1));
    List<NameAttrList> branches =
        body.is(node, Ops.IF)
            ? List.of(attrs.value("else_branch").getFunc(), attrs.value("then_branch").getFunc())
            : attrs.value("branches").getList().getFuncList();
    if (dependencies == null || branches.isEmpty()) {
      return;
    }
    // Any other number is true for an If, and picks the last branch of a Case.
    int taken = selector >= 0 && selector < branches.size() ? (int) selector : branches.size() - 1;
    String call =
        body.opName(node).startsWith("Stateless") ? "PartitionedCall" : "StatefulPartitionedCall";
    rewriter.redefine(
        node,
        NodeSpec.of(call)
            .inputs(inputs.subList(1, inputs.size()))
            .controls(dependencies)
            .attr("f", AttrValue.newBuilder().setFunc(branches.get(taken)).build())
            .attr("Tin", attrs.raw("Tin"))
            .attr("Tout", attrs.raw("Tout")));
  }
}
