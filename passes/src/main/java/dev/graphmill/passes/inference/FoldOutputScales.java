package dev.graphmill.passes.inference;

import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.Arrays;

/**
 * {@code Conv2D(x, w) * a + b} becomes {@code BiasAdd(Conv2D(x, w * a), b)}: a batch norm that is
 * spelt as arithmetic, and the form that TensorFlow's runtime fuses with an activation.
 */
public final class FoldOutputScales extends PatternPass {
  private static final OpSet BIAS_ADD = OpSet.of("BiasAdd");

  public FoldOutputScales() {
    super(
        new PassInfo(
                "fold-output-scales",
                "Absorbs constant scales and shifts into the weights and bias of the convolution or MatMul before them.")
            .mayChange("Float results, by about 1e-4.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        op(LinearOp.OPS.union(LinearOp.TRANSPOSED))
            .where(FoldOutputScales::isFollowedByArithmetic)
            .becomes(FoldOutputScales::fold));
  }

  /** A lone BiasAdd is the form that this pass makes. */
  private static boolean isFollowedByArithmetic(Rewriter rewriter, Output tensor) {
    Body body = rewriter.body();
    for (int reader : body.consumers(ChannelMoves.after(rewriter, tensor.node()))) {
      if (ChannelAffine.isArithmetic(rewriter, reader)
          && (!body.is(reader, BIAS_ADD)
              || Arrays.stream(body.consumers(reader))
                  .anyMatch(next -> ChannelAffine.isArithmetic(rewriter, next)))) {
        return true;
      }
    }
    return false;
  }

  private static void fold(Match match, Edit edit) {
    edit.claim(match.root());
    LinearOp linear = edit.isRefused() ? null : LinearOp.of(match.rewriter(), match.root(), edit);
    if (linear == null) {
      return;
    }
    ChannelAffine affine = new ChannelAffine(match.rewriter(), linear);
    int first = affine.next();
    boolean more = true;
    while (more) {
      more = affine.absorbArithmetic();
    }
    if (affine.length() == 0 || (affine.length() == 1 && match.body().is(first, BIAS_ADD))) {
      edit.refuse(affine.next() == Body.NONE ? Refusal.SHARED.label() : "not-per-channel");
    } else if (affine.next() != Body.NONE && Barrier.isAt(match.body(), affine.next())) {
      edit.refuse(Refusal.FUSED_KERNEL); // an earlier run left this arithmetic, and cut it in two
    } else if (new EmptyImages(match.rewriter()).needBroadcast(linear, affine)) {
      edit.refuse("may-broadcast");
    } else if (affine.scales() && linear.sharesWeights()) {
      edit.refuse("weights-shared");
    } else {
      affine.fold(edit);
    }
  }
}
