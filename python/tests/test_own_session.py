"""The installed package with no session running. It needs a process of its own."""

import unittest
from pathlib import Path

import graphmill


class OwnSessionTest(unittest.TestCase):
    def test_jobs_start_a_session_and_share_it(self) -> None:
        with self.assertWarns(graphmill.GraphmillWarning):
            optimized = graphmill.optimize("examples", out="own", conf={"spark.app.name": "mine"})
        audited = graphmill.audit("examples", out="own", target="tflite")

        self.assertIs(audited.spark, optimized.spark)
        self.assertEqual(audited.spark.sparkContext.appName, "mine")
        self.assertEqual(optimized.table("rewrites").where("status = 'optimized'").count(), 4)
        self.assertEqual(audited.named("who-uses", op="Conv2D").count(), 1)
        self.assertEqual(graphmill.open("own").id, audited.id)
        self.assertEqual(audited.spark.read.format("graphdef").load("examples").count(), 4)
        audited.report("own.html")
        self.assertIn("debug-op", Path("own.html").read_text(encoding="utf-8"))

        audited.spark.stop()
        self.assertEqual(graphmill.open("own").table("graphs").count(), 4)
