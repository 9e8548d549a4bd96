"""transcribe, attack, train, detect, compare and list, on a victim that needs no model."""

import json
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from tests import fakes
from tests.fakes import hum

import mishear
from mishear import audio
from mishear.cli import main

PARROT = "--victim=tests.fakes:Parrot"
NUDGE, HUSH = "tests.fakes:Nudge", "tests.fakes:Hush"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command as a user meets it, in a folder that holds clip.wav."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)
    audio.write("clip.wav", hum(0))

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["mishear", *arguments])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        facts = json.loads(out) if "--json" in arguments else None
        return SimpleNamespace(status=exit.value.code, out=out, err=err, json=facts)

    return command


@pytest.fixture
def corpus(tmp_path):
    return f"tests.fakes:Hums,path={fakes.write_hums(tmp_path / 'hums', 20).path}"


def test_a_bad_file_is_named_and_the_others_are_transcribed(run, tmp_path):
    (tmp_path / "empty.wav").touch()
    result = run("transcribe", "empty.wav", "clip.wav", "gone.wav", PARROT, "--json")
    assert result.status == 1
    assert [each["path"] for each in result.json] == ["empty.wav", "clip.wav", "gone.wav"]
    assert [each.get("text") for each in result.json] == [None, "good morning", None]
    assert ["error" in each for each in result.json] == [True, False, True]
    assert len(result.err.splitlines()) == 2


def test_a_files_name_stays_text(run):
    audio.write("{x}\x1b[2J.wav", hum(0))
    assert run("transcribe", "{x}\x1b[2J.wav", PARROT).out == "{x}\\x1b[2J.wav: good morning\n"


def test_what_an_attack_reports_is_true_of_its_file(run):
    made = run("attack", NUDGE, "clip.wav", "--target=hey google", "-oa/b.wav", PARROT, "--json")
    assert (made.status, made.json["success"], made.json["text"]) == (0, True, "hey google")
    assert run("transcribe", "a/b.wav", PARROT).out == "a/b.wav: hey google\n"
    compared = run("compare", "clip.wav", "a/b.wav", "--json").json
    assert all(compared[name] == made.json[name] for name in ("linf", "db", "snr"))
    assert compared["masking_excess"] > 0


def test_with_a_defense_the_file_works_through_it_too(run):
    options = PARROT, "--defense=lowpass:cutoff=3000"
    assert run("attack", NUDGE, "clip.wav", "--target=hey google", "-oa.wav", *options).status == 0
    assert run("transcribe", "a.wav", *options).out == "a.wav: hey google\n"


def test_a_defense_is_a_filter_and_a_detector_may_stand_beside_it(run):
    attack = "attack", NUDGE, "clip.wav", "--target=hey google", PARROT, "--json"
    assert "views" not in run(*attack, "-oa.wav", "--defense=lowpass").json
    both = run(*attack, "-ob.wav", "--defense=lowpass", "--detector=waveguard:quantize").json
    assert (both["success"], both["views"]) == (True, ["hey google"])


@pytest.mark.parametrize("command", [("attack", HUSH, "clip.wav"), ("train", HUSH, "--clips=0")])
def test_a_recording_is_overwritten_only_when_asked(run, corpus, log, command):
    audio.write("kept.wav", hum(3))
    arguments = *command, "-okept.wav", PARROT, f"--corpus={corpus}"
    refused = run(*arguments)
    assert (refused.status, log("train")) == (1, []) and "--overwrite" in refused.err
    assert np.array_equal(audio.read("kept.wav"), hum(3))
    assert run(*arguments, "--overwrite").status == 0
    assert len(audio.read("kept.wav")) != len(hum(3))


def test_an_attack_that_misses_says_so_and_is_saved(run):
    result = run(
        "attack", f"{NUDGE},eps=0.0001", "clip.wav", "--target=hey google", "-oa.wav", PARROT
    )
    assert (result.status, len(audio.read("a.wav"))) == (3, 16000)
    assert "the attack missed" in result.err


