"""The tuned way to make each clip say its target, with as small a perturbation as will do."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from mishear import ControlledTrack, Controller, Fidelity, Loss, Tuning
from mishear.audio import floor_to_grid
from mishear_plugins.attacks._recipes import UNIT

if TYPE_CHECKING:
    from torch import Tensor

_TUNING = Tuning(rates=(0.3, 0.05), strides=(0.06, 0.008), retreat=0.3, momentum=0.8, patience=250)
_RANDOM_TUNING = Tuning(rates=(0.2, 0.02), strides=(0.04, 0.004), momentum=0.9, patience=250)
"""Equal strides settle where half of the draws win, and more momentum averages over them."""
_OPENING_BOUND = 300 * UNIT
STEPS = 750
_MARGIN = 0.2
_DRAWS, _MISSES = 8, 2
"""Against a random defense. The judge allows twice the misses, but in draws of its own."""
_CHECK_EVERY, _PROBE_EVERY = 8, 40
_LOUDER = (1, 1.1, 1.25, 1.5, 2, 4, math.inf)


@dataclass(kw_only=True)
class ClipTrack(ControlledTrack):
    candidate: Tensor | None = None
    """The smallest that the fast model has on target. The real decoder has yet to hear it."""
    smallest: float = math.inf
    """The size of the candidate or, without one, of the best."""
    doubt: float = 0
    """The margin that is asked for on top, since the real decoder refused a candidate."""
    leeway: float = 0
    checked_at: int = -_CHECK_EVERY


Clipwise = TypeVar("Clipwise", bound=ClipTrack)


@dataclass
class Targeting(Controller[Clipwise]):
    """Each level shrinks the bound by a factor of e.

    The real decoder costs several steps, so it is asked only each time the size has halved, and
    about what would end the attack.
    """

    random_margin = 0.6
    """The mean margin that wins well over half of a random defense's draws."""

    audio: Sequence[Tensor]
    targets: Sequence[str]
    eps: float
    shrinks: bool = True
    """If not, a clip ends at its first success."""

    def __post_init__(self) -> None:
        self.tuning = self.tuned()

    def tuned(self) -> Tuning:
        return _RANDOM_TUNING if self.is_random else _TUNING

    @cached_property
    def is_random(self) -> bool:
        return any(map(self.threat.is_random, self.audio))

    def attacked(self, draw: int, index: int, delta: Tensor) -> Tensor:
        return self.audio[index] + delta

    def size(self, index: int, delta: Tensor) -> float:
        return round(float(delta.abs().max()) / UNIT)

    def started(self, track: Clipwise) -> Clipwise:
        """At its opening bound, which is nearer `eps` when few steps leave no time to climb."""
        track.opening = self.shrinks
        haste = min(self.steps / self.tuning.patience, 1)
        self.set_level(track, haste * max(math.log(self.eps / _OPENING_BOUND), 0))
        return track

    def set_level(self, track: Clipwise, level: float) -> None:
        if self.shrinks:
            track.level = min(level, math.log(self.eps / UNIT))
            bound = floor_to_grid(self.eps) * math.exp(-track.level)
            # Scaling keeps the pattern that has been found, where clipping would flatten it.
            track.delta, track.bound = track.delta * (bound / track.bound), bound

    def scale(self, track: Clipwise) -> float:
        # Steps as large as a wide bound would be lost in their own noise.
        return min(track.bound, math.sqrt(track.bound * _OPENING_BOUND))

    def margin_needed(self, track: Clipwise) -> float:
        return (self.random_margin if self.is_random else _MARGIN) + track.doubt

    def measure(self, step: int, tracks: dict[int, Clipwise]) -> Loss:
        import torch

        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, track in tracks.items():
            groups[self.batch_key(track)].append(index)
        losses = [
            self.loss_of(
                [self.attacked(step, index, tracks[index].delta) for index in group],
                [self.targets[index] for index in group],
                tracks[group[0]],
                step,
            )
            for group in groups.values()
        ]
        order = torch.tensor([index for group in groups.values() for index in group]).argsort()
        values, margins = zip(*((loss.value, loss.margin) for loss in losses), strict=True)
        return Loss(torch.cat(values)[order], torch.cat(margins)[order])

    def batch_key(self, track: Clipwise) -> Hashable:
        """Tracks that agree on it are measured together."""
        return track.leeway

    def loss_of(self, audio: list[Tensor], targets: list[str], like: Clipwise, step: int) -> Loss:
        return replace(self.threat, leeway=like.leeway).loss(audio, targets, Fidelity.FAST, step)

    def inspect(self, step: int, index: int, track: Clipwise, margin: float) -> None:
        # One draw of a random defense can be luck.
        margin = min(margin, track.mean_margin) if self.is_random else margin
        wins = margin > self.margin_needed(track)
        if wins and (size := self.size(index, track.delta)) <= track.smallest:
            track.candidate, track.smallest = track.delta, size
        if not wins and self.threat.threshold is not None and (step + 1) % _PROBE_EVERY == 0:
            self._probe(step, index, track, margin)
        is_ending = track.eased == 1 or not self.shrinks
        if track.candidate is None:
            beaten = is_ending and self._best_size(index, track) <= self.size(index, track.delta)
            track.done = beaten or (not track.level and self.has_settled(step, track))
            return
        has_halved = not self.is_random and track.smallest <= self._best_size(index, track) / 2
        if (is_ending or has_halved) and step >= track.checked_at + _CHECK_EVERY:
            track.checked_at, candidate, track.candidate = step, track.candidate, None
            if self._accepts(step, index, track, candidate):
                track.done, track.doubt = is_ending, track.doubt / 2
                track.converged = track.converged or not self.shrinks
            else:
                track.doubt, track.leeway = 2 * track.doubt + 0.25, track.leeway / 2
                track.smallest = self._best_size(index, track)
                self.set_level(track, max(track.level - track.doubt / 10, 0))

    def finish(self, tracks: Sequence[Clipwise]) -> None:
        """The last chances of each clip. A near miss often wins when it is louder."""
        for index, track in enumerate(tracks):
            if not track.steps or not track.delta.any():
                continue
            if track.candidate is not None and self._accepts(0, index, track, track.candidate):
                continue
            loudest = floor_to_grid(self.eps) / float(track.delta.abs().max())
            for factor in sorted({min(factor, loudest) for factor in _LOUDER}):
                if self.size(index, louder := factor * track.delta) < self._best_size(index, track):
                    self._accepts(self.steps, index, track, louder)

    def _best_size(self, index: int, track: Clipwise) -> float:
        return math.inf if track.best is None else self.size(index, track.best)

    def _probe(self, step: int, index: int, track: Clipwise, margin: float) -> None:
        """A detector's threshold forgives views that are off target, which no margin shows."""
        size = self.size(index, track.delta)
        if (
            margin <= -1
            and size < track.smallest
            and self._accepts(step, index, track, track.delta)
        ):
            track.candidate, track.smallest, track.leeway = None, size, track.leeway + 1 - margin

    def _accepts(self, step: int, index: int, track: Clipwise, delta: Tensor) -> bool:
        """Whether the real decoder writes the target. If so, `delta` is the track's best."""
        draws, allowed = (_DRAWS, _MISSES) if self.is_random else (1, 0)
        for draw in range((step + 1) * self.steps, (step + 1) * self.steps + draws):
            attacked, clean = self.attacked(draw, index, delta), self.audio[index]
            allowed -= not self.threat.reaches(attacked, self.targets[index], draw, clean)
            if allowed < 0:
                return False
        track.best = delta
        return True
