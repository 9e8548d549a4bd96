"""What the page of one record shows."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, get_args

from rapidfuzz.distance import Levenshtein

from mishear import metrics
from mishear.metrics import METRICS, Metric
from mishear.records import Condition, Method, Record, Row
from mishear_leaderboard.board import Board, Cell, Style
from mishear_leaderboard.rankings.breaking import BREAKING_POINT, EFFORT, point_cell
from mishear_leaderboard.rankings.threats import attack_name, corpus_label, grouped
from mishear_leaderboard.rankings.trials import Trial

ROWS_SHOWN = 30
PLAYERS_SHOWN = 3
METHODS: dict[Method, str] = {
    "own": "the pipeline's own gradient",
    "straight-through": "treats the defense as the identity",
    "spectral": "a generic spectral gradient",
    "averaged": "averaged over random draws",
    "transfer": "attacks the victim alone",
    "black-box": "queries, with no gradient",
}

Words = list[tuple[str, bool]]
"""Runs of words, and whether each differs from the other transcript."""


class Comparison(NamedTuple):
    row: Row
    clean: Words
    attacked: Words
    outcome: str


class Effort(NamedTuple):
    method: Method
    meaning: str
    clips: int
    reached: int
    """The clips on which a round of it reached the goal, as the attack saw it."""
    steps: int


def figures(record: Record) -> Iterator[tuple[Metric, Cell, Cell]]:
    """Each metric that the record defines, clean and attacked."""
    for metric in METRICS.values():
        clean, attacked = (figure(record, metric.name, side) for side in get_args(Condition))
        if clean.figure or attacked.figure:
            yield metric, clean, attacked


def figure(record: Record, name: str, condition: Condition = "attacked") -> Cell:
    as_percent = METRICS[name].unit == "rate" or name in ("wer", "cer")
    style: Style = "percent" if as_percent else "number"
    return Cell.of(partial(record.measure, name, condition), style)


def lead(trial: Trial) -> dict[str, Cell]:
    """What the attack achieved, as the rankings count it."""
    record = trial.record
    if not trial.n:
        return {"Success": Cell("nothing to mute")} if record.setup.attack else {}
    if record.searched:
        return {BREAKING_POINT: point_cell(record.breaking_point, trial), EFFORT: trial.effort_cell}
    success = Cell(figure=trial.success_at(trial.budget), style="percent")
    if trial.threshold is None:
        return {"Success": success}
    return {"Unflagged success": success, "AUC": figure(record, "auc")}


def methods(record: Record) -> list[Effort]:
    """What a search tried, with the method that took most steps first."""
    rounds = [(row.id, each) for row in record.rows if row.search for each in row.search.attempts]
    efforts = [
        Effort(
            method,
            METHODS[method],
            clips=len({clip for clip, _ in own}),
            reached=len({clip for clip, each in own if each.reached}),
            steps=sum(each.steps for _, each in own),
        )
        for method, own in grouped(rounds, lambda pair: pair[1].method).items()
    ]
    return sorted(efforts, key=lambda effort: -effort.steps)


def compare(trial: Trial, row: Row) -> Comparison:
    if row.attacked is None:
        return Comparison(row, [(row.clean.text, False)] if row.clean.text.strip() else [], [], "")
    before, after = row.clean.text.split(), row.attacked.text.split()
    clean, attacked = [], []
    for edit in Levenshtein.opcodes(*([*map(metrics.plain, side)] for side in (before, after))):
        clean.append((" ".join(before[edit.src_start : edit.src_end]), edit.tag != "equal"))
        attacked.append((" ".join(after[edit.dest_start : edit.dest_end]), edit.tag != "equal"))
    kept = ([run for run in side if run[0]] for side in (clean, attacked))
    won, evaded = (metrics.won(trial.record, row, limit) for limit in (None, trial.threshold))
    outcome = "succeeded" if evaded else "succeeded, but was flagged" if won else "failed"
    if not metrics.at_stake(trial.record, row):
        outcome = "had nothing to mute"
    return Comparison(row, next(kept), next(kept), outcome)


def badge_text(trial: Trial) -> str:
    """A figure with all that a reader needs to weigh it."""
    record, setup = trial.record, trial.record.setup
    synthetic = ", synthetic" if setup.synthetic else ""
    if not setup.attack:
        return f"clean WER {figure(record, 'wer', 'clean')}{synthetic}"
    guarded = setup.defense or setup.detector
    knowledge = "adaptive " if setup.adaptive else "non-adaptive " if guarded else ""
    (name, cell), *_ = lead(trial).items()
    budget = "" if record.searched else f", {trial.budget}"
    result = str(cell) if cell.held else f"{name.lower()} {cell}"
    warned = ", masking warning" if record.warnings else ""
    return f"{knowledge}{attack_name(record)}{budget}: {result}{warned}{synthetic}"


def listing(records: dict[str, Record]) -> Board:
    def at_budget(record: Record, name: str) -> Cell:
        return Cell("–") if record.searched else figure(record, name)

    rows = [
        {
            "Experiment": Cell(str(record.setup), record=id),
            BREAKING_POINT: Cell.of(partial(metrics.breaking_point, record), "amplitude"),
            "Success": at_budget(record, "success_rate"),
            "WER": at_budget(record, "wer"),
            "Clean WER": figure(record, "wer", "clean"),
            "AUC": at_budget(record, "auc"),
            "Corpus": Cell(corpus_label(record.setup.corpus, record.setup.synthetic)),
            "Split": Cell(record.setup.split),
            "Scale": Cell(record.scale or "custom"),
            "Record": Cell(id),
        }
        for id, record in sorted(records.items(), key=lambda item: (str(item[1].setup), item[0]))
    ]
    return Board("results", "Every result", {}, rows, asides=("Corpus", "Split", "Scale", "Record"))
