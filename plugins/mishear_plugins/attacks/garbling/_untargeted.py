"""What the per-clip attacks that only garble a transcript share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pydantic import Field, model_validator

from mishear import ClipAttack, Threat, generator
from mishear.audio import FULL_SCALE, digest, floor_to_grid
from mishear.metrics import cer_max, succeeded
from mishear.records import Goal

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

_UNNOTICED = 0.1
"""The CER between a clip and a view of it that a search takes for agreement."""


class Untargeted(ClipAttack):
    goal: ClassVar[Goal] = "garble"

    eps: float
    snr: float | None = Field(None, ge=-20, le=100)
    """A second budget, in dB: the least signal-to-noise ratio. Given alone, it replaces `eps`."""

    @model_validator(mode="before")
    @classmethod
    def _snr_replaces_eps(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values if values.get("snr") is None else {"eps": 1, **values}

    def radius(self, clip: Tensor) -> float:
        """The largest L2 norm that `snr` allows."""
        return float("inf") if self.snr is None else float(clip.norm()) / 10 ** (self.snr / 20)

    def amplitude(self, clip: Tensor) -> float:
        """The largest root mean square that the budgets allow."""
        return min(self.eps, self.radius(clip) / len(clip) ** 0.5)

    def project(self, delta: Tensor, clip: Tensor) -> Tensor:
        norm, radius = float(delta.norm()), self.radius(clip)
        return (delta * (radius / norm) if norm > radius else delta).clamp(-self.eps, self.eps)

    def finished(self, delta: Tensor, clip: Tensor) -> Tensor:
        """On the 16-bit grid, towards zero where rounding to the nearest step would break `snr`."""
        steps = self.project(delta, clip) * FULL_SCALE
        rounded = steps.round().clamp(-(limit := floor_to_grid(self.eps) * FULL_SCALE), limit)
        fits = rounded.norm() / FULL_SCALE <= self.radius(clip)
        return (rounded if fits else steps.trunc()) / FULL_SCALE


def draws(threat: Threat, clip: Tensor) -> np.random.Generator:
    """A clip's own random numbers, whatever its place in the batch."""
    return generator(threat.seed, "untargeted", digest(clip.numpy(force=True)))


def heard(threat: Threat, clips: Sequence[Tensor]) -> list[str]:
    return [texts[0] for texts in threat.transcribe(clips)]


class Harm(NamedTuple):
    won: bool
    """Whether the transcript is garbled, and a detector's views agree with it."""
    amount: float
    """How far the transcript moved, less how far the views are from it."""


def harm(threat: Threat, attacked: Sequence[Tensor], clean_text: str, step: int) -> list[Harm]:
    def of(text: str, *views: str) -> Harm:
        wanted = (threat.pipeline.target(text, signal) for signal in range(1, len(views) + 1))
        exposed = max(map(cer_max, views, wanted), default=0)
        won = succeeded("garble", text, clean_text=clean_text) and exposed <= _UNNOTICED
        return Harm(won, cer_max(text, clean_text) - exposed)

    return [of(*texts) for texts in threat.transcribe(attacked, step)]
