"""Builds three large models in spellings that the production zoo lacks, with warm-up requests.

    make_second_zoo.py TOOLS OUT_DIR

TOOLS holds make_production_zoo.py, whose helpers and layout these share.

    einsum_encoder   a transformer with Keras 3's attention, which reads its first token
    column_ranker    Keras 2's DenseFeatures over 40 columns of padded strings
    masked_tagger    two masked Keras 2 LSTMs, which give an answer for every token
"""

import importlib
import sys
from functools import partial
from pathlib import Path
from typing import Any


def einsum_encoder(zoo: Any, folder: str) -> dict[str, Any]:
    layers = zoo.keras.layers
    ids = zoo.keras.Input((96,), dtype="int32")
    x = layers.Embedding(20_000, 512)(ids)
    for _ in range(6):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(8, 64)(x, x))
        hidden = layers.EinsumDense("abc,cd->abd", (None, 2048), "gelu", bias_axes="d")(x)
        x = layers.LayerNormalization()(x + layers.Dense(512)(hidden))
    model = zoo.keras.Model(ids, layers.Dense(4)(x[:, 0]))
    zoo.calibrate(model)
    spec = zoo.tf.TensorSpec((None, 96), zoo.tf.int32, "ids")
    zoo.export(model, lambda tokens: {"logits": model(tokens, training=False)}, [spec], folder)
    return {"ids": zoo.tokens(96, 20_000)[: zoo.SLOW_ROWS]}


def column_ranker(zoo: Any, folder: str) -> dict[str, Any]:
    column, layers = zoo.tf.feature_column, zoo.legacy.layers
    inputs, feeds, columns = {}, {}, []
    for index, name in enumerate(zoo.words("f", range(40))):
        if index % 4:
            ids = column.categorical_column_with_hash_bucket(name, 20_000)
        else:
            words = zoo.words("v", range(2000))
            ids = column.categorical_column_with_vocabulary_list(name, words)
        columns.append(column.embedding_column(ids, 32, "sqrtn" if index % 2 else "mean"))
        inputs[name] = zoo.legacy.Input((3,), dtype="string", name=name)
        numbers = zoo.RNG.integers(-1500, 2500, 3 * zoo.ROWS)
        values = zoo.strings(f"v{number}" if number >= 0 else "" for number in numbers)
        feeds[name] = values.reshape(zoo.ROWS, 3)
    x = layers.Dense(256, "relu")(layers.DenseFeatures(columns)(inputs))
    model = zoo.legacy.Model(inputs, layers.Dense(1, "sigmoid", name="click")(x))
    zoo.calibrate(model)
    model.save(folder)
    return feeds


def masked_tagger(zoo: Any, folder: str) -> dict[str, Any]:
    layers = zoo.legacy.layers
    ids = zoo.legacy.Input((None,), dtype="int32", name="ids")
    x = layers.Embedding(60_000, 320, mask_zero=True)(ids)
    for _ in range(2):
        x = layers.LSTM(256, return_sequences=True)(x)
    model = zoo.legacy.Model(ids, layers.Dense(12, name="tags")(x))
    zoo.calibrate(model)
    model.save(folder)
    lengths = zoo.RNG.integers(30, 80, (zoo.ROWS, 1))
    return {"ids": (1 + zoo.tokens(100, 59_999)) * (zoo.np.arange(100) < lengths)}


def main(tools: str, out: str) -> None:
    sys.path.insert(0, tools)
    zoo = importlib.import_module("make_production_zoo")
    for recipe in (einsum_encoder, column_ranker, masked_tagger):
        zoo.write(recipe.__name__, partial(recipe, zoo), Path(out))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
