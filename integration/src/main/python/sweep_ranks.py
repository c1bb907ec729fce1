"""Asks TensorFlow's shape functions what each op demands and promises, for `shape-error`.

    sweep_ranks.py

Run it from the project's root. It rewrites op-ranks.tsv. One input at a time gets each rank, while
nothing is known of the others. A rank is allowed if it is with any choice of the op's flags.
"""

import itertools
from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path
from typing import Any

import tensorflow as tf
from child_process import in_child
from tensorflow.python.framework import op_def_library, op_def_registry

TABLE = Path("passes/src/main/resources/dev/graphmill/facts/shape/op-ranks.tsv")
HEADER = f"""\
# What the shape functions of TensorFlow {tf.__version__} say of each op. Written by sweep_ranks.py.
# It holds for any flags and types, while the op's other attributes have their defaults.
# inputs: for each argument the ranks up to 6 that it may have, or * for all.
# outputs: their shapes whatever the inputs are, or * for any.
op\tinputs\toutputs
"""
RANKS = range(7)
MOST_FLAGS = 4


def settings(definition: Any) -> Iterator[dict[str, Any]]:
    """None if the op needs an attribute that cannot be made up. Lists are as short as allowed."""
    # A count of outputs is not made up, since it may dictate the rank of an input.
    counts = {arg.number_attr for arg in definition.input_arg}
    attrs: dict[str, Any] = {}
    for attr in definition.attr:
        allowed = attr.allowed_values.list.type
        if attr.type == "type":
            attrs[attr.name] = tf.as_dtype(attr.default_value.type or [*allowed, 1][0])
        elif attr.type == "list(type)":
            attrs[attr.name] = [tf.as_dtype([*allowed, 1][0])] * attr.minimum
        elif attr.name in counts:
            attrs[attr.name] = attr.minimum
        elif attr.HasField("default_value") or attr.type == "bool":
            attrs[attr.name] = None
        elif attr.type == "list(shape)":
            attrs[attr.name] = [tf.TensorShape(None)] * attr.minimum
        else:
            return
    flags = [attr.name for attr in definition.attr if attr.type == "bool"]
    if len(flags) <= MOST_FLAGS:
        for values in itertools.product((False, True), repeat=len(flags)):
            yield attrs | dict(zip(flags, values, strict=True))


def is_list(arg: Any) -> bool:
    return bool(arg.number_attr or arg.type_list_attr)


def make_input(dtype: Any, shape: list[None] | None, constant: bool) -> Any:
    """Some ops take a scalar only if it is the -1 that stands for an unknown shape."""
    if constant and shape == [] and dtype in (tf.int32, tf.int64):
        return tf.constant(-1, dtype)
    return tf.compat.v1.placeholder(dtype, shape)


def output_shapes(
    definition: Any, attrs: dict[str, Any], ranks: dict[str, int], constant: bool = False
) -> list[Any] | None:
    """None if TensorFlow refuses inputs of these ranks."""
    arguments = dict(attrs)
    with tf.Graph().as_default():
        for arg in definition.input_arg:
            types = attrs.get(arg.type_list_attr)
            if types is None:
                types = [attrs.get(arg.type_attr, arg.type)] * attrs.get(arg.number_attr, 1)
            shape = [None] * ranks[arg.name] if arg.name in ranks else None
            inputs = [make_input(tf.as_dtype(dtype), shape, constant) for dtype in types]
            arguments[arg.name] = inputs if is_list(arg) else inputs[0]
            for inferred in (arg.type_attr, arg.type_list_attr, arg.number_attr):
                arguments.pop(inferred, None)
        try:
            op = op_def_library._apply_op_helper(definition.name, None, **arguments)[2]
        except (ValueError, TypeError, NotImplementedError):
            return None
        return [output.shape for output in op.outputs]


def outputs_by_rank(
    definition: Any, choices: list[dict[str, Any]], arg: Any
) -> dict[int, list[Any]]:
    """For each rank that the argument may have, the output shapes of every try."""
    found: dict[int, list[Any]] = {}
    for rank, attrs in itertools.product(() if is_list(arg) else RANKS, choices):
        for constant in {False, rank == 0}:
            shapes = output_shapes(definition, attrs, {arg.name: rank}, constant)
            if shapes is not None:
                found.setdefault(rank, []).append(shapes)
    return found


def text_of(shape: Any) -> str:
    sizes = ("?" if size is None else str(size) for size in (shape if shape.rank else ()))
    return "*" if shape.rank is None else f"[{' '.join(sizes)}]"


def row_of(definition: Any) -> str:
    choices = list(settings(definition))
    plain = [output_shapes(definition, attrs, {}) for attrs in choices]
    if not choices or None in plain:
        return ""
    tried = [outputs_by_rank(definition, choices, arg) for arg in definition.input_arg]
    inputs = ["".join(map(str, ranks)) if 0 < len(ranks) < len(RANKS) else "*" for ranks in tried]
    accepted = [shapes for ranks in tried for tries in ranks.values() for shapes in tries]
    outputs = [
        text_of(reduce(tf.TensorShape.most_specific_compatible_shape, shapes))
        for shapes in zip(*plain, *accepted, strict=True)
    ]
    # The outputs of these depend on lists, whose length was made up.
    if any(map(is_list, (*definition.input_arg, *definition.output_arg))) or any(
        attr.type == "list(shape)" for attr in definition.attr
    ):
        outputs = []
    if set(inputs + outputs) <= {"*"}:
        return ""
    return f"{definition.name}\t{','.join(inputs) or '-'}\t{','.join(outputs) or '-'}\n"


def main() -> None:
    definitions = filter(None, map(op_def_registry.get, dir(tf.raw_ops)))
    # A placeholder cannot stand for a reference.
    by_value = (
        op for op in definitions if not any(a.is_ref for a in (*op.input_arg, *op.output_arg))
    )
    rows = (in_child(partial(row_of, op)) or "" for op in by_value)
    TABLE.write_text(HEADER + "".join(rows))


if __name__ == "__main__":
    main()
