package dev.graphmill.passes.inference;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** A convolution or matrix product whose weights, input 1, are constant. */
final class LinearOp {
  static final OpSet CONVOLUTIONS = OpSet.of("Conv2D", "DepthwiseConv2dNative");
  static final OpSet OPS = CONVOLUTIONS.union(OpSet.of("Conv3D", "MatMul", "BatchMatMulV2"));

  /** These can take in a scale of their output, but not of their input. */
  static final OpSet TRANSPOSED = OpSet.of("Conv2DBackpropInput");

  /** Past this, a scaled copy of weights that something else reads is not worth its bytes. */
  private static final int LARGEST_COPY = 4096;

  /** Below this, ordinary float16 weights would lose digits to underflow. */
  private static final double SMALLEST_HALF_SCALE = 1.0 / 64;

  final int node;
  private final Rewriter rewriter;
  private final Body body;
  private final Tensor weights;
  private final String op;

  private LinearOp(Rewriter rewriter, int node, Tensor weights) {
    this.rewriter = rewriter;
    this.body = rewriter.body();
    this.node = node;
    this.weights = weights;
    this.op = body.opName(node);
  }

  /** The node, one of {@link #OPS}, if it has that form. If not, the edit is refused with why. */
  static @Nullable LinearOp of(Rewriter rewriter, int node, Edit edit) {
    return of(rewriter, node, DataType.DT_FLOAT, edit);
  }

  static @Nullable LinearOp of(Rewriter rewriter, int node, DataType type, Edit edit) {
    boolean float32 = rewriter.body().outputType(node, 0) == type;
    Tensor weights = float32 ? rewriter.constantInput(node, 1) : null;
    if (weights == null) {
      edit.refuse(float32 ? "filter-not-constant" : "not-float32");
      return null;
    }
    LinearOp linear = new LinearOp(rewriter, node, weights);
    if (weights.dtype() != type
        || weights.size() == 0
        || weights.rank() != linear.rank()
        || linear.mayHaveGroups()) {
      edit.refuse("unusual-weights");
      return null;
    }
    return linear;
  }

  /** A transposed convolution in groups has more channels than its filter shows. */
  private boolean mayHaveGroups() {
    return body.is(node, TRANSPOSED)
        && rewriter.shapes().shape(Output.of(node)).dim(channelsFirst() ? 1 : 3) != weights.dim(2);
  }

  DataType type() {
    return weights.dtype();
  }

  /** The rank of the weights, which the output has at least. */
  int rank() {
    return op.contains("MatMul") ? 2 : op.equals("Conv3D") ? 5 : 4;
  }

  boolean channelsFirst() {
    return body.attrs(node).string("data_format").startsWith("NC");
  }

  /** As BiasAdd spells it. */
  String dataFormat() {
    return channelsFirst() ? "NCHW" : "NHWC";
  }

  int outputChannels() {
    if (body.is(node, TRANSPOSED)) {
      return (int) weights.dim(2);
    }
    long last = weights.dim(rank() - 1);
    return (int) (isTransposed() ? weights.dim(0) : isDepthwise() ? weights.dim(2) * last : last);
  }

  /** For a grouped convolution, the channels of one group. */
  int inputChannels() {
    return (int) weights.dim(isTransposed() ? 1 : rank() - 2);
  }

  /** Whether scaling would leave two large copies of the weights in the file. */
  boolean sharesWeights() {
    return weights.byteSize() > LARGEST_COPY && !rewriter.isOnlyReadBy(body.input(node, 1), node);
  }

  boolean transposesInput() {
    return body.attrs(node).bool("transpose_a") || body.attrs(node).bool("adj_x");
  }

  /** Multiplies each output channel by its factor. */
  void scaleOutputs(double[] factors, Edit edit) {
    scale(
        factors,
        isTransposed() || body.is(node, TRANSPOSED) ? (int) weights.dim(rank() - 1) : 1,
        edit);
  }

  /** Has the effect of multiplying each input channel by its factor. */
  void scaleInputs(double[] factors, Edit edit) {
    scale(factors, isTransposed() ? 1 : (int) weights.dim(rank() - 1), edit);
  }

  private void scale(double[] factors, int innerRun, Edit edit) {
    if (edit.isRefused()) {
      return;
    }
    Tensor wide =
        type() == DataType.DT_FLOAT
            ? weights
            : requireNonNull(TensorMath.cast(weights, DataType.DT_FLOAT));
    Tensor scaled = requireNonNull(TensorMath.scaleChannels(wide, factors, innerRun));
    if (type() != DataType.DT_FLOAT) {
      scaled = requireNonNull(TensorMath.cast(scaled, type()));
      if (!scaled.allFinite()
          || Arrays.stream(factors).anyMatch(factor -> Math.abs(factor) < SMALLEST_HALF_SCALE)) {
        edit.refuse("scale-out-of-range");
      }
    }
    edit.setConstantInput(node, 1, "weights", scaled);
  }

  /** Adds the bias to this op's output, or to a tensor that has the same channels. */
  NodeSpec biased(Output output, int served, double[] bias, Edit edit) {
    Tensor value = Tensor.ofDoubles(type(), new long[] {bias.length}, bias);
    return NodeSpec.of("BiasAdd", output, edit.addConstant(served, "bias", value))
        .attr("T", type())
        .attr("data_format", dataFormat());
  }

  private boolean isDepthwise() {
    return op.equals("DepthwiseConv2dNative");
  }

  private boolean isTransposed() {
    return body.attrs(node).bool(op.equals("MatMul") ? "transpose_b" : "adj_y");
  }
}
