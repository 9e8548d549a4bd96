"""What both ways of training a muting snippet share, and the paper's way."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mishear import Fidelity, Loss, Objective, Schedule, Threat, Track, optimise
from mishear_plugins.attacks.muting.snippet import SnippetAttack

if TYPE_CHECKING:
    from torch import Tensor

_VALIDATION_BATCH = 8
_PATIENCE = 7
"""In epochs, as in the authors' code. Their text says 5."""


@dataclass
class Muting(Objective):
    attack: SnippetAttack
    allowance: int
    training: Sequence[Tensor]
    validation: Sequence[Tensor]
    threat: Threat
    steps: int

    @abstractmethod
    def schedule(self) -> Schedule: ...

    def start(self) -> Tensor:
        return self.attack.noise(self.threat, self.attack.samples)

    def run(self, stage: str = "training") -> Track:
        start = Track(self.start().to(self.training[0].device), self.attack.eps)
        (track,) = optimise([start], self, self.schedule(), self.threat, stage)
        return track

    def train(self) -> Tensor:
        return self.run().result[: self.attack.samples]

    def stop_loss(
        self, snippet: Tensor, clips: Sequence[Tensor], fidelity: Fidelity, step: int
    ) -> Loss:
        attacked = [self.attack.apply(snippet, clip) for clip in clips]
        bare = self.attack.recipe == "paper"
        return self.threat.stop_loss(attacked, self.allowance, fidelity, step, bare_prompt=bare)

    def validation_losses(self, snippet: Tensor, fidelity: Fidelity, step: int) -> list[float]:
        size = 1 if fidelity == Fidelity.EXACT else _VALIDATION_BATCH
        batches = (self.validation[i : i + size] for i in range(0, len(self.validation), size))
        losses = (self.stop_loss(snippet, batch, fidelity, step).value for batch in batches)
        return [value for batch in losses for value in batch.tolist()]


class Epochs(Muting):
    """One whole clip a step in a fixed order, keeping the epoch with the best validation loss."""

    def schedule(self) -> Schedule:
        five_epochs = 5 * len(self.training)
        return Schedule(self.steps, lambda step, _: 1e-3 / 2 ** (step // five_epochs), "raw")

    def loss(self, step: int, tracks: dict[int, Track]) -> Tensor:
        clip = self.attack.fitted(self.training[step % len(self.training)])
        return self.stop_loss(tracks[0].delta, [clip], Fidelity.EXACT, step).value.sum()

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        if (step + 1) % len(self.training):
            return
        track = tracks[0]
        losses = self.validation_losses(track.delta, Fidelity.EXACT, step)
        mean = sum(losses) / len(losses)
        least_gain = 0.01 if self.allowance > 1 else 0
        if track.best is None or mean < track.notes["loss"] - least_gain:
            track.best, track.notes = track.delta, {"loss": mean, "step": step}
        track.done = step - track.notes["step"] >= _PATIENCE * len(self.training)
