package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;

import dev.graphmill.facts.shape.ShapeInference;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.tensorflow.proto.DataType;

/**
 * {@code MatMul(x, w, transpose_b)} with a large w becomes {@code Transpose(MatMul(w, x,
 * transpose_b))}. Without oneDNN, TensorFlow transposes the right operand one number at a time, in
 * every step.
 */
public final class SwapProducts implements Pass {
  public static final Option<Long> LEAST_ROWS =
      Option.number(
          "swap-products.min-rows", 2048, "Weights with fewer rows remain the right operand.");

  /**
   * With oneDNN the swapped form is slower for two to four rows. A tied table wins that back by
   * being frozen.
   */
  public static final Option<Boolean> UNTIED =
      Option.flag(
          "swap-products.untied",
          false,
          "Also swap weights that are not used as an embedding table.");

  /** The reason given for a product that only {@link #UNTIED} would swap. */
  public static final String MAY_BE_SLOWER = "may-be-slower";

  private static final PassInfo INFO =
      new PassInfo(
              "swap-products",
              "Puts a large transposed matrix, such as a decoder's tied embeddings, on the left of its MatMul.")
          .mayChange("The last digits of float results.")
          .tolerance(1e-4)
          .options(LEAST_ROWS, UNTIED, ErrorBudget.OPTION);
  private static final OpSet MAT_MUL = OpSet.of("MatMul");
  private static final OpSet GATHER = OpSet.of("GatherV2");

  /** From here on, transposing the result costs more than the swap saves. */
  private static final int MOST_INPUT_ROWS = 256;

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    List<Site> products = new ArrayList<>();
    for (Body body : graph.bodies()) {
      for (int node : body.isRewritable() ? body.nodesWithOp(MAT_MUL) : new int[0]) {
        if (isWorthSwapping(rewriter.of(body), node)) {
          products.add(new Site(body, node));
        }
      }
    }
    products.forEach(site -> swap(rewriter.of(site.body()), site.node()));
  }

  private static boolean isWorthSwapping(Rewriter rewriter, int node) {
    Body body = rewriter.body();
    if (!body.attrs(node).bool("transpose_b")
        || body.attrs(node).bool("transpose_a")
        || body.outputType(node, 0) != DataType.DT_FLOAT) {
      return false;
    }
    int weights = body.inputNode(node, 1);
    if (!body.is(weights, Ops.CONST) && !body.is(weights, Ops.ARGUMENT)) {
      return false;
    }
    // The swap is right for any shapes, so those that this graph's own calls pass are good enough.
    Shapes shapes = Objects.requireNonNull(ShapeInference.asCalled(body.graph()).get(body));
    long least = rewriter.options().get(LEAST_ROWS);
    long rows = shapes.input(node, 0).shape().dim(0);
    if (shapes.input(node, 1).shape().dim(0) < least
        || rows == 1
        || rows >= Math.min(least, MOST_INPUT_ROWS)) {
      return false;
    }
    boolean tied =
        Arrays.stream(body.consumers(weights)).anyMatch(reader -> body.is(reader, GATHER));
    if (!tied && !rewriter.options().get(UNTIED)) {
      rewriter.decline(node, MAY_BE_SLOWER);
      return false;
    }
    return true;
  }

  private static void swap(Rewriter rewriter, int node) {
    Body body = rewriter.body();
    Edit edit = rewriter.edit(node).changesKernel(node);
    NodeBuilder build = new NodeBuilder(edit, node);
    Output swapped =
        build.add(
            real("MatMul", body.input(node, 1), body.input(node, 0)).attr("transpose_b", true));
    edit.redefine(node, build.transpose(swapped, 1, 0)).commit();
  }
}
