"""What the page of one paper shows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mishear.tables import CellReport, Plot, TableReport, Verdict
from mishear_leaderboard.board import Board, Cell, slug
from mishear_leaderboard.rankings.threats import corpus_label, grouped
from mishear_leaderboard.site.charts import Chart, Mark, Series


class Grid(NamedTuple):
    title: str
    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], CellReport]

    @property
    def run(self) -> bool:
        return any(cell.verdict != "not run" for cell in self.cells.values())


class Table:
    def __init__(self, report: TableReport, run: str) -> None:
        self.report, self.run = report, run
        self.title = report.title[:1].upper() + report.title[1:]
        self.checks = [cell for cell in report.cells if cell.role != "cell"]
        self.stand_ins = _distinct(text for cell in report.cells for text in cell.stand_ins)
        self.recipes = _distinct(cell.recipe for cell in report.cells)
        self.notes = _distinct(note for cell in report.cells for note in notes_of(cell))

    def grids(self) -> Iterator[Grid]:
        cells = (cell for cell in self.report.cells if cell.role == "cell")
        for title, own in grouped(cells, lambda cell: cell.section).items():
            placed = {(cell.row, cell.column): cell for cell in own}
            rows, columns = (list(dict.fromkeys(side)) for side in zip(*placed, strict=True))
            yield Grid(title, rows, columns, placed)

    def charts(self) -> Iterator[Chart]:
        plotted = [(plot, cell) for cell in self.report.cells for plot in cell.plots]
        for figure, drawn in grouped(plotted, lambda pair: pair[0].figure).items():
            series = grouped(drawn, lambda pair: pair[0].series)
            yield Chart(figure, [_series(name, own) for name, own in series.items()])

    def note_numbers(self, cell: CellReport) -> list[int]:
        return [self.notes.index(note) + 1 for note in notes_of(cell)]

    @property
    def board(self) -> Board:
        """A row for each cell, for export."""
        rows = [
            {
                "Section": Cell(cell.section),
                "Row": Cell(cell.row),
                "Column": Cell(cell.column),
                "Paper": Cell(cell.paper or ""),
                "Measured": ours(cell),
                "Verdict": Cell(cell.verdict),
                "Remark": Cell("; ".join(filter(None, [cell.reason, cell.remark]))),
                "Stand-ins": Cell("; ".join(cell.stand_ins)),
            }
            for cell in self.report.cells
        ]
        return Board(self.report.id, self.report.title, {"run": self.run}, rows)


@dataclass
class Paper:
    """One suite's tables, from one run."""

    name: str
    run: str
    tables: list[Table]

    @property
    def page(self) -> str:
        return f"papers/{slug(self.name, self.run)}.html"

    @property
    def synthetic(self) -> bool:
        return self.tables[0].report.synthetic

    @property
    def verdicts(self) -> Counter[Verdict]:
        """Of cells and claims. Sanity checks say nothing of the paper."""
        cells = (cell for table in self.tables for cell in table.report.cells)
        return Counter(cell.verdict for cell in cells if cell.role != "sanity")

    @property
    def printed(self) -> bool:
        """False for a suite that follows no paper."""
        return any(_is_printed(table.report) for table in self.tables)

    def lacking(self, runs: Iterable["Paper"]) -> list[str]:
        """The titles of the tables that only other runs have."""
        titles = {table.title for run in runs for table in run.tables}
        return sorted(titles - {table.title for table in self.tables}, key=natural)


def papers(reports: Iterable[TableReport]) -> dict[str, list[Paper]]:
    """Each suite's runs, the one to show first at the front: real speech, then most cells."""
    ordered = sorted(reports, key=lambda r: (not _is_printed(r), natural(r.title.lower())))
    runs = [
        Paper(name, run, [Table(report, run) for report in own])
        for (name, run), own in grouped(ordered, lambda r: (r.suite, run_of(r))).items()
    ]
    runs.sort(key=lambda p: (p.synthetic, p.verdicts["not run"] - p.verdicts.total(), p.run))
    runs.sort(key=lambda paper: (not paper.printed, paper.name))
    return grouped(runs, lambda paper: paper.name)


def ours(cell: CellReport) -> Cell:
    """Our figure, written as the paper writes its own."""
    as_percent = (cell.paper or "").endswith("%")
    return Cell(figure=cell.measured, style="percent" if as_percent else "number")


def notes_of(cell: CellReport) -> list[str]:
    finding = f"Finding: {cell.finding.cause}" if cell.finding else ""
    return _distinct([finding, cell.erratum and f"Erratum: {cell.erratum}"])


def _series(name: str, plotted: list[tuple[Plot, CellReport]]) -> Series:
    plot, cell = plotted[0]
    if plot.figure.kind == "roc":
        return Series(name, curve=cell.curve)
    marks = [Mark("" if p.x is None else p.x, c.measured, c.paper_value) for p, c in plotted]
    return Series(name, marks)


def _is_printed(report: TableReport) -> bool:
    return any(cell.printed for cell in report.cells)


def run_of(report: TableReport) -> str:
    parts = [
        corpus_label(report.corpus, report.synthetic),
        f"{report.scale} scale",
        f"{report.clips} clips" if report.clips else "",
        f"seed {report.seed}" if report.seed else "",
    ]
    return ", ".join(filter(None, parts))


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def natural(title: str) -> str:
    """Sorts Table 2 before Table 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(4), title)
