"""The installed package, in a stock session that was started without the jar.

`.ci/wheel` runs these in a scratch folder that has a copy of `examples`.
"""

import os
import shutil
import tempfile
import unittest
import warnings
from pathlib import Path

import graphmill
from pyspark.sql import SparkSession

EXAMPLES = Path("examples").resolve()


class CallersSessionTest(unittest.TestCase):
    spark: SparkSession
    optimized: graphmill.Run

    @classmethod
    def setUpClass(cls) -> None:
        cls.spark = (
            SparkSession.builder.master("local[2]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .getOrCreate()
        )
        cls.addClassCleanup(cls.spark.stop)
        # The JVM stays in the folder that it started in.
        os.chdir(tempfile.mkdtemp(dir="."))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", graphmill.GraphmillWarning)
            cls.optimized = graphmill.optimize(EXAMPLES, out="runs", passes=["inference"])

    def test_tables_are_frames_of_the_callers_session(self) -> None:
        self.assertTrue(Path("runs/runs", self.optimized.id, "run.json").exists())
        self.assertEqual(self.spark.catalog.listTables(), [])
        self.optimized.table("rewrites").createTempView("mine")
        self.addCleanup(self.spark.catalog.dropTempView, "mine")
        [(before, after)] = self.spark.sql(
            "SELECT sum(nodes_before), sum(nodes_after) FROM mine"
        ).collect()
        self.assertEqual((before, after), (141, self.optimized.counts["nodes_after"]))
        self.assertLess(after, before)

    def test_sql_has_functions_and_parameters(self) -> None:
        query = "SELECT graphmill.node_count(content), :note FROM optimized WHERE path LIKE :name"
        [(nodes, note)] = self.optimized.sql(query, name="%batch_norm%", note="it's").collect()
        self.assertEqual((nodes, note), (18, "it's"))

    def test_an_earlier_run_opens_and_exports(self) -> None:
        earlier = graphmill.open("runs", self.optimized.id)
        self.assertEqual(earlier.command, "optimize")
        earlier.export("exported")
        self.assertTrue(Path("exported/regressor/saved_model.pb").exists())

    def test_a_failed_gate_has_its_code_and_its_run(self) -> None:
        models = shutil.copytree(EXAMPLES, "-odd, 'modèles'")
        Path(models, "empty.pb").touch()
        with self.assertRaises(graphmill.GraphmillError) as caught:
            graphmill.audit(models, out="audits", strict=True, with_=["nodes"], target=None)
        self.assertEqual((caught.exception.code, caught.exception.exit_code), ("EMPTY_FILE", 1))
        run = caught.exception.run
        assert run is not None
        self.assertIn("nodes", run.tables)
        self.assertIn("debug-op", [row.rule for row in run.table("findings").collect()])

    def test_wrong_calls_say_what_is_wrong(self) -> None:
        with self.assertRaisesRegex(graphmill.GraphmillError, "--no-such-flag") as caught:
            graphmill.scan(EXAMPLES, no_such_flag=1)
        self.assertEqual((caught.exception.code, caught.exception.run), ("USAGE", None))
        with self.assertRaisesRegex(graphmill.GraphmillError, "--with findings"):
            self.optimized.table("findings")
        with self.assertRaisesRegex(graphmill.GraphmillError, "nowhere"):
            graphmill.open("nowhere")

    def test_a_view_is_a_sandboxed_frame(self) -> None:
        with self.assertWarnsRegex(graphmill.GraphmillWarning, "guessed"):
            shown = graphmill.view(EXAMPLES / "batch_norm.pbtxt", passes="inference")._repr_html_()
        self.assertIn("fold-batch-norm", shown)
        self.assertEqual(shown.count("<"), 2)
        Path("empty.pb").touch()
        with self.assertRaises(graphmill.GraphmillError) as caught:
            graphmill.view("empty.pb")
        self.assertEqual(caught.exception.code, "EMPTY_FILE")
