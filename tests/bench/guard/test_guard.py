"""The guard on long calls. Each second of these holds one word, spelt by its level."""

import json
import tracemalloc

import numpy as np
import pytest

import mishear
from mishear import SAMPLE_RATE, Guard, audio
from mishear.cli import application
from mishear.guard.allowance import Allowance
from mishear.guard.windows import shares, windows

SNIPPET = -0.5


def call(seconds, snippet_at=None):
    levels = (1 + np.arange(seconds)) / 32768
    if snippet_at is not None:
        levels[snippet_at] = SNIPPET
    return np.repeat(levels.astype(np.float32), SAMPLE_RATE)


def listener(clip: np.ndarray):
    """It reads 30 s at a time, and passes over those that begin with the snippet."""
    levels = clip[:: SAMPLE_RATE // 2][1::2]
    parts = (levels[start : start + 30] for start in range(0, len(levels), 30))
    heard = (level for part in parts if part[0] != SNIPPET for level in part if level > 0)
    return " ".join(f"w{round(level * 32768)}" for level in heard)


class Rectify(mishear.Defense):
    def __call__(self, audio):
        return audio.clamp(min=0)


DETECTOR = f"waveguard:{__name__}:Rectify"


@pytest.fixture
def guard():
    return Guard(DETECTOR, listener, threshold=0.55)


@pytest.mark.parametrize("at", [0, 30, 120, 270])
def test_a_mute_is_flagged_wherever_it_begins(guard, at):
    decision = guard(attacked := call(300, snippet_at=at))
    assert decision.adversarial and decision.text == listener(attacked)
    [(start, end)] = decision.spans
    assert at - 8 < start < at + 15 < end < at + 38


def test_a_clean_call_passes(guard):
    decision = guard(call(300))
    assert (decision.adversarial, decision.spans, decision.text) == (False, (), listener(call(300)))


def test_a_short_clip_is_one_window(guard):
    decisions = guard.decide([call(30, snippet_at=0), call(40), call(3)])
    assert [(d.score, d.spans) for d in decisions] == [(1, ((0, 30),)), (0, ()), (0, ())]


def test_words_made_up_on_silence_raise_no_alarm():
    def dreamer(clip: np.ndarray):
        return listener(clip) or ("thank you" if clip.min() < 0 else "")

    hum = np.full(60 * SAMPLE_RATE, -0.01, np.float32)
    assert not Guard(DETECTOR, dreamer, threshold=0.55)(np.append(call(60), hum)).adversarial


def test_silence_after_a_brief_attack_does_not_hide_it(guard):
    assert guard(np.append(call(4, snippet_at=0), np.zeros(60 * SAMPLE_RATE))).adversarial


def test_windows_cover_the_call_and_end_in_its_pauses():
    noise = np.random.default_rng(0).normal(0, 0.1, 47 * SAMPLE_RATE)
    for pause in (10, 21, 35):
        noise[pause * SAMPLE_RATE :][: SAMPLE_RATE // 2] = 0
    cut = windows(noise)
    assert [int(each.stop / SAMPLE_RATE) for each in cut] == [10, 21, 35, 47]
    assert [each.start for each in cut] == [0, *(each.stop for each in cut[:-1])]


@pytest.mark.parametrize(
    ("whole", "parts", "expected"),
    [
        ("A b, c. x g h i", ["a b c d", "e f", "g h i"], ["A b, c. x", "", "g h i"]),
        ("a b c x y g h i", ["a b c", "", "g h i"], ["a b c", "x y", "g h i"]),
        ("the g h i", ["the b c", "d e", "f g h i"], ["", "", "the g h i"]),
        ("一二三七八九", ["一二三", "四五六", "七八九"], ["一二三", "", "七八九"]),
        ("", ["a", "b"], ["", ""]),
    ],
)
def test_the_transcript_is_divided_among_the_windows(whole, parts, expected):
    assert shares(whole, parts) == expected


@pytest.mark.parametrize("calibrated_on", [1, 40])
@pytest.mark.parametrize("rate", [0.05, 0.2])
@pytest.mark.parametrize("shape", ["uniform", "exponential", "normal"])
def test_the_rate_holds_for_a_call_of_any_length(shape, rate, calibrated_on):
    draw = getattr(np.random.default_rng(0), shape)
    clean = draw(size=(4000, calibrated_on))
    allowance = Allowance.of(mishear.load("detector", "temporal"), clean.ravel(), rate)

    def scores(calls):
        return np.array([allowance.discounted(worst, calls.shape[1]) for worst in calls.max(1)])

    threshold = mishear.metrics.calibrate(scores(clean), rate)
    for count in (calibrated_on, 100, 600):
        assert np.mean(scores(draw(size=(1000, count))) > threshold) < 1.5 * rate
    assert allowance.discounted(allowance.highest, 600) > threshold


def test_calibration_on_calls_is_for_whole_calls():
    class Level(mishear.Detector):
        def score(self, audio, text, views):
            return float(audio.max())

    guard = Guard(Level(), lambda clip: "")
    calls = [call(31) * gain * 50 for gain in range(1, 20)]
    threshold = guard.calibrate(calls)
    assert guard(calls[-1]).score == threshold
    assert guard(calls[-1] * 1.05).adversarial


def test_detect_holds_one_call_at_a_time(guard, tmp_path, capsys):
    guard(call(1))  # Imports are not to be traced.
    audio.write(short := tmp_path / "short.wav", call(2))
    audio.write(long := tmp_path / "long.wav", samples := call(300, snippet_at=60))
    files = [short, long, long, tmp_path / "gone.wav", long, short]
    options = [f"--detector={DETECTOR}", f"--victim={__name__}:Listener", "--threshold=0.55"]
    tracemalloc.start()
    with pytest.raises(SystemExit):
        application()(["detect", *map(str, files), *options, "--json"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * samples.nbytes
    found = json.loads(capsys.readouterr().out)
    assert [len(each.get("spans", "??")) for each in found] == [0, 1, 1, 2, 1, 0]


class Listener(mishear.Victim):
    def transcribe(self, audio):
        return [mishear.Transcript(listener(clip.numpy())) for clip in audio]
