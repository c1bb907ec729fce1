"""Writes graphs with one oddity each, and prints which of them TensorFlow loads and runs.

    load_faults.py FOLDER

Each oddity goes in four places, in a plain graph and in a SavedModel. A line has the file's path in
FOLDER, the rule that is about the oddity, and the loaders that refuse the file. A SavedModel in a
folder named `served` is loaded as a server loads it, with the oddity in two more places.
"""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from c_session import RefusedError, run_unimported
from google.protobuf import text_format
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework import op_def_registry

v1 = tf.compat.v1
Loader = Callable[[Path], None]
FLOAT, INT = "type: DT_FLOAT", "type: DT_INT32"
SQUARE = "shape { dim { size: 2 } dim { size: 2 } }"
PLACES = ("output", "unused-node", "used-function", "unused-function")
SERVER_PLACES = (*PLACES, "unused-call-of-function", "dead-end-in-function")


def node(name: str, op: str, *inputs: str, **attrs: str | None) -> NodeDef:
    made = NodeDef(name=name, op=op, input=inputs)
    for key, value in ({"T": FLOAT} | attrs).items():
        if value is not None:
            text_format.Parse(value, made.attr[key])
    return made


def constant(name: str, value: object) -> NodeDef:
    made = NodeDef(name=name, op="Const")
    made.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))
    made.attr["dtype"].type = made.attr["value"].tensor.dtype
    return made


def named(name: str) -> list[NodeDef]:
    return [node(name, "Neg", "x"), node("y", "Neg", name)]


def enter(name: str, frame: str = "loop") -> NodeDef:
    return node(name, "Enter", "x", frame_name=f's: "{frame}"')


def loop(*more: NodeDef, reads: str = "^go", back: Sequence[str] = ()) -> list[NodeDef]:
    """A loop that ends at once."""
    flag = node("go", "Enter", "no", T="type: DT_BOOL", frame_name='s: "loop"', is_constant="b: 1")
    return [
        *(enter("in"), constant("no", False), flag, node("cond", "LoopCond", "go", T=None)),
        node("merge", "Merge", "in", "back", *back, N=f"i: {2 + len(back)}"),
        node("turn", "Switch", "merge", "cond", reads),
        *(node("back", "NextIteration", "turn:1"), node("y", "Exit", "turn"), *more),
    ]


def call(function: str) -> NodeDef:
    one = f"list {{ {FLOAT} }}"
    callee = f'func {{ name: "{function}" }}'
    return node("y", "PartitionedCall", "x", T=None, Tin=one, Tout=one, f=callee)


# Each computes y from x, which holds 2 by 2 floats.
ODDITIES: dict[str, dict[str, list[NodeDef]]] = {
    "unknown-op": {"custom": [node("y", "Custom", "x")], "sound": named("a")},
    "deprecated-op": {"retired": [node("y", "BatchMatrixInverse", "x")]},
    "invalid-attr": {
        "missing": [node("y", "Neg", "x", T=None)],
        "undeclared": [node("y", "Neg", "x", fast="b: true")],
        "type": [
            constant("a", 1),
            node("b", "Tanh", "a", T=INT),
            node("y", "Cast", "b", T=None, SrcT=INT, DstT=FLOAT),
        ],
        "string": [constant("a", [1.0, 2.0]), node("y", "BiasAdd", "x", "a", data_format='s: "W"')],
        "list-of-types": [node("y", "IdentityN", "x", T=FLOAT)],
        "kind": [node("y", "LeakyRelu", "x", alpha="i: 1")],
        "missing-setting": [constant("a", [[[[1.0]]]]), node("y", "SpaceToDepth", "a")],
        "too-small": [
            constant("a", [[[[1.0]]]]),
            node("y", "SpaceToDepth", "a", block_size="i: 1"),
        ],
        "short-list": [
            constant("a", [[[[1.0]]]]),
            node(
                "y",
                "MaxPool",
                "a",
                ksize="list { i: 1 }",
                strides="list { i: [1, 1, 1, 1] }",
                padding='s: "SAME"',
            ),
        ],
    },
    "dangling-input": {
        "input": [node("y", "Neg", "gone")],
        "control": [node("y", "Neg", "x", "^gone")],
        "port": [node("a", "Neg", "x"), node("y", "Neg", "a:1")],
        "too-few": [node("y", "AddV2", "x")],
        "too-many": [node("y", "Neg", "x", "x")],
        "control-first": [node("a", "Neg", "x"), node("y", "Neg", "^a", "x")],
        "colocation": [node("y", "Neg", "x", _class='list { s: "loc:@gone" }')],
        "function": [call("gone")],
    },
    "type-mismatch": {"int-for-float": [constant("a", 1), node("y", "AddV2", "x", "a")]},
    "illegal-name": {
        "underscore": named("_a"),
        "space": named("a b"),
        "slash-first": named("/a"),
        "dash-first": named("-a"),
        "angle": named("a>b"),
        "backslash": named("a\\b"),
        "accent": named("é"),
        "brackets": named("a[0]"),
        "twice": [node("a", "Neg", "x"), *named("a")],
    },
    "invalid-loop": {
        "cycle": [node("a", "Neg", "y"), node("y", "AddV2", "a", "x")],
        "in-and-out": [enter("a"), node("y", "Exit", "a")],
        "mixed-frames": [enter("a"), node("b", "AddV2", "a", "x"), node("y", "Exit", "b")],
        "two-frames": [
            enter("a"),
            enter("b", "other"),
            node("c", "AddV2", "a", "b"),
            node("y", "Exit", "c"),
        ],
        "exit-alone": [node("y", "Exit", "x")],
        "two-conditions": loop(node("again", "LoopCond", "go", T=None), reads="^again"),
        "two-back-edges": loop(node("back2", "NextIteration", "turn:1"), back=["back2"]),
        "while": loop(),
        "no-frame-name": [enter("a", ""), node("y", "Exit", "a")],
    },
    "shape-error": {
        "broadcast": [constant("a", [1.0, 2.0, 3.0]), node("y", "AddV2", "x", "a")],
        "constants": [constant("a", [[1.0, 2.0]]), node("y", "MatMul", "a", "a")],
        "reshape": [constant("a", [3]), node("y", "Reshape", "x", "a")],
        "stated": [node("y", "Neg", "x", _output_shapes="list { shape { dim { size: 3 } } }")],
        "stated-too-often": [
            node("y", "Neg", "x", _output_shapes=f"list {{ {SQUARE} shape {{}} }}")
        ],
        "stated-too-seldom": [node("y", "Neg", "x", _output_shapes="list {}")],
        "rank": [constant("a", [1.0]), node("y", "Cholesky", "a")],
    },
}


