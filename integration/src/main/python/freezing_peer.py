"""What a user would run in place of `optimize --passes serve`, on every core.

    freezing_peer.py TOOLS REGISTRY OUT

Loads each SavedModel under REGISTRY, freezes each signature with TensorFlow's own converter, runs
Grappler on it as TOOLS/peers.py does, and writes the graph under OUT.
"""

import importlib
import multiprocessing
import sys
from functools import partial
from pathlib import Path


def freeze(tools: str, registry: Path, out: Path, model: Path) -> int:
    """Returns how many signatures it wrote."""
    if tools not in sys.path:
        sys.path.append(tools)
    peers = importlib.import_module("peers")
    # Only the workers load TensorFlow: its threads would not survive a fork.
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    loaded = tf.saved_model.load(str(model))
    target = out / model.relative_to(registry)
    target.mkdir(parents=True, exist_ok=True)
    for name, signature in loaded.signatures.items():
        frozen = convert_variables_to_constants_v2(signature)
        endpoints = [tensor.op.name for tensor in (*frozen.inputs, *frozen.outputs)]
        graph = peers.grappler(frozen.graph.as_graph_def(), endpoints)
        (target / f"{name}.pb").write_bytes(graph.SerializeToString())
    return len(loaded.signatures)


def main(tools: str, registry: Path, out: Path) -> None:
    # The largest graphs go first, so that the cores finish together.
    graphs = sorted(registry.rglob("saved_model.pb"), key=lambda file: -file.stat().st_size)
    with multiprocessing.Pool() as pool:
        work = partial(freeze, tools, registry, out)
        signatures = sum(pool.imap_unordered(work, [graph.parent for graph in graphs]))
    print(f"Froze {signatures} signatures of {len(graphs)} models")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
