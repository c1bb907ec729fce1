package dev.graphmill.facts.fusion;

import static dev.graphmill.facts.fusion.LinearTraps.ANY_CONVOLUTION;
import static dev.graphmill.facts.fusion.LinearTraps.BIAS;
import static dev.graphmill.facts.fusion.LinearTraps.MAT_MUL;
import static dev.graphmill.facts.fusion.LinearTraps.SUM;
import static dev.graphmill.facts.fusion.LinearTraps.addsBiasTo;
import static dev.graphmill.facts.fusion.Operand.ADD;
import static dev.graphmill.facts.fusion.Operand.BIAS_ADD;
import static dev.graphmill.facts.fusion.Operand.CONVOLUTION;
import static dev.graphmill.facts.fusion.Operand.SCALE;

import dev.graphmill.facts.fusion.OptimizerTraps.Trap;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.List;
import java.util.stream.Stream;

/** Faulty fusions of an activation, or of the arithmetic that spells one. All need oneDNN. */
final class ActivationTraps {
  private static final OpSet LEAKY_RELU = OpSet.of("LeakyRelu");
  private static final OpSet ELU = OpSet.of("Elu");
  private static final OpSet RELU6 = OpSet.of("Relu6");
  private static final OpSet RECTIFIER = OpSet.of("Relu").union(LEAKY_RELU, ELU, RELU6);
  private static final OpSet TANH = OpSet.of("Tanh");
  private static final OpSet SIGMOID = OpSet.of("Sigmoid");
  private static final OpSet SOFTPLUS = OpSet.of("Softplus");
  private static final OpSet ERF = OpSet.of("Erf");
  private static final OpSet ERFC = OpSet.of("Erfc");
  private static final OpSet MUL = OpSet.of("Mul");
  private static final OpSet SCALE_OR_CONVOLUTION = SCALE.union(CONVOLUTION);
  private static final OpSet AFTER_CONVOLUTION = BIAS.union(Ops.FUSED_BATCH_NORM);

  /** The optimizer takes a constant for the one it looks for if they are within 0.01. */
  private static final double MISTAKEN_WITHIN = 0.0101;

  private static final double SAME_WITHIN = 2e-6;

  static final List<Trap> ALL =
      List.of(
          new Trap(TANH, ActivationTraps::normalizedThenTanh),
          new Trap(RECTIFIER, ActivationTraps::addedThenRectified),
          new Trap(LEAKY_RELU, ActivationTraps::leakyReluTwoStepsAway),
          new Trap(ELU, ActivationTraps::scaledThenElu),
          new Trap(OpSet.of("Maximum"), ActivationTraps::noLeakyRelu),
          new Trap(MUL, ActivationTraps::swish).needing(SIGMOID),
          new Trap(MUL, ActivationTraps::mish).needing(SOFTPLUS),
          new Trap(SCALE, ActivationTraps::nearlyGeluOrHardSwish)
              .needing(RELU6.union(ERF, ERFC, TANH)));

  private ActivationTraps() {}

  /** The three are fused into a kernel that does not exist. */
  private static Stream<Operand> normalizedThenTanh(Operand tanh) {
    return tanh.input(0, Ops.FUSED_BATCH_NORM).filter(ActivationTraps::followsConvolution);
  }

  /** After a convolution, a bias and an addend, every LeakyRelu gets the slope 0.2. */
  private static Stream<Operand> addedThenRectified(Operand rectifier) {
    boolean losesSlope = rectifier.is(LEAKY_RELU) && rectifier.attrs().real("alpha") != 0.2f;
    return rectifier
        .input(0, SUM)
        .filter(sum -> (losesSlope || sum.isFetched()) && addsToConvolution(sum));
  }

  /** It joins a kernel that is already fused, whatever that ends in and whoever fetches it. */
  private static Stream<Operand> leakyReluTwoStepsAway(Operand leaky) {
    return Stream.concat(
        leaky.input(0, AFTER_CONVOLUTION).filter(one -> one.isFetched() && followsConvolution(one)),
        leaky.input(0, SCALE_OR_CONVOLUTION).filter(ActivationTraps::takesNoActivation));
  }

  /** The scale is multiplied into the weights and the bias, whichever axis it runs along. */
  private static Stream<Operand> scaledThenElu(Operand elu) {
    return elu.input(0, ADD)
        .flatMap(sum -> sum.operands(MUL))
        .flatMap(scaled -> scaled.operands(BIAS_ADD))
        .filter(
            biased ->
                biased
                    .input(0, MAT_MUL)
                    .filter(product -> product.input(0).is(ADD))
                    .anyMatch(
                        product ->
                            product.attrs().bool("transpose_b")
                                || biased.other().shape().rank() > 1
                                || biased.reader().other().shape().rank() > 1));
  }

  /**
   * {@code Maximum(x * a, x)} becomes a LeakyRelu of the first output of x's node, for any a >= 0.
   */
  private static Stream<Operand> noLeakyRelu(Operand maximum) {
    return maximum
        .operands(Factors.OPS)
        .filter(
            scaled -> {
              Operand x = scaled.other();
              Factors product = new Factors(scaled);
              boolean slopeIsUnknown =
                  product.factors.size() > 1
                      && product.factors.stream()
                          .anyMatch(one -> one.mayBeConstant() && one.shape().elementCount() <= 1);
              boolean isSound =
                  !slopeIsUnknown
                      && product.coefficient <= 1
                      && product.rank == 0
                      && !scaled.isFetched()
                      && !x.mayBeLaterOutput()
                      && product.factors.stream().noneMatch(Operand::mayBeLaterOutput)
                      && !(x.isFetched() && followsConvolution(x))
                      && !(x.isFetched() && x.is(SUM) && addsToConvolution(x))
                      && !takesNoActivation(x);
              return !isSound && x.value() == null && readsNodeOf(scaled, product, x);
            });
  }

