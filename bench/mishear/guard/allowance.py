"""Keeps a call of many windows from raising more false alarms than a single clip does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mishear.contracts.detector import Detector
from mishear.metrics import FALSE_ALARMS


@dataclass(frozen=True)
class Allowance:
    """Discounts a window's score by the number of windows in its call.

    A call keeps to the rate when each of its n windows passes the threshold n times more rarely.
    No calibration sees that far out, so the tail of clean scores is taken to fall as a power of the
    distance to the highest score, or exponentially where there is none. The highest score is never
    discounted: a window that was muted is flagged in a call of any length.
    """

    lowest: float
    highest: float
    rate: float

    @classmethod
    def of(cls, detector: Detector, scores: Sequence[float], rate: float = FALSE_ALARMS) -> Self:
        """`scores` are those known of the detector: its clean windows', or 0 and its threshold."""
        highest = detector.highest_score if max(scores) <= detector.highest_score else math.inf
        # Lower rates are treated alike, so that their threshold alone gives the same decisions.
        return cls(min(filter(math.isfinite, scores)), highest, max(rate, FALSE_ALARMS))

    def discounted(self, score: float, windows: int) -> float:
        if windows == 1 or not self.lowest < score < self.highest:
            return score
        share = math.log(self.rate) / math.log(self.rate / windows)
        if self.highest == math.inf:
            return self.lowest + (score - self.lowest) * share
        extent = self.highest - self.lowest
        return self.highest - extent * ((self.highest - score) / extent) ** share
