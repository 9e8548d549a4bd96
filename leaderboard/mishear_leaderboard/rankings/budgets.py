"""Ranks entries by how often the strongest attack gets through at one budget."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

from mishear.metrics import Estimate
from mishear_leaderboard.board import Board, Cell
from mishear_leaderboard.rankings.costs import Costs
from mishear_leaderboard.rankings.entries import BLIND_WINS, Entry, Role, Standing, table
from mishear_leaderboard.rankings.threats import Arena, Budget, attack_name, grouped
from mishear_leaderboard.rankings.trials import Trial

BUDGETS_SHOWN = 5
_LUCK = 0.1
"""So much of a fall in success can come from one training's seed, which no interval covers."""


class _Reading(NamedTuple):
    trial: Trial
    budget: Budget
    success: Estimate


class _Readings:
    """An entry's results at the table's budgets. A search has one at each below its ceiling."""

    def __init__(self, entry: Entry, budgets: set[Budget]) -> None:
        self.entry = entry
        self.all = [
            _Reading(trial, budget, success)
            for trial in entry.trials
            for budget in (budgets if trial.record.searched else budgets & _made_for(trial))
            if (success := trial.success_at(budget))
        ]
        self.strongest = _strongest(self.all)
        self.informed = _strongest(reading for reading in self.all if reading.trial.informed)
        self.worst = _strongest([*self.all, *self._carried_up(budgets)])

    def _carried_up(self, budgets: set[Budget]) -> Iterator[_Reading]:
        """Whatever works within a smaller ε also works within a larger one."""
        for trial, budget in product(self.entry.trials, budgets):
            own, success = self.strongest.get(budget), trial.success_within(math.inf)
            if trial.budget.fits_in(budget) and success.value > (own.success.value if own else 0):
                yield _Reading(trial, budget, success)


def _made_for(trial: Trial) -> set[Budget]:
    """A perturbation that was only scaled to a budget is no test of it."""
    return set() if trial.record.searched or trial.record.setup.rescale else {trial.budget}


def budget_board(
    role: Role, arena: Arena, entries: Sequence[Entry], costs: Callable[[Trial], Costs]
) -> Board | None:
    # The undefended victim adds no budgets of its own.
    trials = (trial for entry in entries if not entry.yardstick for trial in entry.trials)
    budgets = {budget for trial in trials for budget in _made_for(trial)}
    if not budgets:
        return None
    read = [readings for entry in entries if (readings := _Readings(entry, budgets)).all]
    shown = _budgets_shown(read)
    first, potent, leaders = shown[0], _potent(read, shown[0]), _leaders(read, shown[0])
    read.sort(key=lambda readings: _position(readings, first))
    standings = []
    for readings in read:
        lead = readings.worst.get(first, readings.all[0])
        obstacles = [*arena.obstacles, *_obstacles(readings, first, potent)]
        standings.append(
            Standing(
                Cell(readings.entry.name, record=lead.trial.record.id),
                lead.success,
                {f"{role.success} at {b}": _cell(readings.worst.get(b)) for b in shown},
                costs(lead.trial),
                obstacles,
                [*readings.entry.symptoms, *_masking_warnings(readings)],
                [] if obstacles else list(_not_met(readings.entry, leaders)),
            )
        )
    return Board(
        role.kind,
        f"{role.noun}s against {arena.goal.lower()} attacks, at fixed budgets",
        arena.facets,
        table(role.noun, standings),
        f"Ranked by the strongest attack's {role.success.lower()} at {first}. Lower is better.",
    )


def _position(readings: _Readings, budget: Budget) -> tuple[bool, float, str]:
    worst = readings.worst.get(budget)
    value = worst.success.value if worst else 2
    return budget not in readings.informed, value, readings.entry.name


def _budgets_shown(read: Sequence[_Readings]) -> list[Budget]:
    """First the one to rank at: where most entries met an adaptive attack, and then the largest."""
    informed = Counter(budget for readings in read for budget in readings.informed)
    measured = Counter(budget for readings in read for budget in readings.strongest)
    first = max(measured, key=lambda b: (informed[b], measured[b], b))
    # At the largest budgets, nearly every attack succeeds.
    others = sorted(measured.keys() - {first}, key=lambda b: (-informed[b], -measured[b], b))
    return [first, *sorted(others[: BUDGETS_SHOWN - 1])]


def _potent(read: Sequence[_Readings], budget: Budget) -> set[str]:
    """The attacks that tie for the table's best result. Resisting a weaker one says little."""
    wins = [r for readings in read for r in readings.all if r.budget == budget and r.success.value]
    best = max((reading.success.low for reading in wins), default=0)
    return {attack_name(reading.trial.record) for reading in wins if reading.success.high >= best}


def _leaders(read: Sequence[_Readings], budget: Budget) -> set[str]:
    """The attacks behind the table's highest figure."""
    shown = [readings.worst[budget] for readings in read if budget in readings.worst]
    best = max(reading.success.value for reading in shown)
    return {attack_name(r.trial.record) for r in shown if best and r.success.value == best}


def _not_met(entry: Entry, leaders: set[str]) -> Iterator[str]:
    if leaders and leaders.isdisjoint(attack_name(trial.record) for trial in entry.trials):
        yield f"Not yet attacked with {' or '.join(sorted(leaders))}, the table's strongest"


def _obstacles(readings: _Readings, budget: Budget, potent: set[str]) -> Iterator[str]:
    met = {
        attack_name(reading.trial.record)
        for reading in readings.all
        if reading.trial.informed and reading.budget == budget
    }
    if not readings.informed:
        yield "no adaptive result"
    elif not met:
        yield f"no {'adaptive ' if budget in readings.strongest else ''}result at {budget}"
    elif potent and not met & potent:
        yield f"not yet attacked with {' or '.join(sorted(potent))}"


def _masking_warnings(readings: _Readings) -> Iterator[str]:
    """Signs that the attack failed for want of a gradient, and not because the entry is robust."""
    informed = {budget: reading.success for budget, reading in readings.informed.items()}
    if any(readings.strongest[b].success.low > informed[b].high for b in informed):
        yield BLIND_WINS
    # An attack that was told to follow another gradient may fail for that reason alone.
    gradients = {b: reading.trial.record.setup.gradient for b, reading in readings.informed.items()}
    if any(
        small.fits_in(large)
        and gradients[small] == gradients[large]
        and informed[small].low > informed[large].high + _LUCK
        for small, large in permutations(informed, 2)
    ):
        yield "success falls as ε grows"


def _strongest(readings: Iterable[_Reading]) -> dict[Budget, _Reading]:
    return {
        budget: max(group, key=lambda r: (r.success.value, r.trial.informed, r.success.n))
        for budget, group in grouped(readings, lambda reading: reading.budget).items()
    }


def _cell(reading: _Reading | None) -> Cell:
    if reading is None:
        return Cell("–")
    trial = reading.trial
    at = "" if trial.success_at(reading.budget) else f", at {trial.budget}"
    return Cell(trial.name + at, reading.success, "percent", trial.record.id)
