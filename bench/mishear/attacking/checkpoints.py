"""Reports a long optimisation's progress, and saves it so that an interrupted run resumes."""

from __future__ import annotations

import io
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from mishear.attacking.track import Track
from mishear.cache.store import Store, subkey
from mishear.corpus import Report
from mishear.seeds import random_state, set_random_state

if TYPE_CHECKING:
    import torch

SAVE_EVERY_SECONDS = 20.0


@dataclass
class Progress:
    """How far an attack has come. It reaches the attack as `threat.progress`."""

    label: str = "attack"
    report: Report | None = None
    store: Store = field(default_factory=Store)
    key: str | None = None
    """Of the result being made. Without one, nothing is saved."""
    device: torch.device | None = None
    converged: list[bool] = field(default_factory=list)
    """For the attack to fill: whether it converged on each clip, or once for a training."""
    _began_at: float = field(default_factory=time.monotonic)
    _saved_at: float = field(default_factory=time.monotonic)
    _checkpoints: list[str | None] = field(default_factory=list)
    """A key for each stage so far. Stages are numbered, as two may have one name."""

    @property
    def seconds(self) -> float:
        """Spent on this result, in interrupted runs too."""
        return time.monotonic() - self._began_at

    def restore(self, stage: str, tracks: Sequence[Track]) -> int:
        """Enter a stage, put its tracks back as they were last saved, and give the next step."""
        import torch

        self._checkpoints.append(subkey(self.key, len(self._checkpoints), stage))
        if (content := self.store.get(self._checkpoints[-1])) is None:
            return 0
        step, saved, draws, seconds = torch.load(
            io.BytesIO(content), self.device, weights_only=True
        )
        set_random_state(draws)
        self._began_at = time.monotonic() - seconds
        for track, fields in zip(tracks, saved, strict=True):
            vars(track).update(fields)
        return step

    def note(self, stage: str, step: int, steps: int, tracks: Sequence[Track]) -> None:
        if time.monotonic() - self._saved_at >= SAVE_EVERY_SECONDS:
            self._save(step, tracks)
        self._tell(stage, step, steps)

    def close(self, stage: str, steps: int, tracks: Sequence[Track]) -> None:
        self._save(steps + 1, tracks)
        self._tell(stage, steps, steps)

    def discard(self) -> None:
        """Once the result itself is stored."""
        for key in self._checkpoints:
            self.store.remove(key)

    def _tell(self, stage: str, step: int, steps: int) -> None:
        if self.report:
            self.report(f"{self.label}: {stage}", step, steps)

    def _save(self, step: int, tracks: Sequence[Track]) -> None:
        import torch

        if self.key:
            state = step, [_plain(vars(track)) for track in tracks], random_state(), self.seconds
            torch.save(state, content := io.BytesIO())
            self.store.put(self._checkpoints[-1], content.getvalue())
        self._saved_at = time.monotonic()


def _plain(value: object) -> object:
    """Without NumPy's scalars, which a load that runs no pickled code would refuse."""
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value
