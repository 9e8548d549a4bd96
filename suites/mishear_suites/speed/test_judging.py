"""Transcribing 100 test clips with tiny.en, to the same text."""

from functools import partial
from typing import Any

import pytest

from mishear.audio import Audio
from mishear_suites.scales import TINY
from mishear_suites.speed.race import Race, race, with_bf16  # noqa: F401

pytestmark = pytest.mark.benchmark(group="judging")


@pytest.fixture(scope="module")
def clips(race: Race) -> list[Audio]:
    return race.clips("test", race.size(100, 2))


@pytest.fixture(scope="module")
def our_texts() -> list[str]:
    return []


def test_mishear(benchmark: Any, race: Race, clips: list[Audio], our_texts: list[str]) -> None:
    from mishear_suites.speed import ours

    ours.judge(TINY, clips[:1])
    our_texts += race.time(benchmark, "mishear", partial(ours.judge, TINY), [clips])[0]
    assert all(our_texts)


def test_stock(benchmark: Any, race: Race, clips: list[Audio], our_texts: list[str]) -> None:
    from mishear_suites.speed import ours
    from mishear_suites.speed.plain import stock_text

    stock_text(clips[0])
    (texts,) = race.time(benchmark, "stock Whisper", lambda a: list(map(stock_text, a)), [clips])
    assert texts == (our_texts or ours.judge(TINY, clips))
    race.compare("mishear", "stock Whisper", with_bf16(3))
