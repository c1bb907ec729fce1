package dev.graphmill.passes.inference;

import static dev.graphmill.rewrite.NodePattern.any;
import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodePattern;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.tensor.BinaryOp;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.Arrays;

/**
 * {@code Conv2D(x * a, w)} becomes {@code Conv2D(x, w * a)}. A positive scale also passes through a
 * shift and a Relu, as in networks that normalize before they convolve: {@code Relu(x * a + b)} is
 * {@code Relu(x + b / a) * a}.
 */
public final class FoldInputScales extends PatternPass {
  private static final OpSet MUL = OpSet.of("Mul");
  private static final Capture X = new Capture();
  private static final Capture SCALE = new Capture();
  private static final Capture PRODUCT = new Capture();
  private static final Capture SUM = new Capture();
  private static final Capture SHIFT = new Capture();
  private static final Capture RELU = new Capture();

  private static final NodePattern SCALED =
      op(MUL).as(PRODUCT).operands(any().as(X), constant().as(SCALE));

  /** Below this, dividing the shift by the scale could overflow, or the weights underflow. */
  private static final double SMALLEST_SCALE = 1e-6;

  public FoldInputScales() {
    super(
        new PassInfo(
                "fold-input-scales",
                "Absorbs a constant scale into the weights of the convolution or MatMul after it.")
            .mayChange("Float results, by about 1e-4.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        op(LinearOp.OPS).input(0, SCALED).becomes((match, edit) -> fold(match, edit, false)),
        op(LinearOp.OPS)
            .input(
                0,
                op("Relu")
                    .as(RELU)
                    .input(
                        0,
                        op("Add", "AddV2").as(SUM).input(0, SCALED).input(1, constant().as(SHIFT))))
            .becomes((match, edit) -> fold(match, edit, true)));
  }

  private static void fold(Match match, Edit edit, boolean throughRelu) {
    Rewriter rewriter = match.rewriter();
    edit.claim(match.node(PRODUCT));
    LinearOp linear = edit.isRefused() ? null : LinearOp.of(rewriter, match.root(), edit);
    if (linear == null) {
      return;
    }
    Tensor scale = match.value(SCALE);
    double[] factors =
        ChannelAffine.perChannel(
            scale, linear.rank(), linear.channelsFirst(), linear.inputChannels());
    if (scale == null || factors == null || linear.transposesInput()) {
      edit.refuse("not-per-channel");
    } else if (linear.sharesWeights()) {
      edit.refuse("weights-shared");
    } else if (!isInRange(factors, throughRelu)) {
      edit.refuse("scale-out-of-range");
    } else if (scale.rank() > 0
        && !rewriter.haveSameShape(match.tensor(X), match.tensor(PRODUCT))) {
      edit.refuse("may-broadcast");
    } else {
      edit.regroups(match.root(), throughRelu ? divideShift(match, scale, edit) : new double[0])
          .forward(match.node(PRODUCT), match.tensor(X));
      linear.scaleInputs(
          throughRelu
              ? factors
              : withEarlierScales(rewriter, match.tensor(X), linear, factors, edit),
          edit);
    }
  }

  /** Takes in the scales in a row before the matched one, so that the weights are rounded once. */
  private static double[] withEarlierScales(
      Rewriter rewriter, Output scaled, LinearOp linear, double[] factors, Edit edit) {
    Body body = rewriter.body();
    double[] all = factors;
    for (Output at = scaled;
        body.is(at.node(), MUL)
            && rewriter.hasSoleConsumer(at.node())
            && rewriter.canRedefine(at.node()); ) {
      int slot = rewriter.constantNode(body.input(at.node(), 1)) == Body.NONE ? 0 : 1;
      Tensor scale = rewriter.constantInput(at.node(), slot);
      Output before = body.input(at.node(), 1 - slot);
      double[] more =
          ChannelAffine.perChannel(scale, linear.rank(), linear.channelsFirst(), factors.length);
      if (scale == null
          || more == null
          || (scale.rank() > 0 && !rewriter.haveSameShape(before, at))) {
        break;
      }
      double[] soFar = all;
      Arrays.setAll(more, channel -> more[channel] * soFar[channel]);
      if (!isInRange(more, false)) {
        break;
      }
      edit.forward(at.node(), before);
      all = more;
      at = before;
    }
    return all;
  }

  private static boolean isInRange(double[] factors, boolean mustBePositive) {
    return ChannelAffine.isModest(factors)
        && Arrays.stream(factors)
            .allMatch(factor -> (mustBePositive ? factor : Math.abs(factor)) > SMALLEST_SCALE);
  }

  /** Returns the size of the shift, as the one term that may cancel. */
  private static double[] divideShift(Match match, Tensor scale, Edit edit) {
    Tensor shift = match.value(SHIFT);
    boolean alike = shift != null && Arrays.equals(shift.shape(), scale.shape());
    Tensor divided = shift != null && alike ? TensorMath.binary(BinaryOp.DIV, shift, scale) : null;
    if (shift == null || divided == null || !divided.allFinite()) {
      edit.refuse("not-per-channel");
      return new double[0];
    }
    edit.claim(match.node(RELU))
        .claim(match.node(SUM))
        .setConstantInput(match.node(SUM), 1, "shift", divided);
    return new double[] {Arrays.stream(shift.toDoubles()).map(Math::abs).max().orElse(0)};
  }
}
