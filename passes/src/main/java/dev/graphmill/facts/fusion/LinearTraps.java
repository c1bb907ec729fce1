package dev.graphmill.facts.fusion;

import static dev.graphmill.facts.fusion.Operand.ADD;
import static dev.graphmill.facts.fusion.Operand.BIAS_ADD;
import static dev.graphmill.facts.fusion.Operand.CONVOLUTION;
import static dev.graphmill.facts.fusion.Operand.SCALE;

import dev.graphmill.facts.fusion.OptimizerTraps.Trap;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.proto.DataType;

/** Faulty fusions of a convolution or a matrix product with its padding, bias, scale or addend. */
final class LinearTraps {
  static final OpSet MAT_MUL = OpSet.of("MatMul");
  private static final OpSet DEPTHWISE = OpSet.of("DepthwiseConv2dNative");
  static final OpSet ANY_CONVOLUTION = CONVOLUTION.union(DEPTHWISE);
  static final OpSet SUM = ADD.union(OpSet.of("AddN"));

  /** With oneDNN, a plain Add of a vector counts as a bias. */
  static final OpSet BIAS = ADD.union(BIAS_ADD);

  private static final OpSet PER_CHANNEL = BIAS_ADD.union(Ops.FUSED_BATCH_NORM);
  private static final OpSet CONV_2D = OpSet.of("Conv2D");
  static final OpSet CONV_3D = OpSet.of("Conv3D");
  static final OpSet BATCH_MAT_MUL = OpSet.of("BatchMatMulV2");
  private static final OpSet SQUEEZE = OpSet.of("Squeeze");
  static final OpSet PAD = OpSet.of("Pad");

  static final List<Trap> ALL =
      List.of(
          new Trap(PER_CHANNEL, LinearTraps::otherLayout).needing(ANY_CONVOLUTION),
          new Trap(BIAS_ADD, LinearTraps::channelsSqueezed).needing(SQUEEZE),
          new Trap(BIAS_ADD, LinearTraps::convolutionWaits).needing(CONV_2D),
          new Trap(PER_CHANNEL.union(ADD), bias -> unsupportedOnceScaleIsGone(bias, false))
              .needing(ANY_CONVOLUTION),
          new Trap(PER_CHANNEL.union(ADD), LinearTraps::windowInPadding).needing(CONVOLUTION),
          new Trap(BIAS, LinearTraps::placedDepthwiseInFunction).needing(DEPTHWISE),
          new Trap(ADD, LinearTraps::biasIsNoVector).needing(MAT_MUL),
          new Trap(SUM, LinearTraps::transposedThenAdded).needing(MAT_MUL),
          new Trap(ADD, sum -> batchedScaledAndAdded(sum, false)).needing(BATCH_MAT_MUL),
          new Trap(CONVOLUTION, LinearTraps::padded).needing(PAD));

  /** Right for all but odd sizes, which the shapes here neither show nor rule out. */
  static final List<Trap> FOR_ODD_SIZES =
      List.of(
          new Trap(ADD, sum -> batchedScaledAndAdded(sum, true)).needing(BATCH_MAT_MUL),
          new Trap(CONVOLUTION, LinearTraps::paddedAndPerhapsEmpty).needing(PAD));

  /** Right unless the channels, which are not known, turn out to make groups. */
  static final Trap SCALED_AND_PERHAPS_GROUPED =
      new Trap(PER_CHANNEL.union(ADD), bias -> unsupportedOnceScaleIsGone(bias, true))
          .needing(ANY_CONVOLUTION);

  /** A trap only if the original kept the two apart. If it did not, it evidently runs fused. */
  static final Trap UNSUPPORTED =
      new Trap(PER_CHANNEL, LinearTraps::unsupported).needing(ANY_CONVOLUTION);

  private LinearTraps() {}

  /** Whether the node adds a bias to one of these ops. */
  static boolean addsBiasTo(Operand bias, OpSet ops) {
    return bias.is(BIAS) && bias.operands(ops).findAny().isPresent();
  }

  /** The fused kernel takes the convolution's channels for those of the bias or the norm. */
  private static Stream<Operand> otherLayout(Operand last) {
    return last.input(0, ANY_CONVOLUTION)
        .filter(convolution -> convolution.hasChannelsFirst() != last.hasChannelsFirst());
  }

  /** With oneDNN, the process aborts while it joins a bias to a Conv2D that has a control input. */
  private static Stream<Operand> convolutionWaits(Operand bias) {
    return bias.input(0, CONV_2D)
        .filter(convolution -> convolution.body.hasControlInputs(convolution.node));
  }

