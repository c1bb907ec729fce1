package dev.graphmill.facts.effects;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * How an error in a node's input shows in its output. The inputs of a graph are not known, so these
 * rules take a computed tensor to have values of ordinary size, and look at what constants say.
 */
final class ErrorRules {
  private static final OpSet IGNORES_VALUES =
      ops(
          "Shape ShapeN Size Rank ZerosLike OnesLike IsFinite IsInf IsNan Assert PrintV2 TensorListLength");

  private static final OpSet ROUNDS =
      ops(
          """
          Floor Ceil Round Rint Sign FloorDiv FloorMod TruncateDiv TruncateMod Mod Range Bitcast
          FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel
          QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4
          Equal NotEqual Unique UniqueV2 UniqueWithCounts ListDiff
          """);

  private static final OpSet COMPARES =
      ops(
          """
          Less LessEqual Greater GreaterEqual ApproximateEqual ArgMax ArgMin TopK TopKV2 InTopK InTopKV2
          Where MaxPoolWithArgmax NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3
          NonMaxSuppressionV4 NonMaxSuppressionV5 CombinedNonMaxSuppression ReluGrad Relu6Grad
          LeakyReluGrad MaxPoolGrad
          """);

  /** The error of these grows with the size of their input, or near points other than zero. */
  private static final OpSet ILL_CONDITIONED =
      ops(
          """
          Sin Cos Tan Acos Asin Acosh Atanh Atan2 Angle Erfinv Lgamma Digamma Polygamma Zeta Igamma
          Igammac Betainc Cholesky MatrixInverse MatrixSolve MatrixTriangularSolve MatrixDeterminant
          """);

  private static final OpSet STEEP_AT_ZERO = ops("Log Sqrt Rsqrt Reciprocal Inv Xlogy");
  private static final OpSet DIVIDES = ops("RealDiv Div DivNoNan Xdivy");
  private static final OpSet MULTIPLIES = ops("Mul MulNoNan Square Prod");
  private static final OpSet ADDS = ops("Add AddV2 Sub BiasAdd BiasAddV1 SquaredDifference");
  private static final OpSet REDUCES = ops("AddN Sum Mean Cumsum AvgPool AvgPool3D");
  private static final OpSet READS_LIST = ops("TensorListGetItem TensorListStack");
  private static final OpSet CAST = ops("Cast");
  private static final OpSet LSTM = ops("BlockLSTMV2");
  private static final OpSet POW = ops("Pow");

  /** Functions whose result does not grow with their input, or grows much faster. */
  private static final OpSet CURVES =
      ops(
          "Tanh Softsign Erf Erfc Elu Selu Relu6 LogSoftmax Log1p Expm1 Sinh Cosh Atan ClipByValue");

  private static final OpSet POSITIVE_CURVES = ops("Sigmoid Softmax Softplus Exp");
  private static final OpSet NEVER_NEGATIVE =
      POSITIVE_CURVES.union(ops("Square SquaredDifference"));

  private static final OpSet CONVOLVES = ops("Conv2D Conv3D DepthwiseConv2dNative");
  private static final OpSet CONTRACTS =
      CONVOLVES.union(
          ops("MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum Conv2DBackpropInput"));

  private static final OpSet KEEPS_CHANNELS =
      Ops.ANY_IDENTITY.union(
          Ops.V1_CONTROL_FLOW,
          Ops.RESULT,
          ops(
              "Neg Abs Relu LeakyRelu Reshape Squeeze ExpandDims StopGradient CheckNumerics Print MaxPool"));

  /** Stateful ops that hand values on, along an edge, as they got them. */
  private static final OpSet STORES =
      ops(
          "TensorArrayWriteV3 TensorArrayReadV3 TensorArrayScatterV3 TensorArrayGatherV3 PlaceholderWithDefault");

  /** Weights of this many elements are taken for a trained layer, and not for a designed table. */
  private static final int SMALLEST_LAYER = 64;

  private static final int LARGEST_CONSTANT_BYTES = 64 << 10;
  private static final int LOOK_BACK = 4;
  private static final double[] ORDINARY = {1};

  private final Body body;
  private final ToIntFunction<Output> constantNode;

  ErrorRules(Body body, ToIntFunction<Output> constantNode) {
    this.body = body;
    this.constantNode = constantNode;
  }

  private static OpSet ops(String names) {
    return OpSet.of(names.strip().split("\\s+"));
  }

  static boolean roundsOrCompares(Body body, int node) {
    return body.is(node, ROUNDS)
        || body.is(node, COMPARES)
        || (body.is(node, CAST) && !DataTypes.isFloating(body.outputType(node, 0)));
  }

  /** The exposure of one data input of a node, given that of the node's outputs. */
  Exposure before(int node, int slot, Exposure after) {
    if (body.is(node, KEEPS_CHANNELS)) {
      return after;
    } else if (body.is(node, ADDS)) {
      double[] terms = slot < 2 ? constantAt(node, 1 - slot) : null;
      return after.summed(terms == null ? ORDINARY : terms, mayCancel(node, after));
    } else if (body.is(node, MULTIPLIES) || body.is(node, DIVIDES)) {
      return beforeProduct(node, slot, after);
    } else if (body.is(node, LSTM)) {
      return after.behindNoise();
    } else if (body.is(node, CONTRACTS)) {
      return beforeContraction(node, slot, after);
    } else if (body.is(node, Ops.FUSED_BATCH_NORM)) {
      return beforeBatchNorm(node, slot, after);
    } else if (body.is(node, REDUCES)) {
      return after.acrossChannels().summed(ORDINARY, mayCancel(node, after));
    } else if (body.is(node, CURVES) || body.is(node, POSITIVE_CURVES)) {
      return after.relative(after.isSingular()).summed(ORDINARY, body.is(node, CURVES));
    } else if (body.is(node, STEEP_AT_ZERO)) {
      return after.relative(true);
    } else if (body.is(node, POW)) {
      return beforePower(node, slot, after);
    }
    return beforeOther(node, after);
  }

