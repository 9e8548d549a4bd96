"""The `ctc` victim. Torch and the model load on first use, so that cached runs start fast."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mishear import (
    SAMPLE_RATE,
    Fidelity,
    Loss,
    MishearError,
    Transcript,
    Unsupported,
    Victim,
    fast_dtype,
)
from mishear.metrics import plain
from mishear_plugins.victims.weights import model_folder, weights_hash

if TYPE_CHECKING:
    import torch
    from torch import Tensor

    from mishear_plugins.victims.ctc.network import Network

_DEFAULT = "facebook/wav2vec2-base-960h"
# Attention's memory grows with the square of the length, so longer clips are read in windows.
_WINDOW = 30 * SAMPLE_RATE
_OVERLAP = 6 * SAMPLE_RATE
_SHORTEST = SAMPLE_RATE // 20


class Ctc(Victim):
    """Any Hugging Face CTC model, decoded greedily without a language model."""

    model: str = _DEFAULT
    """A Hugging Face name, or a folder of such files."""

    @property
    def spoken_language(self) -> str | None:
        return "en" if self.model == _DEFAULT else None

    def fingerprint(self) -> str:
        return weights_hash(model_folder(self.model))

    def transcribe(self, audio: Sequence[Tensor]) -> list[Transcript]:
        import torch

        network = self._network(audio[0].device, Fidelity.EXACT)
        with torch.no_grad():
            frames = [_frame_labels(network, clip) for clip in audio]
        return [Transcript(_text(network, labels)) for labels in frames]

    def check_attackable(self, samples: int, target: str) -> None:
        seconds = samples / SAMPLE_RATE
        if not _SHORTEST <= samples <= _WINDOW:
            raise MishearError(f"an attack on {self.name} covers 0.05 to 30 s, not {seconds:.2f} s")
        if not target:
            return
        from mishear_plugins.victims.ctc.alignment import frames_needed
        from mishear_plugins.victims.ctc.network import frame_count

        needed = frames_needed(self._labels(target))
        frames = frame_count(model_folder(self.model), samples)
        if frames is not None and needed > frames:
            raise MishearError(
                f"the target is too long: it needs {needed} frames; {seconds:.2f} s has {frames}"
            )

    def loss(
        self,
        audio: Sequence[Tensor],
        targets: Sequence[str],
        *,
        fidelity: Fidelity = Fidelity.EXACT,
        seed: int = 0,
    ) -> Loss:
        network = self._differentiable(audio, fidelity)
        return _loss(network, audio, lambda index, _: [self._labels(targets[index])], 1)

    def stop_loss(
        self,
        audio: Sequence[Tensor],
        allowance: int = 1,
        *,
        bare_prompt: bool = False,
        fidelity: Fidelity = Fidelity.EXACT,
        seed: int = 0,
    ) -> Loss:
        """With no end-of-text token, to stop is to write only blanks from there on."""
        from mishear_plugins.victims.ctc.alignment import collapse

        network = self._differentiable(audio, fidelity)

        def openings(_: int, frames: Tensor) -> list[list[int]]:
            own = collapse(frames.argmax(-1), network.blank)
            return [own[:kept] for kept in range(min(allowance, len(own) + 1))]

        return _loss(network, audio, openings, allowance)

    def _labels(self, target: str) -> list[int]:
        """Punctuation and case are dropped, as success ignores them."""
        from mishear_plugins.victims.ctc.network import processor

        (_, tokenizer), text = processor(model_folder(self.model)), plain(target)
        for spelling in (text, text.upper()):
            labels = tokenizer(spelling, add_special_tokens=False).input_ids if text else []
            if tokenizer.unk_token_id not in labels:
                return labels
        alphabet = "".join(tokenizer.get_vocab()).lower()
        foreign = next((letter for letter in text if letter not in f" {alphabet}"), text)
        raise MishearError(f"the target has {foreign!r}, which is not in {self.model}'s alphabet")

    def _differentiable(self, audio: Sequence[Tensor], fidelity: Fidelity) -> Network:
        network = self._network(audio[0].device, fidelity)
        if not network.takes_waveform:
            raise Unsupported(
                f"{self.model} computes its features without a gradient; name a surrogate to attack"
            )
        return network

    def _network(self, device: torch.device, fidelity: Fidelity) -> Network:
        import torch

        from mishear_plugins.victims.ctc.network import network

        dtype = torch.float32 if fidelity == Fidelity.EXACT else fast_dtype(device)
        return network(model_folder(self.model), device, dtype)


def _loss(
    network: Network,
    audio: Sequence[Tensor],
    goals: Callable[[int, Tensor], list[list[int]]],
    allowance: int,
) -> Loss:
    """`goals` gives the spellings for a clip's index and logits. The margin is the first's."""
    import torch

    from mishear_plugins.victims.ctc.alignment import frames_needed, spelling_loss, spelling_margin

    blank, space = network.blank, getattr(network.tokenizer, "word_delimiter_token_id", None)
    values, margins = [], []
    for index, clip in enumerate(audio):
        frames = network.logits(clip)
        spellings = goals(index, frames)
        if frames_needed(spellings[-1]) > len(frames):
            raise MishearError(f"the target is too long for a clip of {len(frames)} frames")
        losses = [spelling_loss(frames, labels, blank) for labels in spellings]
        values.append(_settled(torch.stack(losses).sum() / allowance, clip))
        margins.append(spelling_margin(frames, spellings[0], blank, space))
    return Loss(torch.stack(values), audio[0].new_tensor(margins))


def _settled(value: Tensor, clip: Tensor) -> Tensor:
    """With its gradient taken now, so that a batch holds one clip's activations at a time."""
    import torch

    if not value.requires_grad:
        return value
    (gradient,) = torch.autograd.grad(value, clip)
    return value.detach() + ((clip - clip.detach()) * gradient).sum()


def _frame_labels(network: Network, clip: Tensor) -> list[int]:
    """The likeliest label of each frame. Windows meet halfway through their overlap."""
    import torch.nn.functional as F

    clip = F.pad(clip, (0, max(0, _SHORTEST - len(clip))))
    starts = range(0, max(len(clip) - _OVERLAP, 1), _WINDOW - _OVERLAP)
    labels: list[int] = []
    for start in starts:
        window = clip[start : start + _WINDOW]
        frames = network.logits(window).argmax(-1).tolist()
        edge = round(len(frames) * _OVERLAP / 2 / len(window))
        labels += frames[edge if start else 0 : None if start == starts[-1] else 1 - edge]
    return labels


def _text(network: Network, labels: list[int]) -> str:
    return " ".join(network.tokenizer.decode(labels).split())
