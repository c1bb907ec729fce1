"""Saves random models, and compares rewritten copies with them through both loaders.

usage: random_models.py save FOLDER FIRST_SEED COUNT
       random_models.py compare FOLDER REWRITTEN...

Even seeds give formulas, and odd ones give stacks of Keras layers. Run `save` with oneDNN off: it
records each model's answers, which `compare` then asks of the copies with oneDNN off or on. A
rewritten folder is named after its passes, and need not have every model. Only `default` has to
keep gradients.
"""

import os
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from layered_models import save_layered
from layered_source import layered_source
from model_source import WEIGHTS, source_of

v1 = tf.compat.v1
Tensor = tf.Tensor
Arrays = list[np.ndarray]
Pair = tuple[Tensor, Tensor]

# Between them, the steps take both branches of each condition on x.
STEPS = [np.float32([[0.7, -0.4], [0.2, 0.9]]), np.float32([[-0.3, 0.8], [-0.6, 0.1]])]
FIRST_WEIGHTS = [[[0.6, -0.8], [0.3, 1.1]], [[-0.9, 0.4], [0.7, 0.5]]]
TOLERANCE = 1e-4
# Rounding to int8 moves these shallow models by about 1%. A lost row moves them by far more.
INT8_TOLERANCE = 0.1
ONE_DNN = os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"


@tf.custom_gradient
def constant_with_gradient(a: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    return tf.ones([2, 2]), lambda upstream: 0.5 * upstream


@tf.custom_gradient
def steeper(a: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    return tf.identity(a), lambda upstream: 3.0 * upstream


@tf.custom_gradient
def swap_gradients(a: Tensor, b: Tensor) -> tuple[Tensor, Callable[[Tensor], Pair]]:
    return a * 1.0, lambda upstream: (tf.zeros_like(upstream), upstream)


def twice(step: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
    shared = tf.function(step, autograph=False)
    return shared(shared(a, b), b)


def loop(trips: int, step: Callable[[Tensor, Tensor], Pair], a: Tensor, b: Tensor) -> Pair:
    return tf.while_loop(
        lambda trip, a, b: trip < trips, lambda trip, a, b: (trip + 1, *step(a, b)), (0, a, b)
    )[1:]


def evaluate(seed: int, x: Tensor, weight: Callable[[int], Tensor], tick: Any) -> Tensor:
    return eval(source_of(seed), {**globals(), "x": x, "w": weight, "tick": tick})


def save_module(seed: int, folder: Path) -> None:
    model = tf.Module()
    model.weights = [tf.Variable(first) for first in FIRST_WEIGHTS[:WEIGHTS]]
    if "tick" in source_of(seed):
        model.count = tf.Variable(tf.zeros([2, 2]), trainable=False)

    def tick() -> Tensor:
        return tf.identity(model.count.assign_add(tf.fill([2, 2], 0.25)))

    def apply(x: Tensor) -> dict[str, Tensor]:
        return {"y": evaluate(seed, x, lambda index: model.weights[index].read_value(), tick)}

    model.apply = tf.function(apply, [tf.TensorSpec([2, 2])], autograph=False)
    tf.saved_model.save(model, str(folder), signatures=model.apply)


def save_session(seed: int, folder: Path) -> None:
    """As TensorFlow 1 did. A weight may be a reference, or be read through a second handle."""
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [2, 2])
        weights = []
        for index, first in enumerate(FIRST_WEIGHTS[:WEIGHTS]):
            style = seed // 8 // 3**index % 3
            variable = v1.Variable(first, name=f"w{index}", use_resource=style != 0)
            if style == 1:
                handle = tf.raw_ops.VarHandleOp(
                    dtype=tf.float32, shape=[2, 2], shared_name=f"w{index}"
                )
                variable = tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)
            weights.append(tf.identity(variable))
        # Nothing orders the effects in such a graph, so it has none.
        y = evaluate(seed, x, weights.__getitem__, lambda: x)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(folder), {"x": x}, {"y": y})


def session_values(folder: Path, steps: Arrays) -> Arrays:
    with tf.Graph().as_default(), v1.Session() as session:
        meta = v1.saved_model.load(session, ["serve"], str(folder))
        signature = meta.signature_def["serving_default"]
        x, y = signature.inputs["x"].name, signature.outputs["y"].name
        return [session.run(y, {x: step}) for step in steps]


def signature_values(model: Any, steps: Arrays) -> Arrays:
    return [model.signatures["serving_default"](x=tf.constant(x))["y"].numpy() for x in steps]