def as_function_input(text: str, nodes: list[NodeDef]) -> str:
    name, _, port = text.partition(":")
    if name == "x" or name.startswith("^"):
        return text
    definition = op_def_registry.get(next((n.op for n in nodes if n.name == name), "Neg"))
    outputs = [arg.name for arg in definition.output_arg] if definition else ["y"]
    if len(outputs) == 1:
        return f"{name}:{outputs[0]}:{port or 0}"
    return f"{name}:{outputs[int(port or 0)]}:0"


def graph_with(nodes: list[NodeDef], place: str) -> Any:
    graph = v1.GraphDef(versions={"producer": tf.version.GRAPH_DEF_VERSION})
    graph.node.append(node("x", "Placeholder", T=None, dtype=FLOAT, shape=SQUARE))
    if place.endswith("function"):
        function = graph.library.function.add()
        function.signature.name = "f"
        function.signature.input_arg.add(name="x", type="DT_FLOAT")
        function.signature.output_arg.add(name="result", type="DT_FLOAT")
        text_format.Parse(f"list {{ {SQUARE} }}", function.attr["_input_shapes"])
        function.node_def.extend(nodes)
        for inner in function.node_def:
            inner.input[:] = [as_function_input(text, nodes) for text in inner.input]
        function.ret["result"] = "x" if "dead-end" in place else as_function_input("y", nodes)
        nodes = [] if place == "unused-function" else [call("f")]
    graph.node.extend(nodes)
    graph.node.append(node("out", "Identity", "x" if place.startswith("unused") else "y"))
    return graph


def saved_model_of(graph: Any) -> SavedModel:
    model = SavedModel(saved_model_schema_version=1)
    meta = model.meta_graphs.add(graph_def=graph, meta_info_def={"tags": ["serve"]})
    signature = meta.signature_def["serving_default"]
    for tensors, name in ((signature.inputs, "x"), (signature.outputs, "out")):
        tensors[name].MergeFrom(
            v1.TensorInfo(name=f"{name}:0", dtype="DT_FLOAT", tensor_shape={"unknown_rank": True})
        )
    return model


def run_in_session(load: Callable[[Any], object]) -> None:
    with v1.Session(graph=tf.Graph()) as session:
        load(session)
        session.run("out:0", {"x:0": [[1, 2], [3, 4]]})


def import_graph_def(file: Path) -> None:
    run_in_session(
        lambda _: tf.import_graph_def(v1.GraphDef.FromString(file.read_bytes()), name="")
    )


def session_loader(file: Path) -> None:
    run_in_session(lambda session: v1.saved_model.load(session, ["serve"], str(file.parent)))


def saved_model_load(file: Path) -> None:
    tf.saved_model.load(str(file.parent)).signatures["serving_default"](x=tf.eye(2))


def server(file: Path) -> None:
    """In a process of its own, since TensorFlow aborts on some graphs that nothing has checked."""
    graph = SavedModel.FromString(file.read_bytes()).meta_graphs[0].graph_def.SerializeToString()
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(["tensorflow"])
    request = (graph, "x:0", np.eye(2, dtype="float32"), "out:0")
    process = forks.Process(target=run_unimported, args=request)
    process.start()
    process.join()
    if process.exitcode:
        raise RefusedError


def refuses(loader: Loader, file: Path) -> bool:
    try:
        loader(file)
    except Exception:  # the loaders raise whatever their insides do
        return True
    return False


def try_out(folder: Path, rule: str, case: str, content: Any, *loaders: Loader) -> None:
    file = folder / rule / case
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.SerializeToString())
    refusing = [loader.__name__ for loader in loaders if refuses(loader, file)]
    print("case", file.relative_to(folder), rule, *refusing, flush=True)


def main(folder: Path) -> None:
    for rule, oddities in ODDITIES.items():
        for name, nodes in oddities.items():
            for place in SERVER_PLACES:
                graph = graph_with(nodes, place)
                model, at = saved_model_of(graph), f"{name}/{place}"
                try_out(folder, rule, f"{at}/served/saved_model.pb", model, server)
                if place in PLACES:
                    try_out(folder, rule, f"{at}/graph.pb", graph, import_graph_def)
                    in_python = (session_loader, saved_model_load)
                    try_out(folder, rule, f"{at}/1/saved_model.pb", model, *in_python)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
