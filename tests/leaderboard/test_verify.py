"""`verify` and `reproduce`, on records that the real engine makes with a toy victim."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.synthetic import heard, muted, record, searched

import mishear as api
from mishear import MishearError, audio, records
from mishear_leaderboard.verification import smallest_peak

ROOT = Path(__file__).parents[2]


class Counter(api.Victim):
    """Says one of two words for each of a few samples, so any change of audio shows."""

    def transcribe(self, clips):
        steps = [(clip[4000:4012] * 32768).round().int().tolist() for clip in clips]
        return [api.Transcript(" ".join(["odd", "even"][s % 2] for s in own)) for own in steps]


class Nudge(api.ClipAttack):
    eps: float = 0.125

    def perturb(self, audio, targets, threat):
        return [0 * clip + 0.001 for clip in audio]


class Dither(api.Defense):
    def __call__(self, audio):
        return audio + 0.001 * torch.randn_like(audio)


@pytest.fixture
def made(mishear, tmp_path, monkeypatch):
    """The path of a record that has its audio beside it."""
    load, toys = api.load, {toy.spec: toy for toy in (Counter(), Nudge(), Dither())}
    monkeypatch.setattr(
        api, "load", lambda kind, spec, **k: toys.get(spec) or load(kind, spec, **k)
    )
    experiment = api.Experiment(
        attack="random-prefix", victim=Counter(), defense="lowpass", clips=3
    )
    first = records.save(api.Bench().run(experiment), tmp_path / "first")
    told = mishear("reproduce", first, "-o", tmp_path, "--audio", 3, "--json")
    return Path(json.loads(told.stdout)["path"])


def verdict(mishear, *args):
    done = mishear("verify", *args, "--json")
    [report] = json.loads(done.stdout)
    assert done.exit_code == bool(report["faults"])
    return report


def forge(path, change):
    """Edit the rows and save them with figures to match, as a careful forger would."""
    content = records.read(path).model_dump()
    change(content)
    path.unlink()
    return records.save(records.Record(**content), path.parent)


def test_a_reproduced_record_is_the_same_and_verifies(mishear, made):
    first = records.read(made.parent / "first" / made.name)
    assert records.read(made) == first
    assert len(list(made.parent.glob("audio/*.wav"))) == 9
    report = verdict(mishear, made, "--clips", 2)
    assert (report["faults"], report["replayed"]) == (
        [],
        {"clean": 2, "attacked": 2, "calibration": 0},
    )


def test_reproducing_never_replaces_the_record_under_test(mishear, made):
    made.write_text(made.read_text().replace("odd", "ODD"))
    mishear("reproduce", made, "-o", made.parent)
    assert "ODD" in made.read_text()
    assert "ODD" not in (made.parent / "reproduced" / made.name).read_text()


@pytest.mark.parametrize("version", ["clean", "attacked"])
def test_an_edited_transcript_is_caught_by_the_judge(mishear, made, version):
    def shout(content):
        content["rows"][1][version]["text"] = content["rows"][1][version]["text"].upper()

    forged = forge(made, shout)
    assert verdict(mishear, forged, "--no-replay")["faults"] == []
    [fault] = verdict(mishear, forged)["faults"]
    assert f"the record's {version} text" in fault


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda c: c["rows"][0]["attacked"]["errors"].update(normal_word_errors=0), "reference"),
        (lambda c: c["rows"][0].update(sha256="0" * 64), "not the corpus's"),
        (lambda c: c["rows"][0].update(id="handpicked"), "not the first"),
        (lambda c: c["rows"][0]["distortion"].update(linf=0.0001), "more than is recorded"),
        (lambda c: c["setup"]["attack"]["parameters"].update(seconds=0.1), "longer than 0.1 s"),
    ],
)
def test_other_forgeries_are_caught_with_the_audio(mishear, made, change, fault):
    assert fault in verdict(mishear, forge(made, change))["faults"][0]


def test_an_overstated_size_and_an_edited_calibration_are_caught(mishear, made):
    experiment = api.Experiment(
        attack=Nudge(), victim=Counter(), detector="waveguard:lowpass", clips=2, calibration_clips=3
    )
    first = records.save(api.Bench().run(experiment), made.parent / "first")
    told = mishear("reproduce", first, "-o", made.parent, "--audio", 2, "--json")
    path = Path(json.loads(told.stdout)["path"])
    report = verdict(mishear, path)
    assert (path.name, report["faults"], report["replayed"]["calibration"]) == (first.name, [], 3)

    def flatter(content):
        content["rows"][0]["distortion"]["linf"] = 0.1
        content["calibration"] = (-1, *content["calibration"][1:])

    size, score = verdict(mishear, forge(path, flatter))["faults"]
    assert "less than is recorded" in size and "calibration score is -1" in score


def test_audio_over_the_budget_is_caught(mishear, made):
    name = records.read(made).rows[0].attacked_sha256[:16]
    loud = audio.read(made.parent / f"audio/{name}.wav")
    loud[10] = 0.5
    audio.write(made.parent / f"audio/{audio.digest(loud)[:16]}.wav", loud)
    forged = forge(made, lambda c: c["rows"][0].update(attacked_sha256=audio.digest(loud)))
    assert "over the budget" in verdict(mishear, forged)["faults"][0]


def test_missing_audio_is_said_and_fails_only_when_promised(mishear, made):
    shutil.rmtree(made.parent / "audio")
    report = verdict(mishear, made)
    assert (report["faults"], report["replayed"]["attacked"]) == ([], 0)
    assert "none of its attacked audio" in report["note"]
    assert verdict(mishear, made, "--audio", made.parent)["faults"]


@pytest.mark.parametrize(("kind", "replayed"), [("defense", 0), ("attack", 3)])
def test_an_earlier_version_of_a_plugin_is_said_and_does_not_fail(mishear, made, kind, replayed):
    earlier = forge(made, lambda c: c["setup"][kind].update(version=0))
    report = verdict(mishear, earlier, "--corpus", "starter")
    assert (report["faults"], report["replayed"]["clean"]) == ([], replayed)
    assert "made by version 0 of" in report["note"]


def reproduced(mishear, folder, **setup):
    experiment = api.Experiment(attack=Nudge(), victim=Counter(), clips=1, **setup)
    first = records.save(api.Bench().run(experiment), folder / "first")
    told = mishear("reproduce", first, "-o", folder, "--audio", 1, "--json")
    return Path(json.loads(told.stdout)["path"])


def test_every_hearing_through_a_random_defense_is_replayed(mishear, made):
    path = reproduced(mishear, made.parent, defense=Dither())
    assert len({hearing.text for hearing in records.read(path).rows[0].hearings}) == 8
    assert verdict(mishear, path)["faults"] == []

    def repeat(content):
        row = content["rows"][0]
        row["draws"] = (*row["draws"][:-1], row["attacked"])

    [fault] = verdict(mishear, path := forge(path, repeat))["faults"]
    assert "the record's attacked text" in fault
    forged = forge(path, lambda c: c["rows"][0]["draws"][0]["errors"].update(normal_word_errors=0))
    assert "reference" in verdict(mishear, forged)["faults"][0]


def test_the_blank_fingerprints_of_version_1_stand_for_unchanged_parts(mishear, made, monkeypatch):
    def blank(content):
        for role in ("defense", "detector"):
            content["setup"][role]["fingerprint"] = ""

    guards = {"defense": "lowpass+median", "detector": "waveguard:(quantize+lowpass)"}
    path = forge(reproduced(mishear, made.parent, **guards), blank)
    report = verdict(mishear, path, "--corpus", "starter")
    assert (report["faults"], report["replayed"]["attacked"]) == ([], 1)
    monkeypatch.setattr(type(api.load("defense", "quantize")), "version", 2)
    report = verdict(mishear, path, "--corpus", "starter")
    assert not report["faults"] and "version 1 of quantize" in report["note"]


def test_a_record_cannot_make_verify_import_code(mishear, made, monkeypatch):
    monkeypatch.syspath_prepend(made.parent)
    (made.parent / "planted.py").write_text("def defense(audio): return audio")
    forged = forge(made, lambda c: c["setup"]["defense"].update(spec="planted:defense"))
    assert "unknown defense" in verdict(mishear, forged, "--corpus", "starter")["faults"][0]
    with pytest.raises(MishearError, match="unknown defense"):
        mishear("reproduce", forged)
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    ("result", "old", "new", "fault"),
    [
        (muted(1, 4), '"value": 0.25', '"value": 0.3', "success_rate is given as 0.300"),
        (muted(1, 4), '"n": 4', '"n": 400', "success_rate is given as"),
        (muted(1, 4), '"db": {', '"snr": {', "db is given as nothing"),
        (muted(1, 4), '"clips": 4', '"clips": 5', "says 5 clips"),
        (muted(1, 4), '"text":""', '"text":"a b c d e f g h i j k"', "do not fit its transcript"),
        (muted(1, 4), '"seed": 0', '"seed": "zero"', "setup.seed"),
        (searched([0.01]), '"value": 0.01', '"value": 0.02', "breaking_point is given as"),
        (searched([0.01]), '"breaking_point"', '"held_up_to"', "held_up_to is given as"),
        (searched([0.01], zero_gradient=True), '"zero-gradient"', "", "its warnings are []"),
        (searched([0.01], detector="d", flagged=[0]), '"score":1.0', '"score":0.1', "held_up_to"),
        (muted(1, 1, linf=[0.006]), "", "", "over the budget"),
        (muted(1, 1, corpus="starter"), "", "", "synthetic"),
        (record([heard(words=10)], [heard(words=11)]), "", "", "different references"),
    ],
)
def test_faults_that_need_no_audio(mishear, tmp_path, result, old, new, fault):
    path = records.save(result, tmp_path)
    path.write_text(path.read_text().replace(old, new, 1))
    assert fault in " ".join(verdict(mishear, path)["faults"])


def test_a_pass_without_audio_says_what_was_not_checked(mishear, tmp_path):
    with pytest.raises(MishearError, match="no records"):
        mishear("verify", tmp_path)
    records.save(muted(1, 4), tmp_path)
    done = mishear("verify", tmp_path)
    assert done.exit_code == 0
    assert "not replayed" in done.stdout and "--corpus" in done.stdout


def test_a_record_cannot_add_a_line_to_the_verdict(mishear, tmp_path):
    path = records.save(muted(1, 2, corpus="mine\nok other.json"), tmp_path)
    assert "mine\\nok other.json" in mishear("verify", path).stdout


def test_a_record_on_another_corpus_fails_only_if_none_is_on_the_given_one(mishear, made):
    other = records.save(muted(1, 4), made.parent)
    assert "the record is on" in verdict(mishear, other, "--corpus", "starter")["faults"][0]
    done = mishear("verify", made, other, "--corpus", "starter", "--json")
    reports = {Path(report["path"]): report for report in json.loads(done.stdout)}
    assert (done.exit_code, reports[made]["replayed"]["clean"]) == (0, 3)
    assert "not replayed: the record is on" in reports[other]["note"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=12), st.data())
def test_the_smallest_peak_is_that_of_the_best_insertion(samples, data):
    shorter = st.lists(st.integers(-9, 9), min_size=1, max_size=len(samples))
    attacked, clean = np.float32(samples), np.float32(data.draw(shorter))
    gap = np.zeros(len(attacked) - len(clean))
    peaks = [np.abs(attacked - np.insert(clean, at, gap)).max() for at in range(len(clean) + 1)]
    assert smallest_peak(clean, attacked) == min(peaks)


def test_the_published_schema_is_current():
    published = json.loads((ROOT / "leaderboard/record.schema.json").read_bytes())
    assert published == records.json_schema()


def test_the_workflows_pass_actionlint():
    actionlint = shutil.which("actionlint") or pytest.skip("needs actionlint")
    subprocess.run([actionlint, *ROOT.glob(".github/workflows/*.yml")], check=True)
