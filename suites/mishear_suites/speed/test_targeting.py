"""A targeted attack on tiny.en, until the real decoder writes the target. Times are for a clip."""

from functools import partial
from typing import Any

import pytest

from mishear_suites.scales import TINY
from mishear_suites.speed.race import Race, race, with_bf16  # noqa: F401

pytestmark = pytest.mark.benchmark(group="targeting")

EPS, CLIPS, PLAIN_CLIPS = 500 / 32768, 20, 5


def test_mishear(benchmark: Any, race: Race) -> None:
    from mishear_suites.speed import ours, plain

    clips = race.clips("evaluation", race.size(CLIPS, 2))
    targets = ours.targets(len(clips))
    ours.warm_up(TINY, clips[0])
    reach = partial(ours.attack, f"carlini:eps={EPS},shrink=1", TINY, clips)
    (attacked,) = race.time(benchmark, "mishear", reach, [targets])
    race.seconds["mishear"][0] /= len(clips)
    assert all(ours.on_target([plain.stock_text(clip) for clip in attacked], targets))


def test_plain_loop(benchmark: Any, race: Race) -> None:
    from mishear_suites.speed import ours, plain

    clips = race.clips("evaluation", race.size(PLAIN_CLIPS))
    plain.stock_text(clips[0])
    cases = list(zip(clips, ours.targets(len(clips)), strict=True))
    successes = race.time(benchmark, "the plain loop", lambda case: plain.reach(*case, EPS), cases)
    race.count_failures("the plain loop", successes)
    race.compare("mishear", "the plain loop", with_bf16(12.5))
