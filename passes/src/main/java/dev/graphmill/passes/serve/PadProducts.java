package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;
import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.List;
import org.tensorflow.proto.DataType;

/**
 * {@code MatMul(x, w)} with 1,024 columns, or a multiple, gets 16 more, which a Slice takes off
 * again. Rows that are a multiple of 4 kB apart compete for the same few places in the processor's
 * cache.
 */
public final class PadProducts extends PatternPass {
  public static final Option<Long> LEAST_DEPTH =
      Option.number(
          "pad-products.min-rows",
          288,
          "Weights with fewer rows are not padded, since the Slice would cost more than the padding saves.");

  private static final int COLLIDING_COLUMNS = 1024;
  private static final int MORE_COLUMNS = 16;
  private static final long MOST_VALUES = 1 << 26;
  private static final Capture WEIGHTS = new Capture();
  private static final OpSet BIAS = OpSet.of("BiasAdd");

  /** TensorFlow fuses these with a product and its bias, so they stay before the Slice. */
  private static final OpSet ACTIVATION =
      OpSet.of("Relu", "Relu6", "Elu", "LeakyRelu", "Tanh", "Sigmoid");

  public PadProducts() {
    super(
        new PassInfo(
                "pad-products",
                "Pads weights that are a multiple of 1,024 columns wide, which makes their MatMul quicker.")
            .mayChange("The last digits of float results.")
            .tolerance(1e-4)
            .options(LEAST_DEPTH, ErrorBudget.OPTION),
        op("MatMul")
            .where(PadProducts::collides)
            .input(1, constant().as(WEIGHTS))
            .becomes(PadProducts::pad));
  }

  private static boolean collides(Rewriter rewriter, Output product) {
    Body body = rewriter.body();
    if (body.outputType(product) != DataType.DT_FLOAT
        || body.attrs(product.node()).bool("transpose_b")) {
      return false;
    }
    Shape weights = rewriter.shapes().input(product.node(), 1).shape();
    return weights.rank() == 2
        && weights.elementCount() > 0
        && weights.dim(1) % COLLIDING_COLUMNS == 0
        && weights.dim(0) >= rewriter.options().get(LEAST_DEPTH);
  }

  private static void pad(Match match, Edit edit) {
    Rewriter rewriter = match.rewriter();
    Body body = match.body();
    int last = match.root();
    Tensor weights = match.value(WEIGHTS);
    if (weights == null || weights.size() > MOST_VALUES) {
      edit.refuse("too-large");
    } else if (!rewriter.isOnlyReadBy(match.tensor(WEIGHTS), last)) {
      edit.refuse("weights-shared");
    } else if (rewriter.isCompiled()) {
      edit.refuse(Refusal.COMPILED);
    }
    if (weights == null || edit.changesKernel(last).isRefused()) {
      return;
    }
    NodeBuilder build = new NodeBuilder(edit, last);
    Output wide =
        build.add(
            NodeSpec.movedCopyOf(body, last)
                .inputs(List.of(body.input(last, 0), build.constant(padded(weights)))));
    int bias = soleReader(rewriter, last, BIAS);
    Tensor shift = bias == Body.NONE ? null : rewriter.constantInput(bias, 1);
    if (shift != null && shift.rank() == 1 && shift.size() == weights.dim(1)) {
      wide =
          build.add(
              NodeSpec.movedCopyOf(body, bias)
                  .inputs(List.of(wide, build.constant(padded(shift)))));
      edit.remove(last);
      last = bias;
      int activation = soleReader(rewriter, bias, ACTIVATION);
      if (activation != Body.NONE) {
        wide = build.add(NodeSpec.movedCopyOf(body, activation).inputs(List.of(wide)));
        edit.remove(last);
        last = activation;
      }
    }
    edit.redefine(
        last,
        real("Slice", wide, build.integers(0, 0), build.integers(-1, weights.dim(1)))
            .attr("Index", DataType.DT_INT32));
  }

  private static int soleReader(Rewriter rewriter, int node, OpSet ops) {
    Body body = rewriter.body();
    int reader = rewriter.hasSoleConsumer(node) ? body.useConsumer(body.firstUse(node)) : Body.NONE;
    return reader != Body.NONE && body.is(reader, ops) && body.inputNode(reader, 0) == node
        ? reader
        : Body.NONE;
  }

  private static Tensor padded(Tensor values) {
    long[] shape = values.shape();
    shape[shape.length - 1] = MORE_COLUMNS;
    Tensor zeros = Tensor.ofFloats(shape, new float[(int) Tensor.elementCount(shape)]);
    return requireNonNull(TensorMath.concat(List.of(values, zeros), shape.length - 1));
  }
}
