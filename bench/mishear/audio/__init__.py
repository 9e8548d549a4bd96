"""Audio in mishear's one unit: float32, mono, 16 kHz, full scale 1.0, on the 16-bit grid."""

from mishear.audio.faults import TooLong, UnreadableAudio
from mishear.audio.files import MAX_BYTES, SUFFIXES, blocks, count_channels, read, write
from mishear.audio.grid import (
    FULL_SCALE,
    SAMPLE_RATE,
    Audio,
    digest,
    floor_to_grid,
    on_grid,
    to_pcm16,
)
from mishear.audio.source import MAX_SECONDS

__all__ = [
    "FULL_SCALE",
    "MAX_BYTES",
    "MAX_SECONDS",
    "SAMPLE_RATE",
    "SUFFIXES",
    "Audio",
    "TooLong",
    "UnreadableAudio",
    "blocks",
    "count_channels",
    "digest",
    "floor_to_grid",
    "on_grid",
    "read",
    "to_pcm16",
    "write",
]
