package dev.graphmill.inference;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.shape.Shape;
import dev.graphmill.tensor.BinaryOp;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * {@code Conv2D(x * a, w)} becomes {@code Conv2D(x, w * a)}. A positive scale also passes through a
 * shift and a Relu, as in networks that normalize before they convolve: {@code Relu(x * a + b)} is
 * {@code Relu(x + b / a) * a}.
 */
public final class FoldInputScales implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
              "fold-input-scales",
              "Absorbs a constant scale into the weights of the convolution or MatMul after it.")
          .mayChange("Float results, by about 1e-4.")
          .tolerance(1e-4);

  private static final OpSet MUL = OpSet.of("Mul");
  private static final OpSet ADD = OpSet.of("Add", "AddV2");
  private static final OpSet RELU = OpSet.of("Relu");

  /** Below this, dividing the shift by the scale could overflow, or the weights underflow. */
  private static final double SMALLEST_SCALE = 1e-6;

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(LinearOp.OPS)) {
      int producer = body.inputNode(node, 0);
      int add = Body.NONE;
      if (body.is(producer, RELU) && isPrivate(rewriter, producer)) {
        add = body.inputNode(producer, 0);
        producer =
            body.is(add, ADD) && isPrivate(rewriter, add) ? body.inputNode(add, 0) : producer;
      }
      LinearOp linear =
          body.is(producer, MUL) && isPrivate(rewriter, producer)
              ? LinearOp.of(rewriter, node)
              : null;
      boolean flipped = body.attrs(node).bool("transpose_a") || body.attrs(node).bool("adj_x");
      if (linear != null && !flipped && !linear.sharesWeights()) {
        fold(rewriter, linear, producer, add);
      }
    }
  }

  private static boolean isPrivate(Rewriter rewriter, int node) {
    return rewriter.hasSoleConsumer(node) && rewriter.canRedefine(node);
  }

  private static void fold(Rewriter rewriter, LinearOp linear, int mul, int add) {
    Body body = rewriter.body();
    int slot = rewriter.constantNode(body.input(mul, 1)) == Body.NONE ? 0 : 1;
    Tensor scale = rewriter.constantInput(mul, slot);
    double[] factors =
        ChannelAffine.perChannel(
            scale, linear.rank(), linear.channelsFirst(), linear.inputChannels());
    if (scale == null || factors == null || !ChannelAffine.isModest(factors)) {
      return;
    }
    boolean passes =
        Arrays.stream(factors)
            .allMatch(factor -> (add == Body.NONE ? Math.abs(factor) : factor) > SMALLEST_SCALE);
    Shape input = scale.rank() == 0 ? Shape.SCALAR : rewriter.shapes().input(mul, 1 - slot).shape();
    if (!passes || (scale.rank() > 0 && !input.isSameAs(rewriter.shapes().shape(Output.of(mul))))) {
      return;
    }
    Tensor shift = add == Body.NONE ? null : dividedShift(rewriter, add, scale);
    if ((add == Body.NONE || shift != null)
        && rewriter.replaceWithIdentity(mul, body.input(mul, 1 - slot))) {
      if (shift != null) {
        rewriter.replaceConstantInput(add, 1, "shift", shift);
      }
      linear.scaleInputs(factors);
    }
  }

  private static @Nullable Tensor dividedShift(Rewriter rewriter, int add, Tensor scale) {
    Tensor shift = rewriter.constantInput(add, 1);
    boolean fits =
        shift != null
            && Arrays.equals(shift.shape(), scale.shape())
            && rewriter.dependenciesOn(List.of(rewriter.body().input(add, 1))) != null;
    Tensor divided = shift != null && fits ? TensorMath.binary(BinaryOp.DIV, shift, scale) : null;
    return divided != null && divided.allFinite() ? divided : null;
  }
}
