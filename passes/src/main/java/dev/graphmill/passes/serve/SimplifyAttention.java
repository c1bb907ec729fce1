package dev.graphmill.passes.serve;

import static dev.graphmill.rewrite.NodeBuilder.real;
import static dev.graphmill.rewrite.NodePattern.constant;
import static dev.graphmill.rewrite.NodePattern.op;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.Capture;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.Match;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.NodePattern;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.PatternPass;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.proto.DataType;

/**
 * Spells the two products of attention as BatchMatMul, and lets that op swap the last two axes. A
 * Transpose that moves the last axis copies single numbers, while the others copy whole rows. It
 * also leaves queries, keys and values with the same Transpose, which {@link MergeProjections} does
 * once.
 */
public final class SimplifyAttention extends PatternPass {
  private static final OpSet PRODUCT = OpSet.of("BatchMatMulV2");
  private static final Capture INNER = new Capture();
  private static final Capture ORDER = new Capture();
  private static final NodePattern TRANSPOSED =
      op("Transpose").as(INNER).input(1, constant().as(ORDER));

  public SimplifyAttention() {
    super(
        new PassInfo(
                "simplify-attention",
                "Rewrites attention as BatchMatMul, with no Transpose that moves the last axis.")
            .mayChange("The last digits of float results.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION),
        op("Einsum").where(SimplifyAttention::isFloat).becomes(SimplifyAttention::fromEinsum),
        op(PRODUCT)
            .where(SimplifyAttention::isFloat)
            .input(0, TRANSPOSED)
            .becomes(SimplifyAttention::swapOperandAxes),
        op(PRODUCT)
            .where(SimplifyAttention::isFloat)
            .input(1, TRANSPOSED)
            .becomes(SimplifyAttention::swapOperandAxes),
        op("Transpose")
            .where(SimplifyAttention::isFloat)
            .input(0, op(PRODUCT).as(INNER))
            .input(1, constant().as(ORDER))
            .becomes(SimplifyAttention::swapOperands));
  }

  private static boolean isFloat(Rewriter rewriter, Output tensor) {
    return rewriter.body().outputType(tensor) == DataType.DT_FLOAT;
  }

  private static void fromEinsum(Match match, Edit edit) {
    Body body = match.body();
    int node = match.root();
    Equation equation = Equation.of(body, node);
    String batch = equation == null ? "" : equation.only(equation.result(), true, true, true);
    if (equation == null
        || batch.isEmpty()
        || equation.left().startsWith(".")
        || !isBatchedProduct(equation, batch)) {
      return;
    }
    List<String> axes = List.of(equation.left(), equation.right());
    List<Shape> shapes =
        body.dataInputs(node).stream().map(match.rewriter().shapes()::shape).toList();
    if (shapes.stream().anyMatch(shape -> shape.rank() != batch.length() + 2)
        || !sizes(shapes.get(0), axes.get(0), batch)
            .isSameAs(sizes(shapes.get(1), axes.get(1), batch))) {
      edit.refuse("may-broadcast"); // an Einsum does not, and a BatchMatMul would
      return;
    }
    String free =
        equation.only(equation.result(), true, false, true)
            + equation.only(equation.result(), false, true, true);
    int first =
        equation.result().indexOf(free.charAt(0)) < equation.result().indexOf(free.charAt(1))
            ? 0
            : 1;
    NodeBuilder build = new NodeBuilder(edit, node);
    NodeSpec product = real("BatchMatMulV2");
    for (int slot : new int[] {first, 1 - first}) {
      String own = axes.get(slot).replaceAll("[" + batch + "]", "");
      Output operand =
          build.add(
              build.transpose(body.input(node, slot), Equation.order(axes.get(slot), batch + own)));
      boolean freeFirst = own.charAt(0) == free.charAt(slot);
      product
          .inputs(List.of(operand))
          .attr(slot == first ? "adj_x" : "adj_y", freeFirst != (slot == first));
    }
    String made = batch + free.charAt(first) + free.charAt(1 - first);
    edit.regroups(node)
        .redefine(
            node, build.transpose(build.add(product), Equation.order(made, equation.result())));
  }

  /** Beside the batch axes, each operand has one axis of its own and one that is summed over. */
  private static boolean isBatchedProduct(Equation equation, String batch) {
    return Stream.of(equation.left(), equation.right(), equation.result())
            .allMatch(axes -> axes.length() == batch.length() + 2)
        && equation.only(equation.left(), true, true, false).length() == 1
        && equation.only(equation.left(), true, false, true).length() == 1
        && equation.only(equation.right(), false, true, true).length() == 1;
  }

  private static Shape sizes(Shape shape, String axes, String wanted) {
    return Shape.of(
        Arrays.stream(Equation.order(axes, wanted)).map(axis -> shape.dim((int) axis)).toArray());
  }

  /**
   * {@code BatchMatMul(a, Transpose(b))} lets the product swap the axes, if b's last has moved one
   * place.
   */
  private static void swapOperandAxes(Match match, Edit edit) {
    long[] order = orderOf(match);
    int last = order.length - 1;
    if (last < 1 || order[last - 1] != last) {
      return;
    }
    order[last - 1] = order[last];
    order[last] = last;
    int transpose = match.node(INNER);
    String flag = match.slot(INNER) == 0 ? "adj_x" : "adj_y";
    NodeBuilder build = new NodeBuilder(edit, transpose);
    edit.regroups(match.root())
        .claim(transpose)
        .skip(transpose)
        .setInput(
            match.root(),
            match.slot(INNER),
            build.add(build.transpose(match.body().input(transpose, 0), order)))
        .setAttr(match.root(), flag, !match.body().attrs(match.root()).bool(flag));
  }

  /** The transpose of a product is the product of the transposes, in the other order. */
  private static void swapOperands(Match match, Edit edit) {
    long[] order = orderOf(match);
    int last = order.length - 1;
    int product = match.node(INNER);
    boolean swapsLastTwo =
        last >= 1
            && match.rewriter().shapes().shape(match.tensor(INNER)).rank() == order.length
            && IntStream.rangeClosed(0, last)
                .allMatch(axis -> order[axis] == (axis < last - 1 ? axis : 2 * last - 1 - axis));
    if (swapsLastTwo) {
      Body body = match.body();
      edit.regroups(match.root())
          .claim(product)
          .skip(product)
          .redefine(
              match.root(),
              real("BatchMatMulV2", body.input(product, 1), body.input(product, 0))
                  .attr("adj_x", !body.attrs(product).bool("adj_y"))
                  .attr("adj_y", !body.attrs(product).bool("adj_x")));
    }
  }

  private static long[] orderOf(Match match) {
    Tensor order = match.value(ORDER);
    return order != null && order.rank() == 1 && Types.isIndex(order.dtype())
        ? order.toLongs()
        : new long[0];
  }
}
