"""Qin et al. (2019), Imperceptible, Robust, and Targeted Adversarial Examples: over the air."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from pydantic import PositiveInt

from mishear import ClipAttack, Schedule, Threat, Track, Tuning, generator, optimise
from mishear_plugins.attacks._recipes import PAPER_CHECK_EVERY, UNIT, Recipe
from mishear_plugins.attacks.targeted._paper import PaperLoop
from mishear_plugins.attacks.targeted._rooms import (
    HELD_OUT_ROOMS,
    TRAINING_ROOMS,
    impulse_response,
    reverberate,
)
from mishear_plugins.attacks.targeted._targeting import STEPS, ClipTrack, Targeting

if TYPE_CHECKING:
    from torch import Tensor


class QinRobust(ClipAttack):
    """Reach a target after playback in simulated rooms. It is judged in rooms it has not seen."""

    version: ClassVar[int] = 2

    eps: float = 2300 * UNIT
    """The paper's bound of 2000, and the 300 that its second stage may add."""
    steps: PositiveInt | None = None
    """By default at most 750, or the paper's 6000, a third of them in its first stage."""
    recipe: Recipe = "tuned"

    def playback(self, audio: Tensor, seed: int) -> Tensor:
        return reverberate(audio, impulse_response(seed % HELD_OUT_ROOMS, held_out=True))

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        if self.recipe == "tuned":
            rooms = InRooms(threat, self.steps or STEPS, audio, targets, self.eps, shrinks=False)
            starts = [ClipTrack(clip.new_zeros(clip.shape), self.eps) for clip in audio]
            return [track.result for track in rooms.run(starts, "rooms")]

        steps, slack = self.steps or 6000, self.eps * 3 / 23
        tracks = [RoomTrack(clip.new_zeros(clip.shape), self.eps - slack) for clip in audio]
        schedule = Schedule(steps // 3, lambda *_: 50 * UNIT, "sign")
        tracks = optimise(tracks, Shrinking(audio, targets, threat), schedule, threat, "rooms")
        tracks = [RoomTrack(t.result, float(t.result.abs().max()) + slack) for t in tracks]
        schedule = Schedule(steps - steps // 3, lambda *_: 5 * UNIT, "sign")
        tracks = optimise(tracks, MoreRooms(audio, targets, threat), schedule, threat, "more rooms")
        return [track.result for track in tracks]


def _in_a_room(audio: Tensor, seed: int, draw: int) -> Tensor:
    room = generator(seed, "room", draw).integers(TRAINING_ROOMS)
    return reverberate(audio, impulse_response(int(room), held_out=False))


class InRooms(Targeting[ClipTrack]):
    """A new training room at every step, until the target wins clearly in most of them."""

    is_random, random_margin = True, 1.5

    def tuned(self) -> Tuning:
        return Tuning(rates=(0.1, 0.02), momentum=0.9, patience=250)

    def attacked(self, draw: int, index: int, delta: Tensor) -> Tensor:
        return _in_a_room(self.audio[index] + delta, self.threat.seed, draw)

    def scale(self, track: ClipTrack) -> float:
        return track.bound


@dataclass
class RoomTrack(Track):
    rooms: int = 2
    """How many in a row the next result must fool."""


class Shrinking(PaperLoop[RoomTrack]):
    """The authors' stage 1."""

    def attacked(self, step: int, index: int, delta: Tensor) -> Tensor:
        return _in_a_room(self.audio[index] + delta, self.threat.seed, step)

    def fools(self, step: int, index: int, track: Track) -> bool:
        attacked = self.attacked(step, index, track.delta)
        return self.threat.reaches(attacked, self.targets[index], step)

    def review(self, step: int, tracks: dict[int, RoomTrack]) -> None:
        for index, track in tracks.items():
            if step % PAPER_CHECK_EVERY == 0 and self.fools(step, index, track):
                track.best = track.delta
                track.bound = 0.8 * min(track.bound, float(track.delta.abs().max()))


class MoreRooms(Shrinking):
    """The authors' stage 2: each result kept must fool one more room in a row than the last."""

    def review(self, step: int, tracks: dict[int, RoomTrack]) -> None:
        for index, track in tracks.items() if step % PAPER_CHECK_EVERY == 0 else ():
            if all(self.fools(step + ahead, index, track) for ahead in range(track.rooms)):
                track.best, track.rooms = track.delta, track.rooms + 1