  /**
   * With oneDNN, the process crashes if a window of the convolution lies wholly in padding. An
   * empty batch has no windows, and may run only if the two are fused.
   */
  private static Stream<Operand> windowInPadding(Operand bias) {
    return bias.operands(CONVOLUTION)
        .filter(
            convolution ->
                paddingsOf(convolution).anyMatch(amounts -> coversAWindow(amounts, convolution)))
        .filter(convolution -> convolution.shapeOfInput(0).dim(0) != 0);
  }

  /** The convolution's own, and that of a Pad which may be fused with it. Empty if not known. */
  private static Stream<long[]> paddingsOf(Operand convolution) {
    return convolution.attrs().string("padding").equals("EXPLICIT")
        ? Stream.of(convolution.attrs().integers("explicit_paddings"))
        : convolution
            .input(0, PAD)
            .filter(pad -> convolution.attrs().string("padding").equals("VALID"))
            .map(pad -> pad.input(1).value())
            .map(
                amounts ->
                    amounts != null && Types.isIndex(amounts.dtype())
                        ? amounts.toLongs()
                        : new long[0]);
  }

  /** Sizes that are not known count against a dilated convolution only, which is padded widely. */
  private static boolean coversAWindow(long[] amounts, Operand convolution) {
    long[] dilations = convolution.attrs().integers("dilations");
    boolean isDilated = Arrays.stream(dilations).anyMatch(step -> step > 1);
    if (amounts.length != 2 * dilations.length) {
      return isDilated;
    }
    int first = convolution.hasChannelsFirst() ? 2 : 1;
    Shape filter = convolution.input(1).shape();
    return IntStream.range(first, first + dilations.length - 2)
        .anyMatch(
            axis -> {
              long taps = filter.dim(axis - first);
              long padding = Math.max(amounts[2 * axis], amounts[2 * axis + 1]);
              return taps < 0 ? isDilated && padding > 0 : padding > (taps - 1) * dilations[axis];
            });
  }

  /**
   * The fused op has only oneDNN's kernel, which a branch or a loop that runs whole never gets.
   * There the optimizer fuses only nodes that name their device.
   */
  private static Stream<Operand> placedDepthwiseInFunction(Operand bias) {
    return bias.operands(DEPTHWISE)
        .filter(
            convolution ->
                convolution.body.function() != null
                    && convolution.body.deviceId(convolution.node) != 0);
  }

  /** The bias is moved before the Squeeze, where it may meet another axis. */
  private static Stream<Operand> channelsSqueezed(Operand bias) {
    return bias.input(0, SQUEEZE)
        .filter(
            squeeze ->
                squeeze
                    .input(0, CONVOLUTION)
                    .anyMatch(
                        convolution ->
                            convolution.hasChannelsFirst() != bias.hasChannelsFirst()
                                || mayMoveChannels(squeeze, convolution)));
  }

  private static boolean mayMoveChannels(Operand squeeze, Operand convolution) {
    int rank = convolution.is(CONV_3D) ? 5 : 4;
    long[] axes = squeeze.attrs().integers("squeeze_dims");
    if (axes.length == 0) {
      return convolution.hasChannelsFirst() || convolution.input(1).shape().dim(-1) <= 1;
    }
    return Arrays.stream(axes)
        .map(axis -> Math.floorMod(axis, rank))
        .anyMatch(axis -> convolution.hasChannelsFirst() ? axis <= 1 : axis == rank - 1);
  }

  private static Stream<Operand> unsupported(Operand bias) {
    return bias.input(0, ANY_CONVOLUTION)
        .filter(Operand::isReadDirectly)
        .filter(linear -> !linear.isFusable() && !mayHaveOneChannel(linear));
  }

  /** Then only the fused bias gets through an empty batch with oneDNN, so a cut could do harm. */
  private static boolean mayHaveOneChannel(Operand convolution) {
    return convolution.input(1).shape().dim(-2) == 1 && channelsOf(convolution) <= 1;
  }

  /** Once weights are constant, the optimizer itself clears the way between the op and a bias. */
  private static Stream<Operand> unsupportedOnceScaleIsGone(Operand bias, boolean forSomeSizes) {
    return bias.operands(ANY_CONVOLUTION)
        .filter(linear -> !linear.isSameNode(bias.input(linear.slot)))
        .filter(linear -> !linear.isFusable() && onlyMayHaveGroups(linear) == forSomeSizes);
  }

  /** Whether the optimizer is sure to clear the way from this convolution to its bias. */
  static boolean losesItsScale(Operand convolution) {
    Operand scaled = convolution.reader().input(convolution.slot);
    return !convolution.isHeldBack()
        && convolution.input(1).is(Ops.CONST)
        && scaled.operands(Ops.CONST).findAny().isPresent();
  }

  static boolean isPerhapsGrouped(Operand convolution) {
    return !convolution.isFusable() && onlyMayHaveGroups(convolution);
  }

  private static boolean onlyMayHaveGroups(Operand convolution) {
    return !convolution.attrs().string("padding").equals("EXPLICIT") && channelsOf(convolution) < 0;
  }