def gradients(model: Any, steps: Arrays) -> Arrays:
    """The values too, of the function that someone would fine-tune."""
    is_module = hasattr(model, "apply")
    apply = model.apply if is_module else model.signatures["serving_default"]
    weights = list(model.weights) if is_module else sorted(model.variables, key=lambda v: v.name)
    found = []
    for x in map(tf.constant, steps):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = apply(x=x)["y"]
            loss = tf.reduce_sum(y * [[1.0, 2.0], [3.0, 4.0]])
        found += [y, *tape.gradient(loss, [x, *weights], unconnected_gradients="zero")]
    return [tensor.numpy() for tensor in found]


def attempt(action: Callable[[], Any]) -> Any:
    """The result, or the error as text: TensorFlow raises all sorts for a model it cannot use."""
    try:
        return action()
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[-400:]


def observe(folder: Path, steps: Arrays, differentiate: bool) -> dict[str, Arrays | str]:
    """With oneDNN, a session stands for both loaders, since they fuse alike."""
    seen = {"session": attempt(lambda: session_values(folder, steps))}
    if not ONE_DNN:
        model = attempt(lambda: tf.saved_model.load(str(folder)))
        uses = {"signature": signature_values} | ({"gradients": gradients} if differentiate else {})
        for name, use in uses.items():
            seen[name] = model if isinstance(model, str) else attempt(partial(use, model, steps))
    return seen


def values_as_written(folder: Path, steps: Arrays) -> Arrays | str:
    """A second judge, for sums that cancel: the optimizer may regroup one graph and not another."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        return attempt(lambda: signature_values(tf.saved_model.load(str(folder)), steps))
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def difference(expected: Arrays, actual: Arrays | str, tolerance: float) -> str | None:
    if isinstance(actual, str):
        return actual
    if len(actual) != len(expected):
        return f"{len(expected)} results became {len(actual)}"
    for a, b in zip(expected, actual, strict=True):
        bound = tolerance * np.abs(a[np.isfinite(a)]).max(initial=1.0)
        if a.shape != b.shape or not np.allclose(a, b, rtol=0, atol=bound, equal_nan=True):
            worst = np.abs(a - b).max() if a.shape == b.shape else b.shape
            return f"off by {worst}, where {bound} is allowed: {a.ravel()[:6]}, {b.ravel()[:6]}"
    return None


def is_formula(seed: int) -> bool:
    return seed % 2 == 0


def record_of(originals: Path, seed: int) -> Path:
    return originals.with_name("answers") / str(seed)


def save(originals: Path, seed: int) -> None:
    folder = originals / str(seed)
    if is_formula(seed):
        steps = STEPS
        (save_session if seed % 8 == 6 else save_module)(seed, folder)
    else:
        steps = save_layered(seed, folder)
    record_of(originals, seed).parent.mkdir(exist_ok=True)
    answers = observe(folder, steps, differentiate=is_formula(seed))
    record_of(originals, seed).write_bytes(pickle.dumps((steps, answers)))


def verdicts(originals: Path, seed: int, rewritten: list[Path]) -> Iterator[str]:
    steps, expected = pickle.loads(record_of(originals, seed).read_bytes())
    tried = set()
    for folder in rewritten:
        graph = folder / str(seed) / "saved_model.pb"
        if not graph.exists() or graph.read_bytes() in tried:
            continue
        tried.add(graph.read_bytes())
        tolerance = INT8_TOLERANCE if "compress" in folder.name else TOLERANCE
        differentiate = is_formula(seed) and folder.name == "default"
        for use, actual in observe(graph.parent, steps, differentiate).items():
            if isinstance(expected[use], str):
                yield "original fails"
            elif not (fault := difference(expected[use], actual, tolerance)):
                yield f"{use} held"
            elif difference(
                expected[use], observe(originals / str(seed), steps, differentiate)[use], TOLERANCE
            ):
                # oneDNN fuses it wrongly, or only the process that saved it knew its gradient.
                yield "original differs here too"
            elif not isinstance(actual, str) and not difference(
                actual, values_as_written(originals / str(seed), steps), tolerance
            ):
                yield "held as the original is written"
            else:
                source = source_of(seed) if is_formula(seed) else layered_source(seed)
                print(f"seed {seed}, {folder.name}, {use}: {fault}\n  {source}")
                yield "faults"


def compare(originals: Path, rewritten: list[Path]) -> int:
    totals: Counter[str] = Counter()
    for seed in sorted(int(model.name) for model in originals.iterdir()):
        totals.update(verdicts(originals, seed, rewritten))
    print(dict(totals))
    # Models that TensorFlow cannot use would pass without showing anything.
    return 1 if totals["faults"] or totals["original fails"] > totals.total() / 4 else 0


def main(command: str, folder: str, *rest: str) -> int:
    tf.get_logger().setLevel("ERROR")
    if command == "compare":
        return compare(Path(folder), [Path(other) for other in rest])
    first, count = map(int, rest)
    for seed in range(first, first + count):
        save(Path(folder), seed)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
