import pytest
import torch

import mishear
from mishear.attacking.gradients import through


def spectrogram(audio):
    window = torch.hann_window(400)
    power = torch.stft(audio, 400, 160, window=window, return_complex=True).abs().square()
    return (power[:200].unflatten(0, (20, 10)).sum(1) + 1e-6).log()


@pytest.mark.parametrize("name", ["mel", "lpc"])
def test_the_spectral_estimate_steers_a_transform_that_rebuilds_the_phase(name):
    draw = torch.Generator().manual_seed(0)
    clip, defense = 0.05 * torch.randn(8000, generator=draw), mishear.load("defense", name)
    wish = torch.randn(spectrogram(clip).shape, generator=draw)

    def gain(gradient):
        source = clip.clone().requires_grad_()
        (output,) = through(lambda audio: [defense(audio)], source, gradient)
        assert torch.equal(output, defense(clip))
        before = (spectrogram(output) * wish).sum()
        (direction,) = torch.autograd.grad(before, source)
        moved = defense(clip + 0.01 * direction / direction.std())
        return float((spectrogram(moved) * wish).sum() - before.detach())

    assert gain("spectral") > max(0.5 * gain("own"), 3 * abs(gain("straight-through")))


@pytest.mark.parametrize("samples", [1, 100, 5000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_the_spectral_estimate_is_finite_on_silence_and_on_views_of_any_length(samples, level):
    source = torch.full((samples,), float(level), requires_grad=True)
    outputs = through(
        lambda audio: [audio[: samples // 2 + 1], audio.repeat(2)], source, "spectral"
    )
    assert torch.autograd.grad(torch.cat(outputs).sum(), source)[0].isfinite().all()
