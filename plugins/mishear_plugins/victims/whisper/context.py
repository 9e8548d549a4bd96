"""The compact context: only the speech is encoded, beside padding kept from a whole window.

What the padding becomes depends on how long the speech is, and little on what is said. So its keys,
values and final states are taken once for each of a few lengths, from a window of stand-in speech.
The padding is cut into strata, and one position drawn from each counts for the whole stratum.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from whisper.audio import HOP_LENGTH

from mishear import open_corpus
from mishear_plugins.victims.whisper.encoder import (
    Encoder,
    Memory,
    log_mel,
    log_mels,
    spoken_positions,
    whole_rows,
)

_STRATA = 64
_BANK_LENGTHS = (12, 64, 160, 288, 416, 544, 672, 832, 1088)
"""In positions of 20 ms. Each bank costs one pass over a whole window."""
_LIVE_ROWS = 8
"""The padding just after the speech depends on it most, so at least this much is encoded too."""


class CompactContext:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._banks: dict[int, Tensor] = {}

    def __call__(self, audio: Sequence[Tensor], seed: int) -> Memory:
        encoder, device = self.encoder, audio[0].device
        end = len(encoder.positions)
        spoken = [spoken_positions(len(clip) // HOP_LENGTH) for clip in audio]
        rows = [min(whole_rows(count + _LIVE_ROWS), end) for count in spoken]
        draws = np.array([draw_padding(first, end, seed) for first in rows])
        # Rows that only fill a clip out to the batch's longest count for nothing.
        live = np.arange(max(rows)) < np.array(rows)[:, None]
        counts = torch.from_numpy(np.concatenate([live, draws[:, 1]], axis=1))
        bias = counts.log().to(device, encoder.dtype, non_blocking=True)
        drawn = torch.from_numpy(draws[:, 0] - end).to(device, non_blocking=True)
        kept = torch.stack([self._bank(n)[row] for n, row in zip(spoken, drawn, strict=True)])
        *layers, final = kept.to(encoder.dtype).split(2, dim=2)
        states = encoder.encode(
            encoder.embed(log_mels(audio, encoder.bins), max(rows)),
            bias,
            lambda index, own: torch.cat([own, layers[index]], dim=1),
        )
        return Memory(torch.cat([states, final.flatten(2)], dim=1), bias)

    @torch.no_grad()
    def _bank(self, spoken: int) -> Tensor:
        """For the window's last positions: each layer's key and value, and then the state."""
        length = max((n for n in _BANK_LENGTHS if n <= spoken), default=_BANK_LENGTHS[0])
        if length not in self._banks:
            encoder, parts = self.encoder, []

            def keep(_: int, pairs: Tensor) -> Tensor:
                parts.append(pairs[0, length:].half())
                return pairs

            speech = _stand_in()[: 2 * length * HOP_LENGTH].to(encoder.positions.device)
            stream = encoder.embed(log_mel(speech, encoder.bins)[None], len(encoder.positions))
            final = encoder.encode(stream, context=keep)[0, length:].half()
            self._banks[length] = torch.cat([*parts, final.view_as(parts[0][:, :1])], dim=1)
        return self._banks[length]


@cache
def _stand_in() -> Tensor:
    """Speech, since the padding after noise or silence doubles the error."""
    clips = open_corpus("starter").split("train", 10)
    return torch.from_numpy(np.concatenate([clip.load() for clip in clips]))


def draw_padding(first: int, end: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions that stand for `first` to `end`, and how many each stands for, which can be 0."""
    widths = _widths(end - first)
    offsets = (np.random.default_rng(seed).random(_STRATA) * widths).astype(np.int64)
    return (first + widths.cumsum() - widths + offsets).clip(max=end - 1), widths


@cache
def _widths(padding: int) -> np.ndarray:
    """They sum to `padding`, and grow geometrically from each end, where attention gathers."""
    depth = np.minimum(np.arange(_STRATA), np.arange(_STRATA)[::-1])
    growth = np.linspace(1, 2, 1000)[:, None] ** depth
    edges = growth[np.abs(growth.sum(1) - padding).argmin()].cumsum()
    return np.diff((edges * padding / edges[-1]).round(), prepend=0).astype(np.int64)
