"""The jobs, and the runs that they write."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

from . import _flags
from ._errors import check
from ._flags import Flag, PathLike, Scalar
from ._session import jvm, session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class _Bridge:
    """Calls PythonBridge.java in a session."""

    def __init__(self, spark: SparkSession | None, flags: Mapping[str, Flag]) -> None:
        self.conf = dict(
            setting.partition("=")[::2] for setting in _flags.values(flags.get("conf"))
        )
        master = _flags.values(flags.get("master"))
        self.spark = session(spark, master=master[0] if master else None, conf=self.conf)
        self.java = jvm(self.spark).dev.graphmill.cli.PythonBridge
        self._is_local = self.java.defaultsToLocalFiles()

    def resolve(self, path: PathLike) -> str:
        """Python's working folder may change, but the JVM's stays."""
        typed = os.fspath(path)
        is_relative = self._is_local and self.java.isRelative(typed)
        return os.path.join(os.getcwd(), typed) if is_relative else typed

    def run(self, command: str, paths: Iterable[PathLike], flags: Mapping[str, Flag]) -> Any:
        path_flags = list(self.java.pathFlags(command).toArray())
        resolved = {
            keyword: [self.resolve(path) for path in _flags.values(flag)]
            if _flags.name(keyword) in path_flags
            else flag
            for keyword, flag in flags.items()
        }
        return self.java.run(_flags.arguments(command, map(self.resolve, paths), resolved))


class Run:
    """The tables that one job wrote. They never change.

    Attributes:
        id: The run's name in its warehouse.
        warehouse: The folder that holds it.
        command: `scan`, `optimize` or `audit`.
        tables: The names of its tables.
        counts: Its totals, such as `graphs` and `nodes_after`.
        errors: How many rows `errors` has of each code.
        summary: What the job printed; empty for a run that was opened later.
        spark: The session of its DataFrames.
    """

    def __init__(
        self, bridge: _Bridge, warehouse: PathLike, run_id: str | None, summary: str = ""
    ) -> None:
        self._bridge = bridge
        self.spark = bridge.spark
        self.warehouse = bridge.resolve(warehouse)
        opened = bridge.java.open(self.warehouse, run_id, bridge.conf)
        check(opened.status(), opened.err())
        self._java = opened.value()
        manifest = self._java.manifest()
        self.id: str = manifest.runId()
        self.command: str = manifest.request().command()
        self.tables: list[str] = list(manifest.contents().tables().toArray())
        self.counts: dict[str, int] = self._dict(manifest.totals().counts())
        self.errors: dict[str, int] = self._dict(manifest.totals().errors())
        self.summary = summary

    def __repr__(self) -> str:
        return self.summary.rstrip() or f"Run {self.id} of graphmill {self.command}"

    def table(self, name: str) -> DataFrame:
        """One of its tables, or `all_<table>` for that of every run in the warehouse."""
        return self.sql("SELECT * FROM `" + name.replace("`", "``") + "`")

    def sql(self, query: str, /, **parameters: Scalar) -> DataFrame:
        """A query over its tables, as for `graphmill sql`. Keywords fill `:name` parameters."""
        return self._frame(self._java.sql(query, self._texts(parameters)))

    def named(self, name: str, /, **parameters: Scalar) -> DataFrame:
        """One of the queries of `graphmill sql --list`."""
        return self._frame(self._java.named(name, self._texts(parameters)))

    def export(self, to: PathLike, **flags: Flag) -> str:
        """Writes its optimized models out as files, and returns what the command printed."""
        return self._command("export", {"to": to, **flags})

    def report(self, to: PathLike) -> str:
        """Writes its report as one HTML page, and returns what the command printed."""
        return self._command("report", {"to": to})

    def _command(self, command: str, flags: Mapping[str, Flag]) -> str:
        all_flags = {"run": self.id, "conf": self._bridge.conf, **flags}
        result = self._bridge.run(command, [self.warehouse], all_flags)
        check(result.status(), result.err())
        return cast(str, result.out())

    def _frame(self, result: Any) -> DataFrame:
        from pyspark.sql import DataFrame

        check(result.status(), result.err())
        # The tables are views of a private session. In the caller's, the result can be a view too.
        private = result.value()
        dataset = getattr(jvm(self.spark), private.getClass().getName())
        plan = private.queryExecution().commandExecuted()
        return DataFrame(dataset.ofRows(self.spark._jsparkSession, plan), self.spark)

    def _dict(self, java_map: Any) -> dict[str, int]:
        # Py4J may not look into the JDK's private map classes.
        return dict(jvm(self.spark).java.util.TreeMap(java_map))

    @staticmethod
    def _texts(parameters: Mapping[str, Scalar]) -> dict[str, str]:
        return {name: _flags.text(value) for name, value in parameters.items()}


Paths = Iterable[PathLike]


def _job(
    command: str,
    paths: Iterable[PathLike | Paths],
    out: PathLike,
    spark: SparkSession | None,
    flags: Mapping[str, Flag],
) -> Run:
    bridge = _Bridge(spark, flags)
    inputs = [path for given in paths for path in _flags.values(given)]
    result = bridge.run(command, inputs, {"out": out, **flags})
    written = result.value()
    run = None if written is None else Run(bridge, out, written.runId(), result.out())
    check(result.status(), result.err(), run)
    return cast(Run, run)


def scan(
    *paths: PathLike | Paths,
    out: PathLike = "warehouse",
    spark: SparkSession | None = None,
    **flags: Flag,
) -> Run:
    """Counts the graphs, ops and signatures in files, folders, archives or globs."""
    return _job("scan", paths, out, spark, flags)


def optimize(
    *paths: PathLike | Paths,
    out: PathLike = "warehouse",
    spark: SparkSession | None = None,
    **flags: Flag,
) -> Run:
    """Scans, and rewrites every graph. The inputs stay as they are; see `Run.export`."""
    return _job("optimize", paths, out, spark, flags)


def audit(
    *paths: PathLike | Paths,
    out: PathLike = "warehouse",
    spark: SparkSession | None = None,
    **flags: Flag,
) -> Run:
    """Scans, and checks every model. The table `findings` has the result."""
    return _job("audit", paths, out, spark, flags)


def open(
    warehouse: PathLike,
    run: str | None = None,
    *,
    spark: SparkSession | None = None,
    conf: Mapping[str, Scalar] | None = None,
) -> Run:
    """An earlier run: the one with this id, or else the newest."""
    return Run(_Bridge(spark, {"conf": conf}), warehouse, run)
