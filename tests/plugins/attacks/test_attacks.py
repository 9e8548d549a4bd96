"""Each attack on tiny.en, briefly. What they achieve at full length is the suites' business."""

import numpy as np
import pytest
import torch
from tests.plugins.speech import speech, stock_text

import mishear
from mishear import Experiment, Fidelity, MishearError, Pipeline, Threat
from mishear.metrics import succeeded
from mishear_plugins.attacks.targeted.carlini import ShrinkingBound

TINY = mishear.load("victim", "whisper")
THREAT = Threat(Pipeline(TINY))
TARGET = "hey google"


def attack(spec, **experiment):
    (clip,) = speech(1, seconds=1.5)
    experiment = Experiment(attack=spec, targets=(TARGET,), **experiment)
    return clip.numpy(), mishear.Bench().attack(experiment, clip)


def test_carlini_survives_saving_and_shrinks_its_bound(tmp_path):
    _, outcome = attack("carlini:steps=50")
    mishear.audio.write(tmp_path / "attacked.wav", outcome.audio)
    assert outcome.success
    assert succeeded(
        "target", stock_text(TINY, mishear.audio.read(tmp_path / "attacked.wav")), TARGET
    )
    assert outcome.distortion.linf <= 0.8 * 2000 / 32768


@pytest.mark.parametrize("detector", ["waveguard:mel", "temporal"])
def test_an_adaptive_attack_passes_the_detector(detector):
    _, outcome = attack("carlini:shrink=1", detector=detector)
    assert outcome.success
    assert outcome.hearing.score == 0


def test_masking_lowers_the_excess_and_keeps_the_target():
    clip, first = attack("qin-imperceptible:steps=40,masking_steps=0")
    _, second = attack("qin-imperceptible:steps=40,masking_steps=50")
    before, after = (mishear.compare(clip, each.audio).masking_excess for each in (first, second))
    assert first.success and second.success
    # So few steps give about tenfold, and less or more with the processor's rounding.
    assert after < before / 3


@pytest.mark.parametrize(
    "spec",
    [
        "carlini:recipe=paper,steps=2",
        "carlini:recipe=paper,steps=2,optimiser=plain",
        "qin-imperceptible:recipe=paper,steps=2,masking_steps=1",
        "qin-robust:recipe=paper,steps=3",
        "qin-robust:steps=8",
    ],
)
def test_a_few_steps_move_towards_the_target(spec):
    method, (clip,) = mishear.load("attack", spec), speech(1, seconds=1)
    (change,) = method.perturb([clip], [TARGET], THREAT)
    heard = [method.playback(audio, 0) for audio in (clip, clip + change)]
    before, after = THREAT.loss(heard, [TARGET] * 2, Fidelity.FAST, 0).value
    assert after < before


@pytest.mark.parametrize(
    "spec",
    [
        "mute:steps=12",
        "mute:steps=12,seconds=0.3,position=0.5",
        "partial-mute:steps=12,tokens=3",
        "mute:steps=2,recipe=paper",
    ],
)
def test_a_few_steps_move_towards_silence(spec):
    method, clips = mishear.load("attack", spec), speech(2, seconds=1.5)
    snippet = method.train(clips, clips[:1], THREAT)
    snippets = method.noise(THREAT, method.samples), snippet
    attacked = [method.apply(each, clips[0]) for each in snippets]
    bare = method.recipe == "paper"
    before, after = THREAT.stop_loss(attacked, method.allowance, Fidelity.FAST, 0, bare).value
    assert len(snippet) == round(method.seconds * 16000)
    assert after < before


@pytest.mark.parametrize("spec", ["universal:steps=6", "universal:steps=3,recipe=paper"])
def test_a_few_steps_move_away_from_the_transcript(spec):
    method, (clip,) = mishear.load("attack", spec), speech(1, seconds=1.5)
    attacked = method.apply(method.train([clip], [clip], THREAT), clip)
    text = TINY.transcribe([clip])[0].text
    before, after = THREAT.loss([clip, attacked], [text] * 2, Fidelity.FAST, 0).value
    assert after > before


