package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.tensorflow.proto.DataType;

/**
 * A dense layer on a tensor of three or more axes, spelt as a BatchMatMul or an Einsum, becomes
 * {@code Reshape(MatMul(Reshape(x), w))}. The last Reshape is left before the bias on purpose: it
 * keeps TensorFlow from fusing the two, and the fused kernel is the slower one for many rows.
 */
public final class FlattenDense extends PatternPass {
  private static final Capture WEIGHTS = new Capture();

  public FlattenDense() {
    super(
        new PassInfo(
                "flatten-dense",
                "Runs a dense layer on a tensor of three or more axes as one flat MatMul.")
            .mayChange("The last digits of float results.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        op("BatchMatMulV2").input(1, constant().as(WEIGHTS)).becomes(FlattenDense::fromBatchMatMul),
        op("Einsum").input(1, constant().as(WEIGHTS)).becomes(FlattenDense::fromEinsum));
  }

  private static void fromBatchMatMul(Match match, Edit edit) {
    Attrs attrs = match.body().attrs(match.root());
    if (attrs.bool("adj_x")
        || attrs.bool("adj_y")
        || match.rewriter().shapes().input(match.root(), 1).shape().rank() != 2) {
      edit.refuse("not-a-dense-layer");
    } else {
      flatten(match, edit, 1);
    }
  }

  private static void fromEinsum(Match match, Edit edit) {
    Equation equation = Equation.of(match.body(), match.root());
    if (equation == null) {
      edit.refuse("not-a-dense-layer");
      return;
    }
    String rows = equation.only(equation.left(), true, false, true);
    String summed = equation.only(equation.left(), true, true, false);
    String columns = equation.only(equation.right(), false, true, true);
    int rank = match.rewriter().shapes().input(match.root(), 0).shape().rank();
    boolean dense =
        !summed.isEmpty()
            && !columns.isEmpty()
            && equation.equals(new Equation(rows + summed, summed + columns, rows + columns))
            && (rows.startsWith(".")
                ? rank >= equation.left().length() - 1
                : rank == equation.left().length())
            && match.rewriter().shapes().input(match.root(), 1).shape().rank()
                == equation.right().length();
    if (dense) {
      flatten(match, edit, summed.length());
    } else {
      edit.refuse("not-a-dense-layer");
    }
  }

  /** The last {@code summed} axes of the input meet the first of the weights. */
  private static void flatten(Match match, Edit edit, int summed) {
    int node = match.root();
    Output input = match.body().input(node, 0);
    long[] sizes = match.rewriter().sizesOf(input);
    Tensor weights = match.value(WEIGHTS);
    if (weights == null || weights.dtype() != DataType.DT_FLOAT || weights.size() == 0) {
      edit.refuse("not-float32");
      return;
    }
    int rowAxes = sizes == null ? 0 : sizes.length - summed;
    if (sizes == null
        || rowAxes < 1
        || !Arrays.equals(sizes, rowAxes, sizes.length, weights.shape(), 0, summed)) {
      edit.refuse("unknown-shape");
      return;
    }
    long depth = Tensor.elementCount(Arrays.copyOf(weights.shape(), summed));
    long[] columns = Arrays.copyOfRange(weights.shape(), summed, weights.rank());
    long[] rows = Arrays.copyOf(sizes, rowAxes);
    NodeBuilder build = new NodeBuilder(edit, node);
    Output matrix = match.tensor(WEIGHTS);
    if (weights.rank() != 2) {
      if (!match.rewriter().isOnlyReadBy(matrix, node)) {
        edit.refuse("weights-shared");
      }
      matrix = build.constant(weights.reshape(depth, weights.size() / depth));
    }
    Output product =
        build.add(
            real("MatMul", build.add(build.reshape(input, build.integers(-1, depth))), matrix));
    // One unknown size can be written as -1, unless another size is 0.
    boolean fixed = Arrays.stream(rows).filter(size -> size <= 0).count() <= 1;
    Output target =
        fixed
            ? build.integers(
                LongStream.concat(Arrays.stream(rows), Arrays.stream(columns)).toArray())
            : build.leadingSizes(
                build.add(real("Shape", input).attr("out_type", DataType.DT_INT32)),
                rowAxes,
                columns);
    edit.regroups(node).redefine(node, build.reshape(product, target));
  }
}
