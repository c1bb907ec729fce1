package dev.graphmill.passes.inference;

import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.safety.ErrorBudget;

/** {@code FusedBatchNorm(Conv2D(x, w))} becomes {@code BiasAdd(Conv2D(x, w * m), b)}. */
public final class FoldBatchNorm extends PatternPass {
  private static final OpSet BIAS_ADD = OpSet.of("BiasAdd");

  static final OpSet CONVOLUTIONS = LinearOp.CONVOLUTIONS.union(LinearOp.TRANSPOSED);

  public FoldBatchNorm() {
    super(
        new PassInfo(
                "fold-batch-norm",
                "Absorbs an inference batch norm into the convolution before it.")
            .mayChange(
                "Float results, by about 1e-4. A filter that several convolutions share is copied.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        op(Ops.FUSED_BATCH_NORM).becomes(FoldBatchNorm::fold));
  }

  private static void fold(Match match, Edit edit) {
    Body body = match.body();
    int norm = match.root();
    int producer = body.inputNode(norm, 0);
    boolean biased = body.is(producer, BIAS_ADD);
    int convolution = ChannelMoves.before(body, biased ? body.inputNode(producer, 0) : producer);
    String obstacle = BatchNorms.obstacle(match.rewriter(), norm);
    if (obstacle != null || !body.is(convolution, CONVOLUTIONS)) {
      edit.refuse(obstacle != null ? obstacle : "no-convolution");
      return;
    }
    LinearOp linear = LinearOp.of(match.rewriter(), convolution, edit);
    if (linear == null) {
      return;
    }
    ChannelAffine affine = new ChannelAffine(match.rewriter(), linear);
    if ((biased && !affine.absorbArithmetic()) || affine.next() != norm) {
      edit.refuse("convolution-shared");
    } else if (!affine.absorbBatchNorm()) {
      edit.refuse("parameters-not-constant");
    } else {
      affine.fold(edit);
    }
  }
}
