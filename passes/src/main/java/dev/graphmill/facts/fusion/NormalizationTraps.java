package dev.graphmill.facts.fusion;

import static dev.graphmill.facts.fusion.Operand.ADD;
import static dev.graphmill.facts.fusion.Operand.SCALE;

import dev.graphmill.facts.fusion.OptimizerTraps.Trap;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.tensorflow.proto.DataType;

/** With oneDNN, whatever has the outline of a layer or instance normalization becomes one. */
final class NormalizationTraps {
  private static final OpSet SUB = OpSet.of("Sub");
  private static final OpSet ARITHMETIC = SCALE.union(SUB);
  private static final OpSet ROOT = OpSet.of("Rsqrt", "Sqrt");
  private static final OpSet MEAN = OpSet.of("Mean");
  private static final OpSet SQUARED_DIFFERENCE = OpSet.of("SquaredDifference");
  private static final OpSet SQUARE = OpSet.of("Square", "Pow");
  private static final OpSet RESHAPE = OpSet.of("Reshape");
  private static final OpSet FILL = OpSet.of("Fill");
  private static final int DEEPEST = 4;

  /** The fused layer normalization uses this, whatever the graph says. */
  private static final float FUSED_EPSILON = 1e-3f;

  static final List<Trap> ALL =
      List.of(
          new Trap(ADD, NormalizationTraps::withMoments),
          new Trap(OpSet.of("Relu", "LeakyRelu"), NormalizationTraps::fetchedThenRectified),
          new Trap(ADD, NormalizationTraps::withBatchNorm));

  private final List<Operand> steps = new ArrayList<>();
  private final List<Operand> leaves = new ArrayList<>();

  /** Takes apart the arithmetic that leads to a sum. */
  private NormalizationTraps(Operand sum) {
    take(sum.input(0), 1);
    take(sum.input(1), 1);
  }

  private void take(Operand part, int depth) {
    if (part.is(ARITHMETIC) && depth <= DEEPEST) {
      steps.add(part);
      take(part.input(0), depth + 1);
      take(part.input(1), depth + 1);
    } else {
      leaves.add(part);
    }
  }

  /** {@code x * f + (beta - mean * f)}, or {@code (x - mean) * rsqrt * gamma + beta}. */
  private static Stream<Operand> withMoments(Operand sum) {
    NormalizationTraps tree = new NormalizationTraps(sum);
    return tree.variances()
        .filter(variance -> squared(variance).anyMatch(pair -> tree.misfuses(variance, pair)));
  }

  private static Stream<Operand> fetchedThenRectified(Operand relu) {
    return relu.input(0, ADD)
        .filter(sum -> sum.isFetched() && new NormalizationTraps(sum).variances().count() > 0);
  }

  private Stream<Operand> variances() {
    return leaves.stream()
        .filter(leaf -> leaf.is(ROOT))
        .flatMap(root -> root.input(0, ADD))
        .flatMap(padded -> padded.operands(MEAN));
  }

  /** The node with the two terms whose difference is squared. */
  private static Stream<Operand> squared(Operand variance) {
    return Stream.concat(
        variance.input(0, SQUARED_DIFFERENCE),
        variance
            .input(0, SQUARE)
            .flatMap(square -> square.input(0, SUB))
            .filter(difference -> difference.body.useCount(difference.node) == 1));
  }

  private boolean misfuses(Operand variance, Operand pair) {
    Operand mean = pair.input(pair.input(1).is(MEAN) ? 1 : 0);
    if (!mean.is(MEAN) || !mean.attrs().bool("keep_dims")) {
      return false;
    }
    Operand x = mean.other();
    long[] axes = axesOf(mean);
    List<Operand> weights = weights(x);
    boolean centresFirst = steps.stream().anyMatch(one -> one.is(SUB) && one.input(1).is(MEAN));
    boolean isLayer = axes.length == 1 && (axes[0] == 1 || axes[0] == 2);
    int rank = isLayer ? (int) axes[0] + 1 : axes.length + 2;
    if (!(isLayer || isInstance(axes))
        || (x.shape().hasRank() && x.shape().rank() != rank)
        || weights.size() < 2
        || !((isLayer && centresFirst) || weights.stream().allMatch(Operand::mayBeConstant))) {
      return false;
    }
    int channels = isLayer || axes[0] == 1 ? rank - 1 : 1;
    double epsilon = variance.other().number();
    boolean isSound =
        (isLayer ? (float) epsilon == FUSED_EPSILON : !Double.isNaN(epsilon))
            && Arrays.equals(axes, axesOf(variance))
            && variance.attrs().bool("keep_dims")
            && variance.attrs().type("T") != DataType.DT_DOUBLE
            && mean.input(0).isSameTensor(x)
            && (isLayer || !x.mayBeLaterOutput())
            && weights.stream()
                .allMatch(one -> runsAlong(one, x, channels - rank, isLayer ? 1 : rank))
            && Stream.of(steps, List.of(mean, pair, variance, variance.reader()))
                .flatMap(List::stream)
                .noneMatch(step -> step.isFetched() && !step.isSameNode(x))
            && !variance.reader().reader().isFetched();
    return !isSound;
  }

