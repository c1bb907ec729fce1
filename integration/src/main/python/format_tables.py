"""Write the lists of Keras's own names and of TFLite's operators.

Run it from the project's root, with TensorFlow, Keras 3 and tf-keras installed.
"""

import sys
from pathlib import Path

import keras
import tensorflow as tf
import tf_keras
from tensorflow.lite.python.schema_py_generated import BuiltinOperator
from tensorflow.python.feature_column import serialization

RESOURCES = Path("passes/src/main/resources/dev/graphmill/io")

# Layers of these kinds call a function that their config names, or are left to the reader to judge.
NOT_PLAIN = {"JaxLayer", "FlaxLayer", "Lambda", "TFSMLayer", "TorchModuleWrapper"}
NOT_OBJECTS = {"get", "serialize", "deserialize"}
CLASS_PACKAGES = (
    "layers",
    "models",
    "engine",
    "initializers",
    "regularizers",
    "constraints",
    "optimizers",
    "losses",
    "metrics",
    "ops",
    "dtype_policies",
    "mixed_precision",
    "quantizers",
    "applications",
    "feature_column",
    "legacy.layers",
    "legacy.losses",
)


def keras_names() -> set[str]:
    # Keras 2 builds feature columns with TensorFlow's own classes.
    names: set[str] = {column.__name__ for column in serialization._FEATURE_COLUMNS}
    for library in (keras, tf_keras):
        packages = tuple(f"{library.__name__}.src.{package}" for package in CLASS_PACKAGES)
        for name, module in list(sys.modules.items()):
            if name.startswith(packages):
                classes = (value for value in vars(module).values() if isinstance(value, type))
                names |= {
                    one.__name__
                    for one in classes
                    if one.__module__ == name and hasattr(one, "get_config")
                }
        for public in (
            library.activations,
            library.losses,
            library.metrics,
            library.layers,
            library.initializers,
        ):
            names |= {name for name, value in vars(public).items() if callable(value)}
    return {name for name in names if not name.startswith("_")} - NOT_PLAIN - NOT_OBJECTS


def write(path: Path, comment: str, names: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([f"# {comment} Written by format_tables.py.", "name", *names, ""]))


def main() -> None:
    write(
        RESOURCES / "keras/keras-names.tsv",
        f"The classes and functions of Keras {keras.__version__} and tf-keras"
        f" {tf_keras.__version__} (Apache-2.0).",
        sorted(keras_names()),
    )
    by_code = {code: name for name, code in vars(BuiltinOperator).items() if name.isupper()}
    write(
        RESOURCES / "tflite/operators.tsv",
        f"The builtin operators of TFLite {tf.__version__} (Apache-2.0), by their codes.",
        [by_code[code] for code in range(len(by_code))],
    )


if __name__ == "__main__":
    main()
