"""The papers' tables as checks: scales, bands, verdicts, and the reports that a run leaves."""

from mishear.tables.bands import (
    alpha_percent_band,
    amplitude_band,
    cer_band,
    decibel_band,
    effect,
    effect_band,
    rate_band,
)
from mishear.tables.checks import Axis, Check, Paper, Timing, claim, sanity
from mishear.tables.files import file_name, read, read_all, save
from mishear.tables.findings import Findings
from mishear.tables.report import (
    Band,
    CellReport,
    Figure,
    Finding,
    Plot,
    TableReport,
    Verdict,
)
from mishear.tables.scope import Scope, Slice
from mishear.tables.sheet import Result, Sheet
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
    "Result",
    "Scope",
    "Sheet",
    "Slice",
    "Suite",
    "Table",
    "TableReport",
    "Timing",
    "Verdict",
    "alpha_percent_band",
    "amplitude_band",
    "cer_band",
    "claim",
    "decibel_band",
    "effect",
    "effect_band",
    "file_name",
    "rate_band",
    "read",
    "read_all",
    "sanity",
    "save",
]
