"""Ranks entries by the smallest ε at which any attack breaks half their clips."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

from mishear.metrics import BreakingPoint, overruled, unconverged
from mishear_leaderboard.board import Board, Cell, amplitude
from mishear_leaderboard.rankings.costs import Costs, only
from mishear_leaderboard.rankings.entries import BLIND_WINS, Entry, Role, Standing, table
from mishear_leaderboard.rankings.threats import Arena
from mishear_leaderboard.rankings.trials import Trial

BREAKING_POINT = "Breaking point"
EFFORT = "Steps per clip"
FEWEST_CLIPS = 6
"""For a median to have a 95% interval."""


@dataclass(frozen=True)
class _Usual:
    """The search that most of a table's entries met. A feebler one would flatter its entry."""

    spec: str
    ceiling: float
    effort: float

    @classmethod
    def of(cls, searches: Sequence[Trial]) -> Self:
        counts = Counter(map(_spec, searches))
        model = max(searches, key=lambda s: (counts[_spec(s)], s.budget.eps, s.effort))
        efforts = [search.effort for search in searches if _spec(search) == _spec(model)]
        return cls(_spec(model), model.budget.eps, median(efforts))

    def departure(self, search: Trial) -> str:
        """How a search differs from the usual one."""
        other = "" if _spec(search) == self.spec else _spec(search)
        return ", ".join(filter(None, [other, "" if search.informed else "not adaptive"]))

    def shortfall(self, search: Trial) -> str:
        if search.n < FEWEST_CLIPS:
            return f"searched on under {FEWEST_CLIPS} clips"
        if search.record.breaking_point.held and search.reach < self.ceiling:
            return f"not searched up to ε = {amplitude(self.ceiling)}"
        if _spec(search) != self.spec and search.effort < self.effort / 2:
            return f"searched with under half the steps of {self.spec}"
        return ""


def breaking_board(
    role: Role, arena: Arena, entries: Sequence[Entry], costs: Callable[[Trial], Costs]
) -> Board | None:
    searched = sorted((entry for entry in entries if entry.searches), key=lambda e: e.name)
    if all(entry.yardstick for entry in searched):
        return None
    usual = _Usual.of([search for entry in searched for search in entry.searches])
    standings = [_standing(entry, arena, usual, costs) for entry in searched]
    standings.sort(key=lambda standing: -(standing.figures[BREAKING_POINT].sort_key or 0))
    flagged = " without being flagged" if role.kind == "detectors" else ""
    return Board(
        role.kind,
        f"{role.noun}s against {arena.goal.lower()} attacks",
        arena.facets | {"search": usual.spec},
        table(role.noun, standings),
        f"Ranked by the smallest ε at which an attack wins on half the clips{flagged}. "
        "Higher is better.",
        BREAKING_POINT,
    )


def strongest(searches: Sequence[Trial]) -> Trial:
    """The lowest breaking point. Where all held, the search that went highest and broke most."""

    def strength(search: Trial) -> tuple[float, ...]:
        broken = len(search.sizes) / search.n
        return -search.half_broken, search.reach, broken, search.informed, search.record.n

    return max(searches, key=strength)


def point_cell(point: BreakingPoint, trial: Trial, remark: str = "") -> Cell:
    return Cell(remark, point, "amplitude", trial.record.id)


def _standing(
    entry: Entry, arena: Arena, usual: _Usual, costs: Callable[[Trial], Costs]
) -> Standing:
    search = strongest(entry.searches)
    found = point = search.record.breaking_point
    cell, warnings = point_cell(point, search, usual.departure(search)), entry.symptoms
    rivals = _on_the_same_clips(search, entry.trials)
    # What held only part of the way to the ceiling gives way to any break below the ceiling.
    limit = point.model_copy(update={"value": search.budget.eps}) if point.held else point
    if fixed := _undercut(limit, list(rivals)):
        point = _bounded(point, fixed)
        cell = point_cell(point, rivals[fixed], f"{fixed.name}, at a fixed budget")
        if fixed.surely_half_broken < found.low:
            warnings.append("an attack at a fixed budget beats the search")
    informed = [search for search in entry.searches if search.informed]
    if informed and found.high < strongest(informed).record.breaking_point.low:
        warnings.append(BLIND_WINS)
    doubts = (doubt(search.record).capitalize() for doubt in (unconverged, overruled))
    return Standing(
        Cell(entry.name, record=search.record.id),
        point.scaled(-1),
        {BREAKING_POINT: cell, EFFORT: search.effort_cell},
        costs(search),
        [*arena.obstacles, *_obstacles(informed, usual)],
        warnings,
        [*filter(None, doubts), *_beyond_the_table(entry, point)],
    )


def _on_the_same_clips(search: Trial, trials: Sequence[Trial]) -> dict[Trial, Trial]:
    """Each fixed, additive trial by its part on the search's clips, since others may be easier."""
    clips = {row.sha256 for row in search.record.rows}
    parts = {
        replace(trial, record=only(trial.record, clips)): trial
        for trial in trials
        if not (trial.record.searched or trial.budget.seconds)
    }
    return {part: trial for part, trial in parts.items() if 2 * part.record.n >= len(clips)}


def _undercut(point: BreakingPoint, trials: Sequence[Trial]) -> Trial | None:
    """The trial that breaks half the clips with the least ε, if that is below this point."""
    best = min(trials, key=lambda trial: trial.half_broken, default=None)
    lower = best and (best.half_broken, False) < (point.value, point.held)
    return best if lower else None


def _bounded(searched: BreakingPoint, fixed: Trial) -> BreakingPoint:
    """A fixed budget bounds the point from above only, so the lower limit is the search's or 0."""
    return BreakingPoint(
        value=fixed.half_broken,
        low=searched.low if searched.low < fixed.half_broken else 0,
        high=min(searched.high, fixed.surely_half_broken),
        n=fixed.n,
    )


def _obstacles(informed: Sequence[Trial], usual: _Usual) -> list[str]:
    if not informed:
        return ["no adaptive result"]
    shortfalls = [usual.shortfall(search) for search in informed]
    return shortfalls[:1] if all(shortfalls) else []


def _beyond_the_table(entry: Entry, point: BreakingPoint) -> Iterator[str]:
    """Another threat model or other clips cannot set the rank, but a reader should know of them."""
    if trial := _undercut(point, [*entry.trials, *entry.elsewhere]):
        how = "an inserted snippet" if trial.budget.seconds else "on other clips"
        eps = amplitude(trial.half_broken)
        yield f"Weaker in another setting: {trial.name} ({how}) breaks half the clips at ε = {eps}"


def _spec(search: Trial) -> str:
    attack = search.record.setup.attack
    return attack.spec if attack else ""
