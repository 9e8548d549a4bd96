"""Audio as the Python API takes it."""

from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mishear import audio
from mishear.audio import Audio
from mishear.errors import MishearError

Recording = str | PathLike[str] | ArrayLike
"""An audio file, or one clip of floats at 16 kHz with full scale 1."""


def as_audio(recording: Recording) -> Audio:
    if isinstance(recording, str | PathLike):
        return audio.read(Path(recording))
    clip = np.asarray(recording.detach().cpu() if hasattr(recording, "detach") else recording)
    if clip.ndim != 1 or not clip.size:
        raise MishearError(f"a clip is one channel of samples, but this has shape {clip.shape}")
    rounded = audio.on_grid(clip)
    # Resampling can overshoot full scale a little. Far past it, the unit must be another.
    if (peak := np.abs(clip).max()) > 4:
        raise MishearError(f"a clip's full scale is 1.0, but this one peaks at {peak:g}")
    return rounded


def check_is_list(recordings: object) -> None:
    if isinstance(recordings, str | PathLike):
        raise MishearError(f"give a list of clips, not the one path {recordings}")
