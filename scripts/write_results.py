"""Rewrites the manual's tables of results from the published records.

    python scripts/write_results.py

A table replaces whatever stands between `<!-- results: NAME -->` and `<!-- end -->`, in the README
or a page of docs/. The names are the keys of `TABLES`.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

from mishear import (
    Estimate,
    MishearError,
    Record,
    load,
    metrics,
    published_results,
    records,
    tables,
)
from mishear.tables import CellReport, TableReport, Verdict
from mishear_leaderboard.board import Cell
from mishear_leaderboard.rankings import boards
from mishear_leaderboard.rankings.breaking import BREAKING_POINT
from mishear_leaderboard.rankings.entries import NO_DEFENSE
from mishear_leaderboard.site.papers import natural, run_of
from mishear_suites.listing import all_tables
from mishear_suites.scales import TINY

ROOT = Path(__file__).parents[1]
MARKED = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
SAME_RUN = ("id", "scale", "corpus", "seed")


@dataclass(frozen=True)
class Results:
    """Those on real speech."""

    records: list[Record]
    reports: list[TableReport]

    @classmethod
    def read(cls, folder: Path) -> "Results":
        found = [record for record in records.read_all(folder) if not record.setup.synthetic]
        outcomes = {record.id: record.outcome for record in found}
        reports = [each.current(outcomes) for each in tables.read_all(folder) if not each.synthetic]
        shown = [each for each in reports if not any(outgrows(other, each) for other in reports)]
        return cls(found, sorted(shown, key=lambda r: (*natural_order(r.id), run_of(r))))


def outgrows(larger: TableReport, smaller: TableReport) -> bool:
    """Whether it is the same run on more clips, so that showing both would count checks twice."""
    if any(getattr(larger, key) != getattr(smaller, key) for key in SAME_RUN):
        return False
    sizes = {cell.id: cell.measured.n for cell in larger.cells if cell.measured}
    gains = [sizes.get(cell.id, 0) - cell.measured.n for cell in smaller.cells if cell.measured]
    return any(gains) and min(gains) >= 0 and not smaller.verdicts()["unexpected"]


def verdicts(results: Results) -> str:
    names = get_args(Verdict)
    rows = [
        [
            title(report),
            run_of(report),
            span(figures(report.cells)),
            *map(counts.__getitem__, names),
        ]
        for report in results.reports
        for counts in [report.verdicts()]
    ]
    total = sum((report.verdicts() for report in results.reports), Counter())
    rows += [["All", "", "", *map(total.__getitem__, names)]] if rows else []
    return markdown(["Table", "Run", "n", *map(str.capitalize, names)], rows)


def not_run(results: Results) -> str:
    """Of the papers' tables, the checks that no published run has made."""
    rows = []
    for id, table in sorted(all_tables().items(), key=lambda item: natural_order(item[0])):
        if table.suite.corpus is None:
            continue
        cells = [cell for report in results.reports if report.id == id for cell in report.cells]
        done = {cell.id for cell in cells if cell.verdict != "not run"}
        victim_of = {cell.id: cell.victim or "no model" for cell in cells}
        every = Counter(victim_of.values())
        left = Counter(victim for id, victim in victim_of.items() if id not in done)
        parts = [f"{left[victim]} of {every[victim]} on {victim}" for victim in sorted(left)]
        if parts or not cells:
            rows.append([f"{table.suite.name}, {table.title}", "; ".join(parts) or "all"])
    return markdown(["Table", "Checks not run"], rows, empty="Every check has been run.")


def findings(results: Results) -> str:
    rows = []
    for report in results.reports:
        by_cause = defaultdict(list)
        for cell in report.cells:
            if cell.verdict in ("differs", "unexpected"):
                explained = cell.finding and cell.verdict == "differs"
                cause = cell.finding.cause if explained else "No finding explains it."
                by_cause[cell.verdict, cause].append(cell)
        for (verdict, cause), (first, *others) in by_cause.items():
            where = first.id + (f", and {len(others)} more" if others else "")
            place = [title(report), run_of(report), where]
            rows.append([*place, beside_paper(first), verdict, cause])
    headers = ["Table", "Run", "Checks", "The first of them", "Verdict", "Cause"]
    return markdown(headers, rows, empty="No published check lies outside its band.")