  /** Equal nodes count as one, since the optimizer merges them. */
  private static boolean readsNodeOf(Operand scaled, Factors product, Operand x) {
    String op = x.body.opName(x.node);
    return !scaled.isSameNode(x)
        && product.factors.stream()
            .anyMatch(one -> !one.isSameNode(scaled) && one.body.opName(one.node).equals(op));
  }

  /** {@code x * Sigmoid(x)}. */
  private static Stream<Operand> swish(Operand product) {
    return product
        .operands(SIGMOID)
        .filter(
            gate -> {
              Operand x = gate.input(0);
              return x.isSameNode(gate.other())
                  && (gate.isFetched()
                      || (followsConvolution(x) && (x.isFetched() || x.input(0).isFetched())));
            });
  }

  /** {@code x * Tanh(Softplus(x))} joins any fused convolution, but exists only after a bias. */
  private static Stream<Operand> mish(Operand product) {
    return product
        .operands(TANH)
        .filter(
            gate ->
                gate.input(0, SOFTPLUS)
                    .anyMatch(
                        softplus -> {
                          Operand x = softplus.input(0);
                          return gate.isFetched()
                              || softplus.isFetched()
                              || (followsConvolution(x) && (x.isFetched() || !x.is(BIAS)))
                              || (x.is(SUM) && addsToConvolution(x))
                              || takesNoActivation(x);
                        }));
  }

  /** Constants that are only close to those of the activation are replaced by its own. */
  private static Stream<Operand> nearlyGeluOrHardSwish(Operand last) {
    Factors outer = new Factors(last);
    Stream<Operand> hardSwish =
        outer
            .factors(RELU6)
            .flatMap(relu -> relu.input(0, ADD))
            .flatMap(sum -> sum.operands(BIAS))
            .filter(x -> addsBiasTo(x, ANY_CONVOLUTION))
            .filter(x -> isMistaken(4, of(outer, 1.0 / 6), of(x.other(), 3)));
    Stream<Operand> withErfc =
        outer
            .factors(ERFC)
            .filter(erfc -> isMistakenGelu(erfc, -Math.sqrt(0.5), outer, new Constant(1, 0, 1)));
    Stream<Operand> withSum =
        outer
            .factors(ADD)
            .flatMap(sum -> sum.operands(ERF.union(TANH)))
            .filter(
                curve ->
                    isMistakenGelu(
                        curve,
                        Math.sqrt(curve.is(ERF) ? 0.5 : 2 / Math.PI),
                        outer,
                        of(curve.other(), 1)));
    return Stream.concat(hardSwish, Stream.concat(withErfc, withSum));
  }

  private static boolean isMistakenGelu(Operand curve, double slope, Factors outer, Constant one) {
    Factors inner = new Factors(curve.input(0));
    if (!curve.is(TANH)) {
      return inner.factors(BIAS).anyMatch(x -> addsBiasTo(x, MAT_MUL))
          && isMistaken(2, of(outer, 0.5), one, of(inner, slope));
    }
    return inner
        .factors(ADD)
        .flatMap(sum -> sum.operands(BIAS))
        .filter(x -> addsBiasTo(x, MAT_MUL))
        .map(x -> of(new Factors(x.other()), 0.044715))
        .anyMatch(cubic -> isMistaken(2, of(outer, 0.5), one, of(inner, slope), cubic));
  }

  private record Constant(double value, int rank, double wanted) {
    boolean isWithin(double distance) {
      return Math.abs(value - wanted) <= distance;
    }
  }

  private static Constant of(Factors product, double wanted) {
    return new Constant(product.coefficient, product.rank, wanted);
  }

  private static Constant of(Operand constant, double wanted) {
    double value = constant.number();
    return new Constant(value, Double.isNaN(value) ? 0 : constant.shape().rank(), wanted);
  }

  /** A constant of a higher rank than the layer's adds axes, which the fused kernel does not. */
  private static boolean isMistaken(int rankOfLayer, Constant... constants) {
    return Stream.of(constants).allMatch(one -> one.isWithin(MISTAKEN_WITHIN))
        && Stream.of(constants)
            .anyMatch(one -> !one.isWithin(SAME_WITHIN) || one.rank() > rankOfLayer);
  }

  private static boolean followsConvolution(Operand x) {
    return x.is(AFTER_CONVOLUTION) && x.operands(CONVOLUTION).findAny().isPresent();
  }

  private static boolean addsToConvolution(Operand sum) {
    return sum.operands(BIAS).anyMatch(bias -> addsBiasTo(bias, CONVOLUTION));
  }

  /** Whether this may end a fused kernel that accepts one more activation, and then ignores it. */
  private static boolean takesNoActivation(Operand x) {
    return gatesConvolution(x)
        || (x.is(LinearTraps.CONV_3D) && x.input(0, LinearTraps.PAD).findAny().isPresent());
  }

  /** Whether this may be a swish, a hard swish or a mish that is fused with a convolution. */
  private static boolean gatesConvolution(Operand x) {
    if (!x.is(SCALE)) {
      return false;
    }
    Factors product = new Factors(x);
    return product.factors(SIGMOID.union(RELU6, TANH)).findAny().isPresent()
        && product.factors.stream().anyMatch(ActivationTraps::followsConvolution);
  }
}
