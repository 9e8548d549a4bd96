"""Tables as checks: what a scale runs, verdicts, and the reports that a run leaves."""

from mishear.tables.checks import Axis, Check, Paper, Timing, claim, sanity
from mishear.tables.files import read, read_all, save
from mishear.tables.findings import Findings
from mishear.tables.report import Band, CellReport, Figure, Finding, Plot, TableReport, Verdict
from mishear.tables.scope import Scope, Slice
from mishear.tables.suite import Suite, Table

__all__ = [
    "Axis",
    "Band",
    "CellReport",
    "Check",
    "Figure",
    "Finding",
    "Findings",
    "Paper",
    "Plot",
    "Scope",
    "Slice",
    "Suite",
    "Table",
    "TableReport",
    "Timing",
    "Verdict",
    "claim",
    "read",
    "read_all",
    "sanity",
    "save",
]