  private Exposure beforeOther(int node, Exposure after) {
    if (body.is(node, IGNORES_VALUES) || readsExactList(node)) {
      return Exposure.PLAIN;
    } else if (body.is(node, ILL_CONDITIONED)) {
      return Exposure.UNBOUNDED;
    } else if (body.is(node, ROUNDS)) {
      return Exposure.ROUNDED;
    } else if (body.is(node, COMPARES) || !(body.is(node, Ops.PURE) || body.is(node, STORES))) {
      return after.acrossChannels().join(Exposure.COMPARED);
    }
    DataType type = body.outputType(node, 0);
    boolean narrows = body.is(node, CAST) && DataTypes.width(type) < Float.BYTES;
    boolean real =
        DataTypes.isFloating(type) || DataTypes.isComplex(type) || type == DataType.DT_VARIANT;
    return real && !narrows ? after.acrossChannels() : Exposure.ROUNDED;
  }

  /** A list of masks or ids has the same type as one of floats, but holds no error. */
  private boolean readsExactList(int node) {
    DataType items = body.is(node, READS_LIST) ? body.outputType(node, 0) : DataType.DT_FLOAT;
    return DataTypes.isInteger(items) || items == DataType.DT_BOOL;
  }

  private Exposure beforeProduct(int node, int slot, Exposure after) {
    boolean divides = body.is(node, DIVIDES);
    double[] factors = body.opName(node).equals("Prod") ? null : constantAt(node, 1 - slot);
    if (factors == null || (divides && slot == 1)) {
      return after.relative(after.isSingular() || (divides && slot == 1));
    }
    return after.scaledBy(divides ? Arrays.stream(factors).map(by -> 1 / by).toArray() : factors);
  }

  private Exposure beforeContraction(int node, int slot, Exposure after) {
    int weights =
        slot == 0 && body.dataInputCount(node) > 1
            ? constantNode.applyAsInt(body.input(node, 1))
            : Body.NONE;
    boolean layer =
        weights == Body.NONE
            ? slot == 0 && body.is(node, CONVOLVES)
            : Shape.ofConstant(body.attrs(weights)).elementCount() >= SMALLEST_LAYER;
    if (layer) {
      return after.behindNoise();
    }
    double[] factors = slot < 2 ? constantAt(node, 1 - slot) : null;
    Exposure sum = after.acrossChannels().summed(ORDINARY, true);
    return factors == null ? sum : sum.scaledBy(new double[] {Exposure.largest(factors)});
  }

  private Exposure beforeBatchNorm(int node, int slot, Exposure after) {
    double[] gamma = constantAt(node, 1);
    double[] mean = constantAt(node, 3);
    double[] variance = constantAt(node, 4);
    Exposure shifted = after.summed(ORDINARY, true);
    if (slot > 0
        || gamma == null
        || mean == null
        || variance == null
        || gamma.length != variance.length) {
      return shifted;
    }
    double epsilon = body.attrs(node).real("epsilon");
    double[] factors = new double[gamma.length];
    Arrays.setAll(factors, channel -> gamma[channel] / Math.sqrt(variance[channel] + epsilon));
    return shifted.scaledBy(factors).summed(mean, true);
  }

  private Exposure beforePower(int node, int slot, Exposure after) {
    double[] exponents = slot == 0 ? constantAt(node, 1) : null;
    if (exponents == null) {
      return Exposure.UNBOUNDED;
    }
    Exposure base =
        after.relative(after.isSingular() || Arrays.stream(exponents).anyMatch(power -> power < 1));
    return base.withGain(base.gain() * Exposure.largest(exponents));
  }

  /**
   * A sum of squares or exponentials, as every normalization divides by, is not near zero by
   * chance.
   */
  private boolean mayCancel(int node, Exposure after) {
    if (!after.isSingular()) {
      return true;
    }
    int at = node;
    for (int step = 0; step <= LOOK_BACK && body.dataInputCount(at) > 0; step++) {
      boolean constantFirst = constantNode.applyAsInt(body.input(at, 0)) != Body.NONE;
      at = body.inputNode(at, constantFirst ? body.dataInputCount(at) - 1 : 0);
      boolean squares =
          body.is(at, MULTIPLIES)
              && body.dataInputCount(at) == 2
              && body.input(at, 0).equals(body.input(at, 1));
      if (squares || body.is(at, NEVER_NEGATIVE)) {
        return false;
      }
    }
    return true;
  }

  private double @Nullable [] constantAt(int node, int slot) {
    int constant =
        slot < body.dataInputCount(node)
            ? constantNode.applyAsInt(body.input(node, slot))
            : Body.NONE;
    Tensor value =
        constant == Body.NONE ? null : body.attrs(constant).tensor("value", LARGEST_CONSTANT_BYTES);
    return value != null && value.size() > 0 && DataTypes.isFloating(value.dtype())
        ? value.toDoubles()
        : null;
  }
}
