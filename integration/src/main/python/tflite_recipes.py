"""A valid use of each op whose inputs cannot be guessed, for sweep_tflite.py."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Data:
    """An input that callers feed. With no shape, the sweep tries it at every rank."""

    shape: tuple[int | None, ...] | None = None


@dataclass(frozen=True)
class Fixed:
    """An input that is a constant in most models. Its value may depend on the data's rank."""

    value: object | Callable[[int], object]


@dataclass(frozen=True)
class Weights:
    """A constant of which only the shape matters."""

    shape: tuple[int, ...]


Input = Data | Fixed | Weights


@dataclass(frozen=True)
class Recipe:
    """Inputs and attributes, and other uses by the name of the trait that sets them apart."""

    inputs: Sequence[Input]
    attrs: Mapping[str, object] = field(default_factory=dict)
    others: Mapping[str, "Recipe"] = field(default_factory=dict)


def data(*shape: int) -> Data:
    return Data(shape)


def per_axis(value: object) -> Fixed:
    return Fixed(lambda rank: [value] * rank)


def einsum(equation: str, *shapes: tuple[int, ...]) -> Recipe:
    return Recipe([Data(shape) for shape in shapes], {"equation": equation, "N": len(shapes)})


ANY, SCALAR, VECTOR, MATRIX = Data(), data(), data(4), data(4, 4)
IMAGE, VOLUME = data(4, 4, 4, 4), data(4, 4, 4, 4, 4)
ZERO, ONE, TWO = Fixed(0), Fixed(1), Fixed(2)
CHANNELS, FILTER = Weights((4,)), Weights((2, 2, 4, 4))
WINDOW = {"strides": [1] * 4, "padding": "SAME"}
WINDOW_3D = {"strides": [1] * 5, "padding": "SAME"}
BOXES: list[Input] = [MATRIX, VECTOR, TWO, Fixed(0.5), Fixed(0.1), Fixed(0.5)]
IDS = Fixed([0, 0, 1, 1])
ZEROS = Fixed([0, 0])
NO_MARGINS = Fixed([[0, 0], [0, 0]])

