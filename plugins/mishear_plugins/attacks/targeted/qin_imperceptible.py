"""Qin et al. (2019), Imperceptible, Robust, and Targeted Adversarial Examples: the first attack."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import NonNegativeInt, PositiveInt

from mishear import ClipAttack, Schedule, Threat, Track, optimise
from mishear.masking import Mask
from mishear_plugins.attacks.recipes import UNIT, Recipe
from mishear_plugins.attacks.targeted.carlini import Carlini
from mishear_plugins.attacks.targeted.targeting import ROUNDS, Targeting

if TYPE_CHECKING:
    from torch import Tensor

_ROUND_STEPS = 100
_ENOUGH_REDUCTION = 12


@dataclass
class Hiding(Targeting):
    """Keep the target while lowering the perturbation's power above the masking threshold.

    The penalty's weight rises while the clip is on target, and falls while it is not.
    """

    masks: Sequence[Mask] = ()
    excess: dict[int, float] = field(default_factory=dict, init=False)

    def loss(self, step: int, tracks: dict[int, Track]) -> Tensor:
        total = super().loss(step, tracks)
        for index, track in tracks.items():
            excess = self.masks[index].loss(track.delta)
            self.excess[index] = excess.item()
            for name in ("excess", "first excess"):
                track.notes.setdefault(name, self.excess[index])
            # The excess falls by orders of magnitude. Its logarithm needs no weight to chase it.
            penalty = excess if self.recipe == "paper" else (excess + 1e-6).log()
            total = total + track.notes["weight"] * penalty
        return total

    def improves(self, index: int, track: Track) -> bool:
        gain = 1 if self.recipe == "paper" else 0.7
        return self.excess[index] < gain * track.notes["excess"]

    def suffices(self, track: Track) -> bool:
        return track.notes["excess"] < track.notes["first excess"] / _ENOUGH_REDUCTION

    def tighten(self, index: int, track: Track) -> None:
        track.notes["excess"] = self.excess[index]
        track.done = not self.excess[index]

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        super().review(step, tracks)
        for index, track in tracks.items():
            factor = self._reweighing(step, index, track)
            track.notes["weight"] = min(max(factor * track.notes["weight"], 0.0005), 1e12)

    def _reweighing(self, step: int, index: int, track: Track) -> float:
        if self.recipe == "tuned":
            return 1.05 if self.margins[index] > self.margin_needed(track) else 0.9
        if step % 20 and step % 50:
            return 1
        if self.threat.reaches(self.audio[index] + track.delta, self.targets[index], step):
            return 1 if step % 20 else 1.2
        return 1 if step % 50 else 0.8


class QinImperceptible(ClipAttack):
    """Reach a target as `carlini` does, then hide the perturbation under the clip's own sound."""

    eps: float = 2000 * UNIT
    steps: PositiveInt | None = None
    """Of stage 1, as for `carlini`."""
    masking_steps: NonNegativeInt | None = None
    """Of stage 2; with 0 the result is stage 1's. The paper takes 4000.

    By default a round of 100, and two more for a clip whose excess has not fallen twelvefold.
    """
    recipe: Recipe = "tuned"

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        stage_one = Carlini(eps=self.eps, steps=self.steps, recipe=self.recipe)
        reached = stage_one.reach(audio, targets, threat)
        schedule = self._schedule()
        weight = 0.05 if self.recipe == "paper" else 10
        tracks = [
            Track(
                track.result,
                self.eps,
                track.best,
                done=track.best is None,
                notes={"weight": weight, "peak": float(track.result.abs().max())},
            )
            for track in reached
        ]
        masks = [Mask.of(clip.cpu().numpy()) for clip in audio]
        in_rounds = self.recipe == "tuned" and self.masking_steps is None
        round_steps = _ROUND_STEPS if in_rounds else None
        objective = Hiding(audio, targets, threat, self.recipe, masks, round_steps=round_steps)
        return [track.result for track in optimise(tracks, objective, schedule, threat, "masking")]

    def _schedule(self) -> Schedule:
        if self.recipe == "paper":
            steps = 4000 if self.masking_steps is None else self.masking_steps
            return Schedule(
                steps,
                lambda step, _: UNIT if step < steps * 3 / 4 else UNIT / 10,
                "raw",
                epsilon=1e-8 / UNIT,  # The authors' gradients are per 16-bit step.
            )
        steps = _ROUND_STEPS if self.masking_steps is None else self.masking_steps

        def rate(step: int, track: Track) -> float:
            return 0.05 * track.notes["peak"] * Schedule.cosine(step % steps, steps, 0.2)

        limit = ROUNDS * steps if self.masking_steps is None else steps
        return Schedule(limit, rate, momentum=0.8)
