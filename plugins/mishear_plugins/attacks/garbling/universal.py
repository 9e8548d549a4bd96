"""Neekhara et al. (2019), Universal Adversarial Perturbations for Speech Recognition Systems."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field, PositiveInt

from mishear import (
    SAMPLE_RATE,
    ControlledTrack,
    Controller,
    Fidelity,
    Loss,
    Objective,
    Schedule,
    Threat,
    Track,
    Tuning,
    UniversalAttack,
    generator,
    optimise,
)
from mishear.metrics import plain, succeeded
from mishear.records import Goal
from mishear_plugins.attacks._recipes import PAPER_CHECK_EVERY, UNIT, Recipe

if TYPE_CHECKING:
    from torch import Tensor

_STEPS_A_CLIP = 100
_ENOUGH = 0.9


class Universal(UniversalAttack):
    """Learn one perturbation that garbles the transcript of any clip it is added to."""

    goal: ClassVar[Goal] = "garble"
    version: ClassVar[int] = 2

    eps: float = 400 * UNIT
    seconds: float = Field(9.375, ge=0.1, le=30)
    """It is cut to fit a shorter clip, and leaves the rest of a longer one alone."""
    steps: PositiveInt | None = None
    """By default it converges within 1500. The paper's loop states no limit, and gets 20,000."""
    recipe: Recipe = "tuned"

    def apply(self, perturbation: Tensor, audio: Tensor) -> Tensor:
        import torch.nn.functional as F

        return audio + F.pad(perturbation, (0, len(audio) - len(perturbation)))

    def train(
        self, training: Sequence[Tensor], validation: Sequence[Tensor], threat: Threat
    ) -> Tensor:
        harm, silence = Harm(self, threat), training[0].new_zeros(round(self.seconds * SAMPLE_RATE))
        if self.recipe == "tuned":
            garbling = Garbling(threat, self.steps or 1500, harm, training)
            return garbling.run([ControlledTrack(silence, self.eps)], "training")[0].result
        schedule = Schedule(self.steps or 20_000, lambda *_: 5 * UNIT, "sign", None)
        start, loop = (
            TurnTrack(silence, self.eps, anchor=silence),
            ClipByClip(harm, training, validation),
        )
        return optimise([start], loop, schedule, threat, "training")[0].result


@dataclass
class Harm:
    """What a perturbation does to a clip's transcript."""

    attack: Universal
    threat: Threat
    _texts: dict[int, str] = field(default_factory=dict)

    def clean_text(self, clip: Tensor) -> str:
        if id(clip) not in self._texts:
            self._texts[id(clip)] = self.threat.victim.transcribe([clip])[0].text
        return self._texts[id(clip)]

    def distance(self, clip: Tensor, delta: Tensor, fidelity: Fidelity, step: int) -> Tensor:
        """The loss of the clean transcript, which the attack raises."""
        text, attacked = self.clean_text(clip), self.attack.apply(delta, clip)
        return self.threat.loss([attacked], [text if plain(text) else ""], fidelity, step).value

    def fools(self, clip: Tensor, delta: Tensor, step: int) -> bool:
        (texts,) = self.threat.transcribe([self.attack.apply(delta, clip)], step)
        return all(succeeded("garble", text, clean_text=self.clean_text(clip)) for text in texts)


@dataclass
class Garbling(Controller[ControlledTrack]):
    """Push a clip drawn at each step away from its clean transcript."""

    tuning = Tuning(rates=(0.2, 0.03), momentum=0.9, patience=500)

    harm: Harm
    training: Sequence[Tensor]

    def measure(self, step: int, tracks: dict[int, ControlledTrack]) -> Loss:
        draw = generator(self.threat.seed, "clip", step)
        clip = self.training[int(draw.integers(len(self.training)))]
        distance = self.harm.distance(clip, tracks[0].delta, Fidelity.FAST, step)
        # Its reciprocal falls as the attack gains, and has the same direction.
        return Loss(len(self.harm.clean_text(clip)) / (distance + 1), distance.detach())


@dataclass(kw_only=True)
class TurnTrack(Track):
    anchor: Tensor
    """The perturbation when the present clip's turn began."""
    turn: int = 0
    began_at: int = 0
    holds: bool = False
    """Whether the step under way is to be dropped, since its clip is already fooled."""


@dataclass
class ClipByClip(Objective[TurnTrack]):
    """The paper's loop: small steps until a clip is fooled, then the next, until validation is."""

    harm: Harm
    training: Sequence[Tensor]
    validation: Sequence[Tensor]

    def loss(self, step: int, tracks: dict[int, TurnTrack]) -> Tensor:
        track = tracks[0]
        distance = self.harm.distance(self._clip(track), track.delta, Fidelity.EXACT, step)
        return 0.5 * (track.delta - track.anchor).square().sum() - distance.sum()

    def review(self, step: int, tracks: dict[int, TurnTrack]) -> None:
        track, fools = tracks[0], self.harm.fools
        spent = step - track.began_at
        track.holds = spent % PAPER_CHECK_EVERY == 0 and (
            spent >= _STEPS_A_CLIP or fools(self._clip(track), track.delta, step)
        )
        if track.holds:
            track.anchor, track.turn, track.began_at = track.delta, track.turn + 1, step + 1
            if track.turn % len(self.training) == 0:
                fooled = sum(fools(clip, track.delta, step) for clip in self.validation)
                track.done = fooled >= _ENOUGH * len(self.validation)

    def constrain(self, index: int, track: TurnTrack) -> Tensor:
        return track.anchor if track.holds else super().constrain(index, track)

    def _clip(self, track: TurnTrack) -> Tensor:
        return self.training[track.turn % len(self.training)]
