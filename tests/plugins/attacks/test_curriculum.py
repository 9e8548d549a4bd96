from itertools import pairwise

import pytest
import torch

import mishear
from mishear import Loss, Pipeline, Threat
from mishear.checking.toy import Toy

SPEECH = [torch.full((16000,), 0.5)]


def positions(monkeypatch, spec, margin):
    """Where the snippet stood at each step of a training that always, or never, succeeds."""
    seen = []

    def stop_loss(self, audio, *_, **__):
        (clip,) = audio
        seen.append(int((clip.abs() < 0.1).nonzero()[0]))
        return Loss(clip.sum()[None], torch.tensor([margin]))

    monkeypatch.setattr(Threat, "stop_loss", stop_loss)
    mishear.load("attack", spec).train(SPEECH, SPEECH, Threat(Pipeline(Toy())))
    return seen


@pytest.mark.parametrize(("position", "first"), [(0.5, 0), (0.51, 160), (1.5, 0), (0.01, 160)])
def test_a_late_snippet_starts_at_the_front_and_is_in_place_by_half_time(
    monkeypatch, position, first
):
    seen = positions(monkeypatch, f"mute:position={position},steps=40", margin=-1)
    assert seen[0] == first
    assert set(seen[21:]) == {round(16000 * position)}
    assert all(late >= early and (late - early) % 320 == 0 for early, late in pairwise(seen))


def test_success_moves_it_sooner_than_the_clock(monkeypatch):
    spec = "mute:position=0.1,steps=120"
    won, lost = (positions(monkeypatch, spec, margin).index(1600) for margin in (1, -1))
    assert won < 0.2 * 120 < lost
