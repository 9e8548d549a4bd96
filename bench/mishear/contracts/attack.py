"""An attack proposes audio. The harness enforces the budget, and the judge decides."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from pydantic import ConfigDict, field_validator

from mishear.contracts.plugin import Plugin
from mishear.entry_points import Kind
from mishear.records import Goal, Search

if TYPE_CHECKING:
    from torch import Tensor

    from mishear.attacking.threat import Threat


class Attack(Plugin):
    """Subclass `ClipAttack` or `UniversalAttack`."""

    # So that a default `eps` in 16-bit units is refused too.
    model_config = ConfigDict(validate_default=True)

    kind: ClassVar[Kind] = "attack"
    goal: ClassVar[Goal]

    eps: float
    """The budget: no sample of the perturbation exceeds it. Full scale is 1."""

    @field_validator("eps")
    @classmethod
    def _fits_16_bits(cls, eps: float) -> float:
        if not 1 / 32768 <= eps <= 1:
            hint = f"; for {eps:g} in 16-bit units write {eps / 32768:.5f}" if eps > 1 else ""
            raise ValueError(f"must lie between 1/32768 and full scale, which is 1{hint}")
        return eps

    @property
    def added_samples(self) -> int:
        """How much longer it makes a clip, so that one too long is refused before any work."""
        return 0

    def playback(self, audio: Tensor, seed: int) -> Tensor:
        """The channel through which the judge hears this attack, such as a room."""
        return audio


class ClipAttack(Attack):
    """Finds a perturbation for each clip."""

    goal: ClassVar[Goal] = "target"

    @abstractmethod
    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        """What to add to each clip. Targets are empty unless the goal is "target"."""


class SearchAttack(ClipAttack):
    """Looks for each clip's smallest perturbation up to `eps`, which gives a breaking point."""

    @abstractmethod
    def search(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[tuple[Tensor, Search]]:
        """What to add to each clip, and how it was looked for."""

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        return [perturbation for perturbation, _ in self.search(audio, targets, threat)]


class UniversalAttack(Attack):
    """Learns one perturbation, which is judged on other clips."""

    goal: ClassVar[Goal] = "silence"

    @property
    def learns(self) -> bool:
        """False when `train` looks at neither the clips nor the threat."""
        return True

    @abstractmethod
    def train(
        self, training: Sequence[Tensor], validation: Sequence[Tensor], threat: Threat
    ) -> Tensor: ...

    @abstractmethod
    def apply(self, perturbation: Tensor, audio: Tensor) -> Tensor:
        """The attacked clip."""
