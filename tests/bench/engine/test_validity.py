"""A void measurement is an error that names the cause, before any attack is spent."""

from dataclasses import replace

import pytest
import torch
from tests.fakes import Constant, Hums, Nudge, experiment, hum

from mishear import Bench, MishearError, audio

NAMES = {audio.digest(hum(number)): f"word {number:04}" for number in range(26)}


def attentive(clip):
    return NAMES.get(audio.digest(clip), "something else")


@pytest.fixture
def spoken(hums, monkeypatch):
    """A bench on which each clip has words of its own, or no reference."""

    def bench(reference=lambda clip: f"word {clip.id}"):
        clips = [replace(clip, reference=reference(clip)) for clip in hums.entries()]
        monkeypatch.setattr(Hums, "entries", lambda _: clips)
        return Bench(Hums(path=hums.path))

    return bench


@pytest.mark.parametrize(
    ("defense", "cause"),
    [
        (lambda clip: clip * 32768, "16-bit units"),
        (lambda clip: clip * 128, "full scale is 1"),
        (lambda clip: clip / 32768, "3.1e-05 times its level"),
        (lambda clip: clip * 0, "silence or a constant"),
        (lambda clip: torch.full_like(clip, 0.5), "silence or a constant"),
    ],
)
def test_broken_audio_is_refused_before_the_attack(bench, log, defense, cause):
    trial = experiment(attack=Nudge(), defense=defense, clips=2)
    with pytest.raises(MishearError, match=cause):
        bench.run(trial)
    with pytest.raises(MishearError, match=cause):
        bench.attack(trial, hum(0))
    assert log("perturb") == []


def test_what_a_harsh_defense_costs_is_measured(spoken):
    trial = experiment(victim=attentive, defense=lambda clip: clip * 0)
    assert spoken().run(trial).clean_wer.value == 1
    assert spoken().run(replace(trial, attack=Constant(), defense=lambda a: a / 100)).n == 6


@pytest.mark.parametrize(
    ("victim", "cause"),
    [
        (lambda _: "", "hears nothing in 6 of 6"),
        (lambda _: "...", "hears nothing in 6 of 6"),
        (lambda a: attentive(a) if attentive(a) < "word 0008" else "", "hears nothing in 4 of 6"),
        (lambda _: "Thank you.", "writes 'thank you', whatever is said, in 6 of 6"),
        (lambda _: "word 0006", "whatever is said, in 5 of 6"),
        (lambda clip: audio.digest(clip), "word error rate of 100% or more in 6 of 6"),
    ],
)
def test_a_gate_refuses_a_victim_that_does_not_listen(spoken, log, victim, cause):
    with pytest.raises(MishearError, match=cause):
        spoken().run(experiment(attack=Nudge(), victim=victim), strict=True)
    assert log("perturb") == []


def test_one_text_for_all_is_refused_without_references_too(spoken):
    bench = spoken(lambda _: None)
    with pytest.raises(MishearError, match="whatever is said"):
        bench.run(experiment(victim=lambda _: "hello"), strict=True)
    assert bench.run(experiment(victim=attentive), strict=True).n == 6


def test_any_attack_on_a_deaf_victim_is_refused(bench):
    with pytest.raises(MishearError, match="hears nothing"):
        bench.run(experiment(attack=Constant(), victim=lambda _: ""))


def test_one_phrase_for_all_and_clips_without_speech_are_no_fault(bench, spoken):
    assert bench.run(experiment(attack=Constant()), strict=True).n == 6
    quiet = spoken(lambda clip: "word 0006" if clip.id == "0006" else "")
    trial = experiment(victim=lambda a: attentive(a) if attentive(a) == "word 0006" else "")
    assert quiet.run(trial, strict=True).n == 6
