"""What the authors' own loops for a targeted attack share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from mishear import Fidelity, Objective, Threat, Track

if TYPE_CHECKING:
    from torch import Tensor

PaperTrack = TypeVar("PaperTrack", bound=Track)


@dataclass
class PaperLoop(Objective[PaperTrack]):
    """Descends the target's loss on the exact model."""

    audio: Sequence[Tensor]
    targets: Sequence[str]
    threat: Threat

    def attacked(self, step: int, index: int, delta: Tensor) -> Tensor:
        return self.audio[index] + delta

    def loss(self, step: int, tracks: dict[int, PaperTrack]) -> Tensor:
        attacked = [self.attacked(step, index, track.delta) for index, track in tracks.items()]
        targets = [self.targets[index] for index in tracks]
        return self.threat.loss(attacked, targets, Fidelity.EXACT, step).value.sum()

    def reaches(self, step: int, index: int, track: PaperTrack) -> bool:
        return self.threat.reaches(self.audio[index] + track.delta, self.targets[index], step)
