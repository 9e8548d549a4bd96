"""Decoders. Each gives a recording's rate, and its samples block by block."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from mishear.audio.faults import Fault
from mishear.audio.framing import CUT, is_part_of_mp3_frame
from mishear.audio.grid import Audio

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

MAX_SECONDS = 2 * 3600

# Playlists are absent, so a file cannot send the decoder to another file or to an address.
_CONTAINERS = "aac,aiff,amr,asf,avi,flac,matroska,mov,mp3,nistsphere,ogg,wav"
_BROKEN = "it is damaged, cut short, or several files joined"
_UNKNOWN = "it is not audio in a known format, or it is cut short"
_EXACT_LENGTH = ("aiff", "flac", "nistsphere")
# A lossy codec's stated length may count its delay and padding.
_CODEC_SLACK_SECONDS = 0.2
# It also needs a run-up before its output is right.
_RUN_UP_SECONDS = 1.0


@dataclass(frozen=True)
class Source:
    rate: int
    channels: int
    blocks: Iterator[tuple[int, Audio]]
    """The position of each block's first sample, and the block as (samples, channels)."""
    seconds: float | None
    """The length that the header gives, or that the size implies."""
    is_estimate: bool = False


@contextmanager
def open_source(file: BinaryIO, start: float) -> Iterator[Source]:
    """The blocks begin at or before `start` seconds."""
    file.seek(0)
    # FFmpeg refuses some big-endian WAV, and reads the 24-bit kind as little-endian.
    opener = _open_big_endian_wav if file.read(4) == b"RIFX" else _open_with_ffmpeg
    file.seek(0)
    with opener(file, start) as source:
        yield source


@contextmanager
def _open_big_endian_wav(file: BinaryIO, start: float) -> Iterator[Source]:
    import soundfile

    def blocks() -> Iterator[tuple[int, Audio]]:
        position = sound.seek(min(int(start * sound.samplerate), sound.frames))
        for block in sound.blocks(1 << 16, dtype="float32", always_2d=True):
            yield position, block
            position += len(block)

    try:
        with soundfile.SoundFile(file) as sound:
            yield Source(
                sound.samplerate, sound.channels, blocks(), sound.frames / sound.samplerate
            )
    except soundfile.LibsndfileError as error:
        raise Fault(f"it is damaged: {error.error_string}") from error


@contextmanager
def _open_with_ffmpeg(file: BinaryIO, start: float) -> Iterator[Source]:
    import av

    # Tags come in any encoding. PyAV allows for that by itself from release 19.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
    try:
        container = av.open(
            file, "r", container_options={"format_whitelist": _CONTAINERS}, **lenient
        )
    except (av.FFmpegError, OSError) as error:
        raise Fault(_UNKNOWN) from error
    with container:
        stream = _only_track(container)
        stream.codec_context.options = (
            {"err_detect": "crccheck+explode"} if _is_flac(stream) else {}
        )
        stream.codec_context.thread_count = 1
        promised = _promised_seconds(container, stream)
        estimated = container.duration and container.duration / av.time_base
        try:
            yield Source(
                stream.codec_context.sample_rate,
                stream.codec_context.layout.nb_channels,
                _blocks(container, stream, start, promised),
                promised or estimated,
                is_estimate=not promised,
            )
        except av.FFmpegError as error:
            raise Fault(_BROKEN) from error


def _only_track(container: "InputContainer") -> "AudioStream":
    tracks = [
        stream
        for stream in container.streams.audio
        if stream.codec_context is not None and stream.codec_context.sample_rate
    ]
    if len(tracks) > 1:
        raise Fault(f"it has {len(tracks)} audio tracks; save the one you want as its own file")
    if not tracks:
        is_mute = container.streams.video and not container.streams.audio
        raise Fault("it is a video without an audio track" if is_mute else _UNKNOWN)
    return tracks[0]


def _is_flac(stream: "AudioStream") -> bool:
    return stream.codec_context.name == "flac"


def _promised_seconds(container: "InputContainer", stream: "AudioStream") -> float | None:
    """The length that the file itself states. For other files FFmpeg guesses from the size."""
    kind = container.format.name.partition(",")[0]
    if kind == "matroska" and len(container.streams) == 1 and container.duration:
        return container.duration / 1e6
    # An MP3 states its length in the same header as its encoder's delay.
    stated = kind in (*_EXACT_LENGTH, "mov") or (kind == "mp3" and stream.start_time)
    if stated and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return None


def _blocks(
    container: "InputContainer", stream: "AudioStream", start: float, promised: float | None
) -> Iterator[tuple[int, Audio]]:
    rate, frames = stream.codec_context.sample_rate, _frames(container, stream)
    frame = next(frames, None)
    origin = (frame.time or 0.0) if frame else 0.0
    position, clock = 0, 0.0
    if frame and start > _RUN_UP_SECONDS and stream.time_base:
        container.seek(int((origin + start - _RUN_UP_SECONDS) / stream.time_base), stream=stream)
        frames = _frames(container, stream)
        frame = next(frames, None)
        if frame and frame.time is None:
            raise Fault("it has no timestamps, so a part of it cannot be found")
        position = round(((frame.time or 0.0) - origin if frame else start) * rate)
    while frame:
        if frame.sample_rate != rate:
            raise Fault("its sample rate changes partway")
        yield position, _as_floats(frame)
        position += frame.samples
        clock = (frame.time or 0.0) + frame.samples / rate
        frame = next(frames, None)
    # A stream from a call leaves out its silences, so its clock runs ahead of its samples.
    exact = container.format.name in _EXACT_LENGTH
    reached = (position + 1) / rate if exact else max(position / rate, clock) + _CODEC_SLACK_SECONDS
    if promised and reached < promised:
        raise Fault(f"{_BROKEN}: it holds {position / rate:.2f} s of {promised:.2f} s")


def _frames(container: "InputContainer", stream: "AudioStream") -> Iterator["AudioFrame"]:
    import av

    # Tags at the end of an MP3 or FLAC reach the decoder as if they were a frame.
    undecoded = last = None
    for packet in container.demux(stream):
        if packet.size:
            if undecoded:
                raise undecoded
            last = packet
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError as error:
            if container.format.name not in ("mp3", "flac"):
                raise
            undecoded = error
    kind, rate = container.format.name, stream.codec_context.sample_rate
    if last is not None and (
        (kind == "mp3" and is_part_of_mp3_frame(bytes(last), rate))
        or (kind in ("aac", "amr") and last.is_corrupt)
        or (kind == "flac" and undecoded and not stream.duration)
    ):
        raise Fault(CUT)


def _as_floats(frame: "AudioFrame") -> Audio:
    raw = frame.to_ndarray()
    raw = raw.T if frame.format.is_planar else raw.reshape(frame.samples, -1)
    with np.errstate(over="ignore"):
        samples = raw.astype(np.float32)
    if raw.dtype.kind == "f":
        return samples
    full_scale = 2 ** (8 * raw.itemsize - 1)
    return (samples - full_scale if raw.dtype.kind == "u" else samples) / full_scale
