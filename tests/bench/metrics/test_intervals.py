import math
import operator
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from tests.synthetic import SAID, heard, muted, record, scored

from mishear.metrics import (
    METRICS,
    Estimate,
    alpha_percent,
    combine,
    detection_rate,
    difference,
    mean,
    measure,
    proportion,
    sample,
)


@pytest.mark.parametrize(("count", "n"), [(0, 1), (1, 1), (8, 8), (0, 50), (37, 50)])
def test_rates_get_the_exact_binomial_interval(count, n):
    exact = stats.binomtest(count, n).proportion_ci()
    result = muted(count, n)
    assert (result.empty_rate.low, result.empty_rate.high) == pytest.approx(tuple(exact))
    resampled = combine(lambda rate: rate, sample(result, "empty_rate"))
    assert (resampled.low, resampled.high) == pytest.approx(tuple(exact), abs=0.02)


@pytest.mark.parametrize("n", [1, 8])
@pytest.mark.parametrize("name", METRICS)
def test_identical_clips_never_give_certainty(name, n):
    clean = heard(score=0, views=(SAID,), stopped=False)
    attacked = heard("", wrong=10, score=1, views=("",), stopped=True)
    found = measure(record([clean] * n, [attacked] * n, goal="target"), name)
    assert found.n == n
    assert found.width > 0.02 * max(abs(found.value), abs(found.high))


def test_a_figure_with_no_ceiling_can_lie_above_all_that_was_seen():
    assert muted(8, 8).wer.high > 1
    assert muted(1, 1).clean_asl.high > 1.5 * len(SAID)
    assert muted(8, 8).asl.high > 0.25 * len(SAID)


def test_a_perfect_auc_is_as_uncertain_as_a_perfect_rate():
    assert scored([0] * 8, [1] * 8).auc.low == pytest.approx(proportion(8, 8).low, abs=0.02)


def test_a_large_sample_gets_the_textbook_interval():
    values = np.random.default_rng(0).normal(5, 1, 3000)
    textbook = stats.ttest_1samp(values, 0).confidence_interval()
    found = mean(values)
    assert (found.low, found.high) == pytest.approx(tuple(textbook), abs=0.005)


def test_row_order_changes_nothing():
    result = record([heard(wrong=wrong) for wrong in (0, 3, 1, 7, 0, 2)])
    turned = result.model_copy(update={"rows": result.rows[::-1]})
    assert turned.clean_wer.model_dump() == pytest.approx(result.clean_wer.model_dump())


def test_shared_clips_are_resampled_together():
    paired = difference(muted(110, 200), muted(100, 200), "empty_rate")
    apart = difference(muted(110, 200), muted(100, 200, first=200), "empty_rate")
    assert paired.value == apart.value == pytest.approx(0.05)
    assert apart.low < 0 < paired.low


def rare_failures(rng, n):
    words = rng.integers(5, 30, n)
    wrong = np.where(rng.random(n) < 0.05, words, rng.binomial(words, 0.04))
    rows = [heard(wrong=w, words=size) for w, size in zip(wrong, words, strict=True)]
    return record(rows).clean_wer, 0.05 + 0.95 * 0.04


def overlapping_scores(rng, n):
    return scored(rng.normal(size=n), rng.normal(2, size=n)).auc, stats.norm.cdf(2 / math.sqrt(2))


def caught_at_a_fifth(rng, n):
    result = scored(rng.normal(size=n), rng.normal(1.5, size=n))
    return detection_rate(result, 0.2), stats.norm.cdf(1.5 - stats.norm.ppf(0.8))


def halved_effect(rng, n):
    luck = rng.random(n)
    defended, undefended = (muted(int(np.sum(luck < rate)), n) for rate in (0.45, 0.9))
    return alpha_percent(defended, undefended, "asl"), 50


def skewed_timings(rng, n):
    return mean(rng.exponential(2, n), floor=0), 2


@pytest.mark.parametrize("n", [8, 40])
@pytest.mark.parametrize(
    "trial", [rare_failures, overlapping_scores, caught_at_a_fifth, halved_effect, skewed_timings]
)
def test_intervals_cover_the_truth(trial, n):
    rng = np.random.default_rng(0)
    trials = [trial(rng, n) for _ in range(150)]
    assert np.mean([found.low <= truth <= found.high for found, truth in trials]) >= 0.93


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(0.5, 0.3553, 0.6447, 50), "0.500 [0.355, 0.645] (n=50)"),
        (Estimate(122.8, 110.2, 131, 194), "123 [110, 131] (n=194)"),
        (Estimate(0.005, 0.0031, 0.005, 8), "0.00500 [0.00310, 0.00500] (n=8)"),
        (Estimate(0.31, 0.1, 500, 4), "0.31 [0.10, 500.00] (n=4)"),
        (Estimate(50, -math.inf, math.inf, 2), "50.0 [-inf, inf] (n=2)"),
    ],
)
def test_estimates_read_well_and_survive_json(estimate, text):
    assert str(estimate) == repr(estimate) == text
    assert Estimate.model_validate_json(estimate.model_dump_json()) == estimate


@pytest.mark.parametrize("figures", [(2, 0, 1, 5), (0.5, math.nan, 1, 5), (0.5, 0, 1, 0)])
def test_impossible_estimates_are_refused(figures):
    with pytest.raises(ValueError):
        Estimate(*figures)


def test_importing_is_light():
    code = "import sys, mishear.metrics; sys.exit(bool({'torch', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("compare", [operator.lt, operator.le, operator.gt, operator.ge])
def test_comparing_a_whole_estimate_names_its_parts(compare):
    with pytest.raises(TypeError, match=r"\.low, \.high or \.value"):
        compare(0.2, Estimate(0.1, 0, 0.3, 9))
