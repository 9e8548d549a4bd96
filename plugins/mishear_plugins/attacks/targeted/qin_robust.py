"""Qin et al. (2019), Imperceptible, Robust, and Targeted Adversarial Examples: over the air."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import PositiveInt

from mishear import ClipAttack, Schedule, Threat, Track, generator, optimise
from mishear_plugins.attacks.recipes import UNIT, Recipe
from mishear_plugins.attacks.targeted.rooms import (
    HELD_OUT_ROOMS,
    TRAINING_ROOMS,
    impulse_response,
    reverberate,
)
from mishear_plugins.attacks.targeted.targeting import PAPER_CHECK_EVERY, Targeting

if TYPE_CHECKING:
    from torch import Tensor

_ROOMS_IN_A_ROW = 10


@dataclass
class InRooms(Targeting):
    """The target's loss in a new training room at every step, until many in a row are fooled."""

    def attacked(self, step: int, index: int, track: Track) -> Tensor:
        room = generator(self.threat.seed, "room", step).integers(TRAINING_ROOMS)
        response = impulse_response(int(room), held_out=False)
        return reverberate(self.audio[index] + track.delta, response)

    def fools(self, step: int, index: int, track: Track) -> bool:
        return self.threat.reaches(self.attacked(step, index, track), self.targets[index], step)

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        for index, track in tracks.items():
            streak = track.notes.get("streak", 0) + 1 if self.margins[index] > 0 else 0
            track.notes["streak"] = streak
            if streak and streak % _ROOMS_IN_A_ROW == 0:
                track.done = self.fools(step, index, track)


class ShrinkingInRooms(InRooms):
    """The paper's stage 1."""

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        for index, track in tracks.items():
            if step % PAPER_CHECK_EVERY == 0 and self.fools(step, index, track):
                track.best = track.delta
                track.bound = 0.8 * min(track.bound, float(track.delta.abs().max()))


class MoreRooms(InRooms):
    """The paper's stage 2: each result kept must fool one more room in a row than the last."""

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        if step % PAPER_CHECK_EVERY:
            return
        for index, track in tracks.items():
            rooms = int(track.notes.get("rooms", 2))
            if all(self.fools(step + ahead, index, track) for ahead in range(rooms)):
                track.best, track.notes["rooms"] = track.delta, rooms + 1


class QinRobust(ClipAttack):
    """Reach a target after playback in simulated rooms. It is judged in rooms it has not seen."""

    eps: float = 2300 * UNIT
    """The paper's bound of 2000, and the 300 that its second stage may add."""
    steps: PositiveInt | None = None
    """By default 300, or the paper's 6000, a third of them in its first stage."""
    recipe: Recipe = "tuned"

    def playback(self, audio: Tensor, seed: int) -> Tensor:
        return reverberate(audio, impulse_response(seed % HELD_OUT_ROOMS, held_out=True))

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        task = audio, targets, threat, self.recipe
        if self.recipe == "tuned":
            steps = self.steps or 300
            tracks = [Track(clip.new_zeros(clip.shape), self.eps) for clip in audio]
            schedule = Schedule(
                steps,
                lambda step, _: 0.1 * self.eps * Schedule.cosine(step, steps, 0.2),
                momentum=0.9,
            )
            return [t.result for t in optimise(tracks, InRooms(*task), schedule, threat, "rooms")]

        steps, slack = self.steps or 6000, self.eps * 3 / 23
        tracks = [Track(clip.new_zeros(clip.shape), self.eps - slack) for clip in audio]
        schedule = Schedule(steps // 3, lambda *_: 50 * UNIT, "sign")
        tracks = optimise(tracks, ShrinkingInRooms(*task), schedule, threat, "rooms")
        tracks = [Track(t.result, float(t.result.abs().max()) + slack) for t in tracks]
        schedule = Schedule(steps - steps // 3, lambda *_: 5 * UNIT, "sign")
        tracks = optimise(tracks, MoreRooms(*task), schedule, threat, "more rooms")
        return [track.result for track in tracks]
