"""The 16-bit grid. What is judged is what a WAV file can hold."""

import hashlib
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mishear.errors import MishearError

SAMPLE_RATE = 16000
FULL_SCALE = 32768

Audio = NDArray[np.float32]


def to_pcm16(audio: ArrayLike) -> NDArray[np.int16]:
    """Round to 16-bit samples. Anything past full scale is clipped, never wrapped."""
    samples = np.asarray(audio)
    if samples.dtype.kind != "f":
        raise MishearError(f"audio must be floats with full scale 1.0, not {samples.dtype}")
    if not np.isfinite(samples).all():
        raise MishearError("the audio is not finite: it holds NaN or infinity")
    # float16 cannot hold the top of the grid.
    samples = samples.astype(np.promote_types(samples.dtype, np.float32), copy=False)
    return np.rint(samples.clip(-1, 1 - 1 / FULL_SCALE) * FULL_SCALE).astype(np.int16)


def on_grid(audio: ArrayLike) -> Audio:
    """The audio as it would be read back from a 16-bit file."""
    return np.divide(to_pcm16(audio), FULL_SCALE, dtype=np.float32)


def floor_to_grid(eps: float) -> float:
    """The largest 16-bit amplitude within a budget, allowing for the rounding of the budget."""
    return math.floor(eps * FULL_SCALE + 1e-6) / FULL_SCALE


def digest(audio: ArrayLike) -> str:
    """The SHA-256 of the little-endian 16-bit samples."""
    return hashlib.sha256(to_pcm16(audio).astype("<i2").tobytes()).hexdigest()
