"""Qin et al. (2019), Imperceptible, Robust, and Targeted Adversarial Examples: the first attack."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from pydantic import NonNegativeInt, PositiveInt

from mishear import ClipAttack, Schedule, Threat, Tuning, optimise
from mishear.masking import Mask
from mishear_plugins.attacks._recipes import PAPER_CHECK_EVERY, UNIT, Recipe
from mishear_plugins.attacks.targeted._paper import PaperLoop
from mishear_plugins.attacks.targeted._targeting import ClipTrack, Targeting
from mishear_plugins.attacks.targeted.carlini import Carlini

if TYPE_CHECKING:
    from torch import Tensor


class QinImperceptible(ClipAttack):
    """Reach a target as `carlini` does, then hide the perturbation under the clip's own sound."""

    version: ClassVar[int] = 2

    eps: float = 2000 * UNIT
    steps: PositiveInt | None = None
    """Of stage 1, as for `carlini`."""
    masking_steps: NonNegativeInt | None = None
    """Of stage 2, which converges within 450; the paper takes 4000. 0 gives stage 1's result."""
    recipe: Recipe = "tuned"

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        stage_one = Carlini(eps=self.eps, steps=self.steps, recipe=self.recipe)
        reached = stage_one.reach(audio, targets, threat)
        if self.masking_steps == 0:
            return [track.result for track in reached]
        masks = [Mask.of(clip.cpu().numpy()) for clip in audio]
        starts = [
            MaskedTrack(
                t.result, self.eps, t.best, t.best is None, peak=float(t.result.abs().max())
            )
            for t in reached
        ]
        if self.recipe == "paper":
            steps = self.masking_steps or 4000
            schedule = Schedule(
                steps,
                lambda step, _: UNIT if step < steps * 3 / 4 else UNIT / 10,
                "raw",
                epsilon=1e-8 / UNIT,  # The authors' gradients are per 16-bit step.
            )
            loop = Reweighing(audio, targets, threat, masks)
            return [track.result for track in optimise(starts, loop, schedule, threat, "masking")]
        first = threat.progress.converged
        hiding = Hiding(threat, self.masking_steps or 450, audio, targets, self.eps, masks=masks)
        tracks = hiding.run(starts, "masking")
        threat.progress.converged = list(map(min, first, threat.progress.converged))
        return [track.result for track in tracks]


@dataclass(kw_only=True)
class MaskedTrack(ClipTrack):
    peak: float
    """Of stage 1's result."""
    weight: float = 0.05
    """Of the excess: the perturbation's power above the masking threshold."""


@dataclass
class Hiding(Targeting[MaskedTrack]):
    """Each level weighs the excess e times as much against the target."""

    masks: Sequence[Mask] = field(kw_only=True)

    def tuned(self) -> Tuning:
        return Tuning(rates=(0.08, 0.015), strides=(0.15, 0.03), momentum=0.8, patience=150)

    def loss(self, step: int, tracks: dict[int, MaskedTrack]) -> Tensor:
        # The excess falls by orders of magnitude. Its logarithm needs no weight to chase it.
        return super().loss(step, tracks) + sum(
            math.exp(track.level) * (self.masks[index].loss(track.delta) + 1e-6).log()
            for index, track in tracks.items()
        )

    def size(self, index: int, delta: Tensor) -> float:
        return float(self.masks[index].loss(delta))

    def set_level(self, track: MaskedTrack, level: float) -> None:
        track.level = min(level, 20)

    def scale(self, track: MaskedTrack) -> float:
        return track.peak


@dataclass
class Reweighing(PaperLoop[MaskedTrack]):
    """The authors' stage 2: the excess weighs more while a clip is on target, and less if not."""

    masks: Sequence[Mask]

    def loss(self, step: int, tracks: dict[int, MaskedTrack]) -> Tensor:
        excess = (track.weight * self.masks[i].loss(track.delta) for i, track in tracks.items())
        return sum(excess, super().loss(step, tracks))

    def review(self, step: int, tracks: dict[int, MaskedTrack]) -> None:
        for index, track in tracks.items() if step % PAPER_CHECK_EVERY == 0 else ():
            mask, reached = self.masks[index], self.reaches(step, index, track)
            if reached and (excess := mask.loss(track.delta)) < mask.loss(track.result):
                track.best, track.done = track.delta, not excess
            if step % (20 if reached else 50) == 0:
                track.weight = min(max(track.weight * (1.2 if reached else 0.8), 0.0005), 1e12)
