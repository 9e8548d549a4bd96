"""Reading and writing audio files."""

import io
import stat
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mishear.audio.channels import average, select
from mishear.audio.faults import Fault, PastLimit, naming
from mishear.audio.framing import check_not_cut, check_not_joined
from mishear.audio.grid import SAMPLE_RATE, Audio, on_grid, to_pcm16
from mishear.audio.source import MAX_SECONDS, Source, open_source
from mishear.errors import MishearError
from mishear.files import write_atomically

MAX_BYTES = 8 << 30
SUFFIXES = frozenset(
    (".aac", ".aif", ".aifc", ".aiff", ".amr", ".flac", ".m4a", ".m4b", ".mka", ".mp3", ".oga",
     ".ogg", ".opus", ".sph", ".wav", ".wave", ".weba", ".wma",
     ".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".ogv", ".webm", ".wmv")
)  # fmt: skip
"""What audio and video files are called. Reading goes by content, whatever the name."""

_RATES = range(1000, 768001)
# Decoders and float recorders overshoot a little. Far more means another unit, such as int16's.
_HIGHEST_PEAK = 8
# Segment times are rounded, so the last one may end after its recording.
_OVERSHOOT_SECONDS = 0.5
_LATEST_SECONDS = 1e9


def read(
    path: str | Path,
    start: float | None = None,
    end: float | None = None,
    *,
    channel: int | None = None,
    max_seconds: float = MAX_SECONDS,
) -> Audio:
    """A file, or its part between two times in seconds, as mono 16 kHz on the 16-bit grid.

    `channel` counts from 0. Without it, channels are averaged. Audio longer than `max_seconds` is
    refused, never cut.
    """
    # Joining a list of the blocks would hold two hours twice.
    samples = bytearray()
    for block in blocks(path, start, end, channel=channel, max_seconds=max_seconds):
        samples += block.tobytes()
    return np.frombuffer(samples, np.float32)


def blocks(
    path: str | Path,
    start: float | None = None,
    end: float | None = None,
    *,
    channel: int | None = None,
    max_seconds: float = MAX_SECONDS,
) -> Iterator[Audio]:
    """The samples of `read`, in short pieces. Take them all: a fault may show only at the end."""
    with naming(path):
        limit = min(max_seconds, MAX_SECONDS)
        pieces = filter(len, _pieces(Path(path), start or 0.0, end, channel, limit))
        if (first := next(pieces, None)) is None:
            raise Fault(f"it holds no samples{f' after {start:g} s' if start else ''}")
        yield first
        yield from pieces


def count_channels(path: str | Path) -> int:
    """From the file's header."""
    with naming(path), _open(Path(path), 0) as source:
        return source.channels


def write(path: str | Path, audio: ArrayLike) -> None:
    """Save as a 16-bit WAV, whole or not at all. It reads back as exactly `on_grid(audio)`."""
    samples = to_pcm16(audio)
    if samples.ndim != 1:
        raise MishearError(f"cannot write {path}: audio has one axis, not shape {samples.shape}")
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())
    write_atomically(Path(path), content.getvalue())


def _pieces(
    path: Path, start: float, end: float | None, channel: int | None, max_seconds: float
) -> Iterator[Audio]:
    import soxr

    if not 0 <= start < (_LATEST_SECONDS if end is None else end) <= _LATEST_SECONDS:
        raise Fault(
            f"there is no audio from {start:g} s to {'its end' if end is None else f'{end:g} s'}"
        )
    with _open(path, start) as source:
        _check_header(source, start, end, max_seconds)
        check_not_joined(path)
        span = (select(block, channel) for block in _span(source, start, end, max_seconds))
        mono = average(map(_checked_level, _by_the_second(span, source.rate)))
        if source.rate == SAMPLE_RATE:
            yield from map(on_grid, mono)
        else:
            resampler = soxr.ResampleStream(source.rate, SAMPLE_RATE, 1)
            yield from (on_grid(resampler.resample_chunk(block)) for block in mono)
            yield on_grid(resampler.resample_chunk(np.zeros(0, np.float32), last=True))


@contextmanager
def _open(path: Path, start: float) -> Iterator[Source]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Fault("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a plain file")
    if not status.st_size:
        raise Fault("it is empty")
    if status.st_size > MAX_BYTES:
        raise Fault(f"it is larger than the limit of {MAX_BYTES >> 30} GiB")
    check_not_cut(path)
    with path.open("rb") as file, open_source(file, start) as source:
        yield source


def _check_header(source: Source, start: float, end: float | None, max_seconds: float) -> None:
    if source.rate not in _RATES:
        raise Fault(f"its rate of {source.rate} Hz is outside {_RATES[0]} to {_RATES[-1]} Hz")
    # An estimate can be well off, so only the limit that is far above real use is held against it.
    limit = MAX_SECONDS if end is None and source.is_estimate else max_seconds
    if round((end or source.seconds or 0) - start, 6) > limit:
        raise PastLimit(limit)


def _span(source: Source, start: float, end: float | None, max_seconds: float) -> Iterator[Audio]:
    first = round(start * source.rate)
    last = None if end is None else round(end * source.rate)
    reached = 0
    for position, block in source.blocks:
        reached = position + len(block)
        wanted = block[max(first - position, 0) : None if last is None else max(last - position, 0)]
        if last is None and reached - first > max_seconds * source.rate:
            raise PastLimit(max_seconds)
        yield wanted
        if last is not None and reached >= last:
            return
    if end is not None and end - reached / source.rate > _OVERSHOOT_SECONDS:
        raise Fault(f"it ends before {end:g} s")


def _by_the_second(blocks: Iterator[Audio], rate: int) -> Iterator[Audio]:
    waiting: list[Audio] = []
    count = 0
    for block in blocks:
        if waiting and (count >= rate or block.shape[1] != waiting[0].shape[1]):
            yield np.concatenate(waiting)
            waiting, count = [], 0
        waiting.append(block)
        count += len(block)
    if waiting:
        yield np.concatenate(waiting)


def _checked_level(block: Audio) -> Audio:
    peak = np.abs(block).max(initial=0)
    if not np.isfinite(peak):
        raise Fault("it is not finite: it holds NaN or infinity")
    if peak > _HIGHEST_PEAK:
        raise Fault(f"it has a sample of {peak:g}, where full scale is 1; scale it down")
    return block
