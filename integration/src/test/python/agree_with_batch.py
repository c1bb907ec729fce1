"""In a stock PySpark, compares the functions and the data source with a run's tables.

usage: agree_with_batch.py MODELS RUN_FOLDER
"""

import sys
from collections import Counter
from pathlib import Path

import duckdb
from pyspark.sql import SparkSession

models, run = sys.argv[1:]
spark = (
    SparkSession.builder.config(
        "spark.sql.catalog.graphmill", "dev.graphmill.udfs.GraphmillCatalog"
    )
    .config("spark.ui.enabled", "false")
    .getOrCreate()
)


def batch(table, columns="*", rest=""):
    """Through DuckDB, which thus shows that it reads the tables as they are."""
    return duckdb.sql(f"SELECT {columns} FROM '{run}/{table}/*.parquet' {rest}").fetchall()


def files_and_rules(findings):
    return sorted((Path(path).name, rule) for path, _, rule, *_ in findings.elements())


for table in ["op_counts", "signatures", "errors", "cluster_ops", "findings"]:
    rows = spark.read.format("graphdef").option("table", table).load(models).collect()
    assert rows and Counter(map(tuple, rows)) == Counter(batch(table)), table

files = [(path, open(path, "rb").read()) for (path,) in batch("graphs", "path")]
spark.createDataFrame(files, "path string, content binary").createOrReplaceTempView("files")
results = spark.sql(
    """SELECT path, graphmill.op_histogram(content) AS ops, graphmill.node_count(content) AS nodes,
              graphmill.optimize(content, 'default') AS optimized,
              graphmill.structure_hash(content) AS hash, graphmill.findings(content) AS findings
       FROM files"""
).collect()
assert {(row.path, op, n) for row in results for op, n in row.ops.items()} == set(
    batch("op_counts", "path, op, nodes + function_nodes")
)
assert {(row.path, row.nodes) for row in results} == set(batch("rewrites", "path, nodes_before"))
assert {(row.path, bytes(row.optimized)) for row in results} == set(
    batch("optimized", "path, content")
)
assert {(row.path, row.hash) for row in results} == set(batch("structures", "path, structure_hash"))
from_bytes = Counter((row.path, *found) for row in results for found in row.findings)
from_files = Counter(batch("findings"))
# A function sees no folder around the bytes, and says so. It was not given the unreadable file.
assert files_and_rules(from_bytes - from_files) == [("saved_model.pb", "not-audited")]
assert files_and_rules(from_files - from_bytes) == [
    ("empty.pb", "not-audited"),
    ("saved_model.pb", "missing-weights"),
]
print(f"agreed on {len(results)} models")
