"""Write the small registry that the audit's tests read, with what Keras says of each model.

Run it from the project's root, with TensorFlow, Keras 3 and tf-keras installed.
The code in its models is harmless.
"""

import json
import shutil
import tempfile
from pathlib import Path

import h5py
import keras
import tensorflow as tf
import tf_keras

TARGET = "passes/src/test/resources/registry"


def convolutional(k):
    layers = k.layers
    return k.Sequential(
        [
            k.Input((6, 6, 3)),
            layers.Conv2D(12, 3),
            layers.BatchNormalization(),
            layers.Dropout(0.2),
            layers.GlobalAveragePooling2D(),
            layers.Dense(2),
        ]
    )


def recurrent(k):
    return k.Sequential([k.Input((7,)), k.layers.Embedding(9, 4, mask_zero=True), k.layers.GRU(3)])


def save(model, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.suffix or isinstance(model, tf_keras.Model):
        model.save(str(target))
    else:
        model.export(str(target))


def to_tflite(saved_model, target):
    converter = tf.lite.TFLiteConverter.from_saved_model(str(saved_model))
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    target.write_bytes(converter.convert())


def sound_models(root):
    facts = {}
    work = {convolutional: 4 * 4 * 27 * 12 + 12 * 2, recurrent: 7 * (4 + 3) * 9}
    for recipe, multiply_adds in work.items():
        for k, form in (
            (keras, "-3/saved_model.pb"),
            (tf_keras, "-2/saved_model.pb"),
            (tf_keras, ".h5"),
            (keras, ".keras"),
        ):
            if recipe is recurrent and form.startswith("-2"):
                continue  # Its traces are large.
            model, name = recipe(k), recipe.__name__ + form
            model.compile("adam", "mse", metrics=["mae"])
            rows = tf.ones([2, *model.input_shape[1:]])
            model.fit(rows, model(rows) + 1, verbose=0)
            save(model, root / name.removesuffix("/saved_model.pb"))
            facts[name] = {
                "parameters": model.count_params(),
                "multiply_adds": multiply_adds if "/" in form else None,
            }
    for form in (".keras", ".h5"):
        layer = keras.layers.Dense(4, dtype="bfloat16", name="é")
        model = keras.Sequential([keras.Input([3]), layer])
        save(model, root / f"bfloat16{form}")
        facts[f"bfloat16{form}"] = {"parameters": model.count_params(), "multiply_adds": None}
    to_tflite(root / "convolutional-2", root / "convolutional.tflite")
    facts["convolutional.tflite"] = {"multiply_adds": work[convolutional]}
    return facts


def versions(root):
    """Two builds of one model, so that their layers and functions have other numbers."""
    for version in (1, 2):
        keras.utils.set_random_seed(0)
        model = convolutional(keras)
        model.layers[-1].bias.assign([0, version])
        for form in ("", ".keras", ".h5"):
            save(model, root / f"{version}{form}")


def lose_a_kernel(root, sound):
    with h5py.File(shutil.copy(sound / "convolutional.h5", root / "lost-kernel.h5"), "a") as file:
        layer = next(name for name in file["model_weights"] if name.startswith("dense"))
        del file[f"model_weights/{layer}/{layer}/kernel:0"]
    with tempfile.TemporaryDirectory() as scratch:
        shutil.unpack_archive(sound / "convolutional.keras", scratch, "zip")
        with h5py.File(f"{scratch}/model.weights.h5", "a") as file:
            del file["layers/dense/vars/0"]
        shutil.move(shutil.make_archive(root / "lost", "zip", scratch), root / "lost-kernel.keras")
        Path(scratch, "model.weights.h5").unlink()
        shutil.copytree(scratch, root / "lost-file")


def flagged_models(root, sound):
    double = eval("lambda x: x * 2")  # Keras stores the name of the file that a function is in.
    for k, name in ((keras, "lambda.keras"), (tf_keras, "lambda.h5"), (tf_keras, "lambda")):
        inner = k.Sequential(
            [k.Input((3, 4)), k.layers.TimeDistributed(k.layers.Lambda(double, name="double"))]
        )
        save(k.Sequential([k.Input((3, 4)), inner]), root / name)
    for name in ("link", "storage", "virtual"):
        with h5py.File(shutil.copy(sound / "recurrent.h5", root / f"{name}.h5"), "a") as file:
            group = file["model_weights"]
            if name == "link":
                group["other"] = h5py.ExternalLink("other.h5", "/values")
            elif name == "storage":
                group.create_dataset("other", (4,), "f4", external=[("other.bin", 0, 16)])
            else:
                layout = h5py.VirtualLayout((4,), "f4")
                layout[:] = h5py.VirtualSource("other.h5", "values", (4,))
                group.create_virtual_dataset("other", layout)
    with h5py.File(root / "compressed-nan.h5", "w", libver="latest", userblock_size=512) as file:
        file.create_dataset("layers/dense/vars/0", data=[float("nan")] * 40, compression="gzip")
    with tempfile.TemporaryDirectory() as scratch:
        module = tf.Module()
        module.serve = tf.function(tf.io.read_file, input_signature=[tf.TensorSpec([], tf.string)])
        tf.saved_model.save(module, scratch, signatures=module.serve)
        to_tflite(scratch, root / "reads.tflite")
    lose_a_kernel(root, sound)
    layers = keras.Sequential([keras.Input([2]), keras.layers.Dense(2)])
    module = tf.Module()
    module.layers = layers
    module.serve = tf.function(lambda x: layers(x), input_signature=[tf.TensorSpec([None, 2])])
    tf.saved_model.save(module, str(root / "unrestored"), signatures=module.serve)


with tempfile.TemporaryDirectory() as folder:
    registry = Path(folder)
    (registry / "facts.json").write_text(json.dumps(sound_models(registry / "sound"), indent=1))
    versions(registry / "versions")
    flagged_models(registry / "flagged", registry / "sound")
    shutil.make_archive(TARGET, "zip", registry)
