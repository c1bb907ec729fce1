package dev.graphmill.passes.mend;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.serving.CpuSupport;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Annotations;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * {@code Conv2D(x, NCHW)} becomes {@code Transpose(Conv2D(Transpose(x), NHWC))}. The ops that
 * follow it move to the new layout too, so that a whole network transposes once at each end. Every
 * node that stays keeps its value.
 */
public final class ConvertToNhwc implements BodyPass, Mend {
  private static final PassInfo INFO =
      new PassInfo(
              "convert-to-nhwc",
              "Turns channels-first convolutions, pools, bias and batch norms into the channels-last form that a CPU runs.")
          .mayChange("Float results, by about 1e-5. A GPU may be slower.")
          .tolerance(1e-4);

  private static final OpSet BIAS = OpSet.of("BiasAdd");
  private static final OpSet TRANSPOSE = OpSet.of("Transpose");
  private static final OpSet TRANSPOSED_CONVOLUTION =
      OpSet.of(
          "Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput");
  private static final OpSet OF_ANY_RANK = OpSet.of("Conv");
  private static final OpSet POOL_WITH_INPUTS = OpSet.of("MaxPoolV2");
  private static final OpSet HAS_LAYOUT =
      OpSet.of(
              "Conv2D",
              "Conv3D",
              "DepthwiseConv2dNative",
              "MaxPool",
              "MaxPool3D",
              "AvgPool",
              "AvgPool3D",
              "DepthToSpace",
              "SpaceToDepth")
          .union(BIAS, OF_ANY_RANK, TRANSPOSED_CONVOLUTION, POOL_WITH_INPUTS, Ops.FUSED_BATCH_NORM);
  private static final OpSet UNARY =
      OpSet.of(
          "Identity",
          "Cast",
          "Relu",
          "Relu6",
          "LeakyRelu",
          "Elu",
          "Selu",
          "Sigmoid",
          "Tanh",
          "Softplus",
          "Softsign",
          "Neg",
          "Abs",
          "Square",
          "Sqrt",
          "Rsqrt",
          "Exp",
          "Log",
          "Erf");
  private static final OpSet BROADCASTING =
      OpSet.of(
          "Add",
          "AddV2",
          "AddN",
          "Sub",
          "Mul",
          "RealDiv",
          "Maximum",
          "Minimum",
          "SquaredDifference");
  private static final OpSet PAD = OpSet.of("Pad", "PadV2", "MirrorPad");
  private static final OpSet CONCAT = OpSet.of("ConcatV2");
  private static final OpSet REDUCTION = OpSet.of("Mean", "Max", "Sum");

