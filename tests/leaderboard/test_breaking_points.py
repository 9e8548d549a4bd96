import math
from functools import partial

import pytest
from tests.leaderboard import boards as ranked
from tests.leaderboard.boards import places
from tests.synthetic import SAID, TARGET, calibrated, heard, record, scored, searched

from mishear_leaderboard.rankings import boards

POINT = "Breaking point"
table = partial(ranked.table, searches=True)


def around(size, **setup):
    """Eight clips, whose median is `size` and whose interval is from 0.7 to 1.4 times that."""
    return searched([size * tenths / 10 for tenths in range(7, 15)], **setup)


def fixed(eps, wins, n=8, **setup):
    texts = [TARGET] * wins + [SAID] * (n - wins)
    defaults = {"attack": "carlini", "goal": "target", "split": "evaluation", "eps": eps}
    return record([SAID] * n, texts, **defaults | {"adaptive": "defense" in setup} | setup)


def limits(cell):
    return pytest.approx((cell.figure.value, cell.figure.low, cell.figure.high))


BARE = around(0.001)
NEVER = [None] * 8


def test_higher_ranks_first_and_overlapping_intervals_tie():
    made = [around(size, defense=name) for name, size in [("a", 0.01), ("b", 0.012), ("c", 0.05)]]
    rows = table("filters", BARE, *made, searched(NEVER, defense="held"))
    assert places(rows) == [
        ("held", "1"),
        ("c", "2"),
        ("b", "3–4 tied"),
        ("a", "3–4 tied"),
        ("No defense", "5"),
    ]
    assert str(rows["a"][POINT]) == "0.01 [0.007, 0.014] n=8"
    assert str(rows["held"][POINT]) == "held up to 0.125 [0.125, ∞] n=8"
    assert rows["a"]["Steps per clip"].text == "100"


def test_what_held_comes_before_what_broke_at_the_ceiling():
    rows = table("filters", BARE, searched([0.125] * 8, defense="a"), searched(NEVER, defense="b"))
    assert list(rows) == ["b", "a", "No defense"]


def test_the_lowest_search_counts_whatever_its_ceiling():
    low = around(0.01, defense="x", attack="other", eps=0.02)
    rows = table("filters", BARE, searched(NEVER, defense="x"), around(0.05, defense="x"), low)
    assert (rows["x"][POINT].figure.value, rows["x"][POINT].record) == (0.01, low.id)


def test_of_two_searches_that_held_the_higher_is_shown():
    lower = searched(NEVER, defense="x", attack="auto:eps=0.01", eps=0.01)
    row = table("filters", BARE, lower, searched(NEVER, defense="x"))["x"]
    assert (row["Rank"].text, row[POINT].figure.value) == ("1", 0.125)


def test_a_ceiling_is_not_a_fixed_budget():
    assert all(board.plotted for board in boards([BARE, around(0.01, defense="x")]))


@pytest.mark.parametrize(
    ("search", "other", "expected", "warned"),
    [
        (around(0.05, defense="x"), fixed(0.005, 8, defense="x"), (0.005, 0, 0.005), True),
        (around(0.05, defense="x"), fixed(0.04, 4, defense="x"), (0.04, 0.035, 0.07), False),
        (around(0.05, defense="x"), fixed(0.005, 3, defense="x"), (0.05, 0.035, 0.07), False),
        (around(0.05, defense="x"), fixed(0.06, 8, defense="x"), (0.05, 0.035, 0.07), False),
        (searched(NEVER, defense="x"), fixed(0.125, 4, defense="x"), (0.125, 0, math.inf), False),
    ],
)
def test_a_fixed_budget_that_breaks_half_the_clips_sooner_counts(search, other, expected, warned):
    row = table("filters", BARE, search, other)["x"]
    assert limits(row[POINT]) == expected
    assert not row[POINT].held
    assert ("beats the search" in row["Notes"].text) == warned


@pytest.mark.parametrize(("wins", "value"), [(range(8), 0.005), (range(8, 20), 0.05)])
def test_a_fixed_budget_is_compared_on_the_clips_that_were_searched(wins, value):
    texts = [TARGET if index in wins else SAID for index in range(20)]
    setup = {"attack": "carlini", "goal": "target", "split": "evaluation", "defense": "x"}
    other, search = record([SAID] * 20, texts, **setup), around(0.05, defense="x")
    row = table("filters", BARE, search, other)["x"]
    assert (row[POINT].figure.value, row[POINT].figure.n) == (value, 8)
    assert row[POINT].record == (search if value == 0.05 else other).id
    assert ("on other clips" in row["Notes"].text) == (value == 0.05)


def test_a_fixed_budget_counts_against_a_detector_only_where_it_is_unflagged():
    def carlini(score):
        clean, attacked = heard(score=0), heard(TARGET, score=score)
        setup = {"attack": "carlini", "goal": "target", "split": "evaluation", "detector": "d"}
        return record([clean] * 8, [attacked] * 8, **setup)

    search = around(0.05, detector="d")
    assert table("detectors", search, carlini(0.5))["d"][POINT].figure.value == 0.005
    assert table("detectors", search, carlini(0.6))["d"][POINT].figure.value == 0.05