BY_FAMILY: dict[str, Recipe] = {
    "Sum Prod Min Max Mean All Any EuclideanNorm ArgMax ArgMin": Recipe([ANY, Fixed(-1)]),
    "Cumsum Cumprod CumulativeLogsumexp ExpandDims": Recipe([ANY, Fixed(-1)]),
    "AddN Pack ShapeN": Recipe([ANY, ANY], {"N": 2}),
    "Unpack": Recipe([ANY], {"num": 4}),
    "ConcatV2": Recipe([ANY, ANY, Fixed(-1)], {"N": 2}),
    "Concat": Recipe([ZERO, ANY, ANY], {"N": 2}),
    "Split": Recipe([Fixed(-1), ANY], {"num_split": 2}),
    "SplitV": Recipe([ANY, Fixed([1, 3]), Fixed(-1)], {"num_split": 2}),
    "Reshape": Recipe([ANY, Fixed([2, -1, 2])]),
    "Squeeze": Recipe([data(4, 1, 4)], {"squeeze_dims": [1]}),
    "EnsureShape PlaceholderWithDefault": Recipe([MATRIX], {"shape": [None, 4]}),
    "CheckNumerics CheckNumericsV2": Recipe([ANY], {"message": "bad"}),
    "Transpose ConjugateTranspose": Recipe([ANY, Fixed(lambda rank: [*range(rank)][::-1])]),
    "Tile": Recipe([ANY, per_axis(2)]),
    "Pad": Recipe([ANY, per_axis([1, 1])]),
    "PadV2": Recipe([ANY, per_axis([1, 1]), TWO]),
    "MirrorPad": Recipe([ANY, per_axis([1, 1])], {"mode": "REFLECT"}),
    "Slice": Recipe([ANY, per_axis(1), per_axis(2)]),
    "StridedSlice": Recipe(
        [ANY, per_axis(1), per_axis(3), per_axis(1)],
        others={
            "new_axes=unresolved": Recipe(
                [Data((None, None)), ZEROS, ZEROS, Fixed([1, 1])],
                {"ellipsis_mask": 1, "new_axis_mask": 2},
            )
        },
    ),
    "TensorStridedSliceUpdate": Recipe(
        [MATRIX, Fixed([1, 1]), Fixed([3, 3]), Fixed([1, 1]), data(2, 2)]
    ),
    "StridedSliceGrad": Recipe([Fixed([8]), Fixed([1]), Fixed([5]), Fixed([1]), VECTOR]),
    "BroadcastTo": Recipe([ANY, Fixed(lambda rank: [2] + [4] * rank)]),
    "BroadcastArgs BroadcastGradientArgs": Recipe([VECTOR, VECTOR]),
    "InvertPermutation Unique UniqueWithCounts": Recipe([VECTOR]),
    "UniqueV2 UniqueWithCountsV2": Recipe([VECTOR, Fixed([0])]),
    "ReverseV2": Recipe([ANY, Fixed([0])], others={"axes=several": Recipe([ANY, Fixed([0, 1])])}),
    "ReverseSequence": Recipe([MATRIX, VECTOR], {"seq_dim": 1}),
    "Roll": Recipe([ANY, Fixed([1]), Fixed([0])]),
    "Fill": Recipe([data(2), SCALAR]),
    "Empty RandomUniform RandomStandardNormal TruncatedNormal": Recipe([Fixed([4, 4])]),
    "RandomUniformInt": Recipe([Fixed([4, 4]), ZERO, TWO]),
    "Multinomial": Recipe([MATRIX, TWO]),
    "Range": Recipe([ZERO, SCALAR, ONE]),
    "LinSpace": Recipe([SCALAR, SCALAR, TWO]),
    "OneHot": Recipe([ANY, Fixed(3), ONE, ZERO]),
    "Gather": Recipe([ANY, VECTOR]),
    "GatherV2": Recipe(
        [ANY, VECTOR, ZERO],
        others={"batch_dims>0": Recipe([MATRIX, MATRIX, ONE], {"batch_dims": 1})},
    ),
    "GatherNd": Recipe([ANY, data(4, 1)]),
    "ScatterNd": Recipe([data(4, 1), VECTOR, Fixed([8])]),
    "TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax": (
        Recipe([MATRIX, data(4, 1), MATRIX])
    ),
    "SparseToDense": Recipe([data(4, 2), Fixed([4, 4]), VECTOR, ZERO]),
    "DynamicStitch ParallelDynamicStitch": Recipe(
        [Fixed([0, 2]), Fixed([1, 3]), data(2, 4), data(2, 4)], {"N": 2}
    ),
    "DynamicPartition": Recipe([MATRIX, VECTOR], {"num_partitions": 2}),
    "SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd": Recipe([ANY, IDS]),
    "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd": Recipe(
        [ANY, IDS, TWO]
    ),
    "SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN": Recipe([MATRIX, VECTOR, VECTOR]),
    "TopKV2": Recipe([ANY, TWO]),
    "InTopKV2": Recipe([MATRIX, VECTOR, TWO]),
    "Bucketize": Recipe([ANY], {"boundaries": [0.5, 1.5]}),
    "ClipByValue": Recipe([ANY, ONE, Fixed(5)]),
    "MatrixBandPart": Recipe([ANY, Fixed(-1), ZERO]),
    "MatrixDiagV2 MatrixDiagV3": Recipe([ANY, ZERO, Fixed(-1), Fixed(-1), ZERO]),
    "MatrixDiagPartV2 MatrixDiagPartV3": Recipe([ANY, ZERO, ZERO]),
    "MatrixSetDiag": Recipe([MATRIX, VECTOR]),
    "MatrixSetDiagV2 MatrixSetDiagV3": Recipe([MATRIX, VECTOR, ZERO]),
    "Einsum": Recipe(
        [MATRIX, MATRIX],
        {"equation": "ab,cb->ac", "N": 2},
        {
            "equation=transposes": einsum("ab->ba", (4, 4)),
            "equation=reduces": einsum("ab->a", (4, 4)),
            "equation=reduces-and-transposes": einsum("abc->cb", (2, 3, 4)),
            "equation=repeats": einsum("aa,ab->ab", (4, 4), (4, 4)),
            "equation=sums-one-side": einsum("ab,bc->c", (4, 4), (4, 4)),
        },
    ),
    "BiasAdd BiasAddV1": Recipe([ANY, CHANNELS]),
    "SparseSoftmaxCrossEntropyWithLogits": Recipe([MATRIX, VECTOR]),
    "Conv2D": Recipe(
        [IMAGE, FILTER],
        WINDOW,
        {
            "groups>1": Recipe([IMAGE, Weights((2, 2, 2, 4))], WINDOW),
            "padding=EXPLICIT": Recipe(
                [IMAGE, FILTER],
                WINDOW | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 1, 1, 1, 0, 0]},
            ),
        },
    ),
    "DepthwiseConv2dNative": Recipe(
        [IMAGE, FILTER],
        WINDOW,
        {
            "padding=EXPLICIT": Recipe(
                [IMAGE, FILTER],
                WINDOW | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 1, 1, 1, 0, 0]},
            )
        },
    ),
    "Conv3D": Recipe([VOLUME, Weights((2, 2, 2, 4, 4))], WINDOW_3D),
    "Conv2DBackpropInput": Recipe([Fixed([4] * 4), FILTER, IMAGE], WINDOW),
    "Conv3DBackpropInputV2": Recipe([Fixed([4] * 5), Weights((2, 2, 2, 4, 4)), VOLUME], WINDOW_3D),
    "Dilation2D": Recipe([IMAGE, Weights((2, 2, 4))], WINDOW | {"rates": [1] * 4}),
    "ExtractImagePatches": Recipe([IMAGE], WINDOW | {"rates": [1] * 4, "ksizes": [1, 2, 2, 1]}),
    "AvgPool MaxPoolWithArgmax": Recipe([IMAGE], WINDOW | {"ksize": [1, 2, 2, 1]}),
    "MaxPool": Recipe(
        [IMAGE],
        WINDOW | {"ksize": [1, 2, 2, 1]},
        {
            "padding=EXPLICIT": Recipe(
                [IMAGE],
                WINDOW
                | {"ksize": [1, 2, 2, 1], "padding": "EXPLICIT"}
                | {"explicit_paddings": [0, 0, 1, 1, 1, 1, 0, 0]},
            )
        },
    ),
    "MaxPoolV2": Recipe([IMAGE, Fixed([1, 2, 2, 1]), Fixed([1] * 4)], {"padding": "SAME"}),
    "AvgPool3D MaxPool3D": Recipe([VOLUME], WINDOW_3D | {"ksize": [1, 2, 2, 2, 1]}),
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3": Recipe(
        [IMAGE, *[CHANNELS] * 4], {"is_training": False}
    ),
    "LRN": Recipe([IMAGE]),
    "ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea": Recipe([IMAGE, Fixed([8, 8])]),
    "CropAndResize": Recipe([IMAGE, MATRIX, VECTOR, Fixed([2, 2])]),
    "SpaceToDepth DepthToSpace": Recipe([IMAGE], {"block_size": 2}),
    "SpaceToBatch BatchToSpace": Recipe([IMAGE, NO_MARGINS], {"block_size": 2}),
    "SpaceToBatchND BatchToSpaceND": Recipe(
        [IMAGE, Fixed([2, 2]), NO_MARGINS],
        others={
            "rank=3": Recipe([data(4, 4, 4), Fixed([2]), Fixed([[0, 0]])]),
            "rank=5": Recipe([data(8, 4, 4, 4, 4), Fixed([2] * 3), Fixed([[0, 0]] * 3)]),
        },
    ),
    "RGBToHSV HSVToRGB": Recipe([data(4, 4, 3)]),
    "AdjustContrastv2 AdjustHue AdjustSaturation": Recipe([data(4, 4, 4, 3), TWO]),
    "NonMaxSuppressionV2": Recipe(BOXES[:4]),
    "NonMaxSuppressionV3 NonMaxSuppressionV4": Recipe(BOXES[:5]),
    "NonMaxSuppressionV5": Recipe(BOXES),
    "RFFT IRFFT": Recipe([ANY, Fixed([4])]),
    "RFFT2D IRFFT2D": Recipe([ANY, Fixed([4, 4])]),
    "FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV4": Recipe(
        [ANY, Fixed(-1), ONE]
    ),
    "FakeQuantWithMinMaxVarsPerChannel": Recipe([ANY, Fixed([-1] * 4), Fixed([1] * 4)]),
    "XlaDynamicUpdateSlice": Recipe([MATRIX, data(2, 2), data(2)]),
}

RECIPES = {op: recipe for ops, recipe in BY_FAMILY.items() for op in ops.split()}
