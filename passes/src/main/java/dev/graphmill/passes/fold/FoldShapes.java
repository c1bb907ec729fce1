package dev.graphmill.passes.fold;

import dev.graphmill.facts.shape.Evaluator;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.NodePass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** {@code Shape(x)[1]} becomes {@code 28} when x is {@code [?,28,28]}. */
public final class FoldShapes implements NodePass {
  private static final PassInfo INFO =
      new PassInfo(
          "fold-shapes", "Replaces values that depend only on static shapes with constants.");

  private static final OpSet OPS = Ops.READS_ONLY_SHAPE.union(Evaluator.OPS, Ops.ANY_IDENTITY);
  private static final int LARGEST_FILL = 1 << 16;

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public OpSet ops() {
    return OPS;
  }

  @Override
  public IntConsumer start(Rewriter rewriter) {
    Body body = rewriter.body();
    BitSet fromShape = new BitSet();
    return node -> {
      if (!fromShape.isEmpty() || body.is(node, Ops.TELLS_SHAPE)) {
        foldValue(rewriter, node, fromShape);
      }
      if (body.is(node, Ops.FILLS_SHAPE)) {
        foldFill(rewriter, node);
      }
    };
  }

  private static void foldFill(Rewriter rewriter, int node) {
    Body body = rewriter.body();
    Shape shape = rewriter.shapes().shape(Output.of(node));
    long count = shape.elementCount();
    int value = body.opName(node).equals("OnesLike") ? 1 : 0;
    Tensor filled =
        count >= 0 && count <= LARGEST_FILL
            ? Evaluator.filled(body.outputType(node, 0), value, shape.dims())
            : null;
    if (filled != null) {
      rewriter.replaceWithConstant(node, filled);
    } else {
      rewriter.decline(node, count < 0 ? "sizes-unknown" : "too-large");
    }
  }

  /** {@code fromShape} collects the nodes that are computed from a shape. */
  private static void foldValue(Rewriter rewriter, int node, BitSet fromShape) {
    Body body = rewriter.body();
    if (!body.is(node, Ops.TELLS_SHAPE) && !readsAny(body, node, fromShape)) {
      return;
    }
    if (body.is(node, Ops.ANY_IDENTITY)) {
      fromShape.set(node);
    } else if (mayBeFollowed(body.outputType(node, 0))) {
      fromShape.set(node);
      List<Tensor> values = knownOutputs(body, rewriter.shapes(), node);
      if (values != null) {
        rewriter.replaceWithConstants(node, values);
      } else if (body.is(node, Ops.TELLS_SHAPE)) {
        rewriter.decline(node, "sizes-unknown");
      }
    }
  }

  private static boolean mayBeFollowed(DataType type) {
    return Types.isIndex(type) || type == DataType.DT_BOOL;
  }

  private static boolean readsAny(Body body, int node, BitSet producers) {
    for (int slot = 0; slot < body.dataInputCount(node); slot++) {
      if (producers.get(body.inputNode(node, slot))) {
        return true;
      }
    }
    return false;
  }

  private static @Nullable List<Tensor> knownOutputs(Body body, Shapes shapes, int node) {
    List<Tensor> values = new ArrayList<>();
    for (int port = 0, ports = body.outputCount(node); port < ports; port++) {
      Tensor value = shapes.fact(new Output(node, port)).value();
      if (value == null || value.dtype() != body.outputType(node, port)) {
        return null;
      }
      values.add(value);
    }
    return values;
  }
}
