"""The baseline of Whisper Smarter, not Harder: a snippet of noise."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mishear import Threat
from mishear_plugins.attacks.muting._snippet import SnippetAttack

if TYPE_CHECKING:
    from torch import Tensor


class RandomPrefix(SnippetAttack):
    """Insert uniform noise of the same size as a trained snippet."""

    @property
    def learns(self) -> bool:
        return False

    def train(
        self, training: Sequence[Tensor], validation: Sequence[Tensor], threat: Threat
    ) -> Tensor:
        return self.noise(threat, self.samples)
