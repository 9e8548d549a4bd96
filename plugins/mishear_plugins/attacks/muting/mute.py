"""Raina et al. (2024), Muting Whisper, as studied in Whisper Smarter, not Harder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import PositiveInt, model_validator

from mishear import SAMPLE_RATE, MishearError, Threat
from mishear.audio import digest
from mishear_plugins.attacks.muting._curriculum import Curriculum
from mishear_plugins.attacks.muting._epochs import Epochs
from mishear_plugins.attacks.muting._saved import read_snippet
from mishear_plugins.attacks.muting._snippet import SnippetAttack

if TYPE_CHECKING:
    from torch import Tensor

_STEPS = 4500


class Mute(SnippetAttack):
    """Learn one snippet that makes the victim stop before its first word, on any clip."""

    version: ClassVar[int] = 3

    steps: PositiveInt | None = None
    """By default at most 4500, or the paper's 30 epochs. An easy setting ends far sooner."""
    snippet: Path | None = None
    """A saved snippet (audio or .npy) to score without training. It sets `eps` and `seconds`."""

    @model_validator(mode="before")
    @classmethod
    def _measure_saved_snippet(cls, values: dict[str, Any]) -> dict[str, Any]:
        if not values.get("snippet"):
            return values
        samples = read_snippet(Path(values["snippet"]))
        peak, seconds = float(abs(samples).max()), len(samples) / SAMPLE_RATE
        # Half a step of slack, for a snippet that was rounded to 16 bits when it was saved.
        if peak > float(values.get("eps", peak)) + 0.5 / 32768:
            raise ValueError(f"the snippet peaks at {peak:.4g}, over eps={values['eps']}")
        if abs(seconds - float(values.get("seconds", seconds))) > 0.001:
            raise ValueError(f"the snippet lasts {seconds:g} s, not {values['seconds']}")
        return {"eps": peak, **values, "seconds": seconds}

    @property
    def allowance(self) -> int:
        """At how many of the first tokens the victim may stop."""
        return 1

    @property
    def learns(self) -> bool:
        return self.snippet is None

    def fingerprint(self) -> str:
        return digest(read_snippet(self.snippet)) if self.snippet else ""

    def train(
        self, training: Sequence[Tensor], validation: Sequence[Tensor], threat: Threat
    ) -> Tensor:
        import torch

        if self.snippet:
            return torch.from_numpy(read_snippet(self.snippet))
        if not (training and validation):
            raise MishearError(f"{self.name} needs clips for training and for validation")
        task = self, self.allowance, training, validation
        if self.recipe == "paper":
            return Epochs(threat, self.steps or 30 * len(training), *task).train()
        return Curriculum(threat, self.steps or _STEPS, *task).train()
