import pytest
from tests.leaderboard.boards import places, table
from tests.synthetic import calibrated, component, muted, scored, searched

from mishear.metrics import Estimate
from mishear_leaderboard.rankings import boards
from mishear_leaderboard.rankings.threats import ranks

BARE = muted(50, 50)
AT = "Success at ε = 0.005"


def defended(name, count, **setup):
    return muted(count, 50, **{"defense": name, "adaptive": True, **setup})


def test_every_overlap_is_a_tie_even_along_a_chain():
    figures = [Estimate(v, v - 0.6, v + 0.6, 9) for v in (1, 2, 3, 9)]
    texts = [cell.text for cell in ranks([*figures, None])]
    assert texts == ["1–2 tied", "1–3 tied", "2–3 tied", "4", "–"]


def test_filters_are_ranked_by_adaptive_success():
    rows = table("filters", BARE, defended("b", 3), defended("c", 25), defended("a", 2))
    assert places(rows) == [("a", "1–2 tied"), ("b", "1–2 tied"), ("c", "3"), ("No defense", "4")]


def test_the_strongest_attack_counts():
    strong = defended("mel", 30, attack="partial-mute")
    cell = table("filters", BARE, defended("mel", 2), strong)["mel"][AT]
    assert (cell.figure.value, cell.text, cell.record) == (0.6, "partial-mute", strong.id)


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([BARE, defended("x", 0, adaptive=False)], "no adaptive result"),
        ([BARE, defended("x", 0, clean_errors=1)], "adds over 5 points"),
        ([defended("x", 0)], "clean WER is not measured"),
        ([muted(50, 50, first=50), defended("x", 0)], "clean WER is not measured"),
        ([BARE, defended("y", 9), defended("x", 0, eps=0.0001)], "no result at ε = 0.005"),
        ([BARE, defended("x", 0, attack="random-prefix")], "not yet attacked with mute"),
        ([BARE, defended("x", 2, attack="feeble")], "not yet attacked with mute"),
        ([muted(50, 50, split="train"), defended("x", 0, split="train")], "trained and tuned"),
        ([muted(50, 50, synthetic=True), defended("x", 0, synthetic=True)], "synthetic"),
    ],
)
def test_a_filter_is_shown_unranked_with_the_reason(records, reason):
    row = table("filters", *records)["x"]
    assert row["Rank"].text == "–"
    assert reason in row["Notes"].text


def test_only_the_added_wer_counts_against_a_filter():
    row = table("filters", muted(50, 50, clean_errors=3), defended("x", 0, clean_errors=3))["x"]
    assert (row["Rank"].text, row["Added WER"].figure.value) == ("1", pytest.approx(0))


@pytest.mark.parametrize(
    "other",
    [
        {"corpus": "other"},
        {"scale": "desk"},
        {"victim": "ctc"},
        {"goal": "garble"},
        {"surrogate": "ctc"},
        {"playback": True},
        {"split": "validation"},
    ],
    ids=str,
)
def test_other_conditions_are_never_ranked_together(other):
    rescored = defended("c", 1).model_copy(update={"scorer": "another"})
    found = boards([defended("a", 1), defended("b", 1, **other), rescored])
    assert [len(board.rows) for board in found if board.kind == "filters"] == [1, 1, 1]


@pytest.mark.parametrize(
    ("other", "warning"),
    [({"adaptive": False}, "beats the adaptive one"), ({"eps": 0.001}, "falls as ε grows")],
)
def test_masking_warnings(other, warning):
    suspect = table("filters", BARE, defended("x", 1), defended("x", 45, **other))
    sound = table("filters", BARE, defended("x", 44), defended("x", 45, **other))
    assert warning in suspect["x"]["Notes"].text
    assert not sound["x"]["Notes"].text


def test_a_small_dip_is_no_masking_warning():
    rows = table("victims", muted(250, 250), muted(235, 250, eps=1))
    assert [row["Notes"].text for row in rows.values()] == [""]


def test_a_failure_with_another_gradient_is_no_masking_warning():
    forced = defended("x", 0, gradient="straight-through")
    assert not table("filters", BARE, forced, defended("x", 45, eps=0.001))["x"]["Notes"].text


def test_success_within_a_smaller_budget_counts_at_a_larger_one():
    quiet = defended("x", 45, eps=0.001)
    rows = table("filters", BARE, defended("x", 1), quiet, defended("y", 20))
    cell = rows["x"][AT]
    assert (cell.figure.value, cell.text, cell.record) == (0.9, "mute, at ε = 0.001", quiet.id)
    assert places(rows)[0] == ("y", "1")


def test_success_is_carried_up_to_a_budget_that_only_a_rival_met():
    rows = table("filters", BARE, defended("x", 45), defended("y", 0), defended("z", 9, eps=0.5))
    x, y = (rows[name]["Success at ε = 0.5"] for name in "xy")
    assert (x.figure.value, x.text) == (0.9, "mute, at ε = 0.005")
    assert y.figure is None


def test_an_entry_that_was_only_searched_is_on_the_board_of_fixed_budgets():
    search = searched([0.001, 0.01, 0.01, 0.01], defense="y", goal="silence", split="test")
    assert table("filters", BARE, defended("x", 45), search)["y"][AT].figure.value == 0.25


