package dev.graphmill.facts.fusion;

import static dev.graphmill.facts.fusion.Operand.ADD;
import static dev.graphmill.facts.fusion.Operand.BIAS_ADD;
import static dev.graphmill.facts.fusion.Operand.CONVOLUTION;
import static dev.graphmill.facts.fusion.Operand.SCALE;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.effects.Effects;
import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.fusion.OptimizerTraps.Trap;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** What the optimizer's constant folding and algebra get wrong, with oneDNN or without. */
final class ArithmeticTraps {
  private static final OpSet RESHAPE = OpSet.of("Reshape");
  private static final OpSet NEG = OpSet.of("Neg");
  private static final OpSet TRANSPOSE = OpSet.of("Transpose", "ConjugateTranspose");
  private static final OpSet ABSORBS_TRANSPOSE =
      TRANSPOSE.union(
          OpSet.of("MatMul", "SparseMatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"));
  private static final OpSet SELF_INVERSE =
      OpSet.of("Neg", "Reciprocal", "LogicalNot", "Invert", "Conj");
  private static final OpSet KEEPS_VALUES =
      OpSet.of(
          "Reshape",
          "ExpandDims",
          "Squeeze",
          "Transpose",
          "ReverseV2",
          "DepthToSpace",
          "SpaceToDepth",
          "CheckNumerics");

  /** The optimizer moves a Neg from before one of these to after it. */
  private static final OpSet EXTREMUM = OpSet.of("Max", "Min");

  private static final OpSet BETWEEN_INVERSES = KEEPS_VALUES.union(EXTREMUM);
  private static final OpSet ON_WAY_TO_INVERSE = BETWEEN_INVERSES.union(SELF_INVERSE);
  private static final OpSet FROM_SWITCH = Ops.ARGUMENT.union(Ops.SWITCH);
  private static final int LONGEST_CHAIN = 8;

  static final List<Trap> ALL =
      List.of(
          new Trap(ADD, ArithmeticTraps::biasThenMatrix).needing(BIAS_ADD),
          new Trap(ADD.union(OpSet.of("AddN")), ArithmeticTraps::switchedAndDoubled),
          new Trap(ADD.union(OpSet.of("Sub")), ArithmeticTraps::skippedNegation).needing(NEG),
          new Trap(ABSORBS_TRANSPOSE, ArithmeticTraps::skippedTranspose).needing(TRANSPOSE),
          new Trap(SCALE, ArithmeticTraps::convolutionScaledTwice).needing(CONVOLUTION),
          new Trap(Ops.FUSED_BATCH_NORM, ArithmeticTraps::waitingBatchNorm).takingControls(),
          new Trap(Ops.IN_PLACE, ArithmeticTraps::overwritesInversePair),
          new Trap(Ops.IN_PLACE, ArithmeticTraps::overwritesTwin),
          new Trap(RESHAPE, ArithmeticTraps::emptyReshapedTwice),
          new Trap(SELF_INVERSE, ArithmeticTraps::inversePair));

  private ArithmeticTraps() {}

  /** The optimizer adds the bias to the matrix first, which fails if that is to be broadcast. */
  private static Stream<Operand> biasThenMatrix(Operand sum) {
    return sum.operands(BIAS_ADD)
        .filter(biased -> biased.other().mayBeConstant())
        .filter(
            biased -> {
              Shape matrix = biased.other().shape();
              long channels = matrix.dim(biased.hasChannelsFirst() ? 1 : -1);
              return matrix.rank() > 1 && channels != biased.input(1).shape().dim(0);
            });
  }

  /**
   * The optimizer makes {@code x + x} a product with a constant, and ties that to the wrong output
   * of the Switch that x comes from. So the product is dead in the very branch or loop that it is
   * in.
   */
  private static Stream<Operand> switchedAndDoubled(Operand sum) {
    return sum.input(1, FROM_SWITCH)
        .filter(
            right -> sum.input(0, FROM_SWITCH).anyMatch(left -> areOneSwitchedTensor(left, right)));
  }

  private static boolean areOneSwitchedTensor(Operand left, Operand right) {
    return left.isSameTensor(right)
        ? left.isSwitched() || (left.is(Ops.SWITCH) && left.mayBeLaterOutput())
        : left.body == right.body
            && left.isSwitched()
            && right.isSwitched()
            && Operand.callers(left.body).stream().anyMatch(site -> passesTwice(site, left, right));
  }

  private static boolean passesTwice(Site site, Operand left, Operand right) {
    Body caller = site.body();
    int first = Functions.firstArgumentSlot(caller, site.node());
    int one = first + left.body.position(left.node);
    int other = first + right.body.position(right.node);
    return first > 0
        && Math.max(one, other) < caller.dataInputCount(site.node())
        && caller.input(site.node(), one).equals(caller.input(site.node(), other));
  }

