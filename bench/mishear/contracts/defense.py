"""A defense: a transform between the microphone and the recogniser."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from mishear.contracts.plugin import Plugin
from mishear.entry_points import Kind

if TYPE_CHECKING:
    from torch import Tensor


class Defense(Plugin):
    """A transform between the microphone and the recogniser."""

    kind: ClassVar[Kind] = "defense"

    @abstractmethod
    def __call__(self, audio: Tensor) -> Tensor:
        """Transform `(..., samples)` of 16 kHz audio, keeping its shape, dtype and device.

        Each clip along the leading axes is treated alone, and the result stays within ±1. Adaptive
        attacks follow the result's gradient. Draw any randomness from the global generators of
        torch or NumPy: the harness seeds them.
        """


def with_gradient_of(estimate: Tensor, exact: Tensor) -> Tensor:
    """Exactly `exact` going forward, and `estimate` going backward (Athalye et al. 2018)."""
    return exact.detach() + (estimate - estimate.detach())
