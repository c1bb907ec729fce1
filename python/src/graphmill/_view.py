"""A model's drawing, for a notebook or a file."""

from __future__ import annotations

import html
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from . import _flags, _launcher
from ._flags import Flag, PathLike


@dataclass(frozen=True)
class View:
    """One offline page. As the value of a cell, Jupyter shows it inline."""

    html: str = field(repr=False)
    height: int

    def _repr_html_(self) -> str:
        # The sandbox keeps the page's scripts and styles apart from the notebook's.
        return (
            f'<iframe title="Graphmill view" sandbox="allow-scripts" width="100%" '
            f'height="{self.height:d}" style="border: 1px solid #c3ccd6" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


def view(
    model: PathLike,
    other: PathLike | None = None,
    *,
    to: PathLike | None = None,
    height: int = 640,
    **flags: Flag,
) -> View:
    """Draws a model, or with `other` or `passes` before and after. It needs no Spark session.

    Args:
        to: A file to write the page to as well.
        height: Of the page in a notebook, in pixels.
    """
    models = [os.fspath(path) for path in (model, other) if path is not None]
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "view.html") if to is None else Path(to)
        _launcher.run(_flags.arguments("view", models, {"to": page, **flags}))
        return View(page.read_text(encoding="utf-8"), height)
