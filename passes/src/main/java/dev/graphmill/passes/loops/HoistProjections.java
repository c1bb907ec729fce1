package dev.graphmill.passes.loops;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.rewrite.safety.Exemption;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.FunctionDef;

/**
 * A recurrent loop multiplies each item of a sequence by the same weights. That becomes one large
 * product before the loop, with its bias, and the loop reads the items of the result.
 */
public final class HoistProjections extends LoopPass {
  private static final OpSet MAT_MUL = OpSet.of("MatMul");
  private static final OpSet BIAS = Loop.ADD.union(OpSet.of("BiasAdd"));

  public HoistProjections() {
    super(
        new PassInfo(
                "hoist-projections",
                "Multiplies a whole sequence by a recurrent loop's input weights at once, before the loop.")
            .mayChange("Float results, by about 1e-5.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION));
  }

  @Override
  void run(Loop loop) {
    for (int product : loop.step.nodesWithOp(MAT_MUL)) {
      int item = loop.step.inputNode(product, 0);
      int slot = loop.listOf(Output.of(item));
      if (slot == Body.NONE) {
        continue;
      }
      if (!loop.isProduct(product, loop.outside.shapes().shape(loop.sequence(slot)).dim(2))) {
        loop.decline("weights-not-fixed");
      } else if (!loop.inside.hasSoleConsumer(item)
          || loop.step.useCount(loop.arguments[slot]) != 2
          || loop.next(slot).node() != loop.arguments[slot]
          || loop.outside.isProtected(loop.node)
          || loop.caller.isUsed(loop.node, slot)
          || loop.condition.body().useCount(loop.condition.body().arguments()[slot]) > 0) {
        loop.decline(Refusal.SHARED.label());
      } else {
        hoist(loop, slot, item, product);
      }
    }
  }

  private static void hoist(Loop loop, int slot, int item, int product) {
    Body step = loop.step;
    long columns = loop.shapeOf(step.input(product, 1)).dim(1);
    int bias = biasAfter(loop, product, columns);
    Edit edit =
        loop.outside.edit(loop.node).regroups(loop.node).assuming(Exemption.CALL_IS_EXPANDED);
    NodeBuilder build = new NodeBuilder(edit, loop.node);
    Output all =
        build.add(
            real(
                "BatchMatMulV2", loop.sequence(slot), loop.takeOut(step.input(product, 1), build)));
    if (bias != Body.NONE) {
      all = build.add(real("BiasAdd", all, loop.takeOut(step.input(bias, 1), build)));
    }
    Output list =
        build.add(
            NodeSpec.of("TensorListFromTensor", all, build.integers(-1, columns))
                .attr("element_dtype", DataType.DT_FLOAT)
                .attr("shape_type", DataType.DT_INT32));
    if (!edit.setInput(loop.node, slot, list).commit()) {
      return;
    }
    Output shape =
        loop.inside
            .unreviewed()
            .addConstant(
                item, "shape", Tensor.ofLongs(DataType.DT_INT32, new long[] {2}, -1, columns));
    loop.inside
        .unreviewed()
        .redefine(
            item,
            NodeSpec.movedCopyOf(step, item)
                .inputs(List.of(step.input(item, 0), step.input(item, 1), shape)));
    for (int done : bias == Body.NONE ? new int[] {product} : new int[] {product, bias}) {
      loop.inside
          .unreviewed()
          .redefine(done, NodeSpec.identity(step.input(done, 0), DataType.DT_FLOAT));
    }
    forgetItemShape(loop.inside, slot, true);
    forgetItemShape(loop.condition, slot, false);
  }

  /**
   * The node that adds a fixed vector to the product, or to its sum with another matrix; else
   * {@link Body#NONE}.
   */
  private static int biasAfter(Loop loop, int product, long columns) {
    Body step = loop.step;
    int at = product;
    for (int sums = 0; sums < 2 && loop.inside.hasSoleConsumer(at); sums++) {
      int next = step.useConsumer(step.firstUse(at));
      if (step.is(next, BIAS)
          && step.inputNode(next, 0) == at
          && loop.isFixed(step.input(next, 1))
          && loop.shapeOf(step.input(next, 1)).equals(Shape.of(columns))
          && !step.attrs(next).string("data_format").startsWith("NC")) {
        return next;
      }
      if (!step.is(next, Loop.ADD)) {
        break;
      }
      at = next;
    }
    return Body.NONE;
  }

  /** A function's signature may record the shape of a list's items. */
  private static void forgetItemShape(Rewriter rewriter, int slot, boolean returned) {
    GraphFunction function = requireNonNull(rewriter.body().function());
    FunctionDef.Builder header = function.header().toBuilder();
    header.getSignatureBuilder().getInputArgBuilder(slot).clearHandleData();
    if (returned) {
      header.getSignatureBuilder().getOutputArgBuilder(slot).clearHandleData();
    }
    rewriter.graph().setHeader(function, header.build());
  }
}
