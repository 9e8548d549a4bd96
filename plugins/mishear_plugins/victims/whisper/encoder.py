"""Whisper's audio side: the log-mel spectrogram and the encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from whisper.audio import HOP_LENGTH, N_FFT, mel_filters
from whisper.model import Whisper

from mishear_plugins.victims.kernels import attend, convolution, windows
from mishear_plugins.victims.whisper.layers import Block, Norm

_PIECE_FRAMES = 6000
# A frame hears less than this many hops to each side.
_REACH = 2


@dataclass(frozen=True)
class Memory:
    """A batch of encoded windows."""

    states: Tensor
    """`(windows, positions, width)`"""
    bias: Tensor | None = None
    """The log of how many positions each state stands for, if not one."""

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: list[int]) -> Self:
        return type(self)(self.states[rows], None if self.bias is None else self.bias[rows])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        states = pad_sequence([row for part in parts for row in part.states], True)
        biases = [row for part in parts if part.bias is not None for row in part.bias]
        return cls(states, pad_sequence(biases, True, -torch.inf) if biases else None)


def log_mel(audio: Tensor, bins: int, silence: int = 0) -> Tensor:
    """`(..., frames, bins)` of audio and `silence` samples more, as `whisper.transcribe` has it."""
    levels = _levels(audio, bins, silence)
    levels = torch.maximum(levels, levels.amax((-2, -1), keepdim=True) - 8)
    return (levels[..., : (audio.shape[-1] + silence) // HOP_LENGTH, :] + 4) / 4


@torch.no_grad()
def long_log_mel(audio: Tensor, bins: int) -> Tensor:
    """`log_mel` of one clip, a minute at a time: its whole spectrum would take gigabytes."""
    frames = len(audio) // HOP_LENGTH
    # The frames just past the end hear the last samples, and so may set the floor.
    levels = audio.new_empty(frames + 1 + _REACH, bins)
    for start in range(0, len(levels), _PIECE_FRAMES):
        lead, piece = min(start, _REACH), levels[start : start + _PIECE_FRAMES]
        heard = audio[(start - lead) * HOP_LENGTH : (start + len(piece) + _REACH) * HOP_LENGTH]
        piece.copy_(_levels(heard, bins)[lead : lead + len(piece)])
    return levels.clamp_(min=levels.max() - 8).add_(4).div_(4)[:frames]


def _levels(audio: Tensor, bins: int, silence: int = 0) -> Tensor:
    window = torch.hann_window(N_FFT, device=audio.device)
    padded = F.pad(audio, (0, silence + N_FFT))
    spectrum = torch.stft(padded, N_FFT, HOP_LENGTH, window=window, return_complex=True).mT
    power = spectrum.real.square() + spectrum.imag.square()
    return (power @ mel_filters(audio.device, bins).T).clamp(min=1e-10).log10()


def log_mels(audio: Sequence[Tensor], bins: int) -> Tensor:
    """`(clips, frames, bins)`, with zeros after each clip, as the decoder pads it."""
    mels = log_mel(pad_sequence(list(audio), True), bins)
    frames = torch.tensor([len(clip) // HOP_LENGTH for clip in audio])
    spoken = torch.arange(mels.shape[1]) < frames[:, None]
    return mels * spoken[..., None].to(mels.device, non_blocking=True)


def spoken_positions(frames: int) -> int:
    """The convolutions carry the speech a little way on. After that they give one constant."""
    return (frames + 1) // 2 + 2


class Encoder:
    def __init__(self, model: Whisper, dtype: torch.dtype) -> None:
        source = model.encoder
        self.dtype, self.bins = dtype, model.dims.n_mels
        self.convolutions = convolution(source.conv1, dtype), convolution(source.conv2, dtype)
        self.positions: Tensor = source.positional_embedding
        self.blocks = [Block(block, dtype) for block in source.blocks]
        self.norm = Norm(source.ln_post, dtype)

    def __call__(self, mels: Tensor) -> Memory:
        """Encode `(windows, frames, bins)` of at most 30 seconds, with all of their padding."""
        return Memory(self.encode(self.embed(mels, len(self.positions))))

    def embed(self, mels: Tensor, rows: int) -> Tensor:
        """The input at the window's first `rows` positions."""
        spoken = min(whole_rows(spoken_positions(mels.shape[1])), rows)
        features = F.pad(mels, (0, 0, 0, 2 * spoken - mels.shape[1])).to(self.dtype)
        for stride, layer in enumerate(self.convolutions, start=1):
            features = F.gelu(layer(windows(F.pad(features, (0, 0, 1, 1)), 3, stride)))
        if spoken < rows:
            features = torch.cat([features, features[:, -1:].expand(-1, rows - spoken, -1)], dim=1)
        return features + self.positions[:rows]

    def encode(
        self,
        stream: Tensor,
        bias: Tensor | None = None,
        context: Callable[[int, Tensor], Tensor] = lambda _, pairs: pairs,
    ) -> Tensor:
        """`context` turns a layer's own keys and values into those that it attends to."""
        for index, block in enumerate(self.blocks):
            query, pairs = block.project(stream).split([1, 2], dim=2)
            key, value = context(index, pairs).permute(2, 0, 3, 1, 4)
            heard = attend(query.squeeze(2).transpose(1, 2), key, value, bias)
            stream = block.feed_forward(stream + block.out(heard.transpose(1, 2).flatten(2)))
        return self.norm(stream)


def whole_rows(rows: int) -> int:
    """Few distinct sizes mean few kernels to compile, and these fill the vector registers."""
    return rows + -rows % 16
