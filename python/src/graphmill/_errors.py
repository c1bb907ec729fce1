"""What a command writes to stderr, as exceptions and warnings."""

from __future__ import annotations

import re
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._runs import Run

WRONG_USAGE = 2
_WARNING = "Warning: "


class GraphmillError(Exception):
    """A command or a query failed.

    Attributes:
        code: The error code, such as `EMPTY_FILE`. For `strict`, it is the run's most frequent
            one. A failure that has none gets `USAGE` for a wrong call, and otherwise `FAILED`.
        exit_code: What the command line would exit with.
        run: The run, if it was written all the same, as when `strict` or `fail_on` fails it.
    """

    def __init__(self, message: str, exit_code: int = 1, run: Run | None = None) -> None:
        super().__init__(message)
        named = re.search(r"^\[([A-Z][A-Z0-9_.]+)]", message, re.MULTILINE)
        unnamed = "USAGE" if exit_code == WRONG_USAGE else "FAILED"
        self.code: str = named[1] if named else unnamed
        self.exit_code = exit_code
        self.run = run


class GraphmillWarning(UserWarning):
    """Something that a command warns of, such as outputs that it had to guess."""


def check(status: int, stderr: str, run: Run | None = None) -> None:
    """Passes a command's warnings on, and raises if it failed."""
    complaints = []
    for line in stderr.splitlines():
        if line.startswith(_WARNING):
            warnings.warn(line.removeprefix(_WARNING), GraphmillWarning, stacklevel=4)
        else:
            complaints.append(line.removeprefix("graphmill: "))
    if status == 0:
        return
    if not complaints and run is not None:  # --strict leaves it to the summary to say why.
        by_count = sorted(run.errors.items(), key=lambda entry: -entry[1])
        complaints = [f"[{code}] The errors table has {rows} of these." for code, rows in by_count]
    raise GraphmillError("\n".join(complaints), status, run)
