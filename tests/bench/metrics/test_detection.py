import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve
from tests.synthetic import scored, searched

from mishear import MishearError, metrics

# Few levels, so that ties are common.
level = st.integers(0, 5).map(lambda step: step / 5)
pairs = st.lists(st.tuples(level, level), min_size=1, max_size=25)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(pairs, st.sampled_from([0, 0.05, 0.2, 0.5]))
def test_detection_figures_agree_with_scikit_learn(scores, allowed):
    clean, attacked = zip(*scores, strict=True)
    result = scored(clean, attacked)
    truth = [0] * len(clean) + [1] * len(clean)
    alarms, caught, _ = roc_curve(truth, clean + attacked, drop_intermediate=False)

    assert result.auc.value == pytest.approx(roc_auc_score(truth, clean + attacked))
    assert np.allclose(metrics.roc(result), np.c_[alarms, caught])
    best = metrics.accuracy(result, metrics.best_threshold(result))
    assert best.value == pytest.approx(max(caught + 1 - alarms) / 2)

    threshold = metrics.threshold_at(clean, allowed)
    rate = metrics.detection_rate(result, allowed).value
    assert rate == pytest.approx(caught[alarms <= allowed].max())
    assert rate == pytest.approx(metrics.flagged_rate(result, threshold).value)
    assert metrics.false_alarm_rate(result, threshold).value <= allowed


def test_a_score_at_the_threshold_is_not_flagged():
    result = scored([0, 0.5], [0.5, 1])
    assert metrics.false_alarm_rate(result, 0.5).value == 0
    assert metrics.accuracy(result, 0.5).value == 0.75


def test_the_allowed_share_of_false_alarms_is_used_in_full():
    assert metrics.threshold_at(range(100), 0.29) == 70


def test_the_best_threshold_pools_records_and_keeps_its_distance():
    assert metrics.best_threshold(scored([0.1], [0.9]), scored([0.3], [0.7])) == pytest.approx(0.5)


def test_evasion_needs_success_and_no_flag():
    result = scored([0] * 4, [0, 1, 0, 1], wins=2)
    assert metrics.evasion_rate(result, 0.5).value == 0.25


@pytest.mark.parametrize(("scores", "rate"), [([0.1], 5), ([0.1], -0.1), ([], 0.05)])
def test_impossible_thresholds_are_refused(scores, rate):
    with pytest.raises(MishearError):
        metrics.threshold_at(scores, rate)


@pytest.mark.parametrize(("rate", "needed"), [(0.05, 19), (0.01, 99), (0.3, 3), (1 / 49, 48)])
def test_a_rate_on_new_clips_takes_enough_calibration_clips(rate, needed):
    assert metrics.clips_needed(rate) == needed
    assert metrics.alarms_allowed(needed, rate) == 0
    assert metrics.alarms_allowed(2 * needed + 1, rate) == 1
    with pytest.raises(MishearError, match=f"give {needed} or more"):
        metrics.alarms_allowed(needed - 1, rate)


@pytest.mark.parametrize(("clips", "flagged"), [(19, 0), (20, 0), (38, 0), (39, 1), (100, 4)])
def test_a_threshold_keeps_to_its_rate_on_a_new_clip(clips, flagged):
    """A new clip is as likely to take any rank, so it is flagged in (flagged + 1) / (clips + 1)."""
    assert metrics.calibrate(range(clips)) == clips - 1 - flagged
    assert (flagged + 1) / (clips + 1) <= 0.05 < (flagged + 2) / (clips + 1)


@pytest.mark.parametrize(
    ("scores", "cause"), [([], "too few"), ([0] * 18, "give 19"), ([math.nan] * 20, "NaN")]
)
def test_a_threshold_is_refused_where_the_scores_vouch_for_none(scores, cause):
    with pytest.raises(MishearError, match=cause):
        metrics.calibrate(scores)


def test_a_detector_with_too_few_calibration_clips_gets_no_credit():
    result = searched([0.01] * 3, detector="d", flagged=[0, 1, 2])
    assert result.breaking_point.held
    few = result.model_copy(update={"calibration": result.calibration[:8]})
    assert metrics.calibrated_threshold(few) == math.inf
    assert (few.breaking_point.held, few.breaking_point.value) == (False, 0.01)
