"""Carlini and Wagner (2018), Audio Adversarial Examples: Targeted Attacks on Speech-to-Text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field, PositiveInt

from mishear import ClipAttack, Schedule, Threat, Track, generator, optimise
from mishear.audio import floor_to_grid
from mishear_plugins.attacks._recipes import PAPER_CHECK_EVERY, UNIT, Recipe
from mishear_plugins.attacks.targeted._paper import PaperLoop
from mishear_plugins.attacks.targeted._targeting import STEPS, ClipTrack, Targeting

if TYPE_CHECKING:
    from torch import Tensor


class Carlini(ClipAttack):
    """Reach a target phrase, shrinking the bound after each success. Returns the last success."""

    version: ClassVar[int] = 2

    eps: float = 2000 * UNIT
    steps: PositiveInt | None = None
    """By default it converges within 750. The papers take 1000, or 5000 against a defense."""
    shrink: float = Field(0.8, gt=0, le=1)
    """The bound's factor after a success, at the least. 1 stops at the first."""
    recipe: Recipe = "tuned"
    rate: float | None = Field(None, gt=0, le=1)
    """The step size. The tuned recipe takes it at a bound of 500/32768, and scales it."""
    optimiser: Literal["adam", "plain"] = "adam"
    """WaveGuard's Algorithm 1 is printed with plain sign steps, where Carlini's code has Adam."""

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        noise = 0 if threat.adaptive else 2 * UNIT
        return [track.result for track in self.reach(audio, targets, threat, noise)]

    def reach(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat, noise: float = 0
    ) -> Sequence[Track]:
        """`noise` is for the authors' loop."""
        if self.recipe == "paper":
            loop = ShrinkingBound(audio, targets, threat, self.shrink, noise)
            tracks = [Track(clip.new_zeros(clip.shape), self.eps) for clip in audio]
            return optimise(tracks, loop, self._paper_schedule(threat), threat, "reaching")
        controller = Targeting[ClipTrack](
            threat, self.steps or STEPS, audio, targets, self.eps, shrinks=self.shrink < 1
        )
        usual = controller.tuning
        factor = self.rate / (500 * UNIT) / usual.rates[0] if self.rate else 1
        longest = -math.log(self.shrink)
        controller.tuning = replace(
            usual,
            rates=(factor * usual.rates[0], factor * usual.rates[1]),
            strides=(min(usual.strides[0], longest), min(usual.strides[1], longest)),
            momentum=usual.momentum if self.optimiser == "adam" else None,
        )
        starts = (ClipTrack(clip.new_zeros(clip.shape), floor_to_grid(self.eps)) for clip in audio)
        return controller.run(list(map(controller.started, starts)), "reaching")

    def _paper_schedule(self, threat: Threat) -> Schedule:
        steps, units = (5000, 10) if threat.adaptive else (1000, 100)
        share = (self.rate or units * UNIT) / self.eps
        momentum = 0.9 if self.optimiser == "adam" else None
        return Schedule(self.steps or steps, lambda _, track: share * track.bound, "sign", momentum)


@dataclass
class ShrinkingBound(PaperLoop[Track]):
    """The authors' loop."""

    shrink: float
    noise: float

    def attacked(self, step: int, index: int, delta: Tensor) -> Tensor:
        draw = generator(self.threat.seed, "noise", step).normal(0, self.noise, len(delta))
        return self.audio[index] + delta + delta.new_tensor(draw)

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        for index, track in tracks.items():
            if step % PAPER_CHECK_EVERY == 0 and self.reaches(step, index, track):
                bound = self.shrink * min(track.bound, float(track.delta.abs().max()))
                # The perturbation is scaled with the bound, and so are its steps.
                track.best, track.delta = track.delta, track.delta * (bound / track.bound)
                track.bound, track.done = bound, self.shrink == 1 or bound < UNIT
