"""Lossy compression, among the preprocessing defenses of Rajaratnam et al. (2018)."""

from io import BytesIO
from typing import Literal, Self, cast

import av
import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor

from mishear import SAMPLE_RATE, with_gradient_of
from mishear_plugins.defenses.transform import Transform

ENCODERS = {"mp3": ("libmp3lame", "mp3"), "aac": ("aac", "mp4"), "opus": ("libopus", "ogg")}
MP3_DELAY = 576 + 529
"""LAME's and the decoder's. PyAV 19 misstates it in a header. MP4 and Ogg state theirs rightly."""
MP3_BITRATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96)
TAIL = 2048
"""Samples of silence after the clip: the shortest clip then still makes a readable file."""


class Codec(Transform):
    """Encode and decode again. The gradient passes straight through."""

    format: Literal["mp3", "aac", "opus"] = "mp3"
    bitrate: int = Field(24, ge=8, le=96, description="in kbit/s")

    @model_validator(mode="after")
    def _has_that_bitrate(self) -> Self:
        if self.format == "mp3" and self.bitrate not in MP3_BITRATES:
            raise ValueError(f"MP3's bitrate is one of {', '.join(map(str, MP3_BITRATES))}")
        return self

    def transform(self, clip: Tensor) -> Tensor:
        # LAME aborts the process on NaN. `with_gradient_of` puts any NaN back, to be reported.
        samples = clip.float().nan_to_num().clamp(-1, 1).numpy(force=True)
        delay = MP3_DELAY if self.format == "mp3" else 0
        decoded = _decode(self._encode(np.pad(samples, (0, TAIL))))[delay : delay + len(clip)]
        return with_gradient_of(clip, torch.from_numpy(decoded).to(clip))

    def _encode(self, samples: np.ndarray) -> BytesIO:
        encoder, container = ENCODERS[self.format]
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        file = BytesIO()
        options = {"write_xing": "0"} if self.format == "mp3" else {}
        with av.open(file, "w", format=container, container_options=options) as output:
            stream = cast(av.AudioStream, output.add_stream(encoder, SAMPLE_RATE, layout="mono"))
            stream.codec_context.bit_rate = 1000 * self.bitrate
            output.mux([*stream.encode(frame), *stream.encode(None)])
        file.seek(0)
        return file


def _decode(file: BytesIO) -> np.ndarray:
    # Opus always decodes at 48 kHz.
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(file, "r") as source:
        frames = [*source.decode(audio=0), None]
    return np.concatenate([out.to_ndarray()[0] for f in frames for out in resampler.resample(f)])
