"""Find the ops whose CPU kernels refuse channels-first tensors, for the rule `no-cpu-kernel`.

Run it from the project's root, in a Python with TensorFlow. Most kernels check their layout only
as they run, so this runs each op that has one, with oneDNN off and again with it on.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

TABLE = Path("passes/src/main/resources/dev/graphmill/facts/serving/cpu-layouts.tsv")
SIZE = 4  # of every axis, so that one tensor fits both layouts


def recipes(tf: Any) -> dict[str, tuple[int, Callable[[Any], dict[str, Any]]]]:
    """For each op, the rank of its image and the arguments that go with one."""
    channel = tf.ones([SIZE])
    single = [1, 1, SIZE, 1]  # a depthwise filter with one output for each channel

    def window(x: Any) -> dict[str, Any]:
        return {"strides": [1] * len(x.shape), "padding": "SAME"}

    def kernel(x: Any) -> Any:
        return tf.ones([1] * (len(x.shape) - 2) + [SIZE, SIZE])

    def convolve(x: Any) -> dict[str, Any]:
        return {"input": x, "filter": kernel(x), **window(x)}

    def spread(x: Any) -> dict[str, Any]:
        sizes = x.shape.as_list()
        return {"input_sizes": sizes, "filter": kernel(x), "out_backprop": x, **window(x)}

    def spread_each(x: Any) -> dict[str, Any]:
        return spread(x) | {"filter": tf.ones(single)}

    def pool(name: str) -> Callable[[Any], dict[str, Any]]:
        return lambda x: {name: x, "ksize": [1] * len(x.shape), **window(x)}

    def learn(x: Any) -> dict[str, Any]:
        return {"input": x, "filter_sizes": kernel(x).shape, "out_backprop": x, **window(x)}

    def unpool(x: Any) -> dict[str, Any]:
        return {"orig_output": x, "grad": x, **pool("orig_input")(x)}

    def unaverage(x: Any) -> dict[str, Any]:
        return {"orig_input_shape": x.shape, **pool("grad")(x)}

    def normalize(x: Any) -> dict[str, Any]:
        statistics = dict.fromkeys(("scale", "offset", "mean", "variance"), channel)
        return {"x": x, "is_training": False, **statistics}

    return {
        "AvgPool": (4, pool("value")),
        "AvgPool3D": (5, pool("input")),
        "AvgPool3DGrad": (5, unaverage),
        "AvgPoolGrad": (4, unaverage),
        "BiasAdd": (4, lambda x: {"value": x, "bias": channel}),
        "BiasAddGrad": (4, lambda x: {"out_backprop": x}),
        "Conv": (4, convolve),
        "Conv2D": (4, convolve),
        "Conv2DBackpropFilter": (4, learn),
        "Conv2DBackpropInput": (4, spread),
        "Conv3D": (5, convolve),
        "Conv3DBackpropFilterV2": (5, learn),
        "Conv3DBackpropInputV2": (5, spread),
        "DepthToSpace": (4, lambda x: {"input": x, "block_size": 2}),
        "DepthwiseConv2dNative": (4, convolve),
        "DepthwiseConv2dNativeBackpropFilter": (4, lambda x: learn(x) | {"filter_sizes": single}),
        "DepthwiseConv2dNativeBackpropInput": (4, spread_each),
        "FusedBatchNorm": (4, normalize),
        "FusedBatchNormV2": (4, normalize),
        "FusedBatchNormV3": (4, normalize),
        "MaxPool": (4, pool("input")),
        "MaxPool3D": (5, pool("input")),
        "MaxPool3DGrad": (5, unpool),
        "MaxPoolGrad": (4, unpool),
        "MaxPoolGradV2": (4, unpool),
        "MaxPoolV2": (4, pool("input")),
        "SpaceToDepth": (4, lambda x: {"input": x, "block_size": 2}),
    }


def outcomes() -> dict[str, str]:
    import tensorflow as tf  # it reads the oneDNN switch once, on import

    def run(op: str, layout: str) -> None:
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            rank, arguments = recipes(tf)[op]
            x = tf.compat.v1.placeholder("float32", [SIZE] * rank)
            y = getattr(tf.raw_ops, op)(**arguments(x), data_format=layout)
            session.run(tf.nest.flatten(y)[0], {x: session.run(tf.ones([SIZE] * rank))})

    runs = {}
    for op, (rank, _) in recipes(tf).items():
        last, first = ("NHWC", "NCHW") if rank == 4 else ("NDHWC", "NCDHW")
        if op == "Conv":
            last, first = "CHANNELS_LAST", "CHANNELS_FIRST"
        run(op, last)  # a failure here is the recipe's
        try:
            run(op, first)
            runs[op] = "runs"
        except tf.errors.OpError as error:
            runs[op] = "no-kernel" if "No OpKernel was registered" in error.message else "refused"
    return runs


def in_child(one_dnn: str) -> dict[str, str]:
    setting = os.environ | {"TF_ENABLE_ONEDNN_OPTS": one_dnn}
    runs: dict[str, str] = json.loads(
        subprocess.check_output([sys.executable, __file__, "child"], env=setting)
    )
    return runs


def main() -> None:
    plain, one_dnn = in_child("0"), in_child("1")
    rows = [f"{op}\t{plain[op]}\t{one_dnn[op]}" for op in plain if plain[op] != "runs"]
    comment = "# Ops whose own CPU kernels refuse channels first. Written by sweep_layouts.py."
    TABLE.parent.mkdir(parents=True, exist_ok=True)
    TABLE.write_text("\n".join([comment, "op\tplain\twith_onednn", *rows, ""]))


if __name__ == "__main__":
    if sys.argv[1:] == ["child"]:
        print(json.dumps(outcomes()))
    else:
        main()
