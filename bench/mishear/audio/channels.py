"""From a recording's channels to one."""

from collections.abc import Iterable, Iterator

import numpy as np

from mishear.audio.faults import Fault
from mishear.audio.grid import Audio

# The energy of the channels' sum, over the sum of their energies: 1 if they are unrelated.
_CANCELLED = 0.25
# Hum in the pauses may cancel, and so may a moment of sound between spaced microphones.
_TOLERATED_SHARE = 0.05


def select(block: Audio, channel: int | None) -> Audio:
    if channel is None:
        return block
    if not 0 <= channel < (count := block.shape[1]):
        raise Fault(f"it has no channel {channel}, counting from 0: it has {count} in all")
    return block[:, channel : channel + 1]


def average(blocks: Iterable[Audio]) -> Iterator[Audio]:
    """Blocks should be about a second long, since each is judged as a whole."""
    total = cancelled = 0.0
    for block in blocks:
        if (count := block.shape[1]) == 1:
            yield block[:, 0]
            continue
        mono = block.mean(axis=1, dtype=np.float32)
        energy = float(np.vdot(block, block))
        total += energy
        if count**2 * float(np.vdot(mono, mono)) < _CANCELLED * energy:
            cancelled += energy
        yield mono
    if cancelled > _TOLERATED_SHARE * total:
        raise Fault("its channels are in opposite phase and cancel out; use one of them alone")
