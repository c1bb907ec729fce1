package dev.graphmill.passes.inference;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * For an empty image, oneDNN's convolutions give the shape of their input. If that has one channel,
 * the arithmetic after the convolution puts the shape right by broadcasting, so it has to stay.
 *
 * <p>Most models lose nothing by this: they flatten the result, or fail on an empty batch anyway.
 */
final class EmptyImages {
  private static final OpSet CONVOLUTIONS = LinearOp.CONVOLUTIONS.union(OpSet.of("Conv3D"));
  private static final OpSet RESHAPE = OpSet.of("Reshape");
  private static final OpSet BIAS_ADD = OpSet.of("BiasAdd");
  private static final OpSet TAKE_ANY_CHANNELS =
      OpSet.of(
          "Identity",
          "Relu",
          "Relu6",
          "LeakyRelu",
          "Elu",
          "Selu",
          "Tanh",
          "Sigmoid",
          "MaxPool",
          "AvgPool");

  /** How far the search goes, which keeps the time linear. */
  private static final int MOST_NODES = 128;

  private final Rewriter rewriter;
  private final Body body;

  EmptyImages(Rewriter rewriter) {
    this.rewriter = rewriter;
    this.body = rewriter.body();
  }

  /** Whether a caller could tell if the arithmetic were folded into the op. */
  boolean needBroadcast(LinearOp linear, ChannelAffine arithmetic) {
    return body.is(linear.node, CONVOLUTIONS)
        && linear.inputChannels() == 1
        && linear.outputChannels() > 1
        && rewriter.shapes().input(linear.node, 0).shape().elementCount() <= 0
        && !isFlattened(arithmetic.next())
        && !failsOnEveryPathFrom(linear.node);
  }

  private boolean isFlattened(int reader) {
    int node = firstToMindChannels(reader);
    return node != Body.NONE
        && body.is(node, RESHAPE)
        && rewriter.constantNode(body.input(node, 1)) != Body.NONE;
  }

  private boolean failsOnEveryPathFrom(int convolution) {
    List<Integer> found = new ArrayList<>(List.of(convolution));
    for (int next = 0; next < found.size(); next++) {
      int node = found.get(next);
      if (next > 0 && failsAfter(node)) {
        continue;
      }
      if (rewriter.isProtected(node)
          || body.is(node, Ops.RESULT)
          || found.size() + body.useCount(node) > MOST_NODES) {
        return false;
      }
      Arrays.stream(body.consumers(node))
          .filter(reader -> !found.contains(reader))
          .forEach(found::add);
    }
    return true;
  }

  /** Whether the node changes the number of channels, and what reads it depends on that number. */
  private boolean failsAfter(int node) {
    if (!body.is(node, CONVOLUTIONS) || body.opName(node).startsWith("Depthwise")) {
      return false;
    }
    Shape filter = rewriter.shapes().input(node, 1).shape();
    if (filter.dim(-2) <= 1 || filter.dim(-1) <= 1 || filter.dim(-2) == filter.dim(-1)) {
      return false;
    }
    int reader = soleReader(node);
    boolean isFusedBias = reader != Body.NONE && body.is(reader, BIAS_ADD);
    reader = firstToMindChannels(isFusedBias ? soleReader(reader) : reader);
    return reader != Body.NONE && (body.is(reader, CONVOLUTIONS) || meetsVector(reader));
  }

  private boolean meetsVector(int node) {
    return ChannelAffine.isArithmetic(rewriter, node)
        && body.dataInputs(node).stream()
            .anyMatch(
                input ->
                    rewriter.constantNode(input) != Body.NONE
                        && rewriter.shapes().shape(input).elementCount() > 1);
  }

  private int firstToMindChannels(int start) {
    int node = start;
    while (node != Body.NONE && body.is(node, TAKE_ANY_CHANNELS)) {
      node = soleReader(node);
    }
    return node;
  }

  private int soleReader(int node) {
    return rewriter.hasSoleConsumer(node) && !rewriter.isProtected(node)
        ? body.useConsumer(body.firstUse(node))
        : Body.NONE;
  }
}
