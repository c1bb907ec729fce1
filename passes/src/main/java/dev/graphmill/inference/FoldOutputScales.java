package dev.graphmill.inference;

import dev.graphmill.graph.Body;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;

/**
 * {@code Conv2D(x, w) * a + b} becomes {@code BiasAdd(Conv2D(x, w * a), b)}: a batch norm that is
 * spelt as arithmetic, and the form that TensorFlow's runtime fuses with an activation.
 */
public final class FoldOutputScales implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
              "fold-output-scales",
              "Absorbs constant scales and shifts into the weights and bias of the convolution or MatMul before them.")
          .mayChange("Float results, by about 1e-4.")
          .tolerance(1e-4);

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(LinearOp.OPS)) {
      LinearOp linear = rewriter.hasSoleConsumer(node) ? LinearOp.of(rewriter, node) : null;
      if (linear == null) {
        continue;
      }
      ChannelAffine affine = new ChannelAffine(rewriter, linear);
      int first = affine.next();
      boolean more = true;
      while (more) {
        more = affine.absorbArithmetic();
      }
      if (affine.scales() && linear.sharesWeights()) {
        rewriter.decline(node, "weights-shared");
      } else if (affine.length() > 1
          || (affine.length() == 1 && !body.opName(first).equals("BiasAdd"))) {
        affine.fold();
      }
    }
  }
}
