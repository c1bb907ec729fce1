"""Runs TensorFlow's TFLite converter over ops, types and attributes, for `--target tflite`.

    sweep_tflite.py [OP ...]

Run it from the project's root. It rewrites the rows of these ops, or of all, in tflite-sweep.tsv.
Each op is converted in its plainest use with every choice of types, and then with one trait changed
at a time. TfliteTraits.java gives the same names to the traits of a node.
"""

import itertools
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from child_process import in_child
from tensorflow.core.framework import types_pb2
from tensorflow.lite.python import convert as lite_convert
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.python.framework import op_def_library, op_def_registry
from tflite_recipes import ANY, RECIPES, Data, Fixed, Input, Recipe, Weights

TABLE = Path("passes/src/main/resources/dev/graphmill/audit/targets/tflite-sweep.tsv")
HEADER = f"""\
# What the converter of TensorFlow {tf.__version__} made of each op. Written by sweep_tflite.py.
# result: of the op's plainest use; "builtin", "flex" or "refused".
# except: the traits that turn a builtin into something else, or the other way round.
op\ttypes\tresult\texcept
"""
TYPES = [
    tf.as_dtype(name)
    for name in "float32 int32 int64 float64 float16 bfloat16 bool string complex64 complex128"
    " int8 int16 uint8 uint16 uint32 uint64".split()
]
USUAL_RANK, RANKS, SIZE = 2, range(8), 4
MOST_TYPE_CHOICES = 256
OPS_PER_CONVERSION = 200
BUILTIN, FLEX, REFUSED = "builtin", "flex", "refused"


@dataclass(frozen=True)
class Case:
    op: str
    types: Mapping[str, Any]
    recipe: Recipe
    trait: str = ""
    rank: int = USUAL_RANK
    unknown_axes: slice | None = None
    fed_slot: int | None = None

    def with_attrs(self, trait: str, attrs: Mapping[str, object]) -> "Case":
        recipe = replace(self.recipe, attrs={**self.recipe.attrs, **attrs})
        return replace(self, trait=trait, recipe=recipe)

    def with_input(self, trait: str, slot: int, given: Input) -> "Case":
        inputs = [given if at == slot else old for at, old in enumerate(self.recipe.inputs)]
        return replace(self, trait=trait, recipe=replace(self.recipe, inputs=inputs))

    def shape_of(self, given: Data) -> tuple[int | None, ...]:
        return (SIZE,) * self.rank if given.shape is None else given.shape


def slots_of(case: Case, arg: Any) -> range:
    return range(int(str(case.recipe.attrs.get(arg.number_attr, 1))))


def make_input(case: Case, slot: int, dtype: Any) -> Any:
    given = case.recipe.inputs[slot]
    if isinstance(given, Data):
        shape: list[int | None] = [*case.shape_of(given)]
        if case.unknown_axes:
            shape[case.unknown_axes] = [None] * len(shape[case.unknown_axes])
        return tf.compat.v1.placeholder(dtype, shape)
    if isinstance(given, Weights):
        value = np.resize([3, 2, 1], given.shape)
    else:
        value = np.array(given.value(case.rank) if callable(given.value) else given.value)
    if slot == case.fed_slot:
        return tf.compat.v1.placeholder(dtype, value.shape)
    return tf.constant(value.astype(str if dtype == tf.string else dtype.as_numpy_dtype), dtype)


def add_to_graph(case: Case) -> Any:
    """Gives the op's first output."""
    definition, slots = op_def_registry.get(case.op), itertools.count()
    defaults = dict.fromkeys(a.name for a in definition.attr if a.HasField("default_value"))
    arguments: dict[str, Any] = {**defaults, **case.recipe.attrs, **case.types}
    for arg in definition.input_arg:
        dtype = case.types.get(arg.type_attr) or tf.as_dtype(arg.type)
        inputs = [make_input(case, next(slots), dtype) for _ in slots_of(case, arg)]
        arguments[arg.name] = inputs if arg.number_attr else inputs[0]
        for inferred in (arg.type_attr, arg.number_attr):
            arguments.pop(inferred, None)
    # A name of its own spares TensorFlow the search for a free one.
    name = f"op{tf.compat.v1.get_default_graph().version}"
    return op_def_library._apply_op_helper(case.op, name, **arguments)[2].outputs[0]


