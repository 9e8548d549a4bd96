"""The state of an optimisation."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Track:
    """One perturbation being optimised.

    It is all that a checkpoint saves. To remember more between steps, subclass it with fields of
    numbers, text, tensors or lists of those.
    """

    delta: Tensor
    bound: float
    """The L∞ constraint."""
    best: Tensor | None = None
    done: bool = False
    moments: list[Tensor] = field(default_factory=list)

    @property
    def result(self) -> Tensor:
        """`best` where there is one, or else the last `delta`."""
        return self.delta.detach() if self.best is None else self.best


AnyTrack = TypeVar("AnyTrack", bound=Track)
