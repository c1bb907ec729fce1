package dev.graphmill.passes.simplify;

import static dev.graphmill.rewrite.NodePattern.any;
import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodePass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * {@code Reshape(Squeeze(x), s)} becomes {@code Reshape(x, s)}, and two Transposes become one. Only
 * elements move, so results are exact.
 */
public final class MergeLayoutOps extends PatternPass implements NodePass {
  private static final Capture X = new Capture();
  private static final Capture INNER = new Capture();
  private static final Capture AXES = new Capture();
  private static final Capture OUTER_AXES = new Capture();

  private static final OpSet RESHAPE = OpSet.of("Reshape");
  private static final OpSet SHAPE = OpSet.of("Shape");
  private static final OpSet RESHAPING = OpSet.of("Reshape", "Squeeze", "ExpandDims");

  public MergeLayoutOps() {
    super(
        new PassInfo(
            "merge-layout-ops",
            "Merges chains of reshapes or of transposes, and a reshape into the reduction before it."),
        op(RESHAPE).input(0, op(RESHAPING).as(INNER)).becomes(MergeLayoutOps::reshapeOnce),
        op("Squeeze", "ExpandDims")
            .input(0, op(RESHAPING).as(INNER).input(0, any().as(X)))
            .becomes(MergeLayoutOps::cancelReshapes),
        op(RESHAPING)
            .input(
                0,
                op("Sum", "Prod", "Min", "Max", "Mean", "All", "Any")
                    .as(INNER)
                    .input(1, constant().as(AXES)))
            .becomes(MergeLayoutOps::keepReducedAxes),
        op("Transpose")
            .input(0, op("Transpose").as(INNER).input(1, constant().as(AXES)))
            .input(1, constant().as(OUTER_AXES))
            .becomes(MergeLayoutOps::transposeOnce));
  }

  private static void reshapeOnce(Match match, Edit edit) {
    if (match.body().is(match.node(INNER), RESHAPE)
        && mayReadSizesOfInput(match.rewriter(), match.root())) {
      edit.refuse("may-be-empty");
    }
    edit.skipProducer(match.root(), 0);
  }

  /** In a target that has both, a -1 beside a 0 is worked out from the input's other sizes. */
  private static boolean mayReadSizesOfInput(Rewriter rewriter, int reshape) {
    Tensor target = rewriter.constantInput(reshape, 1);
    if (target != null && Types.isIndex(target.dtype())) {
      long[] sizes = target.toLongs();
      return Arrays.stream(sizes).anyMatch(size -> size == 0)
          && Arrays.stream(sizes).anyMatch(size -> size < 0);
    }
    int source = rewriter.body().inputNode(reshape, 1);
    if (rewriter.body().is(source, SHAPE) && !rewriter.isFed(source)) {
      return false;
    }
    long[] sizes = rewriter.sizesOf(Output.of(reshape));
    return (sizes == null || Arrays.stream(sizes).filter(size -> size <= 0).count() > 1)
        && rewriter.shapes().input(reshape, 0).shape().elementCount() <= 0;
  }

  private static void cancelReshapes(Match match, Edit edit) {
    if (match.rewriter().haveSameShape(match.tensor(X), Output.of(match.root()))) {
      edit.skip(match.node(INNER)).forward(match.root(), match.tensor(X));
    }
  }

  /** A reshape that only puts the reduced axes back becomes the reduction, with keep_dims. */
  private static void keepReducedAxes(Match match, Edit edit) {
    Body body = match.body();
    int reduction = match.node(INNER);
    Tensor axes = match.value(AXES);
    long[] kept = match.rewriter().shapes().input(reduction, 0).shape().dims();
    if (axes == null || !Types.isIndex(axes.dtype()) || kept.length == 0) {
      return;
    }
    for (long axis : axes.toLongs()) {
      if (axis < -kept.length || axis >= kept.length) {
        return;
      }
      kept[Math.floorMod(axis, kept.length)] = 1;
    }
    if (Shape.of(kept).isSameAs(match.rewriter().shapes().shape(Output.of(match.root())))) {
      if (body.deviceId(reduction) != body.deviceId(match.root())) {
        edit.refuse(Refusal.OTHER_DEVICE);
      }
      NodeSpec spec =
          NodeSpec.copyOf(body, reduction)
              .without(Attrs.OUTPUT_SHAPES)
              .inputs(body.dataInputs(reduction));
      edit.remove(reduction).redefine(match.root(), spec.attr("keep_dims", true));
    }
  }

  private static void transposeOnce(Match match, Edit edit) {
    Tensor first = match.value(AXES);
    Tensor second = match.value(OUTER_AXES);
    Tensor both =
        first == null || second == null || first.size() != second.size()
            ? null
            : TensorMath.gather(first, second, 0);
    if (both == null || second == null) {
      edit.refuse("not-a-permutation");
      return;
    }
    if (!IntStream.range(0, both.size()).allMatch(axis -> both.getLong(axis) == axis)) {
      edit.claim(match.node(INNER)); // else there would still be two transposes
    }
    edit.skipProducer(match.root(), 0)
        .setConstantInput(
            match.root(),
            1,
            "perm",
            Tensor.ofLongs(second.dtype(), second.shape(), both.toLongs()));
  }
}