  /** Of the convolution's input; negative if they are not known. */
  private static long channelsOf(Operand convolution) {
    return convolution.input(0).shape().dim(convolution.hasChannelsFirst() ? 1 : -1);
  }

  /** The result loses the axes that the bias adds, and the kernel for a transposed input fails. */
  private static Stream<Operand> biasIsNoVector(Operand sum) {
    return sum.operands(MAT_MUL)
        .filter(product -> !product.other().is(MAT_MUL))
        .filter(
            product -> {
              Shape bias = product.other().shape();
              return bias.rank() > (product.attrs().bool("transpose_a") ? 1 : 2)
                  && bias.dim(0) <= 1;
            });
  }

  /** The kernel for a transposed input takes no addend. */
  private static Stream<Operand> transposedThenAdded(Operand sum) {
    return sum.operands(BIAS)
        .filter(bias -> bias.operands(MAT_MUL).anyMatch(one -> one.attrs().bool("transpose_a")));
  }

  /** As in attention: {@code BatchMatMul(a, b) * scale + mask}, or with the scale on {@code a}. */
  private static Stream<Operand> batchedScaledAndAdded(Operand sum, boolean forSomeSizes) {
    Stream<Operand> scaledAfter =
        sum.operands(SCALE)
            .filter(
                scaled ->
                    scaled
                        .operands(BATCH_MAT_MUL)
                        .anyMatch(
                            product ->
                                misfuses(product, product.other(), scaled.other(), forSomeSizes)));
    Stream<Operand> scaledBefore =
        sum.operands(BATCH_MAT_MUL)
            .filter(
                product ->
                    product
                        .input(0, SCALE)
                        .flatMap(scaled -> Stream.of(scaled.input(0), scaled.input(1)))
                        .filter(Operand::mayBeConstant)
                        .anyMatch(
                            scale -> misfuses(product, scale, product.other(), forSomeSizes)));
    return Stream.concat(scaledAfter, scaledBefore);
  }

  private static boolean misfuses(
      Operand product, Operand scale, Operand addend, boolean forSomeSizes) {
    Shape added = addend.shape();
    Shape result = product.shape();
    if (scale.shape().elementCount() > 1
        || (added.hasRank() && (added.rank() != 4 || added.dim(1) > 1))
        || (result.hasRank() && result.rank() != 4)) {
      return false;
    }
    if (forSomeSizes) {
      // Two unknown sizes of one body are equal if they have one symbol.
      IntPredicate same =
          axis ->
              product.body == addend.body
                  && result.dim(axis) != Shape.UNKNOWN
                  && result.dim(axis) == added.dim(axis);
      return IntStream.of(0, 2, 3)
          .anyMatch(axis -> result.dim(axis) < 0 && added.dim(axis) != 1 && !same.test(axis));
    }
    return Stream.of(scale, scale.other(), addend).anyMatch(Operand::mayBeLaterOutput)
        || scale.shape().rank() > 4
        || product.input(0).shape().elementCount() == 0
        || IntStream.of(0, 2, 3).anyMatch(axis -> result.dim(axis) == 1 && added.dim(axis) != 1);
  }

  /** The fused kernels pad only the image's own axes, and only once. */
  private static Stream<Operand> padded(Operand convolution) {
    boolean valid = convolution.attrs().string("padding").equals("VALID");
    if (!convolution.is(CONV_3D)) {
      return Stream.concat(
              convolution.input(0, PAD).filter(pad -> !padsOnlyTheImage(pad, convolution)),
              convolution.input(1, PAD))
          .filter(pad -> valid);
    }
    return convolution
        .input(0, PAD)
        .filter(
            pad ->
                !valid
                    || !padsOnlyTheImage(pad, convolution)
                    || pad.attrs().type("Tpaddings") == DataType.DT_INT64
                    || pad.isFetched()
                    || pad.body.hasControlInputs(pad.node)
                    || pad.input(0, PAD).findAny().isPresent());
  }

  /** For an image without elements, the fused kernels forget the padding. */
  private static Stream<Operand> paddedAndPerhapsEmpty(Operand convolution) {
    return convolution
        .input(0, PAD)
        .filter(
            pad ->
                convolution.attrs().string("padding").equals("VALID")
                    && pad.input(0).shape().elementCount() <= 0);
  }

  private static boolean padsOnlyTheImage(Operand pad, Operand convolution) {
    Tensor amounts = pad.input(1).value();
    if (amounts == null || amounts.size() < 8 || !Types.isIndex(amounts.dtype())) {
      return false;
    }
    int channels = convolution.hasChannelsFirst() ? 2 : amounts.size() - 2;
    return IntStream.of(0, 1, channels, channels + 1).allMatch(at -> amounts.getLong(at) == 0);
  }
}
