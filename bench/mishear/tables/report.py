"""The report of one table: each cell as the paper prints it, and as it was measured."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, Self

from pydantic import model_validator

from mishear.estimate import Estimate
from mishear.observations import Frozen

Role = Literal["cell", "claim", "sanity"]
Verdict = Literal["reproduced", "inconclusive", "differs", "unexpected", "no verdict", "not run"]
"""How a measured figure compares with the paper's."""


class Band(Frozen):
    """The values that count as agreeing with the paper. A claim's band may be open at one end."""

    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return f"≤ {self.high:.4g}" if self.low is None else f"≥ {self.low:.4g}"
        return f"[{self.low:.4g}, {self.high:.4g}]"


class Finding(Frozen):
    """A measured difference from the paper, on the scale of the cell's band."""

    low: float
    high: float
    cause: str

    @model_validator(mode="after")
    def _is_an_interval(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low, {self.low}, is above high, {self.high}")
        return self


class Figure(Frozen):
    """One panel of a figure."""

    title: str
    kind: Literal["line", "bar", "roc"] = "line"
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False


class Plot(Frozen):
    """Where a cell is drawn. In an ROC figure the cell is a whole series: its `curve`."""

    figure: Figure
    series: str
    x: float | str | None = None


class CellReport(Frozen):
    """One check: what the paper says, what was measured, and the verdict."""

    id: str
    """Unique in its table."""
    role: Role = "cell"
    printed: bool = False
    """Whether it is one of the cells that the paper's table prints."""
    section: str = ""
    row: str
    """For a claim or a sanity check, the statement."""
    column: str = ""
    """For a claim or a sanity check, what is measured."""
    paper: str | None = None
    """The paper's value, as printed."""
    paper_value: float | None = None
    """The same as a number, in the unit of `measured`, with any misprint corrected."""
    band: Band | None = None
    measured: Estimate | None = None
    effect: Estimate | None = None
    """Where the band is on the scale from clean (0) to fully muted (1): our value on that scale."""
    verdict: Verdict = "not run"
    reason: str = ""
    remark: str = ""
    finding: Finding | None = None
    erratum: str = ""
    stand_ins: tuple[str, ...] = ()
    victim: str = ""
    recipe: str = ""
    records: tuple[str, ...] = ()
    """The ids of the records behind the figure."""
    outcomes: tuple[str, ...] = ()
    """`Record.outcome` of each, when the figure was computed."""
    plots: tuple[Plot, ...] = ()
    curve: tuple[tuple[float, float], ...] = ()


class TableReport(Frozen):
    """Every check of one table, at one scale and on one corpus."""

    format: Literal["mishear-table"] = "mishear-table"
    version: Literal[1] = 1
    id: str
    suite: str
    """The paper's name, or that of a suite with no paper."""
    title: str
    scale: str
    clips: int | None = None
    """The clip count that replaced the scale's own."""
    corpus: str
    synthetic: bool
    seed: int
    cells: tuple[CellReport, ...]

    def verdicts(self) -> Counter[Verdict]:
        return Counter(cell.verdict for cell in self.cells)

    def current(self, outcomes: Mapping[str, str]) -> Self:
        """This report without the figures whose records, given by id, have since changed."""

        def checked(cell: CellReport) -> CellReport:
            cited = zip(cell.records, cell.outcomes, strict=False)
            if all(outcomes.get(id, outcome) == outcome for id, outcome in cited):
                return cell
            measured = ("measured", "effect", "curve", "finding", "recipe", "records", "outcomes")
            blank = {name: CellReport.model_fields[name].default for name in measured}
            reason = "its experiment has been run again since, with another outcome"
            return cell.model_copy(update=blank | {"verdict": "not run", "reason": reason})

        return self.model_copy(update={"cells": tuple(map(checked, self.cells))})

    def over(self, earlier: Self) -> Self:
        """This report, with an earlier one's results wherever this one has none."""
        cells = {cell.id: cell for cell in self.cells}
        for cell in earlier.cells:
            if _news(cell) > (_news(cells[cell.id]) if cell.id in cells else 0):
                cells[cell.id] = cell
        return self.model_copy(update={"cells": tuple(cells.values())})


def _news(cell: CellReport) -> int:
    """A result says more than a reason for having none, which says more than a blank."""
    return 2 if cell.verdict != "not run" else int(bool(cell.reason))
