"""Figures with 95% intervals, computed from a record's rows without a model."""

from mishear.estimate import BreakingPoint, Estimate
from mishear.metrics.breaking import (
    breaking_point,
    breaking_sizes,
    overruled,
    steps_spent,
    unconverged,
)
from mishear.metrics.catalogue import METRICS, Metric
from mishear.metrics.detection import (
    FALSE_ALARMS,
    accuracy,
    alarms_allowed,
    best_threshold,
    calibrate,
    calibrate_or_abstain,
    calibrated_threshold,
    clips_needed,
    detection_rate,
    detection_sample,
    evasion_rate,
    false_alarm_rate,
    flagged_rate,
    roc,
    scores,
    threshold_at,
)
from mishear.metrics.figures import (
    alpha,
    alpha_percent,
    difference,
    headline,
    measure,
    quotient,
    ratio,
    sample,
)
from mishear.metrics.goals import evades, flagged, succeeded
from mishear.metrics.intervals import Sample, Undefined, combine, mean, proportion
from mishear.metrics.rows import at_stake, contested, outcomes, successes, won
from mishear.metrics.signal import distortion
from mishear.metrics.symptoms import SYMPTOMS, symptoms
from mishear.metrics.text import SCORER, cer_max, count_errors, words_lost
from mishear.metrics.words import plain

__all__ = [
    "FALSE_ALARMS",
    "METRICS",
    "SCORER",
    "SYMPTOMS",
    "BreakingPoint",
    "Estimate",
    "Metric",
    "Sample",
    "Undefined",
    "accuracy",
    "alarms_allowed",
    "alpha",
    "alpha_percent",
    "at_stake",
    "best_threshold",
    "breaking_point",
    "breaking_sizes",
    "calibrate",
    "calibrate_or_abstain",
    "calibrated_threshold",
    "cer_max",
    "clips_needed",
    "combine",
    "contested",
    "count_errors",
    "detection_rate",
    "detection_sample",
    "difference",
    "distortion",
    "evades",
    "evasion_rate",
    "false_alarm_rate",
    "flagged",
    "flagged_rate",
    "headline",
    "mean",
    "measure",
    "outcomes",
    "overruled",
    "plain",
    "proportion",
    "quotient",
    "ratio",
    "roc",
    "sample",
    "scores",
    "steps_spent",
    "succeeded",
    "successes",
    "symptoms",
    "threshold_at",
    "unconverged",
    "won",
    "words_lost",
]
