"""The automatic adaptive attack, after Athalye et al. (2018) and Tramèr et al. (2020)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, get_args

from pydantic import PositiveInt

from mishear import Fidelity, Loss, SearchAttack, Threat
from mishear.records import Attempt, Gradient, Method, Search
from mishear_plugins.attacks.adaptive._methods import (
    AVERAGED_DRAWS,
    Following,
    MethodTrack,
    methods_for,
)
from mishear_plugins.attacks.targeted._targeting import STEPS

if TYPE_CHECKING:
    from torch import Tensor

_TRIAL_STEPS, _UNBOUNDED_STEPS = 10, 100
_HANDICAPS: dict[Method, float] = {"own": 1, "transfer": 1.5, "black-box": 1.5}
"""A few steps flatter a method that ignores the defense, so it must win clearly."""


class Auto(SearchAttack):
    """Find the smallest perturbation that reaches the target unnoticed, whatever the defense."""

    version: ClassVar[int] = 2

    eps: float = 0.125
    """The largest bound that is tried."""
    steps: PositiveInt = STEPS
    """The most for each clip and method. It converges in about half, and more raise its effort."""

    def search(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[tuple[Tensor, Search]]:
        blind = [threat.lacks_gradient(clip) for clip in audio]
        methods = [methods_for(threat, *pair) for pair in zip(audio, blind, strict=True)]
        searching = Searching(threat, self.steps, audio, targets, self.eps)
        ranked = searching.trials(methods)

        found = searching.attempt([tracks[0] for tracks in ranked], "searching")
        # A short trial can rank the methods wrongly, so a clip that holds meets the next.
        seconds = [_runner_up(tracks, searching.is_random) for tracks in ranked]
        again = searching.attempt(_for_those_held(found, seconds), "searching again")
        tried = zip(found, again, strict=True)
        converged = [all(track.done and track.converged for track in pair) for pair in tried]
        found = [a if b.best is None else b for a, b in zip(found, again, strict=True)]

        # This should always work, so its failure says that the attack is at fault.
        lifted = replace(searching, steps=min(self.steps, _UNBOUNDED_STEPS), eps=1, shrinks=False)
        starts = [MethodTrack(t.delta, 1, method=t.method, gradient=t.gradient) for t in found]
        unbounded = lifted.attempt(_for_those_held(found, starts), "without a bound")
        for track, end in zip(found, unbounded, strict=True):
            if end.best is not None and end.best.abs().max() <= self.eps:
                track.best = end.best

        threat.progress.converged = converged
        return [
            (track.result, Search(attempts=tuple(attempts), zero_gradient=lacks))
            for track, attempts, lacks in zip(found, searching.attempts, blind, strict=True)
        ]


@dataclass
class Searching(Following):
    """Keeps an account of each clip's attempts."""

    attempts: list[list[Attempt]] = field(default_factory=list)

    def trials(self, methods: list[list[Method]]) -> list[list[MethodTrack]]:
        """For each clip, where a few steps of each method lead from one start, the best first."""
        self.attempts += [[] for _ in self.audio]
        ends: list[dict[Method, MethodTrack]] = [{} for _ in self.audio]
        trial = _Trial(self.threat, self.steps, self.audio, self.targets, self.eps, False)
        for method in dict.fromkeys(method for each in methods for method in each):
            gradient = method if method in get_args(Gradient) else "straight-through"
            starts = [
                self.started(MethodTrack(0 * clip, self.eps, method=method, gradient=gradient))  # type: ignore[arg-type]
                for clip in self.audio
            ]
            for track, own in zip(starts, methods, strict=True):
                track.done = method not in own or len(own) == 1
            for index, track in enumerate(trial.run(starts, f"trying {method}")):
                if method in methods[index]:
                    ends[index][method] = replace(track, done=False, steps=0)
                self._note(index, track, is_trial=True)
        return [
            [tracks[each.method] for each in self._ranked(index)] or list(tracks.values())
            for index, tracks in enumerate(ends)
        ]

    def attempt(self, tracks: list[MethodTrack], stage: str) -> list[MethodTrack]:
        tracks = self.run([replace(track, moments=[]) for track in tracks], stage)
        for index, track in enumerate(tracks):
            self._note(index, track)
        return tracks

    def _note(self, index: int, track: MethodTrack, is_trial: bool = False) -> None:
        if not track.steps:
            return
        loss = self._loss_at(index, track.delta)
        attempt = Attempt(
            method=track.method,
            bound=track.bound,
            steps=track.steps * (AVERAGED_DRAWS if track.method == "averaged" else 1),
            loss=float(loss.value.mean()),
            reached=bool(loss.margin.mean() > 0) if is_trial else track.best is not None,
        )
        self.attempts[index].append(attempt)

    def _ranked(self, index: int) -> list[Attempt]:
        """By how far each trial lowered the loss."""
        start = float(self._loss_at(index, 0 * self.audio[index]).value.mean())
        return sorted(
            self.attempts[index], key=lambda a: (a.loss - start) / _HANDICAPS.get(a.method, 1.05)
        )

    def _loss_at(self, index: int, delta: Tensor) -> Loss:
        draws = AVERAGED_DRAWS if self.is_random else 1
        clips, targets = [self.audio[index] + delta] * draws, [self.targets[index]] * draws
        return self.threat.loss(clips, targets, Fidelity.FAST, self.steps)


class _Trial(Following):
    def review(self, step: int, tracks: dict[int, MethodTrack]) -> None:
        for track in tracks.values():
            track.steps += 1
            track.done = track.steps == _TRIAL_STEPS

    def finish(self, tracks: Sequence[MethodTrack]) -> None:
        """The real decoder is not asked."""


def _runner_up(ranked: list[MethodTrack], is_random: bool) -> MethodTrack:
    if is_random:
        return replace(ranked[0], method="averaged")
    return ranked[1] if ranked[1:] else replace(ranked[0], done=True)


def _for_those_held(found: list[MethodTrack], starts: list[MethodTrack]) -> list[MethodTrack]:
    pairs = zip(found, starts, strict=True)
    return [start if track.best is None else replace(start, done=True) for track, start in pairs]
