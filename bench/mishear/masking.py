"""How audible a perturbation is: the frequency masking model of Qin et al. (2019).

Imperceptible, Robust, and Targeted Adversarial Examples for Automatic Speech Recognition.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mishear.audio import SAMPLE_RATE
from mishear.errors import MishearError

if TYPE_CHECKING:
    from torch import Tensor

__all__ = ["Mask"]

SIZE = 2048
HOP = 512
PAD = SIZE - HOP
"""Zeros before the clip. With as many or more after it, every sample lies in four frames and weighs
the same. Qin's unpadded frames skip the tail and barely see the start, where an attack could hide.
"""

_LOUDEST = 10**9.6
"""The clean clip's strongest bin is taken to be heard at 96 dB."""
_LEAST_PEAK = (SIZE / 4 / 32768) ** 2
"""The power of a tone one 16-bit step high: the reference for a clip that is digital silence."""

_WINDOW = np.hanning(SIZE + 1)[:-1]
_KHZ = np.fft.rfftfreq(SIZE, 1000 / SAMPLE_RATE)
_BARK = 13 * np.arctan(0.76 * _KHZ) + 3.5 * np.arctan((_KHZ / 7.5) ** 2)
_QUIET_DB = (
    3.64 * np.maximum(_KHZ, _KHZ[1]) ** -0.8
    - 6.5 * np.exp(-0.6 * (_KHZ - 3.3) ** 2)
    + 0.001 * _KHZ**4
    - 12
)
_QUIET = np.where(_BARK > 1, 10 ** (_QUIET_DB / 10), 0)


@dataclass(frozen=True, eq=False)
class Mask:
    """What one clean clip hides from a listener."""

    allowance: np.ndarray
    """Frames × bins: the magnitude that `stft(perturbation)` may have unheard. It can be zero."""
    gain: float
    """From squared STFT magnitude to the model's linear power, where the clip peaks at 96 dB."""
    samples: int

    @classmethod
    def of(cls, clean: np.ndarray) -> Mask:
        if clean.ndim != 1 or not clean.size:
            raise MishearError(f"masking needs one clip of mono audio, but got shape {clean.shape}")
        power = _power(clean)
        gain = _LOUDEST / max(float(power.max()), _LEAST_PEAK)
        threshold = np.stack([_threshold(frame) for frame in power * gain])
        return cls(np.sqrt(threshold / gain).astype(np.float32), gain, len(clean))

    def excess(self, perturbation: np.ndarray) -> float:
        """ℓθ: the perturbation's power above the threshold, averaged over frames and bins."""
        self._check(perturbation.shape)
        return self.gain * float((_power(perturbation) - self.allowance**2).clip(min=0).mean())

    def loss(self, perturbation: Tensor) -> Tensor:
        """`excess` as a differentiable scalar."""
        import torch

        self._check(tuple(perturbation.shape))
        spectrum = stft(perturbation)
        power = spectrum.real.square() + spectrum.imag.square()
        allowed = torch.as_tensor(self.allowance).to(power).square()
        return self.gain * (power - allowed).relu().mean()

    def _check(self, shape: tuple[int, ...]) -> None:
        if shape != (self.samples,):
            raise MishearError(
                f"the clean clip has {self.samples} samples, but the perturbation has shape {shape}"
            )


def stft(audio: Tensor) -> Tensor:
    """Frames × bins, as in `Mask.allowance`: periodic Hann, no scaling, frame 0 starts at -PAD."""
    import torch

    frames = torch.nn.functional.pad(audio, _padding(audio.shape[-1])).unfold(-1, SIZE, HOP)
    return torch.fft.rfft(frames * torch.as_tensor(_WINDOW).to(audio))


def _padding(samples: int) -> tuple[int, int]:
    return PAD, PAD + -samples % HOP


def _power(audio: np.ndarray) -> np.ndarray:
    if not np.isfinite(audio).all():
        raise MishearError("masking cannot measure audio that holds NaN or infinity")
    frames = sliding_window_view(np.pad(audio, _padding(len(audio))), SIZE)[::HOP]
    return np.abs(np.fft.rfft(frames * _WINDOW)) ** 2


def _threshold(power: np.ndarray) -> np.ndarray:
    """One frame's threshold: hearing's own, plus each masker's spread over the Bark scale."""
    bins, levels = _maskers(power)
    bark, level = _BARK[bins, None], levels[:, None]
    distance = _BARK - bark
    slope = np.where(distance > 0, -27 + 0.37 * np.maximum(level - 40, 0), 27)
    decibels = level - 6.025 - 0.275 * bark + slope * distance
    return _QUIET + np.exp(decibels * (np.log(10) / 10)).sum(axis=0)


def _maskers(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bins and levels, in dB, of the spectral peaks that win their half Bark."""
    bins = np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] > power[2:])) + 1
    levels = 10 * np.log10(power[bins - 1] + power[bins] + power[bins + 1])
    # A peak too quiet to hear yields to any neighbour above it.
    to_beat = np.where(levels < _QUIET_DB[bins], -np.inf, levels).tolist()
    barks = _BARK[bins].tolist()
    kept: list[int] = []
    for peak, level in enumerate(levels.tolist()):
        if not kept or barks[peak] - barks[kept[-1]] >= 0.5:
            kept.append(peak)
        elif level > to_beat[kept[-1]]:
            kept[-1] = peak
    return bins[kept], levels[kept]
