package dev.graphmill.simplify;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.shape.Shape;
import dev.graphmill.tensor.Tensor;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A Reshape, Cast, Transpose, Slice and the like that gives its input back becomes an Identity. */
public final class RemoveNoOps implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "remove-no-ops",
          "Removes reshapes, casts, transposes, slices and the like that change nothing.");

  /** When these keep the shape, they keep the elements. */
  private static final OpSet IDLE_IF_SHAPE_STAYS =
      OpSet.of("Reshape", "Squeeze", "BroadcastTo", "Tile", "Slice", "EnsureShape");

  private static final OpSet CANDIDATES =
      IDLE_IF_SHAPE_STAYS.and(
          OpSet.of(
              "Cast",
              "Transpose",
              "StridedSlice",
              "Pad",
              "PadV2",
              "MirrorPad",
              "AddN",
              "Split",
              "ConcatV2"));

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(CANDIDATES)) {
      if (isIdle(body, rewriter, node) && rewriter.canRedefine(node)) {
        rewriter.replaceWithIdentity(
            node, body.input(node, body.opName(node).equals("Split") ? 1 : 0));
      }
    }
  }

  private static boolean isIdle(Body body, Rewriter rewriter, int node) {
    return switch (body.opName(node)) {
      case "Cast" -> body.attrs(node).type("SrcT") == body.attrs(node).type("DstT");
      case "AddN", "ConcatV2" -> body.attrs(node).integer("N") == 1;
      case "Split" -> body.outputCount(node) == 1;
      case "Transpose" -> allElements(rewriter.constantInput(node, 1), index -> index);
      case "Pad", "PadV2", "MirrorPad" -> allElements(rewriter.constantInput(node, 1), index -> 0);
      case "StridedSlice" ->
          allElements(rewriter.constantInput(node, 3), index -> 1)
              && keepsAxes(body, node)
              && keepsShape(rewriter, node);
      default -> keepsShape(rewriter, node);
    };
  }

  private static boolean keepsAxes(Body body, int slice) {
    return (body.attrs(slice).integer("new_axis_mask")
            | body.attrs(slice).integer("shrink_axis_mask"))
        == 0;
  }

  private static boolean keepsShape(Rewriter rewriter, int node) {
    Shape input = rewriter.shapes().input(node, 0).shape();
    return input.hasRank() && input.isSameAs(rewriter.shapes().shape(Output.of(node)));
  }

  private static boolean allElements(@Nullable Tensor value, IntUnaryOperator expected) {
    if (value == null || !Types.isIndex(value.dtype())) {
      return false;
    }
    for (int index = 0; index < value.size(); index++) {
      if (value.getLong(index) != expected.applyAsInt(index)) {
        return false;
      }
    }
    return true;
  }
}
