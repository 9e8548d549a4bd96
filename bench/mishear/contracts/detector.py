"""A detector: scores how adversarial a clip looks."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from mishear.contracts.plugin import Plugin
from mishear.entry_points import Kind

if TYPE_CHECKING:
    from torch import Tensor

    from mishear.contracts.victim import Victim


class Detector(Plugin):
    """Scores how adversarial a clip looks."""

    kind: ClassVar[Kind] = "detector"

    @property
    def highest_score(self) -> float:
        """What the plainest attack scores, or infinity. The guard needs it for long calls."""
        return 1.0

    def views(self, audio: Tensor) -> list[Tensor]:
        """Other versions of the clip for the victim to transcribe. Attacks use their gradient."""
        return []

    def view_target(self, target: str, view: int) -> str:
        """What a view must say for an attack on `target` to pass unnoticed."""
        return target

    @abstractmethod
    def score(self, audio: Tensor, text: str, views: Sequence[str]) -> float:
        """Higher is more adversarial, given the transcripts of the clip and of its views."""

    def frozen_threshold(self, victim: Victim) -> float | None:
        """The score above which a clip is flagged, where one is already calibrated."""
        return None
