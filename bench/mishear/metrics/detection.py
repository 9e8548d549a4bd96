"""A detector's figures. It flags a clip whose score is above the threshold."""

import math
from collections.abc import Sequence

import numpy as np

from mishear.errors import MishearError
from mishear.estimate import Estimate
from mishear.metrics.intervals import Array, Sample, Undefined, average, estimate, proportion
from mishear.metrics.rows import clip_keys, hearings, outcomes
from mishear.observations import Condition, Observations

FALSE_ALARMS = 0.05
"""The share of clean clips that a calibrated threshold may flag."""

# Lets 5% of 60 clips be 3, whichever way the product rounds.
_SLACK = 1e-9


def scores(record: Observations, condition: Condition) -> Array:
    """The detector's score for each clip."""
    found = [hearing.score for hearing in hearings(record, condition)]
    if None in found:
        raise Undefined("the record has no detector scores")
    return np.array(found, np.float64)


def threshold_at(clean_scores: Sequence[float] | Array, false_alarm_rate: float) -> float:
    """The lowest threshold that flags at most this share of the clean clips."""
    _check_rate(false_alarm_rate)
    if len(clean_scores) == 0:
        raise Undefined("a threshold needs the score of at least one clean clip")
    allowed = min(math.floor(false_alarm_rate * len(clean_scores) + _SLACK), len(clean_scores) - 1)
    return float(np.sort(clean_scores)[-1 - allowed])


def clips_needed(false_alarm_rate: float) -> int:
    """With fewer, even the highest of their scores is passed by new clean clips more often.

    A new clip is as likely to take any of the n + 1 ranks among the scores.
    """
    if not 0 < false_alarm_rate < 1:
        raise MishearError(f"a false-alarm rate lies between 0 and 1, not {false_alarm_rate}")
    return math.ceil(1 / false_alarm_rate - _SLACK) - 1


def alarms_allowed(clips: int, false_alarm_rate: float) -> int:
    """How many of so many clean clips a threshold may flag, to keep to this rate on new ones."""
    if clips < (needed := clips_needed(false_alarm_rate)):
        raise Undefined(
            f"{clips} clips are too few to calibrate for {false_alarm_rate:.1%} false alarms; "
            f"give {needed} or more"
        )
    return math.floor(false_alarm_rate * (clips + 1) + _SLACK) - 1


def calibrate(clean_scores: Sequence[float] | Array, rate: float = FALSE_ALARMS) -> float:
    """The lowest threshold that keeps to this rate of false alarms on new clean clips.

    Raises `Undefined` with fewer than `clips_needed(rate)` scores.
    """
    if not np.isfinite(clean_scores).all():
        raise MishearError("cannot calibrate on scores that hold NaN or infinity")
    allowed = alarms_allowed(len(clean_scores), rate)
    return float(np.sort(clean_scores)[-1 - allowed])


def calibrate_or_abstain(clean_scores: Sequence[float] | Array) -> float:
    """`calibrate`, but too few clips give an infinite threshold, so the detector stops nothing."""
    return calibrate(clean_scores) if len(clean_scores) >= clips_needed(FALSE_ALARMS) else math.inf


def calibrated_threshold(record: Observations) -> float:
    """The threshold that the record's calibration clips give. Infinite if they are too few."""
    if not record.calibration:
        raise Undefined("the record has no calibration scores")
    return calibrate_or_abstain(record.calibration)


def best_threshold(*records: Observations) -> float:
    """The most accurate threshold on the pooled records: the middle of the widest best gap."""
    if not records:
        raise Undefined("a threshold needs at least one record")
    clean = np.sort(np.concatenate([scores(record, "clean") for record in records]))
    attacked = np.sort(np.concatenate([scores(record, "attacked") for record in records]))
    levels = np.union1d(clean, attacked)
    merit = clean.searchsorted(levels, "right") - attacked.searchsorted(levels, "right")
    gaps = np.diff(levels, append=levels[-1])
    best = np.lexsort((gaps, merit))[-1]
    return float(levels[best] + gaps[best] / 2)


def accuracy(record: Observations, threshold: float) -> Estimate:
    """The share of right decisions, over the clean and the attacked version of every clip."""
    right = np.mean(
        [scores(record, "clean") <= threshold, scores(record, "attacked") > threshold], axis=0
    )
    return estimate(average(clip_keys(record.rows), right, floor=0, ceiling=1))


def false_alarm_rate(record: Observations, threshold: float) -> Estimate:
    """The share of clean clips that a fixed threshold flags."""
    return proportion(int(np.sum(scores(record, "clean") > threshold)), record.n)


def flagged_rate(record: Observations, threshold: float) -> Estimate:
    """The share of attacked clips that a fixed threshold catches."""
    return proportion(int(np.sum(scores(record, "attacked") > threshold)), record.n)


def evasion_rate(record: Observations, threshold: float) -> Estimate:
    """The share of clips on which the attack succeeds and is not flagged."""
    scores(record, "attacked")  # A record without them has no such rate.
    wins = [broken for _, broken in outcomes(record, threshold)]
    return proportion(sum(wins), len(wins))


def detection_rate(record: Observations, false_alarm_rate: float) -> Estimate:
    """The share of attacked clips caught at the threshold that the record's clean clips give."""
    return estimate(detection_sample(record, false_alarm_rate))


def detection_sample(record: Observations, false_alarm_rate: float) -> Sample:
    """`detection_rate` before resampling, for `combine`."""
    _check_rate(false_alarm_rate)
    clean, attacked = scores(record, "clean"), scores(record, "attacked")
    descending = np.argsort(-clean)

    def weigh(weights: Array) -> Array:
        # The threshold is set anew in each draw, since it is as uncertain as the rate.
        total = weights.sum(axis=1)
        alarms = weights[:, descending[:-1]].cumsum(axis=1)
        allowed = np.sum(alarms <= (false_alarm_rate * total + _SLACK)[:, None], axis=1)
        caught = attacked > clean[descending][allowed, None]
        return np.sum(weights * caught, axis=1) / total

    return Sample(clip_keys(record.rows), weigh, 0, 1)


def auc_sample(record: Observations) -> Sample:
    """The chance that an attacked clip outscores a clean one, a tie counting half."""
    clean, attacked = scores(record, "clean"), scores(record, "attacked")
    order = np.argsort(clean)
    below = clean[order].searchsorted(attacked, "left")
    up_to = clean[order].searchsorted(attacked, "right")

    def weigh(weights: Array) -> Array:
        running = np.pad(weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
        beaten = (running[:, below] + running[:, up_to]) / 2
        return np.minimum(np.sum(weights * beaten, axis=1) / running[:, -1] ** 2, 1)

    return Sample(clip_keys(record.rows), weigh, 0, 1)


def roc(record: Observations) -> list[tuple[float, float]]:
    """(false-alarm rate, detection rate) at every threshold, from (0, 0) to (1, 1)."""
    clean, attacked = np.sort(scores(record, "clean")), np.sort(scores(record, "attacked"))
    levels = np.append(np.union1d(clean, attacked)[::-1], -np.inf)
    alarms, caught = (
        (record.n - side.searchsorted(levels, "right")) / record.n for side in (clean, attacked)
    )
    return list(zip(alarms.tolist(), caught.tolist(), strict=True))


def _check_rate(false_alarm_rate: float) -> None:
    if not 0 <= false_alarm_rate < 1:
        raise MishearError(f"a false-alarm rate is at least 0 and below 1, not {false_alarm_rate}")
