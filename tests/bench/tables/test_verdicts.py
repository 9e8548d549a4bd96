import math

import pytest
from tests.synthetic import muted, scored

from mishear import Estimate
from mishear.metrics import difference, proportion
from mishear.tables import Band, Finding
from mishear.tables.verdicts import decide, decide_sanity
from mishear_suites.bands import rate_band

BAND = Band(low=0.4, high=0.6)
ABOVE = Estimate(0.9, 0.8, 0.95, 100)


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.5, 0.45, 0.55), "reproduced"),
        ((0.6, 0.4, 0.8), "reproduced"),
        ((0.5, 0.29, 0.7), "inconclusive"),
        ((0.5, -math.inf, math.inf), "inconclusive"),
        ((0.65, 0.6, 0.7), "inconclusive"),
        ((0.35, 0.3, 0.41), "inconclusive"),
        ((0.65, 0.61, 0.7), "unexpected"),
        ((0.2, 0.1, 0.39), "unexpected"),
    ],
)
def test_a_closed_band(interval, verdict):
    assert decide(Estimate(*interval, 50), BAND, binding=True)[0] == verdict


@pytest.mark.parametrize(
    ("interval", "at_least", "at_most"),
    [
        ((0.8, 0.5, 1), "reproduced", "inconclusive"),
        ((0.8, 0.49, 1), "inconclusive", "inconclusive"),
        ((0.8, -math.inf, math.inf), "inconclusive", "inconclusive"),
        ((0.3, 0.1, 0.49), "differs", "reproduced"),
    ],
)
def test_an_open_band_must_hold_the_whole_interval(interval, at_least, at_most):
    measured = Estimate(*interval, 50)
    assert decide(measured, Band(low=0.5))[0] == at_least
    assert decide(measured, Band(high=0.5))[0] == at_most


def test_eight_of_eight_is_too_few_to_reproduce_a_rate_of_one():
    assert decide(proportion(8, 8), rate_band(1, 194))[0] == "inconclusive"
    assert decide(proportion(20, 20), rate_band(1, 194))[0] == "reproduced"


def test_a_band_that_does_not_bind_only_differs():
    verdict, reason = decide(ABOVE, BAND, finding=Finding(low=0, high=0.1, cause="stale"))
    assert verdict == "differs"
    assert "nothing is published" in reason
    assert "stale" not in reason


def test_a_finding_explains_only_an_interval_that_it_overlaps():
    verdict, reason = decide(ABOVE, BAND, binding=True, finding=Finding(low=0.9, high=1, cause="C"))
    assert (verdict, reason[-3:]) == ("differs", "; C")
    for finding in (Finding(low=0.96, high=1, cause="C"), Finding(low=0, high=0.7, cause="C")):
        assert decide(ABOVE, BAND, binding=True, finding=finding)[0] == "unexpected"


@pytest.mark.parametrize(
    ("measured", "rises", "word"),
    [(ABOVE, True, "stronger"), (ABOVE, False, "weaker"), (ABOVE.scaled(0.1), False, "stronger")],
)
def test_a_difference_says_which_way_it_goes(measured, rises, word):
    assert decide(measured, BAND, higher_is_stronger=rises)[1].startswith(f"attack {word}")


@pytest.mark.parametrize(
    ("count", "n", "verdict"),
    [
        (8, 8, "reproduced"),
        (7, 8, "reproduced"),
        (2, 8, "unexpected"),
        (0, 8, "unexpected"),
        (2, 2, "inconclusive"),
        (0, 2, "unexpected"),
    ],
)
def test_sanity_of_an_attack_against_its_baseline(count, n, verdict):
    gain = difference(muted(count, n), muted(0, n), "empty_rate")
    assert decide_sanity(gain, 0, 0.8)[0] == verdict


@pytest.mark.parametrize(
    ("attacked", "verdict"),
    [([0.9] * 6, "reproduced"), ([0.9] * 4, "inconclusive"), ([0.1] * 8, "unexpected")],
)
def test_sanity_of_a_detector(attacked, verdict):
    assert decide_sanity(scored([0.1] * len(attacked), attacked).auc, 0.5, 0.9)[0] == verdict
