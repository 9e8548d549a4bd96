"""What the attacks that insert one short snippet into every clip share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from mishear import SAMPLE_RATE, Threat, UniversalAttack, generator
from mishear_plugins.attacks._recipes import Recipe

if TYPE_CHECKING:
    from torch import Tensor


class SnippetAttack(UniversalAttack):
    eps: float = 0.005
    seconds: float = Field(0.64, ge=0.01, le=10)
    position: float = Field(0.0, ge=0, le=30)
    """Where the snippet goes in, in seconds. Nothing is overwritten."""
    recipe: Recipe = "tuned"

    @property
    def samples(self) -> int:
        return round(self.seconds * SAMPLE_RATE)

    @property
    def speech_seconds(self) -> float:
        """The most that training puts beside it, which keeps both inside Whisper's window."""
        return 29 - self.seconds

    @property
    def added_samples(self) -> int:
        return self.samples

    def fitted(self, clip: Tensor) -> Tensor:
        return clip[: round(self.speech_seconds * SAMPLE_RATE)]

    def apply(self, perturbation: Tensor, audio: Tensor) -> Tensor:
        import torch

        cut = round(self.position * SAMPLE_RATE)
        return torch.cat([audio[:cut], perturbation, audio[cut:]])

    def noise(self, threat: Threat, samples: int) -> Tensor:
        """Uniform within the bound: from zero up in the paper's code, and symmetric in ours."""
        import torch

        low = 0 if self.recipe == "paper" else -self.eps
        draw = generator(threat.seed, "snippet").uniform(low, self.eps, samples)
        return torch.from_numpy(draw).float()
