"""What the notebooks share: where the models and the package are, and a bar chart."""

import os
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
MODELS = Path(os.environ.get("GRAPHMILL_MODELS", ROOT / "examples")).resolve()

# Unless the package is installed, the notebooks use the copy beside them.
sys.path.append(str(ROOT / "python/src"))

import graphmill  # noqa: E402

__all__ = ["MODELS", "ROOT", "bars", "graphmill", "short"]

# Names come from models, and a dollar sign in one is no formula.
plt.rcParams["text.parse_math"] = False


def short(paths: "pd.Series[str]") -> "pd.Series[str]":
    """Paths without the folder of models."""
    return paths.str.removeprefix(f"{MODELS}/")


def bars(frame: pd.DataFrame, label: str, title: str) -> None:
    """A bar for each row and numeric column, with the first row on top."""
    if frame.empty:
        print(f"{title}: none")
        return
    axes = frame.plot.barh(x=label, title=title, figsize=(8, 1.5 + 0.35 * len(frame)), ylabel="")
    axes.invert_yaxis()
    plt.show()
