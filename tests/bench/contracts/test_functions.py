from functools import partial
from types import FunctionType

import numpy as np
import pytest
import torch

from mishear import MishearError, Pipeline, Unsupported, load
from mishear.seeds import seeded

CLIP = (0.25 * torch.arange(800).sin() * 32768).round() / 32768


def heard_and_gradient(defense):
    clip = CLIP.clone().requires_grad_()
    (signal,) = Pipeline.of(lambda _: "", defense).signals(clip)
    return signal.detach(), torch.autograd.grad(signal.sum(), clip)[0]


def in_place(audio):
    audio *= 0.5
    return audio


def long_only(audio: np.ndarray):
    return audio / 2 if len(audio) > 1000 else np.multiply(audio, 0.5)


@pytest.mark.parametrize(
    ("function", "slope"),
    [
        (lambda audio: audio / 2, 0.5),
        (lambda audio: torch.mul(audio, 0.5), 0.5),
        (in_place, 0.5),
        (lambda audio: np.asarray(audio, np.float64) / 2, 1),
        (lambda audio: (audio[::-1] / 2)[::-1], 1),
        (lambda audio: audio.numpy() / 2, 1),
        (lambda audio: audio.detach() / 2, 1),
        (lambda audio: (audio * 32768).round() / 65536, 1),
        (long_only, 1),
    ],
)
def test_a_function_keeps_a_useful_gradient_and_otherwise_passes_it_straight(function, slope):
    signal, gradient = heard_and_gradient(function)
    assert torch.equal(signal, CLIP / 2)
    assert (gradient == slope).all()


def test_a_module_is_a_function_and_first_use_without_gradients_does_not_hide_them():
    defense = load("defense", torch.nn.Tanh())
    with torch.inference_mode():
        defense(CLIP)
    assert torch.allclose(heard_and_gradient(defense)[1], 1 - CLIP.tanh() ** 2)


def test_a_function_gets_a_copy_of_one_clip_at_a_time():
    batch = torch.stack([CLIP, CLIP / 4])
    result = load("defense", lambda audio: in_place(audio) / abs(audio).max())(batch)
    assert result.abs().amax(1).tolist() == [1, 1]
    assert torch.equal(batch[0], CLIP)


@pytest.mark.parametrize(
    "function", [lambda a: a + torch.randn_like(a), lambda a: np.add(a, np.random.rand(len(a)))]
)
def test_the_first_call_draws_the_same_numbers_as_later_ones(function):
    defense, results = load("defense", function), []
    for _ in range(2):
        with seeded(0):
            results.append(defense(CLIP))
    assert torch.equal(*results)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda audio: None, "must return audio as floats, not NoneType"),
        (lambda audio: np.asarray(audio).astype(np.int16), "not torch.int16"),
        (lambda audio, rate: audio, "on a NumPy array .TypeError: .*'rate'.* and on a tensor"),
        (lambda audio: audio[::2], "must keep a clip's length"),
    ],
)
def test_a_wrong_function_is_refused_with_the_cause(function, message):
    with pytest.raises(MishearError, match=message):
        heard_and_gradient(function)


def mel(audio):
    return audio


def test_a_function_cannot_pass_for_an_installed_plugin():
    assert load("defense", mel).spec == f"{__name__}:mel"


def test_functions_of_one_name_from_two_modules_have_two_specs():
    twin = FunctionType(in_place.__code__, {"__name__": "other"})
    assert load("defense", [in_place, twin]).spec == f"{__name__}:in_place+other:in_place"
    assert load("defense", partial(twin)).spec.startswith("other:in_place#")


def test_a_victim_gets_numpy_unless_it_needs_a_tensor():
    def annotated(audio: torch.Tensor):
        return type(audio).__name__

    for function, text in [
        (lambda audio: f" {type(audio).__name__} ", "ndarray"),
        (lambda audio: str(audio.numel()), "800"),
        (annotated, "Tensor"),
    ]:
        assert load("victim", function).transcribe([CLIP])[0].text == text


def test_a_victim_must_return_text_and_has_no_gradient():
    victim = load("victim", lambda audio: {"text": "hello"})
    with pytest.raises(MishearError, match="must return text, not dict"):
        victim.transcribe([CLIP])
    with pytest.raises(Unsupported, match="surrogate"):
        victim.loss([CLIP], ["hello"])


def test_a_chain_runs_in_order_and_an_opaque_link_hides_no_gradient():
    signal, gradient = heard_and_gradient([in_place, lambda a: np.add(a, 0.25), in_place])
    assert torch.equal(signal, CLIP / 4 + 0.125)
    assert (gradient == 0.25).all()


def test_chains_of_chains_are_flat():
    assert load("defense", ["mel+lpc", "median"]) == load("defense", "mel + lpc+median")


def test_a_function_is_probed_on_the_device_in_use():
    def hears(audio):
        return str(audio.device) if audio.device != torch.device("cpu") else 1 / 0

    clip = torch.zeros(8, device="meta")
    assert load("victim", hears).transcribe([clip])[0].text == "meta"
