"""Runs the Python examples of the docs, in a session of its own. `.ci/wheel` copies them here."""

import re
import unittest
from pathlib import Path

import graphmill


class DocsTest(unittest.TestCase):
    def test_examples_run(self) -> None:
        for page in ("python.md", "spark.md"):
            text = Path("docs", page).read_text(encoding="utf-8")
            examples = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
            self.assertTrue(examples, page)
            for example in examples:
                with self.subTest(page=page, example=example):
                    exec(example, {"spark": graphmill.session()})
