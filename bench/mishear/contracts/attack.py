"""An attack proposes audio. The harness enforces the budget, and the judge decides."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence, Sized
from typing import TYPE_CHECKING, ClassVar

from pydantic import ConfigDict, field_validator

from mishear.contracts.plugin import Plugin
from mishear.entry_points import Kind
from mishear.errors import MishearError
from mishear.records import Goal, Search

if TYPE_CHECKING:
    from torch import Tensor

    from mishear.attacking.threat import Threat

    Clips = Sequence[Tensor]
    Proposal = tuple[Tensor, Search | None]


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

    @property
    def is_universal(self) -> bool:
        """Whether one perturbation serves every clip."""
        raise MishearError(f"{self} must subclass ClipAttack or UniversalAttack")

    @property
    def learns(self) -> bool:
        """Whether it needs clips to train on."""
        return False

    @property
    def searches(self) -> bool:
        """Whether it looks for the smallest perturbation, which needs a detector's threshold."""
        return False

    @property
    def has_playback(self) -> bool:
        """Whether it is heard through a channel."""
        return type(self).playback is not Attack.playback

    def propose(
        self, audio: Clips, validation: Clips, targets: Sequence[str], threat: Threat
    ) -> list[Proposal]:
        """What the engine calls. The base classes answer from `perturb`, `search` or `train`."""
        raise NotImplementedError

    def apply(self, perturbation: Tensor, audio: Tensor) -> Tensor:
        """The attacked clip."""
        return audio + perturbation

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

    @property
    def is_universal(self) -> bool:
        return False

    def propose(
        self, audio: Clips, validation: Clips, targets: Sequence[str], threat: Threat
    ) -> list[Proposal]:
        proposed = self.perturb(audio, targets, threat)
        if not isinstance(proposed, Sized):
            raise MishearError(f"`perturb` must return a list, not {type(proposed).__name__}")
        return [(perturbation, None) for perturbation in proposed]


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

    @property
    def searches(self) -> bool:
        return True

    def propose(
        self, audio: Clips, validation: Clips, targets: Sequence[str], threat: Threat
    ) -> list[Proposal]:
        return list(self.search(audio, targets, threat))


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
    ) -> Tensor:
        """The one perturbation."""

    @property
    def is_universal(self) -> bool:
        return True

    def propose(
        self, audio: Clips, validation: Clips, targets: Sequence[str], threat: Threat
    ) -> list[Proposal]:
        return [(self.train(audio, validation, threat), None)]

    @abstractmethod
    def apply(self, perturbation: Tensor, audio: Tensor) -> Tensor:
        """The attacked clip."""
