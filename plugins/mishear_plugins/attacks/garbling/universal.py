"""Neekhara et al. (2019), Universal Adversarial Perturbations for Speech Recognition Systems."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field, PositiveInt

from mishear import (
    SAMPLE_RATE,
    Fidelity,
    Objective,
    Schedule,
    Threat,
    Track,
    UniversalAttack,
    generator,
    optimise,
)
from mishear.metrics import plain, succeeded
from mishear.records import Goal
from mishear_plugins.attacks.recipes import UNIT, Recipe
from mishear_plugins.attacks.targeted.targeting import PAPER_CHECK_EVERY

if TYPE_CHECKING:
    from torch import Tensor

_STEPS_A_CLIP = 100
_ENOUGH = 0.9


@dataclass
class Garbling(Objective):
    """Push a clip drawn at each step away from its clean transcript."""

    attack: Universal
    training: Sequence[Tensor]
    validation: Sequence[Tensor]
    threat: Threat
    _texts: dict[int, str] = field(default_factory=dict)

    def clean_text(self, clip: Tensor) -> str:
        if id(clip) not in self._texts:
            self._texts[id(clip)] = self.threat.victim.transcribe([clip])[0].text
        return self._texts[id(clip)]

    def distance(self, clip: Tensor, track: Track, fidelity: Fidelity, step: int) -> Tensor:
        """The loss of the clean transcript, which the attack raises."""
        text = self.clean_text(clip)
        attacked = self.attack.apply(track.delta, clip)
        return self.threat.loss([attacked], [text if plain(text) else ""], fidelity, step).value[0]

    def loss(self, step: int, tracks: dict[int, Track]) -> Tensor:
        clip = self.training[
            int(generator(self.threat.seed, "clip", step).integers(len(self.training)))
        ]
        return -self.distance(clip, tracks[0], Fidelity.FAST, step)


class ClipByClip(Garbling):
    """The paper's loop: small steps until a clip is fooled, then the next, until validation is."""

    def loss(self, step: int, tracks: dict[int, Track]) -> Tensor:
        track = tracks[0]
        change = track.delta - track.kept.setdefault("anchor", track.delta.detach())
        distance = self.distance(self._clip(track), track, Fidelity.EXACT, step)
        return 0.5 * change.square().sum() - distance

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        track = tracks[0]
        spent = step - track.notes["since"]
        if spent % PAPER_CHECK_EVERY:
            return
        if spent >= _STEPS_A_CLIP or self._fools(self._clip(track), track, step):
            track.notes = {"clip": track.notes["clip"] + 1, "since": step + 1}
            track.kept["anchor"] = track.kept["hold"] = track.delta
            if track.notes["clip"] % len(self.training) == 0:
                fooled = sum(self._fools(clip, track, step) for clip in self.validation)
                track.done = fooled >= _ENOUGH * len(self.validation)

    def constrain(self, index: int, track: Track) -> Tensor:
        # A clip that is already fooled gets no further step.
        return track.kept.pop("hold", super().constrain(index, track))

    def _clip(self, track: Track) -> Tensor:
        return self.training[int(track.notes["clip"]) % len(self.training)]

    def _fools(self, clip: Tensor, track: Track, step: int) -> bool:
        (texts,) = self.threat.transcribe([self.attack.apply(track.delta, clip)], step)
        return all(succeeded("garble", text, clean_text=self.clean_text(clip)) for text in texts)


class Universal(UniversalAttack):
    """Learn one perturbation that garbles the transcript of any clip it is added to."""

    goal: ClassVar[Goal] = "garble"

    eps: float = 400 * UNIT
    seconds: float = Field(9.375, ge=0.1, le=30)
    """It is cut to fit a shorter clip, and leaves the rest of a longer one alone."""
    steps: PositiveInt | None = None
    """By default 300, or 20,000 in the paper's loop, which states no limit."""
    recipe: Recipe = "tuned"

    def apply(self, perturbation: Tensor, audio: Tensor) -> Tensor:
        import torch.nn.functional as F

        return audio + F.pad(perturbation, (0, len(audio) - len(perturbation)))

    def train(
        self, training: Sequence[Tensor], validation: Sequence[Tensor], threat: Threat
    ) -> Tensor:
        start = Track(training[0].new_zeros(round(self.seconds * SAMPLE_RATE)), self.eps)
        if self.recipe == "paper":
            start.notes = {"clip": 0, "since": 0}
            objective: Garbling = ClipByClip(self, training, validation, threat)
            schedule = Schedule(self.steps or 20_000, lambda *_: 5 * UNIT, "sign", None)
        else:
            steps = self.steps or 300
            objective = Garbling(self, training, validation, threat)
            schedule = Schedule(
                steps, lambda step, _: 0.2 * self.eps * Schedule.cosine(step, steps, 0.2)
            )
        return optimise([start], objective, schedule, threat, "training")[0].result
