"""How a snippet's task grows harder, with a victim whose margin the test dictates."""

from itertools import pairwise

import pytest
import torch

import mishear
from mishear import Loss, Pipeline, Threat
from mishear.checking.toy import Toy

SPEECH = [torch.full((16000,), 0.5)]


@pytest.fixture
def train(monkeypatch):
    def train(spec, margin, decoder_agrees=True):
        """The snippet's position and length and the speech's length at each step, and the end."""
        seen, threat = [], Threat(Pipeline(Toy()))

        def stop_loss(self, audio, *_, **__):
            (clip,) = audio
            quiet = (clip.abs() < 0.1).nonzero()
            seen.append((int(quiet[0]), len(quiet), len(clip) - len(quiet)))
            return Loss(1 + (clip - clip.detach()).sum()[None], torch.tensor([margin]))

        monkeypatch.setattr(Threat, "stop_loss", stop_loss)
        monkeypatch.setattr(Threat, "reaches", lambda *_: decoder_agrees)
        mishear.load("attack", spec).train(SPEECH, SPEECH, threat)
        return *zip(*seen, strict=True), threat.progress.converged

    return train


@pytest.mark.parametrize(("position", "first"), [(0.5, 0), (0.51, 160), (1.5, 0), (0.01, 160)])
def test_a_late_snippet_starts_at_the_front_and_ends_in_place_even_if_it_stalls(
    train, position, first
):
    positions, *_ = train(f"mute:position={position},steps=40", margin=-1)
    assert positions[0] == first
    assert set(positions[25:]) == {round(16000 * position)}
    assert all(late >= early and (late - early) % 320 == 0 for early, late in pairwise(positions))


def test_a_brief_snippet_starts_longer_and_success_trims_it_sooner(train):
    won, lost = (train("mute:seconds=0.2,steps=400", margin)[1] for margin in (1, -1))
    assert won[0] == lost[0] > 2 * 3200
    assert won.index(3200) < lost.index(3200) < 300


def test_success_lengthens_the_speech_and_ends_the_training(train):
    *_, speech, converged = train("mute", margin=9)
    assert max(speech[:3]) < 1.1 * 16000 < 12 * 16000 < max(speech)
    assert len(speech) < 100 and converged == [True]


@pytest.mark.parametrize(("margin", "decoder_agrees"), [(0.5, True), (9, False)])
def test_neither_a_narrow_win_nor_the_fast_model_alone_ends_it(train, margin, decoder_agrees):
    *_, speech, converged = train("mute:steps=150", margin, decoder_agrees)
    assert len(speech) == 150 and converged == [False]


def test_a_crop_that_resists_comes_back_until_it_is_muted(train):
    *_, speech, _ = train("mute:steps=100", margin=0.5)
    returns = [length for step, length in enumerate(speech) if step % 2 and step > 40]
    assert set(returns) <= set(speech[:100:2]) | set(speech[:41])


@pytest.mark.parametrize("recipe", ["paper", "tuned"])
def test_clips_that_overfill_the_window_are_cut(monkeypatch, recipe):
    lengths = []

    def stop_loss(self, audio, *_):
        lengths.append(len(audio[0]))
        return Loss(audio[0].square().sum()[None], torch.tensor([9]))

    monkeypatch.setattr(Threat, "stop_loss", stop_loss)
    monkeypatch.setattr(Threat, "reaches", lambda _, clip, *__: lengths.append(len(clip)))
    attack = mishear.load("attack", f"mute:seconds=10,position=5,recipe={recipe},steps=70")
    clips = [SPEECH[0].repeat(25)]
    assert len(attack.train(clips, clips, Threat(Pipeline(Toy())))) == 10 * 16000
    assert max(lengths) == 29 * 16000


def test_training_needs_validation_clips():
    with pytest.raises(mishear.MishearError, match="for training and for validation"):
        mishear.load("attack", "mute").train(SPEECH, [], Threat(Pipeline(Toy())))
