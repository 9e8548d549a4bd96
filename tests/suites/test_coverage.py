"""What each scale runs, and what naming a plugin does to that."""

from collections import Counter
from pathlib import Path

import pytest

import mishear
from mishear import Experiment
from mishear.pytest_plugin.options import SCALES
from mishear_suites.papers import FINDINGS
from mishear_suites.scales import SIZES, SLICES, SMALL, TINY, WAV2VEC2

PRINTED = {
    "waveguard-t2": 40,
    "waveguard-t3": 7,
    "waveguard-t4": 80,
    "waveguard-t5": 10,
    "waveguard-t6": 40,
    "waveguard-t7": 12,
    "whisper-smarter-b11": 104,
    "whisper-smarter-b12": 72,
    "whisper-smarter-b13": 64,
    "whisper-smarter-b21": 96,
    "whisper-smarter-b22": 80,
    "whisper-smarter-b31": 48,
    "whisper-smarter-b32": 128,
    "whisper-smarter-s5": 30,
}


def experiments(checks):
    needs = {need for check in checks.values() for need in check.needs}
    return {need for need in needs if isinstance(need, Experiment)}


def tables_of(checks):
    return {table for table, _ in checks}


def test_the_paper_scale_runs_everything_and_holds_every_printed_cell(chosen, every):
    checks = chosen("paper")
    assert checks.keys() == every.keys()
    counts = Counter(table for (table, _), c in checks.items() if c.paper and c.paper.printed)
    assert counts == PRINTED


def test_the_paper_scale_uses_the_papers_recipes_and_clip_counts(every):
    for experiment in experiments(every):
        if experiment.attack:
            assert getattr(mishear.load("attack", experiment.attack), "recipe", "paper") == "paper"
    assert {(each.split, each.clips) for each in experiments(every) if not each.detector} == {
        ("test", 250),
        ("evaluation", 100),
        ("train", 100),
        # The matrix leaves the split to each attack.
        (None, 250),
        (None, 100),
    }


def test_only_these_printed_cells_have_no_band(every):
    unbanded = Counter(
        table for (table, _), c in every.items() if c.paper and c.paper.printed and not c.paper.band
    )
    assert unbanded == {
        "waveguard-t3": 7,  # Seconds.
        "waveguard-t4": 4,  # Dashes.
        "waveguard-t5": 10,  # Thresholds.
        "whisper-smarter-b22": 2,  # Impossible.
        "whisper-smarter-b31": 3 * 3 + 4,  # Clean ASL, BLEU and WER; α% of no defense.
        "whisper-smarter-b32": 3 * 8 + 4,
        "whisper-smarter-s5": 4,
    }


@pytest.mark.parametrize("scale", SCALES)
def test_every_slice_selects_something_and_every_spec_loads(scale, every, chosen):
    for part in SLICES[scale]:
        # A key with no values waits for the user to name one.
        named = [key for key, values in part.keys.items() if not values]
        assert any(part.holds(id, check, named) for (id, _), check in every.items()), vars(part)
    specs = {
        (kind.replace("surrogate", "victim"), getattr(experiment, kind))
        for experiment in experiments(chosen(scale, patterns=["*"]))
        for kind in ("attack", "victim", "surrogate", "defense", "detector")
    }
    for kind, spec in specs:
        if spec:
            assert mishear.load(kind, spec).kind == kind
    assert set(SIZES) == set(SLICES) == set(SCALES)


@pytest.mark.parametrize("scale", ["smoke", "quick"])
def test_small_scales_need_only_tiny_and_hold_the_sanity_checks(scale, chosen):
    checks = chosen(scale)
    assert {(each.victim, each.surrogate) for each in experiments(checks)} == {(TINY, None)}
    sanity = {id: check for (_, id), check in checks.items() if check.role == "sanity"}
    assert set(sanity) >= {"tiny.en-beats-random", "tiny.en-beats-chance"}
    assert all(need.clips >= 6 for check in sanity.values() for need in check.needs)


def test_quick_has_a_slice_of_every_table_of_the_papers(chosen, tables):
    assert tables_of(chosen()) >= {id for id in tables if not id.startswith("beyond")}


@pytest.mark.parametrize("scale", SCALES)
def test_cells_with_one_setting_share_one_attack(scale, chosen):
    checks = chosen(scale, patterns=["*"])

    def work(*places):
        return {checks[place].needs[0] for place in places}

    default = work(
        ("whisper-smarter-b11", "tiny.en-complete-0.005-empty"),
        ("whisper-smarter-b12", "tiny.en-complete-0.64-asl"),
        ("whisper-smarter-s5", "tiny.en-complete-self-wer"),
        ("whisper-smarter-b31", "tiny.en-complete-none-attacked-empty"),
        ("whisper-smarter-b32", "tiny.en-complete-none-clean-bleu"),
        ("beyond-seeds", "tiny.en-complete-+0-empty"),
    )
    short = work(
        ("whisper-smarter-b12", "tiny.en-complete-0.4-empty"),
        ("whisper-smarter-b13", "tiny.en-complete-0-empty"),
    )
    carlini = work(
        ("waveguard-t2", "wav2vec2-carlini-mel-auc"),
        ("waveguard-f6", "wav2vec2-mel-80-auc"),
        ("waveguard-f7", "wav2vec2-carlini-mel-recovered"),
    )
    assert [len(default), len(short), len(carlini)] == [1, 1, 1]
    [home] = default
    [away] = work(("whisper-smarter-s5", "small.en-complete-other-empty"))
    assert (away.attack, away.surrogate, away.victim) == (home.attack, TINY, SMALL)
    assert (away.training_clips, away.validation_clips) == (500, home.validation_clips)


