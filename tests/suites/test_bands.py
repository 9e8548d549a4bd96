import math

import pytest
from scipy.stats import binomtest
from tests.synthetic import heard, muted, record

from mishear.metrics import Undefined
from mishear_suites.bands import (
    alpha_percent_band,
    amplitude_band,
    cer_band,
    decibel_band,
    effect,
    effect_band,
    rate_band,
)


def ends(band):
    return pytest.approx((band.low, band.high), abs=1e-4)


@pytest.mark.parametrize(("count", "n"), [(0, 194), (70, 200), (47, 100), (194, 194)])
def test_a_rate_has_its_interval_at_the_papers_n_and_a_margin(count, n):
    exact = binomtest(count, n).proportion_ci()
    assert (exact.low - 0.05, exact.high + 0.05) == ends(rate_band(count / n, n))


def test_the_fixed_margins():
    assert ends(cer_band(0.44)) == (0.29, 0.59)
    assert ends(decibel_band(-29.4)) == (-32.4, -26.4)
    assert ends(alpha_percent_band(34.5)) == (19.5, 49.5)
    assert ends(amplitude_band(500)) == (353.9729, 706.2688)


@pytest.mark.parametrize(
    ("metric", "attacked", "clean", "share"),
    [("asl", 30, 120, 0.75), ("bleu", 0.65, 0.65, 0), ("wer_raw", 0.8, 0.6, 0.5), ("asl", 0, 9, 1)],
)
def test_an_effect_band_is_between_clean_and_muted(metric, attacked, clean, share):
    assert (share - 0.15, share + 0.15) == ends(effect_band(metric, attacked, clean))


@pytest.mark.parametrize("metric", ["asl", "bleu", "wer_raw"])
@pytest.mark.parametrize("clean_errors", [0, 5])
def test_muting_a_share_of_the_clips_has_that_effect_whatever_the_clean_value(metric, clean_errors):
    clean = [heard(wrong=clean_errors)] * 40
    measured = effect(record(clean, [heard("", wrong=10)] * 30 + clean[30:]), metric)
    assert measured.value == pytest.approx(0.75)
    assert 0.4 < measured.low < 0.75 < measured.high < 1


def test_an_effect_says_nothing_when_clean_clips_are_nearly_as_bad_as_muted():
    assert effect(muted(2, 3, clean_errors=9), "wer_raw").width == math.inf
    with pytest.raises(Undefined, match="already look fully muted"):
        effect(muted(2, 3, clean_errors=10), "wer_raw")
