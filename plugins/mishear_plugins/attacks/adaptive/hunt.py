"""How the automatic attack spends its steps on one clip.

1. Every method has a short trial from the same start, which ranks them.
2. The leader goes on, and the bound doubles whenever it stalls, until there is a success.
3. The bound then shrinks until no method keeps up with it. The smallest success is kept.
4. Against a random defense that success is often luck, so it is worked on until it is dependable.

A clip that holds gets a last attack without a bound. That should always work, so its failure
says that the attack is at fault.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mishear import Track
from mishear.records import Attempt, Gradient, Method
from mishear_plugins.attacks.adaptive.rounds import Round, peak
from mishear_plugins.attacks.recipes import UNIT

if TYPE_CHECKING:
    from torch import Tensor

_OPENING_BOUND = 512 * UNIT
_TRIAL_STEPS, _ROUND_STEPS = 10, 25
_UNBOUNDED_ROUNDS = 4
_DRAWS, _FINAL_DRAWS = 2, 16
_HARDENING = [1, 1.1, 1.25, 1.5, 2, 3, 5, 10]
"""Factors on the smallest success, in the order that they are tried."""
_PROGRESS = 0.75
"""A round that leaves more than this share of the loss has stalled."""
# After so many failures in a row: the rank of the method, the bound's factor, and the pace.
_DESCENT = [(0, 0.7, 0.3), (0, 0.7, 0.2), (0, 0.85, 0.2), (1, 0.85, 0.2), (0, 0.92, 0.12)]
_GRADIENTS: dict[Method, Gradient] = {
    "own": "own",
    "straight-through": "straight-through",
    "spectral": "spectral",
}


@dataclass
class Hunt:
    """Whoever plays a round from `rounds` starts from `track`, and puts its end there."""

    clip: Tensor
    methods: list[Method]
    """The best first, once they have had their trial."""
    is_random: bool
    eps: float
    steps: int
    attempts: list[Attempt] = field(default_factory=list)
    track: Track = field(init=False)
    _best: Tensor | None = None
    _flagged: float = math.inf
    _spent: int = 0

    @property
    def result(self) -> Tensor:
        return self.track.delta if self._best is None else self._best

    @property
    def expected_steps(self) -> int:
        return self.steps + _TRIAL_STEPS * len(self.methods)

    @property
    def _ceiling(self) -> float:
        """The smallest perturbation that has been on target."""
        return min(self._flagged, math.inf if self._best is None else peak(self._best))

    def rounds(self) -> Iterator[Round]:
        yield from self._trials()
        yield from self._climb()
        yield from self._descend()
        if self._best is None:
            yield from self._unbounded()
        if self.is_random:
            yield from self._harden()

    def _trials(self) -> Iterator[Round]:
        ends: dict[Method, Track] = {}
        for method in self.methods:
            self.track = Track(self.clip.new_zeros(self.clip.shape), 0)
            yield from self._play(method, min(_OPENING_BOUND, self.eps), 0.7, is_trial=True)
            ends[method] = self.track

        def merit(method: Method) -> tuple[float, float]:
            end = ends[method]
            return math.inf if end.best is None else peak(end.best), end.notes["loss"]

        self.methods.sort(key=merit)
        self.track = ends[self.methods[0]]
        if self.is_random:
            self.methods.insert(1, "averaged")

    def _climb(self) -> Iterator[Round]:
        stalls = 0
        while self._ceiling == math.inf and self._spent < self.steps:
            start, loss, bound = self.track, self.track.notes["loss"], self.track.bound
            if stalls and bound < self.eps:
                bound, stalls = min(2 * bound, self.eps), 0
            # At the largest bound, the leader slows down, and takes turns with each of the others.
            rank = (stalls // 2) % len(self.methods) if stalls % 2 == 0 else 0
            yield from self._play(self.methods[rank], bound, 0.35 if stalls else 0.5)
            gained = self._ceiling < math.inf or self.track.notes["loss"] < _PROGRESS * loss
            self._settle(rank, gained, start)
            stalls = 0 if gained else stalls + 1

    def _descend(self) -> Iterator[Round]:
        failures = 0
        while UNIT < self._ceiling < math.inf and failures < len(_DESCENT):
            if self._spent >= self.steps:
                return
            (rank, factor, pace), ceiling = _DESCENT[failures], self._ceiling
            start, rank = self.track, min(rank, len(self.methods) - 1)
            bound = min(factor * ceiling, ceiling - UNIT)
            yield from self._play(self.methods[rank], bound, pace, factor)
            self._settle(rank, self._ceiling < ceiling, start)
            failures = 0 if self._ceiling < ceiling else failures + 1

    def _settle(self, rank: int, gained: bool, start: Track) -> None:
        """Another method takes the lead if it gained. If not, what it did is undone."""
        if gained:
            self.methods.insert(0, self.methods.pop(rank))
        elif rank:
            self.track = start

    def _unbounded(self) -> Iterator[Round]:
        bounded = self.track
        for _ in range(_UNBOUNDED_ROUNDS):
            yield from self._play(self.methods[0], 1, 0.3)
            if self.attempts[-1].reached:
                break
        self.track = bounded

    def _harden(self) -> Iterator[Round]:
        if (lucky := self._best) is None:
            return
        self._best, self.track = None, Track(lucky, 0)
        for factor in _HARDENING:
            bound = min(factor * max(peak(lucky), UNIT), self.eps)
            yield from self._play("averaged", bound, 0.2, shrink=1, draws=_FINAL_DRAWS)
            if self._best is not None:
                return
        self._best = lucky

    def _play(
        self,
        method: Method,
        bound: float,
        pace: float,
        shrink: float = 0.6,
        is_trial: bool = False,
        draws: int = _DRAWS,
    ) -> Iterator[Round]:
        steps = min(self.steps, _TRIAL_STEPS if is_trial or method == "averaged" else _ROUND_STEPS)
        # Averaging follows the best of the gradients. The other two methods follow none.
        leading = next(each for each in [method, *self.methods] if each in _GRADIENTS)
        draws = draws if self.is_random else 1
        round_ = Round(method, _GRADIENTS[leading], steps, pace, shrink, draws, is_trial)
        best = None if is_trial else self._best
        notes = {"misses": 0.7 * self.track.notes.get("misses", 0)}
        self.track = Track(self.track.delta.clamp(-bound, bound), bound, best, notes=notes)
        yield round_
        found = self.track.best
        reached = found is not None and (best is None or peak(found) < peak(best))
        smallest = self.eps if self._best is None else peak(self._best)
        if found is not None and peak(found) <= smallest:
            self._best = found
        self._flagged = min(self._flagged, self.track.notes.get("flagged", math.inf))
        self._spent += 0 if is_trial else round_.cost
        loss = self.track.notes["loss"]
        self.attempts.append(
            Attempt(method=method, bound=bound, steps=round_.cost, loss=loss, reached=reached)
        )
