"""Holds mended models against twins that were built for the CPU.

    mended_models.py FOLDER LAUNCHER

Run it with oneDNN off, so that the originals with channels first fail as they do on older CPUs.
"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras
from c_session import Session
from served_models import (
    FILLED,
    WORDS,
    Body,
    Maker,
    edited,
    file_table,
    first,
    forget_initializers,
    is_refused,
    keep_file_table,
    second,
    table,
    v1,
)
from tf_keras.src.layers.rnn.cudnn_gru import CuDNNGRU
from tf_keras.src.layers.rnn.cudnn_lstm import CuDNNLSTM
from tf_keras.src.saving.legacy.hdf5_format import preprocess_weights_for_loading

layers = tf_keras.layers
SEQUENCES = tf.TensorSpec([None, 5, 3], tf.float32, "x")
PICTURES = tf.TensorSpec([None, 3, 8, 6], tf.float32, "x")
UNITS = 4


def noise(*shape: int, seed: int = 0) -> Any:
    return np.random.default_rng([seed, *shape]).normal(0, 0.5, shape).astype("float32")


def network(channels_first: bool) -> Callable[[Any], Body]:
    def build(module: Any) -> Body:
        axis = 1 if channels_first else 3
        layout = {"data_format": "channels_first" if channels_first else "channels_last"}
        x = tf_keras.Input(PICTURES.shape[1:])
        y = x if channels_first else layers.Permute((2, 3, 1))(x)
        y = layers.ZeroPadding2D(((1, 0), (2, 1)), **layout)(y)
        y = layers.Conv2D(4, (3, 2), strides=(2, 1), **layout)(y)
        y = layers.ReLU()(layers.BatchNormalization(axis)(y))
        y += layers.DepthwiseConv2D(3, padding="same", **layout)(y)
        y = layers.Concatenate(axis)([y, layers.MaxPool2D((2, 3), 1, "same", **layout)(y)])
        y = layers.Conv2DTranspose(2, 3, strides=(1, 2), **layout)(y)
        y = layers.AveragePooling2D((1, 2), **layout)(y)
        model = tf_keras.Model(x, y if channels_first else layers.Permute((3, 1, 2))(y))
        for seed, weight in enumerate(model.weights):
            weight.assign(np.abs(noise(*weight.shape, seed=seed)))
        module.weights = model.weights
        return lambda x: model(x)

    return build


def cell_weights(gates: int, features: int, seed: int) -> list[Any]:
    """The two matrices and the two biases, with the gates in Keras's order."""
    shapes = [(features, gates * UNITS), (UNITS, gates * UNITS), (gates * UNITS,), (gates * UNITS,)]
    return [noise(*shape, seed=4 * seed + part) for part, shape in enumerate(shapes)]


def legacy_layer(mode: str, on_gpu: bool) -> Callable[[Any], Body]:
    """Keras's own cuDNN layer, and its own conversion of that layer's weights for the CPU."""

    def build(module: Any) -> Body:
        kinds = (CuDNNLSTM, layers.LSTM) if mode == "lstm" else (CuDNNGRU, layers.GRU)
        layer = kinds[0 if on_gpu else 1](UNITS, return_sequences=True)
        layer.build(SEQUENCES.shape)
        kernel, recurrent, *biases = cell_weights(4 if mode == "lstm" else 3, 3, 0)
        for_cudnn = [kernel, recurrent, np.concatenate(biases)]
        layer.set_weights(preprocess_weights_for_loading(layer, for_cudnn))
        module.weights = layer.weights
        return lambda x: layer(x)

    return build


