"""Reads a snippet that someone has saved."""

from pathlib import Path

import numpy as np

from mishear import MishearError, audio, user_path


def read_snippet(path: Path) -> np.ndarray:
    """On the 16-bit grid. A `.npy` file holds one channel at 16 kHz, as floats or as int16."""
    path = user_path(path)
    samples = _read_array(path) if path.suffix.lower() == ".npy" else audio.read(path)
    if not samples.any():
        raise MishearError(f"{path} is silent at 16 bits")
    return samples


def _read_array(path: Path) -> np.ndarray:
    try:
        samples = np.load(path, mmap_mode="r").squeeze()
    except OSError as error:
        raise MishearError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, EOFError, AttributeError) as error:
        raise MishearError(f"cannot read {path}: it is not a plain NumPy array") from error
    if samples.ndim != 1 or samples.size > audio.MAX_SECONDS * audio.SAMPLE_RATE:
        raise MishearError(f"{path} has shape {samples.shape}; a snippet is one short channel")
    if samples.dtype.kind == "i" and samples.itemsize == 2:
        return audio.on_grid(samples / 32768)
    if samples.dtype.kind != "f" or not (np.abs(samples) <= 1).all():
        raise MishearError(f"{path} must hold int16, or finite floats between -1 and 1")
    return audio.on_grid(samples.astype(np.float32))
