"""The state of an optimisation."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Track:
    """One perturbation being optimised. It is all that a checkpoint saves."""

    delta: Tensor
    bound: float
    """The L∞ constraint."""
    best: Tensor | None = None
    done: bool = False
    notes: dict[str, float] = field(default_factory=dict)
    kept: dict[str, Tensor] = field(default_factory=dict)
    """With `notes`, whatever the objective must remember between steps."""
    moments: list[Tensor] = field(default_factory=list)

    @property
    def result(self) -> Tensor:
        return self.delta.detach() if self.best is None else self.best
