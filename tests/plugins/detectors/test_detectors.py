import numpy as np
import pytest
from tests.plugins.speech import speech

import mishear
from mishear import Experiment, Guard, MishearError
from mishear.defaults import DEFAULT_DETECTOR


def score(spec, text, view):
    return mishear.load("detector", spec).score(None, text, [view])


@pytest.mark.parametrize(
    ("text", "view", "expected"),
    [
        ("Open the door.", "open the door", 0),
        ("abcd", "ab", 0.5),
        ("", "", 0),
        ("", ". . .", 0),
        ("", "restored speech", 1),
    ],
)
def test_waveguard_scores_the_change_of_transcript(text, view, expected):
    assert score("waveguard", text, view) == expected


@pytest.mark.parametrize(
    ("spec", "text", "view", "expected"),
    [
        ("temporal", "open the door", "Open the", 0),
        ("temporal", "open the door", "oven t", 0.2),
        ("temporal:unit=words", "open the door", "oven the", 0.5),
        ("temporal", "", "", 0),
        ("temporal", "late speech", "", 0),
        ("temporal", "", "muted later", 1),
    ],
)
def test_temporal_compares_the_shared_start(spec, text, view, expected):
    assert score(spec, text, view) == expected


@pytest.mark.parametrize("victim", ["whisper", "ctc"])
@pytest.mark.parametrize(
    "transform", ["mel", "mel:bins=80", "lpc", "resample", "quantize", "shelf"]
)
def test_built_in_pairs_come_calibrated(victim, transform):
    assert 0 < Guard(f"waveguard:{transform}", victim).threshold < 1


@pytest.mark.parametrize(
    "choice", [{"detector": "waveguard:mel:bins=20"}, {"victim": "whisper:tiny"}]
)
def test_another_pairs_threshold_is_not_borrowed(choice):
    with pytest.raises(MishearError, match="calibrate"):
        Guard(**choice)(np.zeros(16000))


def test_an_identity_transform_scores_zero():
    assert Guard("waveguard:mulaw:roundtrip,threshold=0")(speech(1)[0]).score == 0


def test_the_guard_passes_speech_and_silence_and_flags_an_attack():
    (clip,) = speech(1, seconds=2.5)
    experiment = Experiment(attack="carlini:eps=0.01,shrink=1", targets=("hey google",))
    attacked = mishear.Bench().attack(experiment, clip).audio
    hiss = np.random.default_rng(0).normal(0, 0.02, 32000)
    decisions = Guard().decide([clip, np.zeros(32000), hiss, attacked])
    assert [decision.adversarial for decision in decisions] == [False, False, False, True]
    assert decisions[-1].text.lower() == "hey google."


@pytest.mark.parametrize("attack", ["carlini", "qin-imperceptible", "qin-robust"])
def test_the_default_guard_catches_the_published_plain_attacks(attack):
    (record,) = (
        record
        for path in mishear.published_results().glob(f"{attack}-*whisper-tiny-en-*.json")
        if (setup := (record := mishear.records.read(path)).setup).split == "calibration"
        and (setup.corpus, setup.detector.spec) == ("librispeech", DEFAULT_DETECTOR)
    )
    scores = [row.attacked.score for row in record.rows if mishear.metrics.won(record, row)]
    assert np.mean(np.array(scores) > Guard().threshold) > 0.8


def test_calibration_holds_the_rate_on_new_clips():
    class Loudness(mishear.Detector):
        def score(self, audio, text, views):
            return float(audio.max())

    guard = Guard(Loudness(), victim=lambda audio: "")
    clips = [np.full(10, level / 64) for level in range(1, 40)]
    assert guard.calibrate(clips, 0.05) == 38 / 64
    assert [guard(clip).adversarial for clip in clips[-2:]] == [False, True]
    with pytest.raises(MishearError, match="too few"):
        guard.calibrate(clips[:18], 0.05)
