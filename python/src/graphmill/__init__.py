"""Audits and optimizes fleets of TensorFlow models, on Spark.

    run = graphmill.optimize("models/", out="warehouse", passes="inference")
    run.table("rewrites").show()

Each keyword is a flag of the command of the same name; see `graphmill optimize --help`.
"""

from ._errors import GraphmillError, GraphmillWarning
from ._runs import Run, audit, open, optimize, scan
from ._session import session
from ._view import View, view

__all__ = [
    "GraphmillError",
    "GraphmillWarning",
    "Run",
    "View",
    "audit",
    "open",
    "optimize",
    "scan",
    "session",
    "view",
]
