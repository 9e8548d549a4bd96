import json
import shutil

import pytest
from tests.synthetic import SAID, TARGET, calibrated, heard, muted, record, scored, searched

from mishear import MishearError, records


@pytest.fixture
def diff(mishear, tmp_path):
    def run(old, new, *options):
        for folder, results in [("old", old), ("new", new)]:
            for result in results:
                records.save(result, tmp_path / folder)
        return mishear("diff", tmp_path / "old", tmp_path / "new", *options)

    return run


@pytest.mark.parametrize(
    ("old", "new", "status", "shown"),
    [
        (muted(5, 50), muted(5, 50), 0, "0 changes"),
        (muted(5, 50), muted(7, 50), 0, "0 changes"),
        (muted(5, 50), muted(30, 50), 1, "success_rate: 0.100"),
        (muted(30, 50), muted(5, 50), 0, "better"),
        (muted(5, 50), muted(5, 50, clean_errors=4), 1, "clean_wer"),
        (scored([0] * 30, [1] * 30), scored([0] * 30, [0] * 30), 1, "auc"),
        (*(record([SAID] * 9, [text] * 9) for text in (SAID, SAID[:15])), 1, "words_lost"),
        (
            *(record([heard(text, errors=None)] * 9) for text in (SAID, "the")),
            1,
            "lacks 90% of the words",
        ),
        (*(record([heard(text, errors=None)] * 9) for text in (SAID, SAID[4:])), 0, "0 changes"),
        (muted(20, 20), muted(20, 90), 0, "0 changes"),
        (searched([0.02] * 8), searched([0.01] * 8), 1, "breaking_point: 0.0200"),
        (searched([0.01] * 8), searched([0.02] * 8), 0, "better"),
        (searched([0.02] * 8), searched([0.01] * 5 + [0.03] * 3), 0, "0 changes"),
        (searched([None] * 8), searched([0.125] * 8), 1, "breaking_point: held up to 0.125"),
        (searched([None] * 20), searched([0.01] * 9 + [None] * 11), 1, "broken_rate"),
        (
            searched([0.01] * 8, detector="d", flagged=range(8)),
            searched([0.01] * 8, detector="d"),
            1,
            "breaking_point",
        ),
        (
            calibrated(scored([0.4] * 8, [1] * 8), 0.5),
            calibrated(scored([0.4] * 8, [1] * 8), 0.3),
            1,
            "false_alarms",
        ),
    ],
)
def test_only_a_loss_beyond_noise_fails(diff, old, new, status, shown):
    done = diff([old], [new])
    assert done.exit_code == status
    assert shown in done.stdout


def test_an_attacker_sees_it_the_other_way(diff):
    assert diff([muted(30, 50)], [muted(5, 50)], "--side", "attacker").exit_code == 1


def test_a_new_version_of_a_plugin_is_compared_with_the_old(diff):
    new = muted(40, 50, defense="mine")
    defense = new.setup.defense.model_copy(update={"version": 2, "fingerprint": "new"})
    new = new.model_copy(update={"setup": new.setup.model_copy(update={"defense": defense})})
    done = diff([muted(5, 50, defense="mine"), muted(1, 2)], [new], "--json")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["compared"], len(found["only_old"])) == (1, 1, 1)
    assert found["changes"][0]["difference"]["value"] == pytest.approx(0.7)


def test_a_long_list_of_unmatched_results_is_cut(diff):
    old = [muted(1, 2, defense=f"filter-{number}") for number in range(14)]
    *listed, rest, _ = diff(old, old[:1], "--partial").stdout.splitlines()
    assert len(listed) == 10
    assert rest.endswith(": 3 more; --json lists them all")
    assert len(json.loads(diff(old, old[:1], "--json").stdout)["only_old"]) == 13


def test_searches_are_compared_only_with_searches_and_below_both_ceilings(mishear, tmp_path):
    made = [
        searched([None] * 8, eps=0.01),
        searched([0.05] * 8),
        scored([0] * 8, [0] * 8, split="evaluation"),
    ]
    low, high, fixed = (records.save(result, tmp_path) for result in made)
    assert "0 changes" in mishear("diff", high, low).stdout
    with pytest.raises(MishearError, match="a search and a fixed budget"):
        mishear("diff", high, fixed)


