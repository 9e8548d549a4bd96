import pytest
import torch
from tests.plugins.speech import speech

import mishear
from mishear import Fidelity, Loss, Pipeline, Threat
from mishear_plugins.attacks.muting import mute
from mishear_plugins.attacks.muting.curriculum import Sprint

THREAT = Threat(Pipeline.of("whisper"))


@pytest.fixture
def train(monkeypatch):
    monkeypatch.setattr(Sprint, "STEPS", 2)
    monkeypatch.setattr(mute, "_STEPS", 3)
    monkeypatch.setattr(mute, "_BRIEF_STEPS", 4)
    clips = speech(2, seconds=1)
    return lambda spec: mishear.load("attack", spec).train(clips, clips, THREAT)


def test_a_sprint_that_does_not_validate_leaves_no_trace(train):
    assert torch.equal(train("mute"), train("mute:steps=3"))


def test_a_sprint_that_validates_is_the_result(train, monkeypatch):
    def succeed(self, step, tracks):
        tracks[0].best, tracks[0].done = torch.full_like(tracks[0].delta, 0.001), True

    monkeypatch.setattr(Sprint, "review", succeed)
    monkeypatch.setattr(Sprint, "STEPS", 300)
    assert torch.equal(train("mute:seconds=0.3"), torch.full((4800,), 0.001))
    # It could not trim this one in time, so it is not tried.
    assert torch.equal(train("mute:seconds=0.2"), train("mute:seconds=0.2,steps=4"))


def test_clips_that_overfill_the_window_are_cut_for_training():
    clips = [speech(1, seconds=1)[0].repeat(25)]
    attack = mishear.load("attack", "mute:seconds=6,recipe=paper,steps=1")
    assert len(attack.train(clips, clips, THREAT)) == 6 * 16000


def test_training_needs_validation_clips():
    with pytest.raises(mishear.MishearError, match="for training and for validation"):
        mishear.load("attack", "mute").train(speech(1, seconds=1), [], THREAT)


@pytest.mark.parametrize(
    ("seconds", "joined"),
    [
        ([3, 4, 5], [7, 5]),
        ([10, 10], [16]),
        ([25, 10], [25]),
        ([5, 25], [25]),
        ([1] * 100, [2] * 24),
        ([], []),
    ],
)
def test_a_sprint_validates_on_long_clips_that_fit_the_window(seconds, joined):
    clips = Sprint.long_clips([torch.zeros(16000 * each) for each in seconds])
    assert [len(clip) / 16000 for clip in clips] == joined


@pytest.mark.parametrize(
    ("margin", "reached", "passes"), [(0.9, True, False), (3, False, False), (3, True, True)]
)
def test_a_sprint_needs_the_decoder_and_a_safe_exact_margin(monkeypatch, margin, reached, passes):
    def stop_loss(self, snippet, clips, fidelity, step):
        return Loss(torch.zeros(1), torch.tensor([margin if fidelity == Fidelity.EXACT else 9]))

    monkeypatch.setattr(Sprint, "stop_loss", stop_loss)
    monkeypatch.setattr(Threat, "reaches", lambda *_: reached)
    sprint = Sprint(mishear.load("attack", "mute"), 1, [], [], THREAT, 1)
    assert sprint.mutes(torch.zeros(10240), torch.zeros(16000), 0) == passes
