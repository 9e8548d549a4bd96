import json

import pytest
from tests.synthetic import calibrated, muted, scored, searched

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
    *listed, rest, _ = diff(old, old[:1]).stdout.splitlines()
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
    with pytest.raises(MishearError, match="no experiment in common"):
        diff([muted(1, 2)], [muted(1, 2, defense="mel")])


def test_two_files_may_differ_in_plugins_but_not_in_corpus(mishear, tmp_path):
    made = [muted(2, 50, defense="mel"), muted(50, 50), muted(2, 50, corpus="other")]
    mel, bare, other = (records.save(result, tmp_path) for result in made)
    assert mishear("diff", mel, bare).exit_code == 1
    with pytest.raises(MishearError, match="differ in corpus"):
        mishear("diff", mel, other)