  /** The leaves that are gamma and beta. The input may itself be arithmetic, which is left out. */
  private List<Operand> weights(Operand x) {
    List<Operand> weights = new ArrayList<>();
    for (Operand leaf : leaves) {
      boolean isInput = false;
      for (Operand at = leaf; !isInput && !at.reader().is(ADD); at = at.reader()) {
        isInput = at.isSameNode(x);
      }
      if (!isInput
          && !leaf.is(ROOT)
          && !leaf.is(MEAN)
          && weights.stream().noneMatch(known -> hasSameRole(known, leaf))) {
        weights.add(leaf);
      }
    }
    return weights;
  }

  /** The walk meets gamma twice. Beta is another weight, even if one constant serves as both. */
  private static boolean hasSameRole(Operand one, Operand other) {
    return one.isSameTensor(other) && one.reader().is(SCALE) == other.reader().is(SCALE);
  }

  private static long[] axesOf(Operand mean) {
    Tensor axes = mean.input(1).value();
    return axes != null && Types.isIndex(axes.dtype()) ? axes.toLongs() : new long[0];
  }

  private static boolean isInstance(long[] axes) {
    return (axes.length == 2 || axes.length == 3)
        && (axes[0] == 1 || axes[0] == 2)
        && Arrays.equals(axes, LongStream.range(axes[0], axes[0] + axes.length).toArray());
  }

  /**
   * Whether gamma or beta has one number for each channel of x. If the shape of a variable is not
   * known here, it was fused in the same way before the rewrite.
   *
   * @param axis counted from the end
   */
  private static boolean runsAlong(Operand weight, Operand x, int axis, int highestRank) {
    Shape shape = weight.shape();
    if (weight.mayBeLaterOutput() || !shape.hasRank()) {
      return !weight.mayBeLaterOutput() && !weight.mayBeConstant();
    }
    return shape.rank() >= -axis
        && shape.rank() <= highestRank
        && (shape.dim(axis) != 1 || x.shape().dim(axis) == 1)
        && IntStream.range(-shape.rank(), 0).allMatch(at -> at == axis || shape.dim(at) == 1);
  }

  /** Keras 2 spells a layer normalization as a batch norm with one channel for each row. */
  private static Stream<Operand> withBatchNorm(Operand sum) {
    return sum.operands(SCALE)
        .flatMap(scaled -> scaled.operands(RESHAPE))
        .flatMap(restored -> restored.input(0, Ops.FUSED_BATCH_NORM))
        .filter(norm -> norm.attrs().bool("is_training") && norm.input(0).is(RESHAPE))
        .filter(norm -> norm.input(1).is(FILL) && norm.input(2).is(FILL))
        .filter(norm -> norm.input(0).input(0).shape().rank() <= 3 && !isLayerNorm(norm));
  }

  private static boolean isLayerNorm(Operand norm) {
    Operand x = norm.input(0).input(0);
    Shape rows = norm.input(0).shape();
    long width = x.shape().dim(-1);
    Operand gamma = norm.reader().other();
    Operand beta = norm.reader().reader().other();
    return norm.hasChannelsFirst()
        && norm.input(1).input(1).number() == 1
        && norm.input(2).input(1).number() == 0
        && rows.dim(0) <= 1
        && rows.dim(3) <= 1
        && (rows.dim(2) < 0
            ? width < 0 || !gamma.mayBeConstant()
            : width < 0 || rows.dim(2) == width)
        && runsAlong(gamma, x, -1, 1)
        && runsAlong(beta, x, -1, 1);
  }
}
