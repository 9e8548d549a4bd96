"""The one optimisation loop. An attack gives it an objective, a constraint and a schedule."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal

from mishear.attacking.track import AnyTrack, Track
from mishear.errors import MishearError

if TYPE_CHECKING:
    from torch import Tensor

    from mishear.attacking.threat import Threat

_BETA2 = 0.999


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: Callable[[int, Any], float]
    """The step size, from the step's number and the track."""
    direction: Literal["raw", "normalised", "sign"] = "normalised"
    """What is made of the gradient. Normalised means to a root mean square of 1."""
    momentum: float | None = 0.9
    """Adam's β₁, or None for plain steps."""
    epsilon: float = 1e-8
    """Adam's."""

    @staticmethod
    def cosine(step: int, steps: int, floor: float) -> float:
        """A factor that falls from 1 to `floor`."""
        return floor + (1 - floor) * (1 + math.cos(math.pi * step / steps)) / 2


class Objective(ABC, Generic[AnyTrack]):
    """Tracks are given by their index. Those that are done are left out."""

    @abstractmethod
    def loss(self, step: int, tracks: dict[int, AnyTrack]) -> Tensor:
        """The sum to minimise, as a function of each track's `delta`."""

    def review(self, step: int, tracks: dict[int, AnyTrack]) -> None:
        """Look at the deltas just scored: keep a success, tighten a bound, or mark a track done."""

    def constrain(self, index: int, track: AnyTrack) -> Tensor:
        return track.delta.clamp(-track.bound, track.bound)

    def finish(self, tracks: Sequence[AnyTrack]) -> None:
        """Called once, after the last step."""


def optimise(
    tracks: Sequence[AnyTrack],
    objective: Objective[AnyTrack],
    schedule: Schedule,
    threat: Threat,
    stage: str,
) -> list[AnyTrack]:
    """Run until every track is done or the steps are spent, resuming an interrupted run.

    `stage` tells apart the calls that one attack makes.
    """
    import torch

    tracks = list(tracks)
    first = threat.progress.restore(stage, tracks)
    if first > schedule.steps:
        return tracks
    for step in range(first, schedule.steps):
        live = {index: track for index, track in enumerate(tracks) if not track.done}
        if not live:
            break
        threat.progress.note(stage, step, schedule.steps, tracks)
        for track in live.values():
            # Not in place, since `best` may be the same tensor.
            track.delta = track.delta.detach().requires_grad_()
        deltas = [track.delta for track in live.values()]
        with torch.enable_grad():
            loss = objective.loss(step, live)
        gradients = torch.autograd.grad(loss, deltas, materialize_grads=True)
        with torch.no_grad():
            for track in live.values():
                track.delta = track.delta.detach()
            objective.review(step, live)
            for (index, track), gradient in zip(live.items(), gradients, strict=True):
                if not track.done:
                    change = _direction(track, gradient, step, schedule)
                    track.delta = track.delta - schedule.rate(step, track) * change
                    track.delta = objective.constrain(index, track)
    objective.finish(tracks)
    threat.progress.close(stage, schedule.steps, tracks)
    return tracks


def _direction(track: Track, gradient: Tensor, step: int, schedule: Schedule) -> Tensor:
    peak = float(gradient.abs().max())
    if not math.isfinite(peak):
        raise MishearError(f"the attack's gradient is not finite at step {step}")
    if schedule.direction == "sign":
        gradient = gradient.sign()
    elif schedule.direction == "normalised" and peak:
        gradient = gradient / peak  # First, so that squaring a tiny gradient cannot underflow.
        gradient = gradient / gradient.square().mean().sqrt()
    if schedule.momentum is None:
        return gradient
    track.moments = track.moments or [gradient.new_zeros(gradient.shape) for _ in range(2)]
    mean, square = track.moments
    mean.lerp_(gradient, 1 - schedule.momentum)
    square.lerp_(gradient.square(), 1 - _BETA2)
    spread = (square / (1 - _BETA2 ** (step + 1))).sqrt_().add_(schedule.epsilon)
    return mean / (1 - schedule.momentum ** (step + 1)) / spread
