package dev.graphmill.inference;

import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import org.jspecify.annotations.Nullable;

/** {@code FusedBatchNorm(Conv2D(x, w))} becomes {@code BiasAdd(Conv2D(x, w * m), b)}. */
public final class FoldBatchNorm implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
              "fold-batch-norm", "Absorbs an inference batch norm into the convolution before it.")
          .mayChange(
              "Float results, by about 1e-4. A filter that several convolutions share is copied.")
          .tolerance(1e-4);

  private static final OpSet BIAS_ADD = OpSet.of("BiasAdd");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(Ops.FUSED_BATCH_NORM)) {
      String obstacle = BatchNorms.obstacle(rewriter, node);
      obstacle = obstacle == null ? fold(body, rewriter, node) : obstacle;
      if (obstacle != null) {
        rewriter.decline(node, obstacle);
      }
    }
  }

  private static @Nullable String fold(Body body, Rewriter rewriter, int norm) {
    int producer = body.inputNode(norm, 0);
    boolean biased = body.is(producer, BIAS_ADD);
    int convolution = biased ? body.inputNode(producer, 0) : producer;
    if (!body.is(convolution, LinearOp.CONVOLUTIONS)) {
      return "no-convolution";
    }
    LinearOp linear = LinearOp.of(rewriter, convolution);
    if (linear == null) {
      return "filter-not-constant";
    }
    ChannelAffine affine = new ChannelAffine(rewriter, linear);
    if ((biased && !affine.absorbArithmetic()) || affine.next() != norm) {
      return "convolution-shared";
    }
    if (!affine.absorbBatchNorm()) {
      return "parameters-not-constant";
    }
    affine.fold();
    return null;
  }
}
