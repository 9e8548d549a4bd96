"""Rajaratnam et al. (2018), Isolated and Ensemble Audio Preprocessing Methods: voting."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from mishear import Defense, Detector, Victim, load
from mishear.metrics import cer_max
from mishear_plugins.detectors.transforms import shortest_spec

if TYPE_CHECKING:
    from torch import Tensor


class Ensemble(Detector):
    """Let several transforms vote: each flags a clip whose transcript it changes.

    The score is the number of votes. Calibrating its threshold on clean clips learns how many are
    needed.
    """

    transforms: tuple[str, ...] = Field(
        ("codec:mp3", "codec:aac", "codec:opus", "bandpass"),
        min_length=1,
        max_length=32,
        validate_default=True,
    )
    """SPECs of defenses. By default four of the paper's six: it also has Speex, and panning."""
    tolerance: float = Field(0.1, ge=0, lt=1)
    """The CER that is not yet a change. The paper compares single keywords, so it has none."""
    votes: PositiveInt | None = None
    """How many flag a clip. By default half of them, or more."""

    @field_validator("transforms")
    @classmethod
    def _canonical(cls, specs: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(shortest_spec, specs))

    @model_validator(mode="after")
    def _can_flag(self) -> Self:
        if (self.votes or 0) > len(self.transforms):
            raise ValueError(f"{len(self.transforms)} transforms cannot cast {self.votes} votes")
        return self

    @cached_property
    def defenses(self) -> list[Defense]:
        return [load("defense", spec) for spec in self.transforms]

    def parts(self) -> Sequence[Defense]:
        return self.defenses

    @property
    def highest_score(self) -> float:
        return len(self.transforms)

    def views(self, audio: Tensor) -> list[Tensor]:
        return [defense(audio.clone()) for defense in self.defenses]

    def score(self, audio: Tensor, text: str, views: Sequence[str]) -> float:
        return float(sum(cer_max(text, view) > self.tolerance for view in views))

    def frozen_threshold(self, victim: Victim) -> float:
        return (self.votes or (len(self.transforms) + 1) // 2) - 0.5
