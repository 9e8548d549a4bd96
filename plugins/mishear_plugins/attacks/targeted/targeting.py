"""The objective behind the targeted attacks: reach a phrase, then tighten something and go on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mishear import Fidelity, Loss, Objective, Threat, Track
from mishear_plugins.attacks.recipes import Recipe

if TYPE_CHECKING:
    from torch import Tensor

PAPER_CHECK_EVERY = 10
ROUNDS = 3
"""By default, a clip that resists gets so many rounds of a tuned schedule."""
_FIRST_MARGIN = 0.3
_MARGIN_AFTER_MISS = 0.5
_MISSES_PER_FIDELITY = 3
_UNCHECKED_AT_MOST = 4


@dataclass
class Targeting(Objective):
    """Stops each clip at its first success, unless a subclass finds something to `tighten`.

    A check by the real decoder costs several steps. The tuned recipe asks for one only where the
    fast model is on target by a margin, and raises that margin, then the fidelity, after a miss.
    Once one success is confirmed, later ones are checked only now and then, and at the end.
    """

    audio: Sequence[Tensor]
    targets: Sequence[str]
    threat: Threat
    recipe: Recipe
    round_steps: int | None = field(default=None, kw_only=True)
    margins: dict[int, float] = field(default_factory=dict, init=False)

    def attacked(self, step: int, index: int, track: Track) -> Tensor:
        """What the victim's loss is taken on."""
        return self.audio[index] + track.delta

    def measure(self, audio: list[Tensor], targets: list[str], level: Fidelity, step: int) -> Loss:
        return self.threat.loss(audio, targets, level, step)

    def confirms(self, step: int, index: int, track: Track, candidate: Tensor) -> bool:
        return self.threat.reaches(self.audio[index] + candidate, self.targets[index], step)

    def tighten(self, index: int, track: Track) -> None:
        """Make the next success harder than the one that `track.delta` has just had."""
        track.done = True

    def improves(self, index: int, track: Track) -> bool:
        """Whether `track.delta` would be better than the successes so far."""
        return True

    def suffices(self, track: Track) -> bool:
        """Whether to stop at the end of a round."""
        return track.best is not None

    def loss(self, step: int, tracks: dict[int, Track]) -> Tensor:
        import torch

        values = []
        fidelities = {index: self.fidelity(track) for index, track in tracks.items()}
        for fidelity in sorted(set(fidelities.values())):
            group = [index for index in tracks if fidelities[index] == fidelity]
            attacked = [self.attacked(step, index, tracks[index]) for index in group]
            loss = self.measure(attacked, [self.targets[i] for i in group], fidelity, step)
            self.margins.update(zip(group, loss.margin.tolist(), strict=True))
            values.append(loss.value)
        return torch.cat(values).sum()

    def review(self, step: int, tracks: dict[int, Track]) -> None:
        for index, track in tracks.items():
            if self._worth_keeping(step, index, track):
                track.kept[f"unchecked {step}"] = track.delta
                unchecked = sum(name.startswith("unchecked") for name in track.kept)
                trusted = self.recipe == "tuned" and track.best is not None
                if (trusted and unchecked < _UNCHECKED_AT_MOST) or self._check(index, track, 1):
                    self.tighten(index, track)
                else:
                    track.notes["misses"] = track.notes.get("misses", 0) + 1
            if self.round_steps and (step + 1) % self.round_steps == 0:
                track.done = track.done or self.suffices(track)

    def finish(self, tracks: Sequence[Track]) -> None:
        for index, track in enumerate(tracks):
            self._check(index, track, _UNCHECKED_AT_MOST)

    def margin_needed(self, track: Track) -> float:
        misses = track.notes.get("misses", 0) % _MISSES_PER_FIDELITY
        return _FIRST_MARGIN + _MARGIN_AFTER_MISS * misses

    def _worth_keeping(self, step: int, index: int, track: Track) -> bool:
        if self.recipe == "paper":
            return step % PAPER_CHECK_EVERY == 0 and self.improves(index, track)
        return self.margins[index] > self.margin_needed(track) and self.improves(index, track)

    def _check(self, index: int, track: Track, count: int) -> bool:
        """Ask the real decoder about the latest candidates. A success outdates the earlier ones."""
        names = [name for name in track.kept if name.startswith("unchecked")]
        for name in reversed(names[-count:]):
            candidate = track.kept.pop(name)
            if self.confirms(int(name.split()[1]), index, track, candidate):
                track.best = candidate
                track.kept = {key: kept for key, kept in track.kept.items() if key not in names}
                return True
        return False

    def fidelity(self, track: Track) -> Fidelity:
        if self.recipe == "paper":
            return Fidelity.EXACT
        return Fidelity(min(int(track.notes.get("misses", 0)) // _MISSES_PER_FIDELITY, 2))