def results_in(flatbuffer: bytes) -> dict[str, str]:
    """By the name of each output: the worst kind of operator that it depends on."""
    model = schema.ModelT.InitFromPackedBuf(flatbuffer)
    needs: dict[int, set[str]] = {}
    for operator in model.subgraphs[0].operators or []:
        custom = model.operatorCodes[operator.opcodeIndex].customCode
        own = BUILTIN if not custom else FLEX if custom.startswith(b"Flex") else REFUSED
        kinds = {own}.union(*(needs.get(tensor, ()) for tensor in operator.inputs))
        needs.update(dict.fromkeys(operator.outputs, kinds))
    return {
        output.name.decode(): max(needs.get(output.tensorIndex, {BUILTIN}))
        for output in model.signatureDefs[0].outputs
    }


def convert(cases: Sequence[Case]) -> list[str | None]:
    """Converts the cases side by side in one model. None for one that TensorFlow finds invalid."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    outputs = {}
    with tf.Graph().as_default() as graph, tempfile.TemporaryDirectory() as folder:
        tf.compat.v1.placeholder(tf.float32, [1])
        for index, case in enumerate(cases):
            try:
                outputs[str(index)] = tf.identity(add_to_graph(case), f"out{index}")
            except (ValueError, TypeError, IndexError, tf.errors.OpError):
                continue
        if not outputs:
            return [None] * len(cases)
        fed = {op.name: op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"}
        with tf.compat.v1.Session() as session:
            tf.compat.v1.saved_model.simple_save(session, folder, fed, outputs)
        results = results_in(convert_saved_model(folder))
    return [results.get(str(index)) for index in range(len(cases))]


def convert_saved_model(folder: str) -> bytes:
    # from_saved_model would first load the model into Python, which takes most of the time.
    flatbuffer: bytes = lite_convert.convert_saved_model(
        saved_model_dir=folder,
        saved_model_version=1,
        saved_model_tags={"serve"},
        saved_model_exported_names=["serving_default"],
        target_ops={tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS},
        allow_custom_ops=True,
        enable_tflite_resource_variables=True,
    )
    return flatbuffer


def results_of(cases: Sequence[Case]) -> list[str | None]:
    """In a child process, as the converter may abort. A failure is narrowed down by halves."""
    if not cases:
        return []
    if len(cases) <= OPS_PER_CONVERSION:
        results = in_child(lambda: convert(cases))
        if results is not None:
            return results
        if len(cases) == 1:
            return [REFUSED]
    return results_of(cases[: len(cases) // 2]) + results_of(cases[len(cases) // 2 :])


def type_choices(definition: Any) -> list[dict[str, Any]]:
    choices = {}
    for attr in definition.attr:
        if attr.type == "type":
            allowed = attr.allowed_values.list.type
            types = [each for each in TYPES if not allowed or each.as_datatype_enum in allowed]
            is_index = attr.name != "T" and tf.float32 not in types and tf.int32 in types
            choices[attr.name] = [t for t in types if not is_index or t in (tf.int32, tf.int64)]
    every = itertools.islice(itertools.product(*choices.values()), MOST_TYPE_CHOICES)
    return [dict(zip(choices, types, strict=True)) for types in every]


def attribute_variants(case: Case) -> Iterator[Case]:
    for attr in op_def_registry.get(case.op).attr:
        name, given = attr.name, case.recipe.attrs.get(attr.name)
        if attr.type == "bool":
            flipped = not (attr.default_value.b if given is None else given)
            yield case.with_attrs(f"{name}={str(flipped).lower()}", {name: flipped})
        elif attr.type == "string":
            for value in {each.decode() for each in attr.allowed_values.list.s}:
                if value != (given or attr.default_value.s.decode()):
                    yield case.with_attrs(f"{name}={value}", {name: value} | laid_out(case, value))
        elif attr.type == "int" and name.endswith("_mask"):
            yield case.with_attrs(f"{name}>0", {name: 1})
        elif name in ("strides", "dilations", "ksize"):
            usual = given if isinstance(given, list) else [*attr.default_value.list.i]
            for axis in (axis for axis, size in enumerate(usual) if size == 1):
                changed = [*usual[:axis], 2, *usual[axis + 1 :]]
                yield case.with_attrs(f"{name}[{axis}]>1", {name: changed})


def laid_out(case: Case, data_format: str) -> dict[str, object]:
    window = case.recipe.attrs.get("ksize")
    if data_format.startswith("NC") and isinstance(window, list):
        return {"ksize": [1, 1, *window[1:-1]]}
    return {}


def input_names(case: Case) -> list[str]:
    return [arg.name for arg in op_def_registry.get(case.op).input_arg for _ in slots_of(case, arg)]


def variants(case: Case) -> list[Case]:
    found = [
        *attribute_variants(case),
        replace(case, trait="unknown=batch", unknown_axes=slice(1)),
        replace(case, trait="unknown=inner", unknown_axes=slice(1, -1), rank=3),
        replace(case, trait="unknown=last", unknown_axes=slice(-1, None)),
    ]
    inputs = case.recipe.inputs
    if ANY in inputs:
        found += [replace(case, trait=f"rank={n}", rank=n) for n in RANKS if n != USUAL_RANK]
    if inputs.count(ANY) > 1 and "N" not in case.recipe.attrs:
        for rank in RANKS[3:]:
            stretched = Data(tuple(SIZE if axis % 2 else 1 for axis in range(rank)))
            found.append(replace(case.with_input(f"broadcast={rank}", 1, stretched), rank=rank))
    for slot, (name, given) in enumerate(zip(input_names(case), inputs, strict=True)):
        if isinstance(given, Fixed | Weights):
            found.append(replace(case, trait=f"{name}=computed", fed_slot=slot))
        elif sum(isinstance(each, Data) for each in inputs) > 1:
            weights = Weights(tuple(size or SIZE for size in case.shape_of(given)))
            found.append(case.with_input(f"{name}=constant", slot, weights))
    others = case.recipe.others
    return [each for each in found if each.trait not in others] + [
        replace(case, trait=trait, recipe=recipe) for trait, recipe in others.items()
    ]


def recipe_of(definition: Any) -> Recipe | None:
    """An op with no recipe is tried on inputs of one shape, if it needs nothing more."""
    if definition.name in RECIPES:
        return RECIPES[definition.name]
    arguments = [*definition.input_arg, *definition.output_arg]
    opaque = (types_pb2.DT_RESOURCE, types_pb2.DT_VARIANT)
    plain = (
        0 < len(definition.input_arg) <= 3
        and definition.output_arg
        and not definition.is_stateful
        and not any(a.is_ref or a.number_attr or a.type_list_attr for a in arguments)
        and not any(a.type in opaque for a in arguments)
        and all(a.type == "type" or a.HasField("default_value") for a in definition.attr)
    )
    is_control_flow = definition.name in ("Switch", "Exit", "NextIteration", "LoopCond")
    return Recipe([ANY] * len(definition.input_arg)) if plain and not is_control_flow else None


def type_names(case: Case) -> str:
    names = (types_pb2.DataType.Name(each.as_datatype_enum) for each in case.types.values())
    return ",".join(name.removeprefix("DT_").lower() for name in names) or "-"


def rows_of(op: str) -> list[str]:
    definition = op_def_registry.get(op)
    recipe = recipe_of(definition)
    if recipe is None:
        return []
    cases = [Case(op, types, recipe) for types in type_choices(definition)]
    plain = [(case, got) for case, got in zip(cases, results_of(cases), strict=True) if got]
    # To save time, what fails is tried further only with the first types, and with strings, which
    # some kernels take in special cases.
    promising = any(result == BUILTIN for _, result in plain)
    changed = [
        variant
        for index, (case, result) in enumerate(plain)
        if result == BUILTIN or index == 0 or (promising and type_names(case).startswith("string"))
        for variant in variants(case)
    ]
    outcomes = list(zip(changed, results_of(changed), strict=True))
    rows = []
    for case, result in plain:
        exceptions = sorted(
            {
                variant.trait
                for variant, got in outcomes
                if got and variant.types is case.types and (got == BUILTIN) != (result == BUILTIN)
            }
        )
        rows.append(f"{op}\t{type_names(case)}\t{result}\t{','.join(exceptions) or '-'}\n")
    return rows


def main(chosen: Sequence[str]) -> None:
    ops = chosen or sorted(filter(op_def_registry.get, {*dir(tf.raw_ops), *RECIPES}))
    for op in ops:
        rows = rows_of(op)
        lines = TABLE.read_text().splitlines(keepends=True) if TABLE.exists() else []
        rows += [line for line in lines if not line.startswith(("#", "op\t", f"{op}\t"))]
        TABLE.write_text(HEADER + "".join(sorted(rows)))
        print(op, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