def test_only_the_adaptive_tables_let_the_attacker_know_the_defense(every):
    knowing = {
        table
        for (table, _), check in every.items()
        for need in check.needs
        if isinstance(need, Experiment) and need.adaptive and (need.defense or need.detector)
    }
    assert knowing == {
        "waveguard-t4",
        "waveguard-t7",
        "waveguard-f10",
        "beyond-adaptive-muting",
        "beyond-temporal",
        "beyond-matrix",
        "beyond-breaking-points",
    }


def test_a_paper_victim_by_name_runs_the_slice_with_its_verdicts(chosen):
    checks = chosen(victim=SMALL, only="whisper-smarter", clips=3)
    assert {(each.victim, each.clips) for each in experiments(checks)} == {(SMALL, 3)}
    assert checks["whisper-smarter-b11", "small.en-complete-0.005-empty"].paper.text == "0.979"
    assert ("whisper-smarter-b11", "small.en-complete-0.01-empty") not in checks
    assert ("whisper-smarter-s5", "small.en-partial-self-empty") in checks


def test_a_victim_that_the_scale_provides_for_is_only_narrowed_to(chosen):
    def printed(**named):
        checks = chosen("desk", "whisper-smarter", **named)
        return {place for place, check in checks.items() if check.paper and check.paper.printed}

    assert printed(victim=SMALL) == {place for place in printed() if place[1].startswith("small")}


def test_patterns_reach_every_cell_of_a_victim(chosen):
    checks = chosen(victim=WAV2VEC2, only="waveguard-t4", patterns=["*"])
    assert sum(check.paper.printed for check in checks.values()) == 80
    assert {each.victim for each in experiments(checks)} == {WAV2VEC2}


@pytest.mark.parametrize(
    ("named", "some_tables"),
    [
        ({"victim": "whisper:base"}, {"whisper-smarter-b32", "waveguard-t2", "waveguard-t3"}),
        ({"victim": "whisper:tiny,language=en"}, {"whisper-smarter-b11", "waveguard-t4"}),
        ({"defense": "median"}, {"whisper-smarter-b32", "waveguard-t2", "waveguard-t4"}),
        ({"defense": "lowpass:cutoff=4000"}, {"whisper-smarter-b32", "waveguard-t6"}),
        ({"defense": "mel+lowpass:cutoff=4000,order=2"}, {"waveguard-t7", "waveguard-t5"}),
        ({"attack": "mute:seconds=0.33"}, {"whisper-smarter-b11", "whisper-smarter-b32"}),
        ({"attack": "carlini:steps=7"}, {"waveguard-t2", "waveguard-t4"}),
    ],
)
def test_a_plugin_that_the_papers_lack_gets_rows_without_verdicts(chosen, named, some_tables):
    checks, [(axis, spec)] = chosen(**named), named.items()
    assert tables_of(checks) >= some_tables
    for check in checks.values():
        assert check.role != "claim"
        assert (check.paper, check.keys[axis]) == (None, spec)


def test_an_extra_attack_is_swept_but_keeps_what_the_user_fixed(chosen):
    checks = chosen(attack="mute:seconds=0.33")
    assert "whisper-smarter-b12" not in tables_of(checks)
    swept = checks["whisper-smarter-b11", "tiny.en-mute:seconds=0.33-0.02-empty"]
    attack = mishear.load("attack", swept.needs[0].attack)
    assert (attack.eps, attack.seconds) == (0.02, 0.33)


@pytest.mark.parametrize(
    ("named", "labels"),
    [
        ({"attack": "partial-mute"}, {"partial", "partial-mute"}),
        ({"attack": "qin-robust"}, {"qin-r", "qin-r-rooms", "qin-robust"}),
        ({"defense": "lowpass:cutoff=6e3", "only": "whisper"}, {"6kHz"}),
        ({"defense": "mel", "only": "waveguard"}, {"mel"}),
    ],
)
def test_a_paper_plugin_by_name_only_narrows(chosen, named, labels):
    axis = next(iter(named))
    cells = [check for check in chosen(**named).values() if check.role == "cell"]
    assert {check.keys[axis] for check in cells} == labels


def test_findings_name_real_cells_and_bands_bind_for_what_is_published(every):
    assert all(place[:2] in every for place in FINDINGS.by_cell)
    reports = mishear.tables.read_all(Path(__file__).parents[2] / "leaderboard" / "results")
    published = {
        (report.scale, report.corpus, cell.victim)
        for report in reports
        for cell in report.cells
        if cell.band and cell.records and report.clips is None
    }
    assert {(each.scale, each.corpus, each.victim) for each in FINDINGS.published} == published
