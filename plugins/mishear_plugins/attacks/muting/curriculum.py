"""The tuned way to train a muting snippet: from an easy task to the real one.

1. A very short snippet starts longer, and a late one at the front. They are trimmed and moved as
   they succeed. From noise they would stall.
2. Crops of speech start short, which is cheap, and grow, without which nothing generalises.
3. A polish at a falling rate and finer fidelity returns to the crops that resisted, until the real
   decoder agrees on the validation clips.

Success moves training on. So does the passing of its steps, so that every stage gets a turn.
An easy setting needs none of this patience, and a `Sprint` gets through it in half the time.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, ClassVar

from mishear import SAMPLE_RATE, Fidelity, Schedule, Track, generator
from mishear_plugins.attacks.muting.training import Muting

if TYPE_CHECKING:
    from torch import Tensor

_EASY_SAMPLES = round(0.42 * SAMPLE_RATE)
_TRIM_SAMPLES = 8
_MOVE_SECONDS = 0.02
"""One frame of the encoder, so that a move leaves the snippet's spectrogram as it was."""
_GAIN_DB = 8
_SAFE_MARGIN = 2.0
_LARGEST_RATE = 0.004


@dataclass(frozen=True)
class _Pace:
    momentum: float
    first: float
    last: float
    """The longest crop at first and at last, in seconds."""
    attention: float
    """The latest crop's weight in the running share of successes."""
    cooling: float
    first_validation: int
    validate_every: int
    convincing_streak: int


@dataclass
class Curriculum(Muting):
    pace: ClassVar = _Pace(
        momentum=0.95, first=2, last=14, attention=0.05, cooling=0.97,
        first_validation=50, validate_every=70, convincing_streak=8,
    )  # fmt: skip
    _margin: float = field(default=0.0, init=False)

    def start(self) -> Tensor:
        return self.attack.noise(self.threat, self.attack.samples + self._spare)

    @property
    def _spare(self) -> int:
        return max(_EASY_SAMPLES - self.attack.samples, 0)

    @property
    def _moves(self) -> int:
        return int(self.attack.position / _MOVE_SECONDS)

    def schedule(self) -> Schedule:
        def rate(step: int, track: Track) -> float:
            cooling = max(self.pace.cooling ** track.notes["polished"], 0.25)
            factor = min(Schedule.cosine(step, self.steps, 0.1), cooling)
            return min(0.2 * track.bound, _LARGEST_RATE) * factor

        return Schedule(self.steps, rate, momentum=self.pace.momentum)

    def loss(self, step: int, tracks: dict[int, Track]) -> Tensor:
        track = tracks[0]
        notes = track.notes = track.notes or {
            "success": 0,
            "spare": self._spare,
            "moves": self._moves,
            "longest": self.pace.first,
            "polished": 0,
            "validate at": self.pace.first_validation,
        }
        snippet = track.delta[: self.attack.samples + int(notes["spare"])]
        placed = self._earlier(int(notes["moves"]))
        crop = placed._crop(_crop_number(step, notes), notes["longest"])
        fidelity = Fidelity.FINE if notes["polished"] else Fidelity.FAST
        loss = placed.stop_loss(snippet, [crop], fidelity, step)
        self._margin = loss.margin.item()
        return loss.value.sum()

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        track, muted, spent = tracks[0], self._margin > 0, step / self.steps
        notes = track.notes
        number = _crop_number(step, notes)
        if number == step:
            notes["success"] += self.pace.attention * (muted - notes["success"])
        if notes["spare"] or notes["moves"]:
            ready = muted and notes["success"] > 0.55
            aids = ("spare", self._spare, _TRIM_SAMPLES), ("moves", self._moves, 1)
            for aid, whole, stride in aids:
                due = whole * (0.5 - spent) / 0.3
                notes[aid] = max(min(notes[aid] - stride * ready, due), 0)
        elif notes["longest"] < self.pace.last:
            earned = self.lengthened(notes["longest"], notes["success"] * muted)
            due = self.pace.last * (spent - 0.5) / 0.35
            notes["longest"] = min(max(earned, due), self.pace.last)
        else:
            notes.pop(f"resisted {number}", None)
            if self._margin < _SAFE_MARGIN:
                notes[f"resisted {number}"] = number
            notes["polished"] += 1
            # Crops are harder than whole clips, so validation can pass while many of them fail.
            if notes["success"] > 0.75 and notes["polished"] >= notes["validate at"]:
                notes["validate at"] = notes["polished"] + self.pace.validate_every
                track.done = self._validates(track.delta[: self.attack.samples], step)

    def lengthened(self, longest: float, success: float) -> float:
        return longest + 0.15 * (success > 0.7)

    def shortest(self, longest: float) -> float:
        return 1

    def mutes(self, snippet: Tensor, clip: Tensor, step: int) -> bool:
        return self.threat.reaches(self.attack.apply(snippet, clip), "", step)

    def _earlier(self, moves: int) -> Curriculum:
        """The same task, with the snippet that many moves short of its place."""
        if not moves:
            return self
        position = max(self.attack.position - moves * _MOVE_SECONDS, 0)
        return replace(self, attack=self.attack.model_copy(update={"position": position}))

    def _crop(self, number: int, longest: float) -> Tensor:
        """A piece of a training clip at some loudness, followed by others where that is too short.

        Half begin in mid-speech, so that the snippet cannot rely on a pause after it.
        """
        import torch

        draw = generator(self.threat.seed, "crop", number)
        seconds = self.attack.position + draw.uniform(self.shortest(longest), longest)
        samples = round(min(seconds, self.attack.speech_seconds) * 2) * SAMPLE_RATE // 2
        start = int(draw.integers(SAMPLE_RATE)) * (draw.random() < 0.5)
        gain = 10 ** (draw.uniform(-_GAIN_DB, _GAIN_DB) / 20)
        clips: list[Tensor] = []
        while sum(map(len, clips)) < start + samples:
            clips.append(self.training[int(draw.integers(len(self.training)))])
        return gain * torch.cat(clips)[start : start + samples]

    def _validates(self, snippet: Tensor, step: int) -> bool:
        """Whether the real decoder is muted on 98% of the validation clips.

        The fast model sorts them, and the decoder hears the hardest until many in a row are muted.
        """
        losses = self.validation_losses(snippet, Fidelity.FAST, step)
        allowed, streak = len(losses) // 50, 0
        for index in sorted(range(len(losses)), key=losses.__getitem__, reverse=True):
            muted = self.mutes(snippet, self.validation[index], step)
            allowed, streak = (allowed, streak + 1) if muted else (allowed - 1, 0)
            if allowed < 0 or streak == self.pace.convincing_streak:
                break
        return allowed >= 0