  /** A tensor's values with the channels last. */
  private record Twin(Output tensor, int rank) {}

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    if (Arrays.stream(body.nodesWithOp(HAS_LAYOUT)).anyMatch(node -> isChannelsFirst(body, node))) {
      new Conversion(rewriter).run();
    }
  }

  private static boolean isChannelsFirst(Body body, int node) {
    return body.is(node, HAS_LAYOUT) && CpuSupport.isChannelsFirst(body.attrs(node));
  }

  /** For each axis of the channels-last tensor, the axis that it is when channels come first. */
  private static long[] toLast(int rank) {
    return IntStream.range(0, rank)
        .mapToLong(axis -> axis == 0 ? 0 : axis == rank - 1 ? 1 : axis + 1)
        .toArray();
  }

  private static long[] toFirst(int rank) {
    return IntStream.range(0, rank)
        .mapToLong(axis -> axis == 0 ? 0 : axis == 1 ? rank - 1 : axis - 1)
        .toArray();
  }

  /** Reorders a list that has the same number of entries for each axis. */
  private static long[] reordered(long[] values, int rank) {
    int each = values.length / rank;
    long[] order = toLast(rank);
    return IntStream.range(0, values.length)
        .mapToLong(at -> values[(int) order[at / each] * each + at % each])
        .toArray();
  }

  private static final class Conversion {
    private final Rewriter rewriter;
    private final Body body;
    private final Map<Output, Twin> twins = new HashMap<>();
    private final Set<Output> converted = new HashSet<>();
    private final List<Integer> mayBeUnread = new ArrayList<>();

    Conversion(Rewriter rewriter) {
      this.rewriter = rewriter;
      this.body = rewriter.body();
    }

    void run() {
      for (int node : body.topologicalOrder().clone()) {
        if (isChannelsFirst(body, node)) {
          convert(node);
        } else if (body.isNode(node) && !body.attrs(node).has(Annotations.GRADIENT)) {
          body.dataInputs(node).stream()
              .filter(converted::contains)
              .findFirst()
              .ifPresent(input -> follow(node, requireNonNull(twins.get(input))));
        }
      }
      rewriter.forgetAncestry();
      FormulaWriter.removeUnread(rewriter, mayBeUnread);
    }

    private void convert(int node) {
      int image = body.is(node, TRANSPOSED_CONVOLUTION) ? 2 : 0;
      String layout = body.attrs(node).string("data_format");
      int rank = rankOfImage(node);
      String obstacle = obstacleTo(node, rank);
      if (obstacle != null) {
        rewriter.decline(node, obstacle);
        return;
      }
      FormulaWriter formula = new FormulaWriter(rewriter, node);
      String newLayout =
          body.is(node, OF_ANY_RANK) ? "CHANNELS_LAST" : "N" + layout.substring(2) + "C";
      List<Output> inputs = body.dataInputs(node);
      inputs.set(image, channelsLast(formula, inputs.get(image), rank));
      for (int slot :
          body.is(node, POOL_WITH_INPUTS)
              ? List.of(1, 2)
              : image > 0 ? List.of(0) : List.<Integer>of()) {
        inputs.set(slot, reorderedSizes(formula, inputs.get(slot), layout, newLayout));
      }
      NodeSpec spec = copyOf(node, inputs).attr("data_format", newLayout);
      for (String name : List.of("strides", "ksize", "dilations", "explicit_paddings")) {
        long[] values = body.attrs(node).integers(name);
        if (values.length > 0 && values.length % rank == 0) {
          spec.attr(name, reordered(values, rank));
        }
      }
      replace(formula, spec, rank);
    }

    /** Negative if it is not known, or if the channels come after several batch axes. */
    private int rankOfImage(int node) {
      Attrs attrs = body.attrs(node);
      if (body.is(node, OF_ANY_RANK)) {
        return attrs.integer("batch_dims") == 1 ? attrs.integers("strides").length : -1;
      }
      return body.is(node, BIAS)
          ? rankOf(body.input(node, 0))
          : attrs.string("data_format").length();
    }

    private @Nullable String obstacleTo(int node, int rank) {
      if (rank < 2 || rank > 5) {
        return rank < 2 || body.is(node, BIAS) ? "rank-unknown" : "vectorized-layout";
      }
      if (body.attrs(node).has(Annotations.GRADIENT)) {
        return Refusal.ANNOTATED.label();
      }
      if (body.is(node, Ops.FUSED_BATCH_NORM)
          && !rewriter.graph().protection().needsOnlyFirstOutput(body, node)) {
        return Refusal.LATER_OUTPUTS.label();
      }
      return rewriter.graph().mayUse("Transpose") ? null : Refusal.TARGET_LACKS_OP.label();
    }

    private int rankOf(Output tensor) {
      Twin twin = twins.get(tensor);
      long[] sizes = twin != null ? null : rewriter.sizesOf(tensor);
      return twin != null ? twin.rank() : sizes == null ? -1 : sizes.length;
    }

    private Output reorderedSizes(
        FormulaWriter formula, Output sizes, String layout, String newLayout) {
      Tensor known = rewriter.constantValue(sizes);
      if (known != null && known.size() == layout.length()) {
        return formula.constant(
            Tensor.ofLongs(
                known.dtype(), known.shape(), reordered(known.toLongs(), layout.length())));
      }
      return formula.add(
          formula
              .spec("DataFormatVecPermute", sizes)
              .attr("src_format", layout)
              .attr("dst_format", newLayout));
    }

    /**
     * Moves a reader of a converted tensor to the new layout, unless that would add a transpose.
     */
    private void follow(int node, Twin read) {
      FormulaWriter formula = new FormulaWriter(rewriter, node);
      int rank = read.rank();
      List<Output> inputs = body.dataInputs(node);
      if (body.is(node, UNARY)) {
        replace(formula, copyOf(node, List.of(read.tensor())), rank);
      } else if (body.is(node, BROADCASTING)
          && inputs.stream().allMatch(input -> hasTwin(input, rank) || isVector(input, rank))) {
        replace(
            formula,
            copyOf(node, inputs.stream().map(input -> operand(formula, input, rank)).toList()),
            rank);
      } else if (body.is(node, CONCAT)) {
        followConcat(formula, inputs, rank);
      } else if (inputs.size() > 1 && converted.contains(inputs.get(0))) {
        Tensor setting = rewriter.constantValue(inputs.get(1));
        if (setting != null && Types.isIndex(setting.dtype())) {
          followWithSetting(formula, read, setting);
        }
      }
    }

    private void followConcat(FormulaWriter formula, List<Output> inputs, int rank) {
      List<Output> parts = inputs.subList(0, inputs.size() - 1);
      Tensor axis = rewriter.constantValue(inputs.get(parts.size()));
      if (axis != null
          && areAxes(axis, rank)
          && parts.stream().allMatch(part -> hasTwin(part, rank))) {
        List<Output> moved =
            new ArrayList<>(parts.stream().map(part -> channelsLast(formula, part, rank)).toList());
        moved.add(formula.constant(movedAxes(axis, rank)));
        replace(formula, copyOf(formula.served(), moved), rank);
      }
    }

    /** For an op whose second input is a constant that counts in axes. */
    private void followWithSetting(FormulaWriter formula, Twin read, Tensor setting) {
      int node = formula.served();
      int rank = read.rank();
      if (body.is(node, TRANSPOSE) && Arrays.equals(setting.toLongs(), toLast(rank))) {
        mayBeUnread.add(body.inputNode(node, 1));
        rewriter
            .unreviewed()
            .redefine(node, NodeSpec.identity(read.tensor(), formula.typeOf(read.tensor())));
        return;
      }
      Tensor moved;
      if (body.is(node, PAD) && setting.size() == 2L * rank) {
        moved =
            Tensor.ofLongs(setting.dtype(), setting.shape(), reordered(setting.toLongs(), rank));
      } else if (body.is(node, REDUCTION)
          && body.attrs(node).bool("keep_dims")
          && areAxes(setting, rank)) {
        moved = movedAxes(setting, rank);
      } else {
        return;
      }
      List<Output> inputs = body.dataInputs(node);
      inputs.set(0, read.tensor());
      inputs.set(1, formula.constant(moved));
      replace(formula, copyOf(node, inputs), rank);
    }

    private static boolean areAxes(Tensor axes, int rank) {
      return Arrays.stream(axes.toLongs()).allMatch(axis -> axis >= -rank && axis < rank);
    }

    private static Tensor movedAxes(Tensor axes, int rank) {
      long[] moved =
          Arrays.stream(axes.toLongs())
              .map(axis -> toFirst(rank)[Math.floorMod(axis, rank)])
              .toArray();
      return Tensor.ofLongs(axes.dtype(), axes.shape(), moved);
    }

    private boolean hasTwin(Output tensor, int rank) {
      Twin twin = twins.get(tensor);
      return twin != null && twin.rank() == rank;
    }

    /** With at most one axis longer than 1, a tensor changes its layout without moving a value. */
    private boolean isVector(Output tensor, int rank) {
      long[] sizes = rewriter.sizesOf(tensor);
      return sizes != null
          && sizes.length <= rank
          && Arrays.stream(sizes).filter(size -> size != 1).count() <= 1;
    }

    private Output operand(FormulaWriter formula, Output tensor, int rank) {
      if (hasTwin(tensor, rank)) {
        return channelsLast(formula, tensor, rank);
      }
      long[] sizes = requireNonNull(rewriter.sizesOf(tensor));
      if (sizes.length == 0) {
        return tensor;
      }
      long[] padded = new long[rank];
      Arrays.fill(padded, 1);
      System.arraycopy(sizes, 0, padded, rank - sizes.length, sizes.length);
      return formula.op("Reshape", tensor, formula.integers(reordered(padded, rank)));
    }

    private Output channelsLast(FormulaWriter formula, Output tensor, int rank) {
      // A loop's condition and body may share an Enter, and do not run equally often.
      if (!hasTwin(tensor, rank) || body.is(tensor.node(), Ops.ENTER)) {
        int producer = tensor.node();
        Tensor order = body.is(producer, TRANSPOSE) ? rewriter.constantInput(producer, 1) : null;
        boolean cancels =
            order != null
                && Arrays.equals(order.toLongs(), toFirst(rank))
                && !rewriter.isFed(producer)
                && !body.hasControlInputs(producer)
                && !body.attrs(producer).has(Annotations.GRADIENT)
                && !rewriter.mayBeOverwritten(body.input(producer, 0));
        twins.put(
            tensor,
            new Twin(
                cancels
                    ? body.input(producer, 0)
                    : formula.add(formula.transposed(tensor, toLast(rank))),
                rank));
      }
      return requireNonNull(twins.get(tensor)).tensor();
    }

    private NodeSpec copyOf(int node, List<Output> inputs) {
      return NodeSpec.copyOf(body, node)
          .without(Attrs.OUTPUT_SHAPES)
          .inputs(inputs)
          .controls(body.controlInputs(node));
    }

    /** The old node becomes a Transpose of the new one, for the readers that do not follow. */
    private void replace(FormulaWriter formula, NodeSpec spec, int rank) {
      int node = formula.served();
      Output twin = rewriter.unreviewed().add(node, "nhwc", spec);
      for (int port = 1; port < body.outputCount(node); port++) {
        rewriter.unreviewed().replaceUses(new Output(node, port), new Output(twin.node(), port));
      }
      body.dataInputs(node).forEach(input -> mayBeUnread.add(input.node()));
      mayBeUnread.add(node);
      rewriter.unreviewed().redefine(node, formula.transposed(twin, toFirst(rank)));
      // Whoever reads a node that may be fed must go on reading it.
      if (!rewriter.isFed(node)) {
        twins.put(Output.of(node), new Twin(twin, rank));
        converted.add(Output.of(node));
      }
    }
  }
}
