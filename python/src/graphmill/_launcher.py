"""Finds the jar, and runs the same launcher as a release does, on PySpark's copy of Spark."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from ._errors import GraphmillError, check

_PACKAGE = Path(__file__).resolve().parent
_IS_WHEEL = (_PACKAGE / "_release").is_dir()
# Outside a wheel, this package is python/src/graphmill of a checkout or of the release archive.
_HOME = _PACKAGE / "_release" if _IS_WHEEL else _PACKAGE.parents[2]
_IS_CHECKOUT = (_HOME / "pom.xml").exists()
_LAUNCHER = _HOME / ("graphmill" if _IS_CHECKOUT else "bin/graphmill")
_LIB = _HOME / ("job/target" if _IS_CHECKOUT else "lib")

JVM_FLAGS = _LIB / "jvm.args"
_JAR = _LIB / "graphmill-spark.jar"


def jar() -> Path:
    if not _JAR.exists():
        run(["--version"])  # In a checkout, the first start builds it.
    return _JAR


def tensorflow_folder() -> str:
    """Where `graphmill install-tensorflow` puts its jars."""
    default = (_cache() if _IS_WHEEL else _LIB) / "tensorflow"
    return os.environ.get("GRAPHMILL_TENSORFLOW", str(default))


def _cache() -> Path:
    """One folder for each installation. pip would not remove what is written into the package."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return caches / "graphmill" / hashlib.sha256(os.fsencode(_PACKAGE)).hexdigest()[:12]


def _spark_jars() -> Path:
    # Found without importing PySpark, which would slow every command.
    spec = importlib.util.find_spec("pyspark")
    if spec is None or spec.origin is None:
        raise GraphmillError("PySpark is not installed. Run `pip install pyspark`.")
    package = Path(spec.origin).parent
    # A Spark distribution keeps its package in python/pyspark.
    return package / "jars" if (package / "jars").is_dir() else package.parents[1] / "jars"


def _environment() -> dict[str, str]:
    if not _IS_WHEEL:
        return dict(os.environ)
    with contextlib.suppress(OSError):  # Without it, commands only start more slowly.
        _cache().mkdir(parents=True, exist_ok=True)
    return {
        "GRAPHMILL_SPARK_JARS": str(_spark_jars()),
        "GRAPHMILL_CDS_DIR": str(_cache()),
        "GRAPHMILL_TENSORFLOW": tensorflow_folder(),
        **os.environ,
        "GRAPHMILL_JAVA_OPTS": "-Dgraphmill.command=graphmill "
        + os.environ.get("GRAPHMILL_JAVA_OPTS", ""),
    }


def run(arguments: list[str]) -> None:
    """Runs a command that needs no Spark, in a process of its own."""
    done = subprocess.run(
        ["bash", str(_LAUNCHER), *arguments],
        # Recording classes takes half a minute, which such a command would not win back.
        env={**_environment(), "GRAPHMILL_CDS": "off"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    check(done.returncode, done.stderr)


def main() -> None:
    """The `graphmill` command."""
    try:
        os.execvpe("bash", ["bash", str(_LAUNCHER), *sys.argv[1:]], _environment())
    except GraphmillError as error:
        sys.exit(f"graphmill: {error}")
    except FileNotFoundError:
        sys.exit("graphmill: the command needs Bash, which is not on the PATH.")