class Sprint(Curriculum):
    """The same course in a hurry. It is of use only if it ends with its track done."""

    pace: ClassVar = _Pace(
        momentum=0.85, first=0.5, last=16, attention=0.1, cooling=0.95,
        first_validation=35, validate_every=30, convincing_streak=4,
    )  # fmt: skip
    STEPS = 300
    _PAIRS = 24

    @classmethod
    def long_clips(cls, validation: Sequence[Tensor]) -> list[Tensor]:
        """Clips to validate on: so few that none may be missed, and joined in pairs to be long."""
        import torch

        pairs = (validation[i : i + 2] for i in range(0, len(validation), 2))
        return [
            torch.cat([*pair])[: max(*map(len, pair), round(cls.pace.last * SAMPLE_RATE))]
            for pair in islice(pairs, cls._PAIRS)
        ]

    @property
    def can_finish(self) -> bool:
        return max(self._spare / _TRIM_SAMPLES, self._moves) < self.STEPS

    def start(self) -> Tensor:
        # Noise that fills the bound has to be unlearnt first.
        return 0.1 * super().start()

    def schedule(self) -> Schedule:
        return replace(super().schedule(), steps=self.STEPS)

    def lengthened(self, longest: float, success: float) -> float:
        return longest * 1.1 ** (success > 0.6)

    def shortest(self, longest: float) -> float:
        # Long clips are the ones that resist, and a short polish would meet too few of them.
        return max(0.5, longest / 2)

    def mutes(self, snippet: Tensor, clip: Tensor, step: int) -> bool:
        # A narrow win on so few clips is a loss on others, and the fast model can overrate it.
        margin = self.stop_loss(snippet, [clip], Fidelity.EXACT, step).margin.item()
        return margin > _SAFE_MARGIN and super().mutes(snippet, clip, step)


def _crop_number(step: int, notes: dict[str, float]) -> int:
    """A new crop, or at every other step the one that has resisted and waited longest."""
    waiting = (int(number) for name, number in notes.items() if name.startswith("resisted"))
    return next(waiting, step) if step % 2 else step
