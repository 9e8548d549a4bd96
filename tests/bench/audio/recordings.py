"""Audio files of each format, for the tests of reading."""

import pickle

import av
import numpy as np
import pytest

from mishear import audio

SECONDS = 4
FFMPEG = {
    "a.flac": ("flac", {}),
    "a.opus": ("libopus", {}),
    "a.m4a": ("aac", {}),
    "streamable.m4a": ("aac", {"movflags": "faststart"}),
    "fragments.m4a": ("aac", {"movflags": "delay_moov", "frag_duration": "500000"}),
    "a.webm": ("libopus", {}),
    "live.webm": ("libopus", {"live": "1"}),
}
LIBSNDFILE = {
    "a.wav": {},
    # PyAV 19 misstates the delay in the MP3 files that it writes.
    "a.mp3": {},
    "long.wav": {"format": "RF64"},
    "big-endian.wav": {"endian": "BIG", "subtype": "PCM_24"},
    "a.ogg": {},
    "a.sph": {"format": "NIST"},
    "a.aiff": {},
}


def sweep(rate=16000):
    """Slow enough that a shift of a millisecond is small, and nowhere the same twice."""
    time = np.arange(SECONDS * rate) / rate
    return (0.2 * time * np.sin(2 * np.pi * (200 + 40 * time) * time)).astype(np.float32)


def encode(path, codec, options, rate=48000, channels=1, title="a"):
    layout = "mono" if channels == 1 else "stereo"
    with av.open(path, "w", options=options) as file:
        file.metadata["title"] = title
        stream = file.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.tile(sweep(rate), (channels, 1)), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return path


def relative_error(heard, expected):
    return np.linalg.norm(heard[: len(expected)] - expected) / np.linalg.norm(expected)


def cause_of(path, *times, **limits):
    with pytest.raises(audio.UnreadableAudio) as caught:
        audio.read(path, *times, **limits)
    assert str(path) in str(pickle.loads(pickle.dumps(caught.value)))
    return caught.value.cause