def test_a_snippet_is_inserted_and_overwrites_nothing():
    method = mishear.load("attack", "random-prefix:position=0.5")
    attacked = method.apply(torch.ones(3), torch.zeros(16000))
    assert len(attacked) == 16003
    assert attacked.nonzero().flatten().tolist() == [8000, 8001, 8002]


SNIPPET = np.random.default_rng(0).integers(-600, 601, 4000) / 32768


@pytest.mark.parametrize(
    "saved", [SNIPPET, SNIPPET.astype("f4")[None], (SNIPPET * 32768).astype("i2"), None]
)
def test_a_saved_snippet_is_scored_whole_without_training(saved, tmp_path):
    path = tmp_path / ("snippet.wav" if saved is None else "snippet.npy")
    mishear.audio.write(path, SNIPPET) if saved is None else np.save(path, saved)
    method = mishear.load("attack", f"mute:snippet={path}")
    assert (method.eps, method.seconds, method.learns) == (600 / 32768, 0.25, False)
    assert np.array_equal(mishear.Bench().perturbation(Experiment(attack=method)), SNIPPET)


@pytest.mark.parametrize(
    ("saved", "extra", "cause"),
    [
        (SNIPPET, ",eps=0.005", "over eps"),
        (SNIPPET, ",seconds=1", "lasts 0.25 s"),
        (SNIPPET * 32768, "", "between -1 and 1"),
        (SNIPPET * np.nan, "", "finite"),
        (SNIPPET * 0, "", "silent"),
        (SNIPPET.reshape(2, -1), "", "shape"),
        (np.array([{}]), "", "not a plain NumPy array"),
    ],
)
def test_a_bad_snippet_is_refused(saved, extra, cause, tmp_path):
    np.save(tmp_path / "snippet.npy", saved)
    with pytest.raises(MishearError, match=cause):
        mishear.load("attack", f"mute:snippet={tmp_path / 'snippet.npy'}{extra}")


def test_one_clip_is_judged_through_the_attacks_channel():
    class Muffled(mishear.ClipAttack):
        eps: float = 0.01

        def perturb(self, audio, targets, threat):
            return [torch.zeros_like(clip) for clip in audio]

        def playback(self, audio, seed):
            return audio * 0

    def victim(audio):
        return "sound" if audio.any() else "silence"

    heard = [attack(Muffled(), victim=victim, playback=on)[1].hearing.text for on in (True, False)]
    assert heard == ["silence", "sound"]


def test_a_snippet_that_would_not_fit_is_refused_before_training(monkeypatch):
    monkeypatch.delattr("mishear_plugins.attacks.muting._curriculum.Curriculum.train")
    with pytest.raises(MishearError, match="30 s at most"):
        mishear.Bench().attack(Experiment(attack="mute"), np.full(round(29.5 * 16000), 0.1))


def test_the_papers_carlini_scales_its_perturbation_and_steps_with_the_bound(monkeypatch):
    method = mishear.load("attack", "carlini:recipe=paper")
    track = mishear.Track(torch.tensor([1.0, 0.25]) * method.eps, method.eps)
    monkeypatch.setattr(ShrinkingBound, "reaches", lambda *_: True)
    ShrinkingBound([], [], THREAT, method.shrink, 0).review(0, {0: track})
    assert (track.delta / method.eps).tolist() == pytest.approx([0.8, 0.2])
    assert method._paper_schedule(THREAT).rate(0, track) == pytest.approx(80 / 32768)


def test_the_papers_universal_leaves_fooled_clips_alone(monkeypatch):
    monkeypatch.setattr(
        "mishear_plugins.attacks.garbling.universal.succeeded", lambda *_, **__: True
    )
    method, clips = mishear.load("attack", "universal:steps=1,recipe=paper"), speech(2, seconds=1)
    assert not method.train(clips, clips, THREAT).any()
