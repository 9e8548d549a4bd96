import numpy as np
import pytest
import torch

from mishear import MishearError
from mishear_plugins.attacks.targeted._rooms import (
    Room,
    impulse_response,
    reverberate,
    room,
    simulate,
)

TRAINING = [room(index, held_out=False) for index in range(1000)]
HELD_OUT = [room(index, held_out=True) for index in range(100)]


def test_no_room_is_used_twice():
    assert len({*TRAINING, *HELD_OUT}) == 1100


def test_rooms_span_qins_sizes_and_reach_the_walls():
    size, source, microphone = np.array(TRAINING + HELD_OUT).transpose(1, 0, 2)
    assert (size.min(0).tolist(), size.max(0).tolist()) == ([30, 40, 20], [50, 60, 40])
    for place in (source, microphone):
        assert (place.min(), (size - place).min()) == (0, 0)
    assert (source != microphone).any(axis=1).all()


def test_the_rooms_are_the_same_in_every_run():
    assert TRAINING[0] == Room((30, 50, 20), (3, 3, 7), (9, 19, 18))


@pytest.mark.parametrize(("index", "held_out"), [(-1, False), (1000, False), (100, True)])
def test_an_index_cannot_reach_into_the_other_set(index, held_out):
    with pytest.raises(MishearError, match=f"room {index}"):
        impulse_response(index, held_out)


@pytest.mark.parametrize("index", [1, 4])
def test_the_reflections_left_out_are_below_minus_60_db(index):
    fuller, kept = simulate(TRAINING[index], order=60), impulse_response(index, False)
    omitted = fuller - np.pad(kept, (0, len(fuller) - len(kept)))
    assert 10 * np.log10(np.sum(omitted**2) / np.sum(fuller**2)) < -60


def test_a_caller_cannot_spoil_the_cached_response():
    with pytest.raises(ValueError, match="read-only"):
        impulse_response(0, True)[0] = 1


def test_each_clip_is_convolved_normalised_and_then_cropped():
    clips = np.random.default_rng(0).uniform(-1, 1, (2, 3000)) * [[0.01], [1]]
    response = impulse_response(0, True)
    for clip, ours in zip(clips, reverberate(torch.tensor(clips), response), strict=True):
        heard = np.convolve(clip, response)
        assert ours.numpy() == pytest.approx(heard[:3000] / np.abs(heard).max() * 32767 / 32768)


def test_the_gradient_is_the_true_one():
    clip = torch.tensor(np.random.default_rng(0).uniform(-1, 1, 900), requires_grad=True)
    response = impulse_response(0, True)
    assert torch.autograd.gradcheck(lambda x: reverberate(x, response), clip, fast_mode=True)


def test_silence_stays_silent_with_a_finite_gradient():
    silence = torch.zeros(900, requires_grad=True)
    heard = reverberate(silence, impulse_response(0, True))
    heard.sum().backward()
    assert not heard.any()
    assert silence.grad.isfinite().all()
