"""Writes a SavedModel of square dense layers with random weights, of about the size asked for.

make_dense_model.py FOLDER MEGABYTES [MEGABYTES_PER_LAYER]
"""

import math
import sys
from typing import Any

import numpy as np
import tensorflow as tf


def main(folder: str, megabytes: int, megabytes_per_layer: int = 16) -> None:
    width = math.isqrt(megabytes_per_layer * 1_000_000 // 4)
    random = np.random.default_rng(0)
    scale = math.sqrt(12 / width)  # keeps each layer's outputs near 1
    model = tf.Module()
    model.layers = [
        tf.Variable((random.random((width, width), np.float32) - 0.5) * scale)
        for _ in range(megabytes // megabytes_per_layer)
    ]

    def serve(x: Any) -> Any:
        for layer in model.layers:
            x = tf.tanh(x @ layer)
        return x

    inputs = [tf.TensorSpec([None, width], tf.float32, "x")]
    tf.saved_model.save(model, folder, tf.function(serve, inputs, autograph=False))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
