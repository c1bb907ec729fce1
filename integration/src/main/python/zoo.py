"""Sets Graphmill's `inference` preset beside Grappler on frozen models, as Markdown.

    zoo.py TOOLS ZOO

TOOLS holds peers.py and check_cases.py; ZOO is what make_zoo.py wrote. Run it from the project's
root, after a build.
"""

import importlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

GRAPPLER_CALLS = 3
WARM_UP_STEPS = 5
TIMED_STEPS = 60


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def step_milliseconds(tools: Any, graphs: Sequence[Any], case: dict[str, Any]) -> list[float]:
    """The median step of each graph in a stock session. They take turns, to share any noise."""
    tf, rng = tools.tf, tools.np.random.default_rng(0)
    feeds = {name: tools.feed_value(spec, rng) for name, spec in case["feeds"].items()}
    with ExitStack() as sessions:
        steps = []
        for graph_def in graphs:
            with tf.Graph().as_default() as graph:
                tf.import_graph_def(graph_def, name="")
            session = sessions.enter_context(tf.compat.v1.Session(graph=graph))
            steps.append(partial(session.run, case["fetches"], feeds))
        rounds = [[seconds(step) for step in steps] for _ in range(WARM_UP_STEPS + TIMED_STEPS)]
    return [1000 * statistics.median(times) for times in zip(*rounds[WARM_UP_STEPS:], strict=True)]


def rewrite_warm(cases: dict[Path, dict[str, Any]], out: Path) -> list[float]:
    command = ["integration/benchmark", "dev.graphmill.integration.micro.WarmRewrite", "inference"]
    for folder, case in cases.items():
        command += [str(folder / "input.pb"), ",".join(case["fetches"]), str(out / folder.name)]
    return [float(line) for line in subprocess.check_output(command, text=True).split()]


def main(tools_folder: str, zoo: str) -> None:
    sys.path.insert(0, tools_folder)
    tools = importlib.import_module("check_cases")
    paths = sorted(Path(zoo).glob("*/case.json"))
    cases = {path.parent: json.loads(path.read_text()) for path in paths}
    print("| Model | Nodes | Megabytes | Step, ms | Optimizing, ms |\n|---|--:|--:|--:|--:|")
    speed_ups = []
    with tempfile.TemporaryDirectory() as out:
        times = rewrite_warm(cases, Path(out))
        for (folder, case), ours in zip(cases.items(), times, strict=True):
            original = tools.load(folder / "input.pb")
            grappler = partial(tools.grappler, original, [*case["fetches"], *case["feeds"]])
            theirs = statistics.median(seconds(grappler) for _ in range(GRAPPLER_CALLS))
            graphs = [original, grappler(), tools.load(Path(out, folder.name))]
            cells = [
                folder.name,
                " / ".join(str(len(tools.all_nodes(graph))) for graph in graphs),
                " / ".join(f"{graph.ByteSize() / 1e6:.2f}" for graph in graphs),
                " / ".join(f"{step:.2f}" for step in step_milliseconds(tools, graphs, case)),
                f"{1000 * theirs:.0f} / {1000 * ours:.1f}",
            ]
            print("| " + " | ".join(cells) + " |", flush=True)
            speed_ups.append(theirs / ours)
    print("\nEach cell: the original (but for the last column) / Grappler / Graphmill.")
    print(f"Graphmill optimizes {statistics.geometric_mean(speed_ups):.1f} times as fast.")


if __name__ == "__main__":
    main(*sys.argv[1:3])
