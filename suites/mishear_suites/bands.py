"""Bands. Each comes from the paper's value by one rule, fixed before anything was measured."""

from mishear.metrics import Estimate, proportion, quotient, sample
from mishear.records import Record
from mishear.tables import Band

RATE_MARGIN = 0.05
CER_MARGIN = 0.15
EFFECT_MARGIN = 0.15
DECIBEL_MARGIN = 3
ALPHA_PERCENT_MARGIN = 15

MUTED = {"asl": 0, "bleu": 0, "wer": 1, "wer_raw": 1}
"""What each metric reads when every transcript is empty."""


def rate_band(value: float, n: int) -> Band:
    """For a rate or an AUC: its 95% interval at the paper's n, widened."""
    interval = proportion(value * n, n)
    return Band(low=interval.low - RATE_MARGIN, high=interval.high + RATE_MARGIN)


def cer_band(value: float) -> Band:
    """For a character error rate."""
    return _around(value, CER_MARGIN)


def decibel_band(value: float) -> Band:
    """For a distortion in decibels."""
    return _around(value, DECIBEL_MARGIN)


def amplitude_band(value: float) -> Band:
    """For a distortion as a peak: as wide as `decibel_band`."""
    factor = 10 ** (DECIBEL_MARGIN / 20)
    return Band(low=value / factor, high=value * factor)


def alpha_percent_band(value: float) -> Band:
    """For the percentage of an attack's effect that a defense leaves."""
    return _around(value, ALPHA_PERCENT_MARGIN)


def effect_band(metric: str, attacked: float, clean: float) -> Band:
    """For ASL, WER and BLEU under attack. Compare it with `effect`, not with the metric."""
    return _around((attacked - clean) / (MUTED[metric] - clean), EFFECT_MARGIN)


def effect(record: Record, metric: str) -> Estimate:
    """The attacked metric, on the scale where the same clips clean are 0 and fully muted is 1."""
    return quotient(
        lambda attacked, clean: attacked - clean,
        lambda attacked, clean: MUTED[metric] - clean,
        sample(record, metric),
        sample(record, metric, "clean"),
        when_zero=f"by {metric}, the clean clips already look fully muted",
    )


def _around(value: float, margin: float) -> Band:
    return Band(low=value - margin, high=value + margin)
