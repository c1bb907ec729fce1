package dev.graphmill.passes.fold;

import dev.graphmill.facts.shape.Evaluator;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.NodePass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import java.util.function.IntConsumer;

/** {@code Rsqrt(4.0)} becomes {@code 0.5}, although TensorFlow's kernel only approximates it. */
public final class FoldInexactConstants implements NodePass {
  private static final PassInfo INFO =
      new PassInfo(
              "fold-inexact-constants",
              "As fold-constants, and also Rsqrt, Exp and the like, within the error budget.")
          .mayChange("The last digits of float results.")
          .tolerance(1e-4)
          .options(ErrorBudget.OPTION);

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public OpSet ops() {
    return Evaluator.OPS;
  }

  @Override
  public IntConsumer start(Rewriter rewriter) {
    return new ConstantFolder(rewriter, true)::visit;
  }
}