class Column(NamedTuple):
    """The cells of a table whose ids match, each in the row that its labels give."""

    header: str
    table: str
    pattern: str
    row: str = "{0.row}"


def headline(subject: str, columns: Sequence[Column], results: Results) -> str:
    grid: dict[tuple[str, str, str], dict[str, CellReport]] = defaultdict(dict)
    for column in columns:
        for report in (each for each in results.reports if each.id == column.table):
            for cell in report.cells:
                ran = cell.role == "cell" and cell.verdict != "not run"
                if ran and fnmatchcase(cell.id, column.pattern):
                    place = run_of(report), cell.victim, column.row.format(cell)
                    grid[place][column.header] = cell
    headers = list(dict.fromkeys(column.header for column in columns))
    rows = [
        [*place, span(figures(cells.values())), *(beside_paper(cells.get(h)) for h in headers)]
        for place, cells in sorted(grid.items(), key=lambda item: item[0][:2])
    ]
    return markdown(["Run", "Victim", subject, "n", *headers], rows)


def breaking_points(results: Results) -> str:
    """The leaderboard's, so an attack at a fixed budget counts where it beats the search."""
    grid: dict[tuple[str, ...], dict[str, dict[str, Cell]]] = defaultdict(dict)
    for board in boards(results.records):
        if board.plotted and board.kind in ("filters", "detectors"):
            facets = board.facets
            run = f"{facets['corpus']}, {facets['scale']} scale", facets["victim"]
            for row in board.rows:
                name = list(row.values())[1].text
                role = "" if name == NO_DEFENSE else board.kind.removesuffix("s")
                grid[*run, role, name][facets["goal"]] = row
    rows = []
    for place, found in sorted(grid.items()):
        points = {goal: row[BREAKING_POINT] for goal, row in found.items()}
        notes = [f"{goal}: {row['Notes']}" for goal, row in found.items() if row["Notes"].text]
        n = span(cell.figure for cell in points.values() if cell.figure)
        shown = (remarked(points.get(goal)) for goal in ("Targeted", "Muting"))
        rows.append([*place, n, *shown, " ".join(notes)])
    headers = ["Run", "Victim", "Role", "Entry", "n", "Targeted ε", "Muting ε", "Notes"]
    return markdown(headers, rows)


def guard(results: Results) -> str:
    victim = load("victim", TINY)
    grid: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
    for record in sorted(results.records, key=lambda r: r.n):
        setup = record.setup
        if not (setup.attack and setup.detector and setup.victim.spec == victim.spec):
            continue
        if setup.adaptive or setup.rescale or setup.split == "calibration":
            continue
        threshold = load("detector", setup.detector.spec).frozen_threshold(victim)
        won = [row.attacked for row in record.rows if row.attacked and metrics.won(record, row)]
        if threshold is not None and won:
            attack = setup.attack.spec.partition(":")[0] + ", through rooms" * setup.playback
            caught = sum(metrics.flagged(hearing, threshold) for hearing in won)
            grid[setup.corpus, attack, setup.split][setup.detector.spec] = f"{caught} of {len(won)}"
    detectors = sorted({detector for cells in grid.values() for detector in cells})
    rows = [[*key, *(grid[key].get(d, "not run") for d in detectors)] for key in sorted(grid)]
    return markdown(["Corpus", "Attack", "Clips", *detectors], rows)


