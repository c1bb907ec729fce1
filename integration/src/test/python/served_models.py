"""Writes SavedModels that a server fails on, and sound ones that resemble them, into a folder.

For each it prints "case NAME RULE", followed by "refused" if TensorFlow's C API fails to load it or
to answer. RULE is the audit rule that the model is about.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from c_session import RefusedError, Session
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

v1 = tf.compat.v1
Body = Callable[[Any], Any]
Maker = Callable[[Path], None]
WORDS = tf.TensorSpec([2], tf.string, "x")
FLOATS = tf.TensorSpec([2, 4], tf.float32, "x")
IMAGES = tf.TensorSpec([2, 4, 4, 4], tf.float32, "x")
INIT = "__saved_model_init_op"


def first(body: Body, spec: Any = FLOATS, init: Callable[[], Any] = lambda: None) -> Maker:
    """As TensorFlow 1 saves a model."""

    def make(folder: Path) -> None:
        lenient = v1.ConfigProto(graph_options=v1.GraphOptions(place_pruned_graph=True))
        with tf.Graph().as_default(), v1.Session(config=lenient) as session:
            x = v1.placeholder(spec.dtype, spec.shape, "x")
            y = body(x)
            session.run(v1.global_variables_initializer())
            signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
            builder = v1.saved_model.Builder(str(folder))
            builder.add_meta_graph_and_variables(
                session,
                ["serve"],
                {"serving_default": signature},
                v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
                main_op=init(),
            )
            builder.save()

    return make


def second(build: Callable[[Any], Body], spec: Any = FLOATS) -> Maker:
    """As TensorFlow 2 saves one. `build` hangs the state on the module that it is given."""

    def make(folder: Path) -> None:
        module = tf.Module()
        function = tf.function(build(module), input_signature=[spec], autograph=False)
        tf.saved_model.save(module, str(folder), {"serving_default": function})

    return make


def edited(maker: Maker, edit: Callable[[MetaGraphDef], object]) -> Maker:
    def make(folder: Path) -> None:
        maker(folder)
        file = folder / "saved_model.pb"
        model = SavedModel.FromString(file.read_bytes())
        edit(model.meta_graphs[0])
        file.write_bytes(model.SerializeToString())

    return make


def table() -> Any:
    entries = tf.lookup.KeyValueTensorInitializer(["fig", ""], [1.0, 2.0])
    return tf.lookup.StaticHashTable(entries, 0.0)


def keep_table(module: Any) -> Body:
    module.table = table()
    return lambda x: module.table.lookup(x)


def file_table() -> Any:
    vocabulary = Path(sys.argv[1], "words.txt")
    vocabulary.write_text("fig\npear\n")
    entries = tf.lookup.TextFileInitializer(str(vocabulary), tf.string, -2, tf.int64, -1)
    return tf.lookup.StaticHashTable(entries, 7)


def keep_file_table(module: Any) -> Body:
    module.table = file_table()
    return lambda x: tf.cast(module.table.lookup(x), "float32")


def forget_initializers(meta: MetaGraphDef) -> None:
    name = meta.signature_def[INIT].outputs[INIT].name
    (init,) = (node for node in meta.graph_def.node if node.name == name)
    init.input[:] = [one for one in init.input if "Call" not in one]


def unfed() -> Any:
    return v1.placeholder("float32", [], "temperature")


def cudnn(x: Any) -> Any:
    state = tf.zeros([1, 2, 4])
    return tf.raw_ops.CudnnRNN(input=x[None], input_h=state, input_c=state, params=tf.ones(160))[0]


def spread(x: Any) -> Any:
    return tf.nn.depth_to_space(x, 2, data_format="NCHW")


def pool(x: Any) -> Any:
    ones = [1, 1, 1, 1]
    return tf.raw_ops.MaxPoolV2(
        input=x, ksize=ones, strides=ones, padding="SAME", data_format="NCHW"
    )


def pinned(device: str) -> Maker:
    def pin(meta: MetaGraphDef) -> None:
        meta.graph_def.node[-1].device = device

    return edited(first(tf.negative), pin)


def renaming_output(name: str) -> Maker:
    def rename(meta: MetaGraphDef) -> None:
        meta.signature_def["serving_default"].outputs["y"].name = name

    return edited(first(tf.negative), rename)


def feed_twice(meta: MetaGraphDef) -> None:
    inputs = meta.signature_def["serving_default"].inputs
    inputs["again"].CopyFrom(inputs["x"])


def unused_gpu_function(module: Any) -> Body:
    module.fast = tf.function(cudnn, input_signature=[FLOATS], autograph=False)
    return lambda x: -x


def behind_flag(x: Any) -> Any:
    flag = v1.placeholder_with_default(False, [])
    return tf.cond(flag, lambda: table().lookup(x), lambda: tf.zeros([2]))


def in_loop(module: Any) -> Body:
    look_up = keep_table(module)
    return lambda x: tf.while_loop(lambda y: y[0] < 9, lambda y: [y + look_up(x)], [tf.zeros(2)])


def without_checkpoint(build: Callable[[Any], Body]) -> Maker:
    def make(folder: Path) -> None:
        second(build)(folder)
        (folder / "variables/variables.index").unlink()

    return make


def scale(module: Any) -> Body:
    module.weight = tf.Variable(np.float32(2))
    return lambda x: x * module.weight


FILLED = v1.tables_initializer
CASES: dict[str, dict[str, Maker]] = {
    "unfed-placeholder": {
        "unfed": first(lambda x: x / unfed()),
        "unfed-default": first(lambda x: x / v1.placeholder_with_default(1.0, [])),
        "unfed-aside": first(lambda x: (x / unfed(), -x)[1]),
        "unfed-in-call": first(lambda x: tf.function(tf.divide)(x, unfed())),
        "unfed-argument": first(lambda x: tf.function(lambda a, unread: -a)(x, unfed())),
        "asset": second(keep_file_table, WORDS),
        "asset-unfed": edited(
            second(keep_file_table, WORDS), lambda meta: meta.ClearField("asset_file_def")
        ),
    },
    "bad-signature": {
        "lost-output": renaming_output("gone:0"),
        "lost-port": renaming_output("Neg:1"),
        "no-port": renaming_output("Neg"),
        "fed-and-fetched": renaming_output("x:0"),
        "fed-twice": edited(first(tf.negative), feed_twice),
    },
    "bad-init-op": {
        "lost-init": edited(
            first(tf.negative, init=tf.no_op), lambda meta: meta.graph_def.node.pop()
        ),
    },
    "empty-table": {
        "table": first(lambda x: table().lookup(x), WORDS, FILLED),
        "table-empty": first(lambda x: table().lookup(x), WORDS),
        "table-untaken": first(behind_flag, WORDS),
        "table-2": second(keep_table, WORDS),
        "table-2-empty": edited(second(keep_table, WORDS), forget_initializers),
        "table-loop": second(in_loop, WORDS),
        "table-loop-empty": edited(second(in_loop, WORDS), forget_initializers),
    },
    "no-cpu-kernel": {
        "cudnn": second(lambda _: cudnn),
        "cudnn-aside": first(lambda x: (cudnn(x), -x)[1]),
        "cudnn-uncalled": second(unused_gpu_function),
        "layout": first(spread, IMAGES),
        "layout-aside": first(lambda x: (spread(x), -x)[1], IMAGES),
        "layout-compiled": second(lambda _: tf.function(spread, jit_compile=True), IMAGES),
        "pool": first(pool, IMAGES),
        "pool-aside": first(lambda x: (pool(x), -x)[1], IMAGES),
        "bias": first(lambda x: tf.nn.bias_add(x, tf.ones(4), "NCHW"), IMAGES),
        "accumulate": first(lambda x: tf.raw_ops.AccumulateNV2(inputs=[x, x], shape=x.shape)),
    },
    "missing-weights": {
        "no-checkpoint": without_checkpoint(scale),
        "no-checkpoint-needed": without_checkpoint(lambda _: lambda x: -x),
    },
    "target-blocker": {
        "on-gpu": pinned("/device:GPU:0"),
        "on-worker": pinned("/job:worker/task:1"),
        "on-cpu": pinned("/job:localhost/replica:0/task:0/device:CPU:0"),
        "tags": edited(first(tf.negative), lambda meta: meta.meta_info_def.tags.append("gpu")),
        "too-new": edited(
            first(tf.negative), lambda meta: setattr(meta.graph_def.versions, "min_consumer", 9999)
        ),
        "ragged": second(lambda _: lambda x: {"y": tf.RaggedTensor.from_tensor(x)}),
        "sparse": second(lambda _: lambda x: {"y": tf.sparse.from_dense(x)}),
    },
}


def is_refused(folder: Path) -> bool:
    try:
        session = Session(folder)
        session.run("serving_default", session.made_up_request("serving_default"))
    except RefusedError:
        return True
    return False


def main(root: Path) -> None:
    root.mkdir(exist_ok=True)
    for rule, makers in CASES.items():
        for name, make in makers.items():
            make(root / name)
            print("case", name, rule, *["refused"] * is_refused(root / name))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