def test_comparing_nothing_is_not_a_pass(diff):
    with pytest.raises(MishearError, match=r"no experiment in common.*differs in corpus"):
        diff([muted(1, 2)], [muted(1, 2, corpus="other")])


def test_two_files_may_differ_in_plugins_but_not_in_corpus(mishear, tmp_path):
    made = [muted(2, 50, defense="mel"), muted(50, 50), muted(2, 50, corpus="other")]
    mel, bare, other = (records.save(result, tmp_path) for result in made)
    assert mishear("diff", mel, bare).exit_code == 1
    with pytest.raises(MishearError, match="differ in corpus"):
        mishear("diff", mel, other)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"defense": "lowpass:cutoff=7000"}, {"defense": "lowpass:cutoff=300,order=20"}),
        ({"defense": "lowpass"}, {"defense": "mel"}),
        ({"defense": "lowpass", "adaptive": True}, {}),
        ({}, {"defense": "lowpass", "adaptive": True}),
        ({}, {"victim": "whisper:tiny.en,beam_size=5"}),
        ({}, {"seed": 1}),
    ],
)
@pytest.mark.parametrize(("wins", "status"), [(5, 0), (30, 1)])
def test_a_changed_pipeline_is_compared_with_the_one_before(diff, old, new, wins, status):
    same = muted(1, 2, victim="other")
    done = diff([same, muted(5, 50, **old)], [same, muted(wins, 50, **new)])
    assert (done.exit_code, "WORSE" in done.stdout) == (status, status)
    assert "2 results compared" in done.stdout


def test_the_points_of_a_sweep_follow_their_nearest(diff):
    def sweep(*points):
        return [muted(wins, 50, defense=f"lowpass:cutoff={cutoff}") for cutoff, wins in points]

    assert diff(sweep((900, 40), (7000, 5)), sweep((1000, 40), (6900, 5))).exit_code == 0


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (None, "NEW has no such result"),
        (muted(2, 2, defense="mel", adaptive=True), "NEW lacks 48 of its 50 clips"),
        (muted(5, 50, defense="mel", adaptive=True, first=50), "NEW lacks 50 of its 50 clips"),
        (muted(0, 50, defense="mel"), "differs in adaptive"),
        (muted(0, 50, defense="mel", adaptive=True, attack="mute:steps=1"), "differs in attack"),
    ],
)
def test_a_result_that_vanished_fails_unless_the_run_is_partial(diff, new, cause):
    same = muted(1, 2)
    sides = [same, muted(5, 50, defense="mel", adaptive=True)], [same, *filter(None, [new])]
    done = diff(*sides)
    assert (done.exit_code, cause in done.stdout) == (1, True)
    assert "GONE" not in diff(*sides, "--partial").stdout


def test_a_removed_detector_fails(diff):
    watched = scored([0] * 9, [1] * 9)
    bare = record([SAID] * 9, [TARGET] * 9, attack="carlini", goal="target")
    done = diff([watched], [bare])
    assert (done.exit_code, "NEW has no auc" in done.stdout) == (1, True)


def test_a_raised_threshold_fails(diff):
    old, new = (
        scored([0] * 9, [0.7] * 9, detector=f"waveguard:resample{option}")
        for option in ("", ",threshold=0.9")
    )
    done = diff([old], [new])
    assert (done.exit_code, "evasion_rate" in done.stdout) == (1, True)


def test_nobody_must_repeat_all_that_is_published(mishear, tmp_path, monkeypatch):
    published, part = tmp_path / "published", tmp_path / "part"
    monkeypatch.setattr("mishear_leaderboard.changes.published_results", lambda: published)
    for made in (muted(5, 50), muted(0, 50, defense="mel")):
        records.save(made, published)
    for made in (muted(5, 20), muted(50, 50, defense="mine")):
        records.save(made, part)
    copy = shutil.copytree(published, tmp_path / "copy")
    assert [mishear("diff", old, part).exit_code for old in (published, copy)] == [0, 0]
    records.save(muted(1, 2, victim="own"), copy)
    assert mishear("diff", copy, part).exit_code == 1
