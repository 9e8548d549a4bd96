"""Carlini and Wagner (2018), Audio Adversarial Examples: Targeted Attacks on Speech-to-Text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import Field, PositiveInt

from mishear import ClipAttack, Schedule, Threat, Track, generator, optimise
from mishear_plugins.attacks.recipes import UNIT, Recipe
from mishear_plugins.attacks.targeted.targeting import ROUNDS, Targeting

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class ShrinkingBound(Targeting):
    shrink: float = 0.8
    noise: float = 0.0

    def attacked(self, step: int, index: int, track: Track) -> Tensor:
        attacked = super().attacked(step, index, track)
        if not self.noise:
            return attacked
        draw = generator(self.threat.seed, "noise", step).normal(0, self.noise, len(attacked))
        return attacked + attacked.new_tensor(draw)

    def tighten(self, index: int, track: Track) -> None:
        bound = self.shrink * min(track.bound, float(track.delta.abs().max()))
        if self.recipe == "paper":
            # The authors scale the perturbation, and its steps with it, where we only clip.
            track.delta = track.delta * (bound / track.bound)
        track.bound = bound
        track.done = self.shrink == 1 or track.bound < UNIT


class Carlini(ClipAttack):
    """Reach a target phrase, shrinking the bound after each success. Returns the last success."""

    eps: float = 2000 * UNIT
    steps: PositiveInt | None = None
    """By default a round of 200, or 300 against a defense, and two more for a clip that resists.

    The papers take 1000, or 5000.
    """
    shrink: float = Field(0.8, gt=0, le=1)
    """The bound's factor after a success. 1 stops at the first."""
    recipe: Recipe = "tuned"
    rate: float | None = Field(None, gt=0, le=1)
    """The step size. The tuned recipe takes it at a bound of 500/32768, and scales it."""
    optimiser: Literal["adam", "plain"] = "adam"
    """WaveGuard's Algorithm 1 is printed with plain sign steps, where Carlini's code has Adam."""

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        noise = 2 * UNIT if self.recipe == "paper" and not threat.adaptive else 0
        return [track.result for track in self.reach(audio, targets, threat, noise)]

    def reach(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat, noise: float = 0
    ) -> list[Track]:
        round_steps = self._round_steps(threat.adaptive) if self.recipe == "tuned" else None
        task = audio, targets, threat, self.recipe
        objective = ShrinkingBound(*task, self.shrink, noise, round_steps=round_steps)
        tracks = [Track(clip.new_zeros(clip.shape), self.eps) for clip in audio]
        schedule = self._schedule(threat.adaptive)
        return optimise(tracks, objective, schedule, threat, "reaching the target")

    def _round_steps(self, adaptive: bool) -> int:
        return self.steps or (300 if adaptive else 200)

    def _schedule(self, adaptive: bool) -> Schedule:
        adam = self.optimiser == "adam"
        if self.recipe == "paper":
            steps, units = (5000, 10) if adaptive else (1000, 100)
            share = (self.rate or units * UNIT) / self.eps
            momentum = 0.9 if adam else None
            return Schedule(self.steps or steps, lambda _, t: share * t.bound, "sign", momentum)
        steps = self._round_steps(adaptive)

        def rate(step: int, track: Track) -> float:
            # Steps shrink more slowly than the bound, or a small bound could not be explored.
            size = (self.rate or 100 * UNIT) * (track.bound / (500 * UNIT)) ** 0.6
            return size * Schedule.cosine(step % steps, steps, 0.3)

        return Schedule(self.steps or ROUNDS * steps, rate, momentum=0.75 if adam else None)
