"""Makes the example models beside this file. Needs TensorFlow 2.19."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

HERE = Path(__file__).parent
RANDOM = np.random.default_rng(0)
v1 = tf.compat.v1


def weights(name: str, *shape: int, low: float = -1) -> tf.Tensor:
    """A constant as freezing leaves it: behind the Identity that once read the variable."""
    values = RANDOM.uniform(low, 1, shape).astype(np.float32)
    return tf.identity(tf.constant(values, name=name), name=f"{name}/read")


def batch_norm() -> None:
    """A frozen image classifier, with a debugging node left in."""
    x = v1.placeholder(tf.float32, [None, 8, 8, 3], name="image")
    for layer, (inputs, outputs) in enumerate([(3, 4), (4, 4)]):
        with tf.name_scope(f"conv{layer}"):
            x = tf.nn.conv2d(x, weights("kernel", 3, 3, inputs, outputs), 1, "SAME")
            moments = [weights(name, outputs, low=0.5) for name in ("gamma", "beta", "mean", "var")]
            x = tf.nn.relu(v1.nn.fused_batch_norm(x, *moments, is_training=False)[0])
    x = tf.debugging.check_numerics(tf.reduce_mean(x, [1, 2]), "features")
    logits = tf.nn.bias_add(tf.matmul(x, weights("dense", 4, 2)), weights("bias", 2))
    tf.nn.softmax(logits, name="probabilities")


def while_loop() -> None:
    """Ten steps of a recurrent cell, as a TensorFlow 1 loop."""
    v1.disable_control_flow_v2()
    start = v1.placeholder(tf.float32, [None, 4], name="state")
    cell = weights("cell", 4, 4)
    _, state = tf.while_loop(
        lambda step, _: step < 10,
        lambda step, state: (step + 1, tf.tanh(tf.matmul(state, cell))),
        (0, start),
    )
    tf.identity(state, name="final_state")
    v1.enable_control_flow_v2()


def input_pipeline() -> None:
    """Reads numbers from a text file, and scales and batches them."""
    lines = tf.data.TextLineDataset(v1.placeholder(tf.string, [], name="file"))
    batches = lines.map(lambda line: tf.strings.to_number(line) / 255).batch(4)
    iterator = v1.data.make_initializable_iterator(batches)
    tf.identity(iterator.get_next(), name="batch")


class Regressor(tf.Module):
    """A SavedModel with its weights in variables."""

    def __init__(self) -> None:
        self.kernel = tf.Variable(RANDOM.uniform(-1, 1, (4, 1)).astype(np.float32))
        self.bias = tf.Variable([0.5])

    @tf.function(input_signature=[tf.TensorSpec([None, 4], tf.float32, name="features")])
    def predict(self, features: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"score": tf.sigmoid(tf.matmul(features, self.kernel) + self.bias)}


def write_graph(build: Callable[[], None], name: str) -> None:
    with tf.Graph().as_default() as graph:
        build()
    tf.io.write_graph(graph.as_graph_def(), str(HERE), name, as_text=name.endswith(".pbtxt"))


def main() -> None:
    write_graph(batch_norm, "batch_norm.pbtxt")
    write_graph(while_loop, "while_loop.pb")
    write_graph(input_pipeline, "input_pipeline.pbtxt")
    model, folder = Regressor(), HERE / "regressor"
    shutil.rmtree(folder, ignore_errors=True)
    tf.saved_model.save(model, str(folder), signatures=model.predict)
    (folder / "assets").rmdir()


if __name__ == "__main__":
    main()
