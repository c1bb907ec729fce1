package dev.graphmill.passes.serve;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.tensorflow.proto.DataType;

/**
 * {@code ZerosLike(Tanh(Mul(h, g)))} becomes {@code ZerosLike(h)}, if both have one shape. Keras
 * runs a whole recurrent cell before its loop only to learn the shape of the result.
 */
public final class ShortenShapeReads implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "shorten-shape-reads",
          "Reads a shape from the earliest tensor that has it, so that equal reads merge and ops that ran only to give a shape can be pruned.");
  private static final OpSet SHAPE = OpSet.of("Shape");
  private static final OpSet READS_ONLY_SHAPE = SHAPE.union(Ops.FILLS_SHAPE);

  /** How far the search goes, which keeps the time linear. */
  private static final int MOST_TENSORS = 64;

  private static final int MOST_PORTS = 1024;

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(READS_ONLY_SHAPE)) {
      Output read = body.input(node, 0);
      if (!body.is(node, SHAPE) && body.outputType(read) == DataType.DT_VARIANT) {
        continue; // the zeros of a list have its length, which its shape does not tell
      }
      Output earliest = earliestLike(rewriter, node);
      if (earliest.equals(read) || !Types.isKnown(body.outputType(earliest))) {
        continue;
      }
      if (rewriter.matters(read.node())) {
        rewriter.decline(node, Refusal.CHANGES_WHAT_RUNS);
      } else if (rewriter.graph().hasInPlaceOps()) {
        // TensorFlow would merge the node with an equal one, which may be overwritten.
        rewriter.decline(node, Refusal.IN_PLACE_OPS);
      } else {
        rewriter
            .edit(node)
            .setInput(node, 0, earliest)
            .setAttr(node, "T", body.outputType(earliest))
            .commit();
      }
    }
  }

  private static Output earliestLike(Rewriter rewriter, int reader) {
    Body body = rewriter.body();
    Output tensor = body.input(reader, 0);
    Output earliest = tensor;
    List<Output> found = new ArrayList<>(List.of(tensor));
    for (int next = 0; next < Math.min(found.size(), MOST_TENSORS); next++) {
      Output at = found.get(next);
      // A second reader would keep TensorFlow from fusing a node with its first.
      if (isWantedElsewhere(rewriter, at.node())
          && (body.is(reader, SHAPE)
              ? rewriter.haveSameShape(at, tensor) && !body.mayBeRef(at)
              : isLike(rewriter, at, tensor))) {
        earliest = at;
      }
      if (body.is(at.node(), Ops.PURE)
          && !rewriter.isFed(at.node())
          && body.dataInputCount(at.node()) < MOST_TENSORS) {
        body.dataInputs(at.node()).stream()
            .filter(input -> !found.contains(input))
            .forEach(found::add);
      }
    }
    return firstPortLike(rewriter, earliest);
  }

  private static boolean isWantedElsewhere(Rewriter rewriter, int node) {
    return rewriter.body().useCount(node) > 1
        || (rewriter.isProtected(node) && !rewriter.isFed(node));
  }

  /**
   * The features of one ParseExample often have one shape, which then needs to be read only once.
   */
  private static Output firstPortLike(Rewriter rewriter, Output tensor) {
    // An unknown op is not pure, and its ports are numbered from a billion.
    int ports = rewriter.body().is(tensor.node(), Ops.PURE) ? tensor.port() : 0;
    return IntStream.range(0, Math.min(ports, MOST_PORTS))
        .mapToObj(port -> new Output(tensor.node(), port))
        .filter(other -> isLike(rewriter, other, tensor))
        .findFirst()
        .orElse(tensor);
  }

  private static boolean isLike(Rewriter rewriter, Output one, Output other) {
    return rewriter.body().outputType(one) == rewriter.body().outputType(other)
        && rewriter.haveSameShape(one, other);
  }
}
