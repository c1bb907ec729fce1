package dev.graphmill.facts.shape;

import java.util.Collections;
import java.util.List;

/** Arithmetic and reductions. */
final class ElementwiseRules {
  private ElementwiseRules() {}

  static void register(Rules rules) {
    rules.shape(
        """
        Abs Acos Acosh Angle AsString Asin Asinh Atan Atanh Bucketize Cast Ceil CheckNumerics
        CheckNumericsV2 ClipByValue ComplexAbs Conj Cos Cosh Cumprod Cumsum DeepCopy Dequantize
        Digamma Elu Erf Erfc Exp Expm1 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
        FakeQuantWithMinMaxVarsPerChannel Floor Imag Inv Invert InvertPermutation IsFinite IsInf
        IsNan LRN LeakyRelu Lgamma Log Log1p LogSoftmax LogicalNot MatrixBandPart Neg OnesLike
        Print QuantizeV2 Real Reciprocal Relu Relu6 Reverse ReverseSequence ReverseV2 Rint Roll
        Round Rsqrt Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Square
        StaticRegexFullMatch StaticRegexReplace StringToHashBucketFast StringToNumber Tan Tanh
        StringToHashBucket StringToHashBucketStrong

        TensorScatterAdd TensorScatterUpdate ZerosLike EluGrad Relu6Grad ReluGrad RsqrtGrad
        SigmoidGrad SqrtGrad TanhGrad BiasAdd BiasAddV1 AssignAdd AssignSub AddN
        """,
        node -> node.shape(0));
    rules.shape(
        """
        Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan FloorDiv FloorMod
        Greater GreaterEqual LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul
        MulNoNan Pow RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlogy
        """,
        ElementwiseRules::broadcast);
    rules.shape(
        "Equal NotEqual",
        node -> node.attrs.bool("incompatible_shape_error") ? broadcast(node) : Shape.UNRANKED);
    rules.shape("SelectV2", node -> Sizes.broadcast(broadcast(node), node.shape(2)));
    rules.shape("Select", node -> node.shape(1).meet(node.shape(2)));
    rules.shape("Sum Prod Min Max Mean All Any EuclideanNorm", ElementwiseRules::reduce);
    rules.dims(
        "ArgMax ArgMin",
        node -> Sizes.removing(node.dims(0), Node.axis(node.integer(1), node.shape(0).rank())));
    rules.shapes("TopKV2", ElementwiseRules::topK);
    rules.dims("Where", node -> new long[] {Shape.UNKNOWN, node.shape(0).rank()});
  }

  private static Shape broadcast(Node node) {
    return Sizes.broadcast(node.shape(0), node.shape(1));
  }

  private static Shape reduce(Node node) {
    long[] dims = node.dims(0);
    boolean keep = node.attrs.bool("keep_dims");
    if (keep && !node.isKnown(1)) {
      return Shape.ofRank(dims.length);
    }
    boolean[] reduced = new boolean[dims.length];
    for (long axis : node.integers(1)) {
      reduced[Node.axis(axis, dims.length)] = true;
      dims[Node.axis(axis, dims.length)] = 1;
    }
    return Shape.of(Sizes.keeping(dims, axis -> keep || !reduced[axis]));
  }

  private static List<Shape> topK(Node node) {
    long[] dims = node.dims(0);
    dims[Node.axis(-1, dims.length)] =
        node.isKnown(1) ? Elements.toDim(node.integer(1)) : Shape.UNKNOWN;
    return Collections.nCopies(2, Shape.of(dims));
  }
}