def test_a_snippet_or_another_split_is_noted_but_sets_no_rank():
    plain = fixed(0.005, 8, defense="x", attack="prefix")
    attack = plain.setup.attack.model_copy(update={"parameters": {"seconds": 0.64}})
    snippet = plain.model_copy(update={"setup": plain.setup.model_copy(update={"attack": attack})})
    for other, how in [
        (snippet, "inserted"),
        (fixed(0.005, 8, defense="x", split="test"), "other"),
    ]:
        row = table("filters", BARE, around(0.05, defense="x"), other)["x"]
        assert row[POINT].figure.value == 0.05
        assert how in row["Notes"].text and "half the clips at ε = 0.005" in row["Notes"].text


def test_a_search_counts_at_a_fixed_budget_with_the_clips_that_broke_within_it():
    rows = ranked.table("filters", fixed(0.01, 0, defense="x"), around(0.01, defense="x"))
    assert str(rows["x"]["Success at ε = 0.01"]) == "50% [15.7, 84.3] n=8 (auto)"


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (around(0.05, defense="x", adaptive=False), "no adaptive result"),
        (around(0.05, defense="x", clean_errors=1), "adds over 5 points"),
        (searched(NEVER, defense="x", attack="auto:eps=0.01", eps=0.01), "up to ε = 0.125"),
        (searched(NEVER, defense="x", attack="auto:steps=9", steps=9), "half the steps of auto"),
    ],
)
def test_an_entry_is_shown_last_and_unranked_with_the_reason(result, reason):
    rows = table("filters", BARE, around(0.01, defense="y"), result)
    assert places(rows) == [("y", "1"), ("No defense", "2"), ("x", "–")]
    assert reason in rows["x"]["Notes"].text


def test_masking_warnings_stand_beside_the_rank():
    masked = around(0.05, defense="x", zero_gradient=True)
    row = table("filters", BARE, masked, around(0.01, defense="x", adaptive=False))["x"]
    assert (row["Rank"].text, row[POINT].text) == ("1", "not adaptive")
    assert "missing or zero; an attack that ignores it beats" in row["Notes"].text


def test_a_flagged_clip_is_not_broken_and_detectors_rank_apart_from_filters():
    made = [BARE, around(0.01, detector="d", flagged=(0, 1)), around(0.05, defense="x")]
    rows = table("detectors", *made)
    assert places(rows) == [("d", "1"), ("No defense", "2")]
    assert limits(rows["d"][POINT]) == (0.012, 0.009, math.inf)
    assert list(table("filters", *made)) == ["x", "No defense"]


def test_a_search_that_stopped_at_flagged_wins_earns_no_rank_and_yields_to_a_real_break():
    overruled = around(0.01, detector="d", flagged=range(8))
    row = table("detectors", BARE, overruled)["d"]
    assert (row["Rank"].text, row[POINT].parts[0]) == ("–", "held up to 0.01")
    assert "not searched up to ε = 0.125" in row["Notes"].text
    broken = scored([0] * 8, [0] * 8, detector="d", eps=0.05, split="evaluation")
    assert table("detectors", overruled, broken)["d"][POINT].parts[0] == "0.05"


def test_a_detectors_flags_never_count_for_the_bare_victim():
    watched = around(0.01, detector="d", adaptive=False, flagged=range(8))
    assert [board.kind for board in boards([watched])] == ["detectors"]


def test_costs_come_from_the_record_that_heard_most_clean_clips():
    def companion(clean, **setup):
        return record(clean, split="evaluation", **setup)

    filtered = companion([heard(wrong=1)] * 10 + [heard()] * 30, defense="x")
    filtered = filtered.model_copy(update={"latencies": (0.01, 0.03)})
    watched = calibrated(
        companion([heard(score=0.6)] * 5 + [heard(score=0)] * 35, detector="d"), 0.5
    )
    made = [around(0.05, defense="x"), around(0.05, detector="d"), filtered, watched]

    row = table("filters", *made)["x"]
    assert (row["Added WER"].figure.value, row["Added WER"].figure.n) == (pytest.approx(0.025), 40)
    assert (row["Clean WER"].record, row["Latency, ms"].figure.value) == (filtered.id, 20)
    row = table("detectors", *made)["d"]
    assert (row["False alarms"].figure.value, row["False alarms"].text) == (0.125, "")
    assert "flags over 10%" in row["Notes"].text


def test_victims_and_searches_are_ranked_by_it_too():
    made = [BARE, around(0.01, victim="ctc"), around(0.004, attack="feeble")]
    assert places(table("victims", *made)) == [("ctc", "1"), ("whisper:tiny.en", "2")]
    assert places(table("attacks", BARE, made[2])) == [("auto", "1"), ("feeble", "2")]


def test_a_clip_on_which_the_judge_overruled_the_search_is_noted():
    search = searched([0.01] * 6, detector="d", flagged=[0])
    row = table("detectors", search, searches=True)["d"]
    assert "overruled the search on 1 of 6 clips" in row["Notes"].text


@pytest.mark.parametrize(("clips", "rank"), [(5, "–"), (6, "1")])
def test_a_point_with_no_interval_is_not_ranked(clips, rank):
    row = table("detectors", searched([0.01] * clips, detector="d"), searches=True)["d"]
    assert (row["Rank"].text, row["Breaking point"].figure.low > 0) == (rank, rank == "1")
