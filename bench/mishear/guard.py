"""A detector in front of an application."""

from __future__ import annotations

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from mishear.attacking.pipeline import Pipeline
from mishear.audio.recording import Recording, as_audio, check_is_list
from mishear.defaults import DEFAULT_DETECTOR, DEFAULT_VICTIM
from mishear.engine.judge import BATCH, Judge
from mishear.errors import MishearError
from mishear.execution.resources import Resources
from mishear.metrics import alarms_allowed, threshold_at
from mishear.records import Hearing
from mishear.registry import Choice


@dataclass(frozen=True)
class Decision:
    text: str
    score: float
    adversarial: bool


class Guard:
    """Transcribes a clip and decides whether it is an attack. It stores nothing."""

    def __init__(
        self,
        detector: Choice = DEFAULT_DETECTOR,
        victim: Choice = DEFAULT_VICTIM,
        threshold: float | None = None,
        device: str | None = None,
    ) -> None:
        pipeline = Pipeline.of(victim, detector=detector)
        # An attacker who could predict a randomised detector's draws could plan for them.
        self._judge = Judge(pipeline, Resources(device, remembers=False), secrets.randbits(32))
        assert pipeline.detector
        if threshold is None:
            threshold = pipeline.detector.frozen_threshold(pipeline.victim)
        elif math.isnan(threshold):
            raise MishearError("the threshold is not a number")
        self.threshold = threshold
        """Clips that score above it are flagged. None until it is calibrated."""

    def __call__(self, recording: Recording) -> Decision:
        return self.decide([recording])[0]

    def decide(self, recordings: Sequence[Recording]) -> list[Decision]:
        if self.threshold is None:
            pipeline = self._judge.pipeline
            raise MishearError(
                f"{pipeline.detector} has no threshold for {pipeline.victim}: "
                "calibrate it on clean clips, or give one"
            )
        scored = [(hearing.text, hearing.score or 0.0) for hearing in self._hear(recordings)]
        return [Decision(text, score, score > self.threshold) for text, score in scored]

    def calibrate(self, clean: Sequence[Recording], false_alarm_rate: float = 0.05) -> float:
        """Set and return the threshold at which new clips like these are flagged at most so often.

        The rate is the expected one on new clips, so the clips given are flagged a little less.
        """
        check_is_list(clean)
        allowed = alarms_allowed(len(clean), false_alarm_rate)
        scores = [hearing.score or 0.0 for hearing in self._hear(clean)]
        self.threshold = threshold_at(scores, allowed / len(clean))
        return self.threshold

    def _hear(self, recordings: Sequence[Recording]) -> list[Hearing]:
        check_is_list(recordings)
        batches = (recordings[start : start + BATCH] for start in range(0, len(recordings), BATCH))
        return [h for batch in batches for h in self._judge.hear([as_audio(r) for r in batch])]
