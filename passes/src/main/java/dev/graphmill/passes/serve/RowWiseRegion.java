package dev.graphmill.passes.serve;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.DataType;

/**
 * The nodes before a tensor of the shape [batch, steps, features] that treat each step by itself,
 * and that nothing else needs. Between two Reshapes they may work on matrices, with one row for
 * each step.
 */
final class RowWiseRegion {
  static final OpSet RESHAPE = OpSet.of("Reshape");
  static final OpSet MAT_MUL = OpSet.of("MatMul");
  private static final OpSet ELEMENTWISE =
      OpSet.of(
          "Abs",
          "Neg",
          "Square",
          "Sqrt",
          "Rsqrt",
          "Reciprocal",
          "Exp",
          "Log",
          "Erf",
          "Erfc",
          "Tanh",
          "Sigmoid",
          "Softplus",
          "Relu",
          "Relu6",
          "LeakyRelu",
          "Elu",
          "Selu",
          "Add",
          "AddV2",
          "Sub",
          "Mul",
          "RealDiv",
          "Pow",
          "Maximum",
          "Minimum",
          "SquaredDifference");
  private static final OpSet ALONG_FEATURES = OpSet.of("BiasAdd", "Softmax", "LogSoftmax");
  private static final OpSet REDUCES = OpSet.of("Mean", "Sum", "Max", "Min");

  /** This bounds the depth of the recursion that copies a region. */
  private static final int MOST_NODES = 200;

  /** The nodes on floats, each with the slots of the inputs that have steps too. */
  final Map<Integer, int[]> layers = new LinkedHashMap<>();

  /** The nodes that only compute shapes for those. */
  final List<Integer> shapeNodes = new ArrayList<>();

  private final Rewriter rewriter;
  private final Body body;

  /** The region that ends in a node's first input. */
  RowWiseRegion(Rewriter rewriter, int reader) {
    this.rewriter = rewriter;
    this.body = rewriter.body();
    Map<Integer, Integer> readsInside = new HashMap<>();
    IntList pending = new IntList();
    pending.add(body.inputNode(reader, 0));
    while (!pending.isEmpty() && layers.size() + shapeNodes.size() < MOST_NODES) {
      int node = pending.pop();
      if (readsInside.merge(node, 1, Integer::sum) != body.useCount(node)
          || !body.is(node, Ops.PURE)
          || rewriter.isProtected(node)) {
        continue;
      }
      int[] slots = slotsWithSteps(node);
      if (slots.length > 0) {
        layers.put(node, slots);
        Arrays.stream(slots).forEach(slot -> pending.add(body.inputNode(node, slot)));
        if (body.is(node, RESHAPE)) {
          pending.add(body.inputNode(node, 1));
        }
      } else if (body.outputType(node, 0) == DataType.DT_INT32 && !body.is(node, Ops.CONST)) {
        shapeNodes.add(node);
        body.dataInputs(node).forEach(input -> pending.add(input.node()));
      }
    }
  }

  boolean hasProduct() {
    return layers.keySet().stream().anyMatch(node -> body.is(node, MAT_MUL));
  }

  /** None if the node may mix steps. */
  private int[] slotsWithSteps(int node) {
    Shape shape = rewriter.shapes().shape(Output.of(node));
    int rank = shape.rank();
    if (body.outputType(node, 0) != DataType.DT_FLOAT
        || (rank != 2 && rank != 3)
        || shape.dim(-1) <= 0
        || body.dataInputCount(node) == 0) {
      return new int[0];
    }
    if (body.is(node, ELEMENTWISE)) {
      return operandsWithSteps(node, shape);
    }
    Shape input = rewriter.shapes().input(node, 0).shape();
    boolean keepsSteps;
    if (body.is(node, RESHAPE)) {
      keepsSteps =
          input.rank() == (rank == 2 ? 3 : 2)
              && input.dim(-1) == shape.dim(-1)
              && body.outputType(body.input(node, 1)) == DataType.DT_INT32;
    } else if (body.is(node, REDUCES)) {
      Tensor axes = rewriter.constantInput(node, 1);
      keepsSteps =
          input.rank() == rank
              && axes != null
              && axes.size() == 1
              && Math.floorMod(axes.getLong(0), rank) == rank - 1;
    } else if (body.is(node, MAT_MUL)) {
      keepsSteps = !body.attrs(node).bool("transpose_a") && input.rank() == 2;
    } else {
      keepsSteps =
          body.is(node, ALONG_FEATURES) && !body.attrs(node).string("data_format").startsWith("NC");
    }
    return keepsSteps && input.dim(-1) > 0 ? new int[] {0} : new int[0];
  }

  /**
   * With an axis of steps, an operand may have one step or all: its first and its last are right in
   * both cases. As a matrix, it must be known to have one row or all.
   */
  private int[] operandsWithSteps(int node, Shape result) {
    IntList slots = new IntList();
    for (int slot = 0; slot < body.dataInputCount(node); slot++) {
      Shape operand = rewriter.shapes().input(node, slot).shape();
      if (operand.rank() < 2 || operand.dim(-2) == 1) {
        continue;
      }
      boolean aligned =
          result.rank() == 3
              || (operand.dim(0) == result.dim(0) && operand.dim(0) != Shape.UNKNOWN);
      if (operand.rank() != result.rank() || !aligned || operand.dim(-1) <= 0) {
        return new int[0];
      }
      slots.add(slot);
    }
    return slots.toArray();
  }
}
