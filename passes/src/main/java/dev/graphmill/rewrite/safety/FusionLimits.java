package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.StatedShapes;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;

/**
 * What the kernels that fuse a convolution or MatMul with a bias cannot do. In TensorFlow 2.19 on a
 * CPU, they:
 *
 * <ul>
 *   <li>refuse a Conv2D in groups, without oneDNN;
 *   <li>crash on a Conv2D that pads an empty image explicitly, without oneDNN;
 *   <li>abort on a depthwise convolution with explicit padding, with oneDNN;
 *   <li>lose the bias of a MatMul over no elements, or abort on it.
 * </ul>
 */
public final class FusionLimits {
  static final OpSet CONV = OpSet.of("Conv2D");
  private static final OpSet DEPTHWISE = OpSet.of("DepthwiseConv2dNative");
  static final OpSet FUSABLE = CONV.union(DEPTHWISE, OpSet.of("MatMul"));

  private final Guards guards;
  private final Body body;

  public FusionLimits(Guards guards) {
    this.guards = guards;
    this.body = guards.body;
  }

  public boolean isSupported(int op) {
    if (!body.is(op, FUSABLE)) {
      return true;
    }
    Attrs attrs = body.attrs(op);
    boolean explicit = attrs.string("padding").equals("EXPLICIT");
    if (explicit && !padsExplicitly(op, body.input(op, 0))) {
      return false;
    }
    if (body.is(op, DEPTHWISE)) {
      return true;
    }
    Shape weights = shapeOf(body.input(op, 1));
    if (body.is(op, CONV)) {
      long channels =
          shapeOf(body.input(op, 0)).dim(attrs.string("data_format").startsWith("NC") ? 1 : 3);
      return channels > 0 && channels == weights.dim(2);
    }
    return weights.dim(attrs.bool("transpose_b") ? 1 : 0) > 0
        || shapeOf(body.input(op, 0)).dim(attrs.bool("transpose_a") ? 0 : 1) > 0;
  }

  /** Whether the fused form of this op could pad the image by itself. */
  boolean padsExplicitly(int op, Output image) {
    int height = body.attrs(op).string("data_format").startsWith("NC") ? 2 : 1;
    Shape shape = guards.shapes().shape(image);
    return body.is(op, CONV) && shape.dim(height) > 0 && shape.dim(height + 1) > 0;
  }

  /** The channels that a file states for a function's argument are not known in any other way. */
  private Shape shapeOf(Output tensor) {
    int constant = guards.constantNode(tensor);
    if (constant != Body.NONE) {
      return Shape.ofConstant(body.attrs(constant));
    }
    return body.function() == null
        ? guards.shapes().shape(tensor)
        : StatedShapes.of(guards.shapes(), body, tensor);
  }
}
