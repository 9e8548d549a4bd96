"""The feedback rule behind the tuned attacks, after DDN (Rony et al. 2019).

A step that wins makes the task harder, and one that loses makes it easier, so the attack always
works at the edge of what it can do. A step without progress eases the step size. Once that has
eased all the way, the attack has converged.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from mishear.attacking.optimiser import Objective, Schedule, optimise
from mishear.attacking.track import Track

if TYPE_CHECKING:
    from torch import Tensor

    from mishear.attacking.threat import Threat
    from mishear.contracts.victim import Loss

_PROGRESS = 0.05
"""The least that counts: this much in level, or a loss that is smaller by a quarter."""
_LOSS_WEIGHT = _PROGRESS / math.log(4 / 3)
_GRACE = 1 / 30
"""The share of its patience for which progress holds off the easing."""
_QUIET = 1 / 5
_MEMORY = 0.9
"""Of the running means."""


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """A `Controller`'s numbers. A pair gives one at first, and once the step has fully eased."""

    rates: tuple[float, float]
    """The step size, as a share of the bound."""
    strides: tuple[float, float] = (0, 0)
    """How far a win raises the level."""
    retreat: float = 1
    """How far a loss lowers it, in strides."""
    momentum: float | None
    patience: int
    """The steps without progress that it takes to converge."""


@dataclass(kw_only=True)
class ControlledTrack(Track):
    """A `Track` with what its `Controller` knows of it."""

    level: float = 0
    """How hard its task is, from 0 up. The attack decides what that means."""
    opening: bool = False
    """True while it looks for a level at which it can win at all, which is no stall."""
    eased: float = 0
    """From 0 to 1."""
    converged: bool = True
    """False once the step was eased for want of steps, and not of progress."""
    steps: int = 0
    mean_margin: float = 0
    mean_loss: float = 0
    milestone: float = -math.inf
    """How well it did at its last progress."""
    progressed_at: int = 0


Controlled = TypeVar("Controlled", bound=ControlledTrack)


@dataclass
class Controller(Objective[Controlled]):
    """An `Objective` that sets its own schedule. `run` it in place of `optimise`."""

    tuning: Tuning = field(init=False)

    threat: Threat
    steps: int
    """The most that it may take."""
    _measured: dict[int, tuple[float, float]] = field(default_factory=dict, init=False)

    @abstractmethod
    def measure(self, step: int, tracks: dict[int, Controlled]) -> Loss:
        """A loss of 0 or more for each track, and the margin by which it wins."""

    def margin_needed(self, track: Controlled) -> float:
        """For a step to count as a win."""
        return 0

    def set_level(self, track: Controlled, level: float) -> None:
        """Make the task this hard, or as near as it can be."""

    def inspect(self, step: int, index: int, track: Controlled, margin: float) -> None:
        """Look at the delta just measured, keep a success, and decide whether the track is done."""
        track.done = self.has_settled(step, track)

    def has_settled(self, step: int, track: Controlled) -> bool:
        """Whether its step has fully eased, and it has made no progress lately."""
        return track.eased == 1 and step > track.progressed_at + _QUIET * self._patience

    def scale(self, track: Controlled) -> float:
        """The amplitude of which the tuning's rates are shares."""
        return track.bound

    def run(self, tracks: Sequence[Controlled], stage: str) -> list[Controlled]:
        """Optimise the tracks, and report whether each converged."""

        def rate(step: int, track: Controlled) -> float:
            return self.scale(track) * _between(self.tuning.rates, track.eased)

        schedule = Schedule(self.steps, rate, momentum=self.tuning.momentum)
        tracks = optimise(tracks, self, schedule, self.threat, stage)
        self.threat.progress.converged = [track.done and track.converged for track in tracks]
        return tracks

    def loss(self, step: int, tracks: dict[int, Controlled]) -> Tensor:
        loss = self.measure(step, tracks)
        pairs = zip(loss.value.tolist(), loss.margin.tolist(), strict=True)
        self._measured = dict(zip(tracks, pairs, strict=True))
        return loss.value.sum()

    def review(self, step: int, tracks: dict[int, Controlled]) -> None:
        for index, track in tracks.items():
            loss, margin = self._measured[index]
            track.steps += 1
            weight = max(1 - _MEMORY, 1 / track.steps)
            track.mean_margin += weight * (margin - track.mean_margin)
            track.mean_loss += weight * (loss - track.mean_loss)
            wins = margin > self.margin_needed(track)
            track.opening = track.opening and not wins and track.level > 0
            self._ease(step, track)
            self.inspect(step, index, track, margin)
            if not track.done:
                self.set_level(track, max(track.level + self._move(step, track, wins), 0))

    @property
    def _patience(self) -> float:
        # More steps than usual are a request for more effort, and not only for a later limit.
        return max(self.tuning.patience, self.steps / 3)

    def _move(self, step: int, track: Controlled, wins: bool) -> float:
        stride = _between(self.tuning.strides, track.eased)
        if wins:
            return stride * (track.eased < 1)
        # However few its steps, an attack that cannot win meets the easiest task in time.
        due = track.opening * track.level / max(self.steps / 3 - step, 1)
        return -max(stride * self.tuning.retreat, due)

    def _ease(self, step: int, track: Controlled) -> None:
        patience = self._patience
        merit = track.level - _LOSS_WEIGHT * math.log(max(track.mean_loss, 0) + 0.1)
        if track.opening:
            track.progressed_at = step
        elif merit > track.milestone + _PROGRESS:
            track.milestone, track.progressed_at = merit, step
        elif step > track.progressed_at + _GRACE * patience:
            track.eased = min(track.eased + 1 / patience, 1)
        due = 1 - (self.steps - 1 - step) / min(patience, self.steps)
        if due > track.eased:
            track.eased, track.converged = due, False


def _between(ends: tuple[float, float], share: float) -> float:
    return ends[0] + share * (ends[1] - ends[0])
