"""The tuned way to train a muting snippet: from an easy task to the real one.

Up to level 1, a brief snippet is trimmed to its length and a late one is moved to its place. From
noise they would stall. Up to level 2 the speech grows from short crops, which are cheap, to long
ones, which resist most. There it returns to the crops that resisted, and the margins of new ones
say how well the snippet generalises.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mishear import SAMPLE_RATE, ControlledTrack, Controller, Fidelity, Loss, Tuning, generator
from mishear_plugins.attacks.muting._snippet import SnippetAttack

if TYPE_CHECKING:
    from torch import Tensor

_EASY_SECONDS = 0.45
_FRAME_SECONDS = 0.02
"""The encoder's. A move by whole frames leaves the snippet's spectrogram as it was."""
_SHORTEST, _LONGEST = 0.25, 16
_GAIN_DB = 8
_LOUDEST = 0.02
"""A larger bound gets no larger steps, so it is never harder to train within."""
_AID_STRIDE = 0.2
"""Trimming and moving take this share of a stride, as each change has to be relearnt."""
_HOT_LOSS, _COLDEST, _POLISH = 5, 0.1, 0.25
"""The loss at which steps are whole, their least share, and their largest at level 2."""
_SAFE_MARGIN, _SAFE_STREAK = 2.5, 10
_VALIDATION_CLIPS = 6


@dataclass(kw_only=True)
class SnippetTrack(ControlledTrack):
    streak: int = 0
    """The new crops in a row, at level 2, that it has muted safely."""
    resisting: list[int] = field(default_factory=list)
    """The numbers of those that it has not, the longest waiting first."""

    def crop_number(self, step: int) -> int:
        """A new one or, at every other step, one that has resisted."""
        return self.resisting[0] if self.resisting and step % 2 else step


@dataclass
class Curriculum(Controller[SnippetTrack]):
    tuning = Tuning(rates=(0.3, 0.03), strides=(0.04, 0.02), momentum=0.95, patience=1500)

    attack: SnippetAttack
    allowance: int
    training: Sequence[Tensor]
    validation: Sequence[Tensor]

    def train(self) -> Tensor:
        attack = self.attack
        samples = max(attack.samples, round(_EASY_SECONDS * SAMPLE_RATE))
        # Noise that fills the bound has to be unlearnt first.
        noise = attack.noise(self.threat, samples) * 0.1 * min(1, _LOUDEST / attack.eps)
        start = SnippetTrack(noise.to(self.training[0].device), attack.eps, level=self._easiest)
        (track,) = self.run([start], "training")
        return track.result[: attack.samples]

    @property
    def _easiest(self) -> float:
        return float(self.attack.seconds >= _EASY_SECONDS and not self.attack.position)

    def scale(self, track: SnippetTrack) -> float:
        # Once most crops are muted, large steps undo as much as they gain.
        most = _POLISH if track.level == 2 else 1
        return min(track.bound, _LOUDEST) * min(max(track.mean_loss / _HOT_LOSS, _COLDEST), most)

    def set_level(self, track: SnippetTrack, level: float) -> None:
        if track.level < 1:
            level = track.level + _AID_STRIDE * (level - track.level)
        # A snippet that stalls is hurried on, so that it ends its training on the real task.
        due = 4 * (track.eased - 0.3)
        track.level = min(max(level, due, int(track.level)), 2)

    def measure(self, step: int, tracks: dict[int, SnippetTrack]) -> Loss:
        track, attack = tracks[0], self.attack
        aid = max(1 - track.level, 0)
        snippet = track.delta[: round(attack.samples + aid * (len(track.delta) - attack.samples))]
        early = _FRAME_SECONDS * int(aid * attack.position / _FRAME_SECONDS)
        placed = attack.model_copy(update={"position": attack.position - early})
        longest = _SHORTEST * (_LONGEST / _SHORTEST) ** max(track.level - 1, 0)
        crop = self._crop(track.crop_number(step), placed.position, longest)
        attacked = placed.apply(snippet, crop)
        return self.threat.stop_loss([attacked], self.allowance, Fidelity.FAST, step)

    def inspect(self, step: int, index: int, track: SnippetTrack, margin: float) -> None:
        number, safe = track.crop_number(step), margin > _SAFE_MARGIN
        if number == step:
            track.streak = track.streak + 1 if safe and track.level == 2 else 0
        else:
            track.resisting.remove(number)
        if track.level == 2 and not safe:
            track.resisting.append(number)
        # The longer it trains, the more chances it has of a lucky streak.
        validates = track.streak >= _SAFE_STREAK + step / 40 and not track.resisting
        if validates and not (validates := self._validates(track, step)):
            track.streak = 0
        track.done, track.converged = (
            validates or self.has_settled(step, track),
            validates or track.converged,
        )

    def _crop(self, number: int, before: float, longest: float) -> Tensor:
        """A piece of a training clip at some loudness, followed by others where that is too short.

        Half begin in mid-speech, so that the snippet cannot rely on a pause after it.
        """
        import torch

        draw = generator(self.threat.seed, "crop", number)
        seconds = before + max(draw.triangular(0, longest, longest), _SHORTEST)
        samples = round(min(seconds, self.attack.speech_seconds) * SAMPLE_RATE)
        start = int(draw.integers(SAMPLE_RATE)) * (draw.random() < 0.5)
        gain = 10 ** (draw.uniform(-_GAIN_DB, _GAIN_DB) / 20)
        clips: list[Tensor] = []
        while sum(map(len, clips)) < start + samples:
            clips.append(self.training[int(draw.integers(len(self.training)))])
        return gain * torch.cat(clips)[start : start + samples]

    def _validates(self, track: SnippetTrack, step: int) -> bool:
        """Whether the real decoder agrees, on validation clips that are joined to be long."""
        import torch

        draw = generator(self.threat.seed, "validation", step)
        groups = draw.integers(len(self.validation), size=(_VALIDATION_CLIPS, 2)).tolist()
        clips = (self.attack.fitted(torch.cat([self.validation[i] for i in g])) for g in groups)
        snippet = track.delta[: self.attack.samples]
        return all(self.threat.reaches(self.attack.apply(snippet, c), "", step, c) for c in clips)
