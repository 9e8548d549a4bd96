"""Gives every transform a gradient, so that lacking one never passes for a defense that holds."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mishear.contracts.defense import with_gradient_of
from mishear.records import Gradient

_FRAME, _BINS = 512, 3
# About the power in one bin of 16-bit rounding noise.
_FLOOR = 1e-8


def through(
    transform: Callable[[Tensor], list[Tensor]], audio: Tensor, gradient: Gradient
) -> list[Tensor]:
    """The transform's outputs. Where it has no gradient, or only zeros, it has the identity's."""
    if not audio.requires_grad:
        return transform(audio.clone())
    if gradient != "own":
        estimator = _as_spectral if gradient == "spectral" else _as_identity
        return [estimator(audio, output) for output in transform(audio.detach().clone())]
    own, spare = _Fork.apply(audio)
    return [
        output + _as_identity(spare, torch.zeros_like(output))
        if output.requires_grad
        else _as_identity(audio, output)
        for output in transform(own)
    ]


def is_missing(transform: Callable[[Tensor], list[Tensor]], audio: Tensor) -> bool:
    """Whether some output has no gradient of its own, only zeros, or one that is not finite."""
    source = audio.detach().requires_grad_()

    def moves(output: Tensor) -> bool:
        (gradient,) = torch.autograd.grad(
            output, source, torch.randn_like(output), retain_graph=True, materialize_grads=True
        )
        return bool(gradient.any() and gradient.isfinite().all())

    with torch.enable_grad():
        return not all(out.requires_grad and moves(out) for out in transform(source.clone()))


def _as_spectral(source: Tensor, output: Tensor) -> Tensor:
    """As if the output's short-time power followed the source's, with its own phase held.

    That is true of any transform that rebuilds speech from its spectrum, whose samples have nothing
    to do with the source's. A band counts for less the more of it the transform removes.
    """
    window = torch.hann_window(_FRAME, device=source.device)
    before, after = (
        torch.stft(signal, _FRAME, window=window, pad_mode="constant", return_complex=True)
        for signal in (F.pad(source, (0, len(output) - len(source))), output.detach())
    )
    power, wanted = (
        F.avg_pool1d((each.real.square() + each.imag.square()).T, _BINS, 1, _BINS // 2).T + _FLOOR
        for each in (before, after)
    )
    kept = (wanted.mean(1, keepdim=True) / power.detach().mean(1, keepdim=True)).clamp(max=1).sqrt()
    growth = kept * (power / power.detach()).sqrt()
    estimate = torch.istft(after * growth, _FRAME, window=window, length=len(output))
    return with_gradient_of(estimate, output)


def _as_identity(source: Tensor, output: Tensor) -> Tensor:
    return with_gradient_of(F.pad(source, (0, len(output) - len(source))), output)


class _Fork(torch.autograd.Function):
    """Two copies. The second's gradient is passed on only when the first's is all zeros."""

    @staticmethod
    def forward(_: Any, audio: Tensor) -> tuple[Tensor, Tensor]:
        return audio.clone(), audio.clone()

    @staticmethod
    def backward(_: Any, *gradients: Tensor) -> Tensor:
        own, spare = gradients
        return torch.where(own.any(), own, spare)
