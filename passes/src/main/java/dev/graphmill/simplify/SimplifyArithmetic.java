package dev.graphmill.simplify;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.shape.Shape;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import dev.graphmill.tensor.UnaryOp;
import java.util.List;
import org.tensorflow.proto.DataType;

/**
 * {@code x * 1}, {@code x / 1}, {@code x - 0} and {@code Neg(Neg(x))} become x, and {@code x +
 * Neg(y)} becomes {@code x - y}. {@code x + 0.0} stays, because it turns -0.0 into 0.0, and so does
 * {@code x * 0}, which may be NaN.
 */
public final class SimplifyArithmetic implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
          "simplify-arithmetic",
          "Applies arithmetic identities that are exact, such as x * 1 = x.");

  private static final OpSet MUL = OpSet.of("Mul");
  private static final OpSet NEG = OpSet.of("Neg");
  private static final OpSet CANDIDATES =
      OpSet.of(
          "Mul",
          "Add",
          "AddV2",
          "Sub",
          "RealDiv",
          "Div",
          "Neg",
          "LogicalNot",
          "LogicalAnd",
          "LogicalOr",
          "Select",
          "SelectV2");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodesWithOp(CANDIDATES)) {
      switch (body.opName(node)) {
        case "Mul", "LogicalAnd" -> {
          if (!dropNeutral(rewriter, node, 1, 1) && !dropNeutral(rewriter, node, 0, 1)) {
            moveSignIntoConstant(body, rewriter, node);
          }
        }
        case "Add", "AddV2", "LogicalOr" -> {
          if (!dropNeutral(rewriter, node, 1, -0.0) && !dropNeutral(rewriter, node, 0, -0.0)) {
            subtractInstead(body, rewriter, node);
          }
        }
        case "Sub" -> dropNeutral(rewriter, node, 1, 0.0);
        case "RealDiv", "Div" -> dropNeutral(rewriter, node, 1, 1);
        case "Select", "SelectV2" -> takeSelected(rewriter, node);
        default -> cancelPair(body, rewriter, node);
      }
    }
  }

  private static boolean dropNeutral(Rewriter rewriter, int node, int slot, double neutral) {
    Body body = rewriter.body();
    int source = rewriter.constantNode(body.input(node, slot));
    Tensor constant = source == Body.NONE ? null : body.attrs(source).fillValue();
    if (constant == null || !isReal(constant.dtype())) {
      return false;
    }
    double first = constant.getDouble(0);
    boolean equal =
        DataTypes.isFloating(constant.dtype())
            ? Double.compare(first, neutral) == 0
            : first == neutral;
    return equal
        && (Shape.ofConstant(body.attrs(source)).rank() == 0
            || keepsShapeOf(rewriter, node, 1 - slot))
        && rewriter.canRedefine(node)
        && rewriter.replaceWithIdentity(node, body.input(node, 1 - slot));
  }

  private static boolean isReal(DataType type) {
    return DataTypes.isFloating(type) || DataTypes.isInteger(type) || type == DataType.DT_BOOL;
  }

  /** The other inputs may broadcast this one to a larger shape. */
  private static boolean keepsShapeOf(Rewriter rewriter, int node, int slot) {
    return rewriter
        .shapes()
        .input(node, slot)
        .shape()
        .isSameAs(rewriter.shapes().shape(Output.of(node)));
  }

  private static void takeSelected(Rewriter rewriter, int node) {
    Tensor condition = rewriter.constantInput(node, 0);
    if (condition != null
        && condition.size() > 0
        && condition.isUniform()
        && rewriter.canRedefine(node)) {
      int slot = condition.getLong(0) != 0 ? 1 : 2;
      if (rewriter.body().opName(node).equals("Select") || keepsShapeOf(rewriter, node, slot)) {
        rewriter.replaceWithIdentity(node, rewriter.body().input(node, slot));
      }
    }
  }

  private static void cancelPair(Body body, Rewriter rewriter, int node) {
    if (body.opId(body.inputNode(node, 0)) == body.opId(node)
        && rewriter.canRedefine(node)
        && rewriter.skipProducer(node, 0)) {
      rewriter.redefineAsIdentity(node, 0);
    }
  }

  private static boolean isLoneNegation(Body body, Rewriter rewriter, int node, int slot) {
    int producer = body.inputNode(node, slot);
    DataType type = body.is(producer, NEG) ? body.outputType(producer, 0) : DataType.DT_INVALID;
    return (type == DataType.DT_FLOAT || type == DataType.DT_DOUBLE)
        && rewriter.hasSoleConsumer(producer)
        && rewriter.canRedefine(node);
  }

  private static boolean dropNegation(Body body, Rewriter rewriter, int node, int slot) {
    return isLoneNegation(body, rewriter, node, slot) && rewriter.skipProducer(node, slot);
  }

  /** {@code Neg(a) * b} is {@code Neg(a * b)}, as in the layer norm that Keras writes. */
  private static boolean dropNegationInProduct(Body body, Rewriter rewriter, int sum, int slot) {
    int product = body.inputNode(sum, slot);
    return body.is(product, MUL)
        && rewriter.hasSoleConsumer(product)
        && rewriter.canRedefine(sum)
        && (dropNegation(body, rewriter, product, 0) || dropNegation(body, rewriter, product, 1));
  }

  private static void subtractInstead(Body body, Rewriter rewriter, int node) {
    for (int slot = 1; slot >= 0; slot--) {
      if (dropNegation(body, rewriter, node, slot)
          || dropNegationInProduct(body, rewriter, node, slot)) {
        rewriter.redefine(
            node,
            NodeSpec.of("Sub", body.input(node, 1 - slot), body.input(node, slot))
                .attr("T", body.outputType(node, 0)));
        return;
      }
    }
  }

  /** {@code Neg(x) * c} is {@code x * -c}. */
  private static void moveSignIntoConstant(Body body, Rewriter rewriter, int node) {
    for (int slot = 0; slot < 2; slot++) {
      Tensor factor =
          isLoneNegation(body, rewriter, node, slot)
              ? rewriter.constantInput(node, 1 - slot)
              : null;
      Tensor negated =
          factor == null || factor.size() != 1 ? null : TensorMath.unary(UnaryOp.NEG, factor);
      int[] dependencies =
          negated == null ? null : rewriter.dependenciesOn(List.of(body.input(node, 1 - slot)));
      if (negated != null && dependencies != null && rewriter.skipProducer(node, slot)) {
        rewriter.replaceConstantInput(node, 1 - slot, "factor", negated);
        return;
      }
    }
  }
}