  /** The optimizer makes {@code a + -b} a difference, and so skips the Neg. */
  private static Stream<Operand> skippedNegation(Operand sum) {
    return sum.operands(NEG).filter(ArithmeticTraps::mustNotBeSkipped);
  }

  /** The optimizer folds a Transpose into a product, and cancels it with its inverse. */
  private static Stream<Operand> skippedTranspose(Operand reader) {
    return reader
        .operands(TRANSPOSE)
        .filter(
            first -> mustNotBeSkipped(first) || (reader.is(TRANSPOSE) && mayCopyReference(first)));
  }

  /** It is fed, or a write may wait for its copy of a variable without waiting for this reader. */
  private static boolean mustNotBeSkipped(Operand op) {
    Operand reader = op.reader();
    boolean isAwaited =
        op.body.isUsed(op.node, Body.CONTROL)
            || reader.body.isUsed(reader.body.inputNode(reader.node, op.slot), Body.CONTROL);
    return op.isFed() || (isAwaited && mayCopyReference(op));
  }

  /** The optimizer aborts while it moves the second factor into the filter. */
  private static Stream<Operand> convolutionScaledTwice(Operand second) {
    return second
        .operands(SCALE)
        .filter(first -> first.operands(CONVOLUTION).anyMatch(ArithmeticTraps::meetsConstant))
        .filter(ArithmeticTraps::meetsConstant);
  }

  private static boolean meetsConstant(Operand operand) {
    return operand.other().mayBeConstant();
  }

  /** With constant moments the optimizer spells it as arithmetic, which waits for nothing. */
  private static Stream<Operand> waitingBatchNorm(Operand norm) {
    Body body = norm.body;
    int image = body.inputNode(norm.node, 0);
    boolean waits =
        body.hasControlInputs(norm.node)
            || (body.is(image, Ops.IDENTITY)
                && body.hasControlInputs(image)
                && !Barrier.isAt(body, image));
    return waits && !norm.attrs().bool("is_training") && norm.input(4).mayBeConstant()
        ? Stream.of(norm.input(0))
        : Stream.empty();
  }

  /** With the pair gone, the op would write into the tensor before it, which others read. */
  private static Stream<Operand> overwritesInversePair(Operand write) {
    return Stream.of(SELF_INVERSE, TRANSPOSE)
        .flatMap(ops -> write.input(0, ops).flatMap(second -> second.input(0, ops)));
  }

  /** TensorFlow merges two equal nodes even if one is overwritten. The cut makes them unequal. */
  private static Stream<Operand> overwritesTwin(Operand write) {
    return write.input(0, Ops.PURE).filter(ArithmeticTraps::hasTwin).map(made -> made.input(0));
  }

  private static boolean hasTwin(Operand op) {
    Body body = op.body;
    List<Output> inputs = body.dataInputs(op.node);
    return !inputs.isEmpty()
        && Arrays.stream(body.consumers(inputs.get(0).node()))
            .filter(other -> other != op.node && body.opId(other) == body.opId(op.node))
            .anyMatch(other -> body.dataInputs(other).equals(inputs));
  }

  /** The optimizer skips the first Reshape, but a -1 beside a 0 is worked out from its sizes. */
  private static Stream<Operand> emptyReshapedTwice(Operand second) {
    return second
        .input(0, RESHAPE)
        .filter(
            first -> {
              Tensor sizes = first.other().value();
              return sizes != null
                  && Types.isIndex(sizes.dtype())
                  && Arrays.stream(sizes.toLongs()).anyMatch(size -> size == 0)
                  && Arrays.stream(sizes.toLongs()).anyMatch(size -> size < 0);
            });
  }

  /**
   * The optimizer cancels the two. It loses the first one's control inputs, its feed, the copy that
   * it makes of a reference variable, and at times a sign.
   */
  private static Stream<Operand> inversePair(Operand second) {
    String op = second.body.opName(second.node);
    return second
        .input(0, ON_WAY_TO_INVERSE)
        .filter(
            next -> {
              Operand first = next;
              for (int step = 0; step < LONGEST_CHAIN && first.is(BETWEEN_INVERSES); step++) {
                first = first.input(0);
              }
              boolean isPlain =
                  next.is(SELF_INVERSE)
                      && next.isReadDirectly()
                      && !next.body.hasControlInputs(next.node)
                      && !next.isFed()
                      && !mayCopyReference(next);
              return first.body.opName(first.node).equals(op) && !isPlain;
            });
  }

  private static boolean mayCopyReference(Operand op) {
    Effects effects = Effects.of(op.body.graph());
    return effects.hasReferences() && effects.of(op.body).matters(op.node);
  }
}
