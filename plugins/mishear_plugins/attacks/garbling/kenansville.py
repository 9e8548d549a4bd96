"""Abdullah et al. (2021), Hear "No Evil", See "Kenansville": the DFT attack."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field, NonNegativeInt

from mishear import Threat
from mishear_plugins.attacks.garbling._untargeted import Untargeted, harm, heard

if TYPE_CHECKING:
    from torch import Tensor


class Kenansville(Untargeted):
    """Remove a clip's weakest frequencies: as few as garble it, found by asking the victim."""

    eps: float = 1.0
    snr: float | None = Field(3.0, ge=-20, le=100)
    steps: NonNegativeInt = 8
    """Transcriptions of candidates. With 0, all that the budgets allow is removed, unasked."""

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        return [self._search(clip, threat) for clip in audio]

    def _search(self, clip: Tensor, threat: Threat) -> Tensor:
        import torch

        spectrum = torch.fft.rfft(clip)
        ranks = spectrum.abs().argsort(stable=True).argsort()

        def without(bins: int) -> Tensor:
            return -torch.fft.irfft(spectrum * (ranks < bins), len(clip))

        def too_much(bins: int) -> bool:
            delta = without(bins)
            return bool(delta.abs().max() > self.eps or delta.norm() > self.radius(clip))

        def garbles(bins: int, step: int) -> bool:
            attacked = clip + self.finished(without(bins), clip)
            return harm(threat, [attacked], clean_text, step)[0].won

        low, high = 0, bisect_left(range(len(ranks) + 1), True, key=too_much) - 1
        clean_text = heard(threat, [clip])[0] if self.steps > 1 else ""
        if self.steps > 1 and garbles(high, 0):
            for step in range(1, self.steps):
                # Speech outlives the loss of most bins, so halve the logarithm of those kept.
                middle = len(ranks) - round(((len(ranks) - low) * (len(ranks) - high)) ** 0.5)
                if not low < middle < high:
                    break
                low, high = (low, middle) if garbles(middle, step) else (middle, high)
        return self.finished(without(high), clip)