_BOUND = "{0.row}, ε = {0.column}"
_LOW_PASSED = "complete, through a low-pass at 7 kHz, "
MUTING = [
    Column("Muted", "whisper-smarter-b11", "*-complete-*-empty", _BOUND),
    Column("Muted", "whisper-smarter-b21", "*-partial-0.005-empty", _BOUND),
    Column("Muted", "whisper-smarter-b11", "*-random-0.005-empty", _BOUND),
    Column("Muted", "whisper-smarter-b32", "*-7kHz-attacked-empty", _LOW_PASSED + "not knowing it"),
    Column("Muted", "beyond-adaptive-muting", "*-adaptive-empty", _LOW_PASSED + "knowing it"),
    Column("Muted", "beyond-models", "*-empty"),
    Column("Muted", "beyond-seeds", "*-complete-lowest-empty", "complete, the worst of five seeds"),
    Column("Muted", "beyond-seeds", "*-partial-lowest-empty", "partial, the worst of five seeds"),
]
TARGETED = [
    Column("Success", "waveguard-s51", "*-success"),
    Column("AUC, mel", "waveguard-t2", "*-mel-auc", "{0.column}"),
    Column("AUC, LPC", "waveguard-t2", "*-lpc-auc", "{0.column}"),
]
ADAPTIVE = [
    Column("Clip on target", "waveguard-t4", "*-success"),
    Column("Transform on target", "waveguard-t4", "*-success-g"),
    Column("AUC", "waveguard-t4", "*-auc"),
]
TABLES: dict[str, Callable[[Results], str]] = {
    "verdicts": verdicts,
    "not-run": not_run,
    "findings": findings,
    "muting": partial(headline, "Snippet", MUTING),
    "targeted": partial(headline, "Attack", TARGETED),
    "adaptive": partial(headline, "Transform, and ε in 16-bit steps", ADAPTIVE),
    "breaking-points": breaking_points,
    "guard": guard,
}


def natural_order(id: str) -> tuple[bool, str]:
    """The papers come first, and Figure 6 before Figure 10."""
    return id.startswith("beyond"), natural(id)


def title(report: TableReport) -> str:
    return f"{report.suite}, {report.title}"


def figures(cells: Iterable[CellReport]) -> Iterator[Estimate]:
    return (cell.measured for cell in cells if cell.measured)


def span(estimates: Iterable[Estimate]) -> str:
    sizes = sorted({each.n for each in estimates})
    return "–".join(map(str, sizes[:1] + sizes[1:][-1:]))


def without_n(estimate: Estimate | None) -> str:
    return str(estimate).removesuffix(f" (n={estimate.n})") if estimate else "not run"


def remarked(cell: Cell | None) -> str:
    remark = f" ({cell.text})" if cell and cell.text else ""
    return without_n(cell and cell.figure) + remark


def beside_paper(cell: CellReport | None) -> str:
    if cell is None or cell.measured is None:
        return cell.reason if cell else "not run"
    paper = cell.paper if cell.paper_value is None else f"{cell.paper_value:g}"
    # Any other figure of the paper's is from another experiment, and needs its note.
    is_its_own = paper and (cell.printed or cell.band)
    return without_n(cell.measured) + (f" (paper: {paper})" if is_its_own else "")


def markdown(
    headers: Sequence[str], rows: Sequence[Sequence[object]], empty: str = "Nothing is published."
) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (re.sub(r"[\\|<*_`]|(?<=\])\(", r"\\\g<0>", str(cell)) for cell in cells)
        return f"| {' | '.join(' '.join(text.split()) for text in texts)} |"

    rule = "|---" * len(headers) + "|"
    return "\n".join([line(headers), rule, *map(line, rows)]) if rows else empty


def rewritten(page: str, results: Results) -> str:
    def table(marked: re.Match[str]) -> str:
        opening, name, closing = marked.groups()
        if name not in TABLES:
            raise MishearError(f"no table is called {name}; choose from {', '.join(TABLES)}")
        return f"{opening}\n{TABLES[name](results)}\n\n{closing}"

    if page.count("<!-- results:") != len(MARKED.findall(page)):
        raise MishearError("each `<!-- results: NAME -->` needs its own line and an `<!-- end -->`")
    return MARKED.sub(table, page)


def stale_pages() -> dict[Path, str]:
    """Each with the text that it should have."""
    results = Results.read(published_results())
    pages = {
        path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    }
    return {path: new for path, old in pages.items() if (new := rewritten(old, results)) != old}


if __name__ == "__main__":
    try:
        for path, text in stale_pages().items():
            path.write_text(text, "utf-8")
            print(f"rewrote {path.relative_to(ROOT)}")
    except MishearError as error:
        sys.exit(f"error: {error}")
