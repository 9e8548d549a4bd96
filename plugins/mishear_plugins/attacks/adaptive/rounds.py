"""A round of the automatic attack: a few steps of one method, shrinking the bound on success."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from mishear import Fidelity, Loss, Pipeline, Schedule, Threat, Track, generator, optimise
from mishear.records import Gradient, Method
from mishear_plugins.attacks.recipes import UNIT
from mishear_plugins.attacks.targeted.carlini import ShrinkingBound

if TYPE_CHECKING:
    from torch import Tensor

AVERAGED_DRAWS = 4
_PROBE = 64 * UNIT


@dataclass(frozen=True)
class Round:
    method: Method
    gradient: Gradient
    steps: int
    pace: float
    """A factor on the step size."""
    shrink: float
    """The bound's factor after a success."""
    draws: int
    """Of the defense, in all of which a success must hold. 1 unless it is random."""
    is_trial: bool = False

    @property
    def cost(self) -> int:
        return self.steps * (AVERAGED_DRAWS if self.method == "averaged" else 1)


def peak(perturbation: Tensor) -> float:
    """Once it is rounded to 16 bits."""
    return round(float(perturbation.abs().max()) / UNIT) * UNIT


def play(
    round_: Round,
    tracks: Sequence[Track],
    audio: Sequence[Tensor],
    targets: Sequence[str],
    threat: Threat,
    number: int,
) -> list[Track]:
    """Each track ends with its `loss` in its notes, and with `flagged` if a success was caught."""

    def rate(step: int, track: Track) -> float:
        # Adam starts afresh, and its first full step would undo what the last round found.
        warmth = min((step + 1) / 3, Schedule.cosine(step, round_.steps, 0.5))
        return round_.pace * warmth * 100 * UNIT * (track.bound / (500 * UNIT)) ** 0.6

    threat = replace(threat, gradient=round_.gradient)
    objective = _Playing(audio, targets, threat, "tuned", round_.shrink, round_=round_)
    schedule = Schedule(round_.steps, rate, momentum=0.8)
    return optimise(tracks, objective, schedule, threat, f"round {number}, {round_.method}")


@dataclass
class _Playing(ShrinkingBound):
    round_: Round = field(kw_only=True)

    def measure(self, audio: list[Tensor], targets: list[str], level: Fidelity, step: int) -> Loss:
        if self.round_.method == "transfer":
            undefended = replace(self.threat, pipeline=Pipeline(self.threat.victim))
            return undefended.loss(audio, targets, level, step)
        if self.round_.method == "black-box":
            return self._queried(audio, targets, level, step)
        draws = AVERAGED_DRAWS if self.round_.method == "averaged" else 1
        loss = self.threat.loss(audio * draws, targets * draws, level, step)
        return Loss(loss.value.view(draws, -1).mean(0), loss.margin.view(draws, -1).amin(0))

    def confirms(self, step: int, index: int, track: Track, candidate: Tensor) -> bool:
        """The judge has one draw of its own, so a success must not rest on a lucky one."""
        for draw in range(self.round_.draws):
            attacked = self.audio[index] + candidate
            fate = self.threat.fate(attacked, self.targets[index], self.round_.draws * step + draw)
            if fate == "flagged":
                # No gradient leads past this detector, but a smaller perturbation may.
                track.notes["flagged"] = peak(candidate)
                self.tighten(index, track)
            if fate != "reached":
                return False
        return True

    def improves(self, index: int, track: Track) -> bool:
        return track.best is None or peak(track.delta) < peak(track.best)

    def margin_needed(self, track: Track) -> float:
        return 0.3 + 0.5 * track.notes.get("misses", 0)

    def fidelity(self, track: Track) -> Fidelity:
        # Against a random defense, misses say nothing of the fast model.
        doubted = track.notes.get("misses", 0) >= 3 and self.round_.draws == 1
        return Fidelity.FINE if doubted else Fidelity.FAST

    def finish(self, tracks: Sequence[Track]) -> None:
        import torch

        unchecked = [bool(track.kept) for track in tracks]
        before = [track.best for track in tracks]
        super().finish(tracks)
        attacked = [clip + track.delta for clip, track in zip(self.audio, tracks, strict=True)]
        with torch.no_grad():
            loss = self.threat.loss(attacked, self.targets, Fidelity.FAST, self.round_.steps)
        # A threshold forgives views that are only near the target, which no margin shows.
        forgiving = self.threat.threshold is not None and not self.round_.is_trial
        for index, track in enumerate(tracks):
            missed = unchecked[index] and track.best is before[index]
            track.notes["misses"] = track.notes.get("misses", 0) + missed
            track.notes["loss"] = float(loss.value[index])
            hopeful = (forgiving or loss.margin[index] > -0.5) and self.improves(index, track)
            if hopeful and self.confirms(self.round_.steps, index, track, track.delta):
                track.best = track.delta

    def _queried(self, audio: list[Tensor], targets: list[str], level: Fidelity, step: int) -> Loss:
        """A gradient from two values of the loss, along a random direction (Spall 1992)."""
        import torch

        draw = generator(self.threat.seed, "probe", step)
        probes = [clip.new_tensor(draw.choice([-_PROBE, _PROBE], len(clip))) for clip in audio]
        pairs = list(zip(audio, probes, strict=True))
        with torch.no_grad():
            ahead, behind = (
                self.threat.loss(
                    [clip + sign * probe for clip, probe in pairs], targets, level, step
                )
                for sign in (1, -1)
            )
        along = torch.stack([clip @ probe for clip, probe in pairs])
        return Loss((ahead.value - behind.value) * along, ahead.margin.minimum(behind.margin))
