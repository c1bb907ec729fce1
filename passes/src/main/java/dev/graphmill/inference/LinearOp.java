package dev.graphmill.inference;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** A float32 convolution or matrix product whose weights, input 1, are constant. */
final class LinearOp {
  static final OpSet CONVOLUTIONS = OpSet.of("Conv2D", "DepthwiseConv2dNative");
  static final OpSet OPS = CONVOLUTIONS.and(OpSet.of("Conv3D", "MatMul", "BatchMatMulV2"));

  /** Past this, a scaled copy of weights that something else reads is not worth its bytes. */
  private static final int LARGEST_COPY = 4096;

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

  /** Null unless the node is one of {@link #OPS} in that form, and may be changed. */
  static @Nullable LinearOp of(Rewriter rewriter, int node) {
    Tensor weights = rewriter.body().is(node, OPS) ? rewriter.constantInput(node, 1) : null;
    if (weights == null
        || weights.dtype() != DataType.DT_FLOAT
        || weights.size() == 0
        || rewriter.isFed(node)) {
      return null;
    }
    LinearOp linear = new LinearOp(rewriter, node, weights);
    boolean usable =
        weights.rank() == linear.rank()
            && rewriter.dependenciesOn(List.of(linear.body.input(node, 1))) != null;
    return usable ? linear : null;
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

  /** Multiplies each output channel by its factor. */
  void scaleOutputs(double[] factors) {
    scale(factors, isTransposed() ? (int) weights.dim(1) : 1);
  }

  /** Has the effect of multiplying each input channel by its factor. */
  void scaleInputs(double[] factors) {
    scale(factors, isTransposed() ? 1 : (int) weights.dim(rank() - 1));
  }

  /** The old constant may be shared, so the op reads a new one. */
  private void scale(double[] factors, int innerRun) {
    Tensor scaled = requireNonNull(TensorMath.scaleChannels(weights, factors, innerRun));
    rewriter.replaceConstantInput(node, 1, "weights", scaled);
  }

  /** Makes a node a BiasAdd of this op's output, with the control inputs that it must keep. */
  void biasAs(int last, double[] bias, int[] dependencies) {
    Tensor value = Tensor.ofDoubles(DataType.DT_FLOAT, new long[] {bias.length}, bias);
    rewriter.redefine(
        last,
        NodeSpec.of("BiasAdd", Output.of(node), rewriter.addConstant(last, "bias", value))
            .controls(dependencies)
            .attr("T", DataType.DT_FLOAT)
            .attr("data_format", AttrValues.of(dataFormat())));
  }

  private boolean isDepthwise() {
    return op.equals("DepthwiseConv2dNative");
  }

  private boolean isTransposed() {
    return body.attrs(node).bool(op.equals("MatMul") ? "transpose_b" : "adj_y");
  }
}