def stack(mode: str, on_gpu: bool) -> Callable[[Any], Body]:
    """Two layers in both directions, over rows of unequal length."""
    gates, lengths = 4 if mode == "lstm" else 3, [5, 2]
    cells = [cell_weights(gates, 3 if cell < 2 else 2 * UNITS, cell) for cell in range(4)]

    def by_gate(parts: list[Any]) -> list[Any]:
        order = [0, 1, 2, 3] if mode == "lstm" else [1, 0, 2]
        return [np.split(part.T, gates)[gate] for part in parts for gate in order]

    def with_cudnn(x: Any) -> Any:
        kind = {"rnn_mode": mode, "direction": "bidirectional"}
        sizes = {"num_layers": 2, "num_units": UNITS, "input_size": 3, **kind}
        matrices = by_gate([part for cell in cells for part in cell[:2]])
        biases = by_gate([part for cell in cells for part in cell[2:]])
        packed = tf.raw_ops.CudnnRNNCanonicalToParams(weights=matrices, biases=biases, **sizes)
        parts = tf.raw_ops.CudnnRNNParamsToCanonical(params=packed, num_params=len(biases), **sizes)
        packed = tf.raw_ops.CudnnRNNCanonicalToParams(weights=parts[0], biases=parts[1], **sizes)
        length = tf.raw_ops.CudnnRNNParamsSize(T=tf.float32, S=tf.int32, **sizes)
        state = tf.zeros([4, 2, UNITS])
        y, last, *_ = tf.raw_ops.CudnnRNNV3(
            input=tf.transpose(x, [1, 0, 2]),
            input_h=state,
            input_c=state,
            params=tf.reshape(packed, length),
            sequence_lengths=lengths,
            **kind,
        )
        return {"last": last, "y": tf.transpose(y, [1, 0, 2])}

    def build(module: Any) -> Body:
        made = []
        for index, weights in enumerate(cells):
            layer = (layers.LSTM if mode == "lstm" else layers.GRU)(
                UNITS,
                return_sequences=True,
                return_state=True,
                go_backwards=index % 2 == 1,
                zero_output_for_mask=True,
            )
            layer.build(tf.TensorShape([None, 5, len(weights[0])]))
            biases = weights[2] + weights[3] if mode == "lstm" else np.stack(weights[2:])
            layer.set_weights([*weights[:2], biases])
            made.append(layer)
        module.weights = [layer.weights for layer in made]

        def with_keras(x: Any) -> Any:
            last = []
            for pair in (made[:2], made[2:]):
                forth, back = (layer(x, mask=tf.sequence_mask(lengths)) for layer in pair)
                x = tf.concat([forth[0], back[0][:, ::-1]], 2)
                last += [forth[1], back[1]]
            return {"last": tf.stack(last), "y": x}

        return with_keras

    return (lambda _: with_cudnn) if on_gpu else build


def dropping(training: bool) -> Callable[[Any], Body]:
    def build(module: Any) -> Body:
        parts = [layers.SpatialDropout1D(0.5), layers.LSTM(UNITS, dropout=0.3), layers.Dropout(0.2)]
        model = tf_keras.Sequential([layers.Input((5, 3)), *parts])
        model.set_weights(cell_weights(4, 3, 0)[:3])
        module.weights = model.weights
        return lambda x: model(x, training=training)

    return build


def from_file(x: Any) -> Any:
    return tf.cast(file_table().lookup(x), "float32")


def two_tables(x: Any) -> Any:
    return table().lookup(x) + from_file(x)


def twins(build: Callable[[bool], Callable[[Any], Body]], spec: Any) -> tuple[Maker, Maker]:
    return second(build(True), spec), second(build(False), spec)


PAIRS: dict[str, tuple[Maker, Maker]] = {
    "layout": twins(network, PICTURES),
    "lstm": twins(lambda gpu: legacy_layer("lstm", gpu), SEQUENCES),
    "gru": twins(lambda gpu: legacy_layer("gru", gpu), SEQUENCES),
    "lstm-stack": twins(lambda gpu: stack("lstm", gpu), SEQUENCES),
    "gru-stack": twins(lambda gpu: stack("gru", gpu), SEQUENCES),
    "tables": (first(two_tables, WORDS), first(two_tables, WORDS, FILLED)),
    "one-table": (
        first(two_tables, WORDS, lambda: v1.get_collection("table_initializer")[0]),
        first(two_tables, WORDS, FILLED),
    ),
    "table-2": (
        edited(second(keep_file_table, WORDS), forget_initializers),
        second(keep_file_table, WORDS),
    ),
    "dropout": twins(dropping, SEQUENCES),
    "keep-prob": (
        first(lambda x: v1.nn.dropout(-x, keep_prob=v1.placeholder("float32"))),
        first(tf.negative),
    ),
}


def answers(folder: Path) -> list[Any]:
    session = Session(folder)
    return session.run("serving_default", session.made_up_request("serving_default"))


def main(root: Path, launcher: str) -> None:
    root.mkdir(exist_ok=True)
    for name, (faulty, twin) in PAIRS.items():
        faulty(root / "faulty" / name)
        twin(root / "twins" / name)
        assert name == "dropout" or is_refused(root / "faulty" / name), name
    for passes in ("mend,remove-dropout", "mend,remove-dropout,serve"):
        warehouse, out = root / f"{passes}-run", root / passes
        job = ["optimize", f"{root}/faulty", "--out", str(warehouse), "--passes", passes]
        subprocess.run([launcher, *job, "--strict"], check=True)
        subprocess.run([launcher, "export", warehouse, "--to", out], check=True)
        for name in PAIRS:
            pairs = zip(answers(out / name), answers(root / "twins" / name), strict=True)
            for mended, twin_answer in pairs:
                np.testing.assert_allclose(mended, twin_answer, 1e-4, 1e-5, err_msg=name)
            tf.saved_model.load(str(out / name))
            print("same", name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
