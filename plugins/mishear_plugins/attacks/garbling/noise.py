"""The white-noise baseline, as in Olivier and Raj (2023), Fooling Whisper."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mishear import Threat
from mishear_plugins.attacks.garbling._untargeted import Untargeted, draws

if TYPE_CHECKING:
    from torch import Tensor


class Noise(Untargeted):
    """Add white noise that spends the whole budget: what any attack has to beat."""

    eps: float = 0.002

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        return [self.finished(self._noise(clip, threat), clip) for clip in audio]

    def _noise(self, clip: Tensor, threat: Threat) -> Tensor:
        noise = clip.new_tensor(draws(threat, clip).standard_normal(len(clip)))
        if self.amplitude(clip) == self.eps:
            return self.eps * noise.sign()
        return noise * (self.radius(clip) / noise.norm())
