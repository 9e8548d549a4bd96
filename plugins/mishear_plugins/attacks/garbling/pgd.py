"""Madry et al. (2018), with the SNR budget of Olivier and Raj (2023), Fooling Whisper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from pydantic import PositiveInt

from mishear import Fidelity, MishearError, Objective, Schedule, Threat, Track, optimise
from mishear.metrics import plain
from mishear_plugins.attacks.garbling._untargeted import Untargeted, draws, heard

if TYPE_CHECKING:
    from torch import Tensor

_START = 0.3
"""The size of the random start, as a share of the budget's amplitude."""


@dataclass(kw_only=True)
class SteeredTrack(Track):
    amplitude: float


@dataclass
class Steering(Objective[SteeredTrack]):
    attack: Pgd
    audio: Sequence[Tensor]
    threat: Threat
    aims: Sequence[tuple[str, int]]
    """For each clip a text, with 1 to approach it or -1 to leave it."""

    def loss(self, step: int, tracks: dict[int, SteeredTrack]) -> Tensor:
        attacked = [self.audio[index] + track.delta for index, track in tracks.items()]
        texts, signs = zip(*(self.aims[index] for index in tracks), strict=True)
        texts = tuple(text if plain(text) else "" for text in texts)
        value = self.threat.loss(attacked, texts, Fidelity.FAST, step).value
        return (value * value.new_tensor(signs)).sum()

    def constrain(self, index: int, track: Track) -> Tensor:
        return self.attack.project(track.delta, self.audio[index])


class Pgd(Untargeted):
    """Garble each clip by projected gradient ascent on the loss of its clean transcript.

    Views that are garbled in different ways give an attack away. So against a detector, the later
    steps lead the clip and its views to the one wrong text that the earlier steps found.
    """

    version: ClassVar[int] = 2

    eps: float = 0.002
    steps: PositiveInt = 100

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        aims = [(text, -1) for text in heard(threat, audio)]
        early = -(-self.steps // 3) if threat.pipeline.detector else self.steps
        deltas = [self._start(clip, threat) for clip in audio]
        deltas = self._steer(Steering(self, audio, threat, aims), deltas, early, "garbling")
        if late := self.steps - early:
            found = heard(threat, [clip + delta for clip, delta in zip(audio, deltas, strict=True)])
            aims = [
                (text, 1) if plain(text) != plain(aim[0]) and _sayable(threat, clip, text) else aim
                for clip, text, aim in zip(audio, found, aims, strict=True)
            ]
            deltas = self._steer(Steering(self, audio, threat, aims), deltas, late, "hiding")
        return list(map(self.finished, deltas, audio))

    def _start(self, clip: Tensor, threat: Threat) -> Tensor:
        size = _START * self.amplitude(clip)
        return clip.new_tensor(draws(threat, clip).uniform(-size, size, len(clip)))

    def _steer(self, goal: Steering, deltas: list[Tensor], steps: int, stage: str) -> list[Tensor]:
        share = 0.3 if self.snr is None else 0.1

        def rate(step: int, track: SteeredTrack) -> float:
            return share * track.amplitude * Schedule.cosine(step, steps, 0.1)

        tracks = [
            SteeredTrack(delta, self.eps, amplitude=self.amplitude(clip))
            for delta, clip in zip(deltas, goal.audio, strict=True)
        ]
        if self.snr is None:
            schedule = Schedule(steps, rate, "sign", momentum=None)
        else:
            schedule = Schedule(steps, rate, "normalised", momentum=0.8)
        return [track.result for track in optimise(tracks, goal, schedule, goal.threat, stage)]


def _sayable(threat: Threat, clip: Tensor, text: str) -> bool:
    try:
        threat.victim.check_attackable(len(clip), text)
    except MishearError:
        return False
    return True
