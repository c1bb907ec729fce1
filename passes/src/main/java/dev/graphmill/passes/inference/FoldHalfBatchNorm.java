package dev.graphmill.passes.inference;

import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.safety.ErrorBudget;
import org.tensorflow.proto.DataType;

/**
 * As {@link FoldBatchNorm}, after a float16 convolution. The batch norm is a fused op, or float32
 * arithmetic behind a Cast. It is a pass of its own because it moves results a hundred times as
 * far.
 */
public final class FoldHalfBatchNorm extends PatternPass {
  public FoldHalfBatchNorm() {
    super(
        new PassInfo(
                "fold-half-batch-norm",
                "Absorbs an inference batch norm into the float16 convolution before it.")
            .mayChange("Float16 results, by about 1e-2.")
            .tolerance(1e-2)
            .options(ErrorBudget.OPTION),
        op(FoldBatchNorm.CONVOLUTIONS)
            .where((rewriter, tensor) -> rewriter.body().outputType(tensor) == DataType.DT_HALF)
            .becomes(FoldHalfBatchNorm::fold));
  }

  private static void fold(Match match, Edit edit) {
    LinearOp linear = LinearOp.of(match.rewriter(), match.root(), DataType.DT_HALF, edit);
    if (linear == null) {
      return;
    }
    ChannelAffine affine = new ChannelAffine(match.rewriter(), linear);
    affine.absorbArithmetic(); // of float16 constants, that takes only a bias
    boolean widened = affine.absorbCastTo(DataType.DT_FLOAT);
    int next = affine.next();
    if (next != Body.NONE
        && match.body().is(next, Ops.FUSED_BATCH_NORM)
        && BatchNorms.obstacle(match.rewriter(), next) == null) {
      affine.absorbBatchNorm();
    }
    boolean more = widened;
    while (more) {
      more = affine.absorbArithmetic();
    }
    // A result that stays float32 would lose digits, and might overflow.
    if (!affine.scales() || (widened && !affine.absorbCastTo(DataType.DT_HALF))) {
      edit.refuse("no-batch-norm");
    } else if (linear.sharesWeights()) {
      edit.refuse("weights-shared");
    } else {
      affine.fold(edit);
    }
  }
}
