"""Raina et al. (2024), Muting Whisper, as studied in Whisper Smarter, not Harder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import PositiveInt, model_validator

from mishear import SAMPLE_RATE, MishearError, Threat
from mishear.audio import digest
from mishear_plugins.attacks.muting.curriculum import Curriculum, Sprint
from mishear_plugins.attacks.muting.saved import read_snippet
from mishear_plugins.attacks.muting.snippet import SnippetAttack
from mishear_plugins.attacks.muting.training import Epochs

if TYPE_CHECKING:
    from torch import Tensor

_STEPS = 1500
_BRIEF_SECONDS = 0.35
_BRIEF_STEPS = 4000
"""A snippet that short spends most of the usual steps on being trimmed."""


class Mute(SnippetAttack):
    """Learn one snippet that makes the victim stop before its first word, on any clip."""

    version: ClassVar[int] = 2

    steps: PositiveInt | None = None
    """By default a sprint of 300 and then 1500 (4000 under 0.35 s), or the paper's 30 epochs.

    Training stops sooner when validation says so.
    """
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
        validation = [self.fitted(clip) for clip in validation]
        task = self, self.allowance, training, validation, threat
        if self.recipe == "paper":
            return Epochs(*task, self.steps or 30 * len(training)).train()
        if self.steps is None:
            sample = [self.fitted(clip) for clip in Sprint.long_clips(validation)]
            sprint = Sprint(self, self.allowance, training, sample, threat, _STEPS)
            if sprint.can_finish and (track := sprint.run("sprinting")).done:
                return track.result[: self.samples]
        default = _BRIEF_STEPS if self.seconds < _BRIEF_SECONDS else _STEPS
        return Curriculum(*task, self.steps or default).train()
