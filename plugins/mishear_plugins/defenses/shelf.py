"""Shelf filters around the spectral centroid, from WaveGuard (Hussain et al. 2021, section 4.3)."""

import numpy as np
import torch
from torch import Tensor
from torchaudio.functional import spectral_centroid

from mishear import SAMPLE_RATE
from mishear_plugins.defenses.filters import filter_causally
from mishear_plugins.defenses.transform import Transform, Variant

SIZE, HOP = 2048, 512


class Shelf(Transform):
    """Turn down what lies far below and far above the clip's median spectral centroid."""

    variant: Variant = "code"

    def transform(self, clip: Tensor) -> Tensor:
        # The authors left SoX believing the audio to be at 44.1 kHz, which lowered both corners.
        rate, high_gain = (44100, -12) if self.variant == "code" else (SAMPLE_RATE, -30)
        centre = 2 * np.pi * median_centroid(clip.detach()) / rate
        low = _low_shelf(0.1 * centre, gain=-30, slope=0.8)
        # A high shelf is a low shelf with the frequency axis mirrored: z becomes -z.
        high = _low_shelf(np.pi - 1.5 * centre, high_gain, slope=0.5) * [1, -1, 1, 1, -1, 1]
        return filter_causally(clip, np.stack([low, high]))


def median_centroid(clip: Tensor) -> float:
    """In whole hertz. Digital silence has no centroid, so such frames get no vote."""
    window = torch.hann_window(SIZE).to(clip)
    # The clip's own frames have silence around them. Those added on either side are dropped.
    added = SIZE // 2 // HOP
    centroids = spectral_centroid(clip, SAMPLE_RATE, SIZE // 2, window, SIZE, HOP, SIZE)
    centroids = centroids[added:-added]
    return float(centroids.nanquantile(0.5).nan_to_num(SAMPLE_RATE / 4).round())


def _low_shelf(corner: float, gain: float, slope: float) -> np.ndarray:
    """Bristow-Johnson's Audio EQ Cookbook biquad, with `corner` in radians a sample."""
    corner = np.clip(corner, 1e-4, np.pi - 1e-4)
    a, cos = 10 ** (gain / 40), np.cos(corner)
    width = np.sin(corner) * np.sqrt((a * a + 1) * (1 / slope - 1) + 2 * a)
    top, bottom = a + 1 - (a - 1) * cos, a + 1 + (a - 1) * cos
    zeros = a * np.array([top + width, 2 * (a - 1 - (a + 1) * cos), top - width])
    poles = np.array([bottom + width, -2 * (a - 1 + (a + 1) * cos), bottom - width])
    return np.concatenate([zeros, poles]) / poles[0]