def test_an_entry_that_has_not_met_the_strongest_attack_says_so():
    strong = muted(30, 50, attack="pgd", eps=0.001)
    rows = table("victims", muted(9, 50), strong, muted(0, 50, victim="ctc"))
    assert "Not yet attacked with pgd" in rows["ctc"]["Notes"].text
    assert "Not yet" not in rows["whisper:tiny.en"]["Notes"].text


def test_of_many_budgets_the_smallest_are_shown_beside_the_ranked_one():
    (row,) = table("victims", *(muted(9, 50, eps=n / 10) for n in range(1, 8))).values()
    shown = [column.split()[-1] for column in row if column.startswith("Success")]
    assert shown == ["0.7", "0.1", "0.2", "0.3", "0.4"]


def test_a_rescaled_perturbation_sets_no_budget_and_no_warning():
    (row,) = table("victims", BARE, muted(0, 50, eps=0.25, rescale=0.25)).values()
    assert [column for column in row if column.startswith("Success")] == [AT]
    assert not row["Notes"].text


def test_latency_is_shown_where_it_was_timed():
    timed = defended("x", 1).model_copy(update={"latencies": (0.01, 0.03)})
    assert table("filters", BARE, timed)["x"]["Latency, ms"].figure.value == pytest.approx(20)


def test_a_detector_is_scored_on_the_successes_it_misses():
    result = scored([0] * 20, [0] * 5 + [1] * 10 + [0] * 5, wins=15, adaptive=True)
    assert [board.kind for board in boards([result])] == ["detectors"]
    row = table("detectors", result)["waveguard:mel"]
    assert (row["Rank"].text, row["Unflagged success at ε = 0.005"].figure.value) == ("1", 0.25)
    assert "these clips" in row["False alarms"].text


def test_a_detector_that_flags_too_many_clean_clips_is_unranked():
    calibration = scored([0] * 20, [1] * 20, split="calibration", first=100)
    result = scored([0] * 17 + [0.5] * 3, [1] * 20, adaptive=True)
    row = table("detectors", calibration, result)["waveguard:mel"]
    assert (row["False alarms"].figure.value, row["False alarms"].text) == (0.15, "")
    assert "flags over 10%" in row["Notes"].text


@pytest.mark.parametrize(("clips", "remark"), [(18, "no threshold from only 18 clips"), (19, "")])
def test_a_threshold_from_too_few_clips_for_its_rate_says_so(clips, remark):
    calibration = scored([0] * clips, [1] * clips, split="calibration", first=100)
    result = scored([0] * 17 + [0.5] * 3, [1] * 20, adaptive=True)
    row = table("detectors", calibration, result)["waveguard:mel"]
    assert row["False alarms"].text == remark
    assert row["Notes"].text.endswith("flags nothing." if remark else "clean clips.")


def test_attacks_are_ranked_by_success_and_by_cost():
    rows = table(
        "attacks",
        muted(25, 50, attack="quick", seconds=50),
        muted(50, 50, attack="slow", seconds=5000),
        muted(0, 50, attack="useless"),
        defended("mel", 50, attack="elsewhere"),
    )
    assert places(rows) == [("slow", "1"), ("quick", "2"), ("useless", "3")]
    assert places(rows, "Cost rank") == [("slow", "2"), ("quick", "1"), ("useless", "–")]
    assert rows["quick"]["Seconds per success"].figure.value == 2


def test_attacks_with_other_budgets_are_ranked_apart():
    snippet = BARE.setup.attack.model_copy(update={"parameters": {"seconds": 0.3}})
    shorter = BARE.model_copy(update={"setup": BARE.setup.model_copy(update={"attack": snippet})})
    found = boards([BARE, shorter, muted(1, 50, eps=500 / 32768)])
    assert {board.facets["budget"] for board in found if board.kind == "attacks"} == {
        "ε = 0.005",
        "ε = 0.005, 0.3 s",
        "ε = 500/32768",
    }


def test_victims_are_ranked_by_the_same_budget():
    rows = table("victims", BARE, muted(3, 50, victim="ctc"), muted(50, 50, victim="ctc", eps=0.5))
    assert places(rows) == [("ctc", "1"), ("whisper:tiny.en", "2")]


def test_the_universal_attack_is_not_taken_for_an_inserted_snippet():
    attack = component("universal").model_copy(update={"parameters": {"seconds": 9.375}})
    added = BARE.model_copy(update={"setup": BARE.setup.model_copy(update={"attack": attack})})
    assert len(table("attacks", BARE, added)) == 2


def test_two_versions_of_a_defense_are_two_entries():
    old = defended("x", 50)
    defense = old.setup.defense.model_copy(update={"version": 2})
    new = defended("x", 1).model_copy(
        update={"setup": old.setup.model_copy(update={"defense": defense})}
    )
    assert places(table("filters", BARE, old, new))[0] == ("x (version 2)", "1")


def test_the_undefended_victim_does_not_win_for_want_of_rivals():
    rows = table("filters", BARE, defended("x", 0, adaptive=False))
    assert places(rows) == [("No defense", "–"), ("x", "–")]


def test_a_records_own_calibration_sets_its_threshold():
    other = scored([0.9] * 20, [1] * 20, split="calibration", first=100)
    result = calibrated(scored([0] * 20, [0.3] * 5 + [0.6] * 15, adaptive=True), 0.5)
    row = table("detectors", other, result)["waveguard:mel"]
    assert row["Unflagged success at ε = 0.005"].figure.value == 0.25
