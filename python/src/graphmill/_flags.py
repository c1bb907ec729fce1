"""Keywords as command-line flags. The command checks them, so none is listed here."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

PathLike = str | os.PathLike[str]
Scalar = PathLike | bool | int | float
Flag = Scalar | Iterable[Scalar] | Mapping[str, Scalar] | None


def text(value: Scalar) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def name(keyword: str) -> str:
    """`fail_on` is `--fail-on`, and `with_` is `--with`."""
    return "--" + keyword.rstrip("_").replace("_", "-")


def values(flag: Flag) -> list[str]:
    """A list repeats its flag, and a dict gives one KEY=VALUE for each entry."""
    if flag is None:
        return []
    if isinstance(flag, Mapping):
        return [f"{key}={text(value)}" for key, value in flag.items()]
    if isinstance(flag, (str, os.PathLike, int, float)):
        return [text(flag)]
    return [text(value) for value in flag]


def arguments(command: str, positional: Iterable[str], flags: Mapping[str, Flag]) -> list[str]:
    """No value can be taken for a flag, whatever it starts with."""
    words = [command]
    for keyword, flag in flags.items():
        if flag is True:
            words.append(name(keyword))
        elif flag is not False:
            words.extend(f"{name(keyword)}={value}" for value in values(flag))
    return [*words, "--", *positional]