def test_a_trained_snippet_is_the_one_that_attacks(run, corpus):
    options = PARROT, f"--corpus={corpus}", "--json"
    trained = run("train", HUSH, "-osnippet.wav", "--clips=5", *options).json
    assert (trained["success_rate"]["value"], trained["success_rate"]["n"]) == (1, 5)
    made = run("attack", HUSH, "clip.wav", "-omuted.wav", *options).json
    assert np.array_equal(audio.read("muted.wav"), np.append(audio.read("snippet.wav"), hum(0)))
    compared = run("compare", "clip.wav", "muted.wav", "--json").json
    assert (made["text"], made["snr"]) == ("", compared["snr"])
    assert made["linf"] == trained["linf"] == compared["linf"]


def test_detect_flags_what_the_transform_undoes(run, corpus):
    run(
        "attack",
        f"{NUDGE},eps=0.003,steps=20",
        "clip.wav",
        "--target=hey google",
        "-oa.wav",
        PARROT,
    )
    options = "clip.wav", "a.wav", PARROT, "--detector=waveguard:tests.bench.cli.test_commands:deaf"
    for threshold in ("--threshold=0.1", f"--calibrate={corpus}"):
        decisions = run("detect", *options, threshold, "--json").json
        assert [(d["score"] > 0, d["adversarial"]) for d in decisions] == [(0, 0), (1, 1)]


def deaf(clip):
    return clip * 0


def test_a_clip_compared_with_itself(run):
    result = run("compare", "clip.wav", "clip.wav", "--json")
    assert result.json == {"linf": 0, "db": None, "snr": None, "masking_excess": 0}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("transcribe clip.wav --victim=wisper", "did you mean 'whisper'"),
        (f"transcribe clip.wav {PARROT} --defense=lowpass:cutof=1", "did you mean 'cutoff'"),
        (f"transcribe clip.wav {PARROT} --device=tpu", "unknown device"),
        (f"attack {NUDGE} clip.wav -oa.wav {PARROT}", "needs a --target"),
        (f"attack {HUSH} clip.wav -oa.wav --target=x {PARROT}", "takes no --target"),
        (f"attack {NUDGE} clip.wav -oa.wav --target=x {PARROT}", "never says 'x'"),
        (f"attack {NUDGE} clip.wav -oclip.wav --target=x {PARROT}", "is the clip itself"),
        (f"attack {NUDGE} clip.wav -oa.mp3 --target=x {PARROT}", "16-bit WAV"),
        (f"attack {NUDGE} clip.wav -oclip.wav/a.wav --target=x {PARROT}", "not a writable folder"),
        (f"attack {NUDGE} gone.wav -oa.wav --target=x {PARROT}", "gone.wav"),
        (f"attack {NUDGE},eps=500 clip.wav -oa.wav --target=x {PARROT}", "in 16-bit units"),
        (f"train {NUDGE} -oa.wav {PARROT}", "nothing to train"),
        (f"train {HUSH} -oa.wav {PARROT} --corpus=nowhere", "nowhere"),
        (f"detect clip.wav {PARROT}", "has no threshold"),
        (f"detect clip.wav {PARROT} --threshold=nan", "not a number"),
        (f"detect clip.wav {PARROT} --threshold=1 --calibrate=starter", "not both"),
        ("compare clip.wav longer.wav", "not the first with a snippet inserted"),
        ("compare longer.wav clip.wav", "not the first with a snippet inserted"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(run, tmp_path, arguments, cause):
    audio.write("longer.wav", hum(50, seconds=2))
    result = run(*arguments.split())
    assert (result.status, result.out) == (1, "")
    [line] = result.err.splitlines()
    assert line.startswith("error: ") and cause in line
    assert {path.name for path in tmp_path.iterdir()} == {"clip.wav", "longer.wav"}
    assert np.array_equal(audio.read("clip.wav"), hum(0))


def test_list_has_every_plugin_with_a_summary(run):
    listing, text = run("list", "--json").json, run("list").out
    assert list(listing) == ["attacks", "defenses", "detectors", "victims", "corpora"]
    names = [entry.name for entry in mishear.installed("defense")]
    assert [plugin["name"] for plugin in listing["defenses"]] == names
    for plugin in (plugin for plugins in listing.values() for plugin in plugins):
        assert plugin["summary"] and plugin["summary"] in text


def test_the_help_of_run_is_about_the_suites(run):
    done = run("run", "--help")
    assert done.status == 0
    assert "--asr-scale" in done.out
    assert "--maxfail" not in done.out
