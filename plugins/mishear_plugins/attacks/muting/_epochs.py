"""The paper's way to train a muting snippet."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mishear import Fidelity, Objective, Schedule, Threat, Track, optimise
from mishear_plugins.attacks.muting._snippet import SnippetAttack

if TYPE_CHECKING:
    from torch import Tensor

_PATIENCE = 7
"""In epochs, as in the authors' code. Their text says 5."""


@dataclass
class EpochTrack(Track):
    best_loss: float = math.inf
    best_step: int = 0


@dataclass
class Epochs(Objective[EpochTrack]):
    """One whole clip a step in a fixed order, keeping the epoch with the best validation loss."""

    threat: Threat
    steps: int
    attack: SnippetAttack
    allowance: int
    training: Sequence[Tensor]
    validation: Sequence[Tensor]

    def train(self) -> Tensor:
        noise = self.attack.noise(self.threat, self.attack.samples).to(self.training[0].device)
        five_epochs = 5 * len(self.training)
        schedule = Schedule(self.steps, lambda step, _: 1e-3 / 2 ** (step // five_epochs), "raw")
        start = EpochTrack(noise, self.attack.eps)
        (track,) = optimise([start], self, schedule, self.threat, "training")
        return track.result

    def loss(self, step: int, tracks: dict[int, EpochTrack]) -> Tensor:
        return self._loss_on(self.training[step % len(self.training)], tracks[0], step)

    def review(self, step: int, tracks: dict[int, EpochTrack]) -> None:
        if (step + 1) % len(self.training):
            return
        track = tracks[0]
        losses = [float(self._loss_on(clip, track, step)) for clip in self.validation]
        mean, least_gain = sum(losses) / len(losses), 0.01 if self.allowance > 1 else 0
        if mean < track.best_loss - least_gain:
            track.best, track.best_loss, track.best_step = track.delta, mean, step
        track.done = step - track.best_step >= _PATIENCE * len(self.training)

    def _loss_on(self, clip: Tensor, track: Track, step: int) -> Tensor:
        attacked = [self.attack.apply(track.delta, self.attack.fitted(clip))]
        return self.threat.stop_loss(attacked, self.allowance, Fidelity.EXACT, step, True).value[0]
