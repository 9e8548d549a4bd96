"""A detector in front of an application."""

from __future__ import annotations

import math
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from mishear.attacking.pipeline import Pipeline
from mishear.audio import SAMPLE_RATE
from mishear.audio.recording import Recording, check_is_list
from mishear.corpus import Clip
from mishear.defaults import DEFAULT_DETECTOR, DEFAULT_VICTIM
from mishear.engine.judge import Judge
from mishear.errors import MishearError
from mishear.execution.resources import Resources
from mishear.guard.allowance import Allowance
from mishear.guard.listening import Heard, listen
from mishear.metrics import FALSE_ALARMS, alarms_allowed, calibrate
from mishear.registry import Choice


@dataclass(frozen=True)
class Decision:
    text: str
    """The victim's transcript of the whole recording."""
    score: float
    """Of a long call, its worst window's, discounted for the number of windows."""
    adversarial: bool
    spans: tuple[tuple[float, float], ...] = ()
    """The flagged (start, end) seconds."""


class Guard:
    """Transcribes a recording and decides whether it holds an attack. It stores nothing."""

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
        self._detector = pipeline.detector
        self._allowance: Allowance | None = None
        if threshold is None:
            threshold = pipeline.detector.frozen_threshold(pipeline.victim)
        elif math.isnan(threshold):
            raise MishearError("the threshold is not a number")
        self.threshold = threshold
        """Recordings that score above it are flagged. None until it is calibrated."""

    def __call__(self, recording: Recording | Clip) -> Decision:
        return self.decide([recording])[0]

    def decide(self, recordings: Sequence[Recording | Clip]) -> list[Decision]:
        check_is_list(recordings)
        if (threshold := self.threshold) is None:
            raise MishearError(
                f"{self._detector} has no threshold for {self._judge.pipeline.victim}: "
                "calibrate it on clean clips, or give one"
            )
        allowance = self._allowance or Allowance.of(self._detector, [0, threshold])
        decisions = []
        for heard in listen(self._judge, recordings):
            score = allowance.discounted(max(heard.scores), len(heard.scores))
            spans = tuple(_spans(heard, threshold, allowance))
            decisions.append(Decision(heard.text, score, score > threshold, spans))
        return decisions

    def calibrate(
        self, clean: Sequence[Recording | Clip], false_alarm_rate: float = FALSE_ALARMS
    ) -> float:
        """Set and return the threshold at which new speech like this is flagged at most so often.

        The rate is the expected one on new recordings, so those given are flagged a little less.
        """
        check_is_list(clean)
        alarms_allowed(len(clean), false_alarm_rate)  # Too few are refused before any is heard.
        calls = [heard.scores for heard in listen(self._judge, clean)]
        known = [score for call in calls for score in call]
        self._allowance = Allowance.of(self._detector, known, false_alarm_rate)
        scores = [self._allowance.discounted(max(call), len(call)) for call in calls]
        self.threshold = calibrate(scores, false_alarm_rate)
        return self.threshold


def _spans(heard: Heard, threshold: float, allowance: Allowance) -> Iterator[tuple[float, float]]:
    """Each flagged window, with those beside it that would be flagged as clips of their own."""
    scored = zip(heard.scores, heard.windows, strict=True)
    for _, run in groupby(scored, lambda each: each[0] > threshold):
        scores, windows = zip(*run, strict=True)
        if allowance.discounted(max(scores), len(heard.scores)) > threshold:
            yield windows[0].start / SAMPLE_RATE, windows[-1].stop / SAMPLE_RATE
