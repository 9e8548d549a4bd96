"""One Whisper model at one precision, with its greedy search."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor
from whisper.decoding import DecodingTask, LogitFilter
from whisper.model import Whisper

from mishear_plugins.victims.weights import until_changed
from mishear_plugins.victims.whisper.checkpoint import load_model
from mishear_plugins.victims.whisper.context import CompactContext
from mishear_plugins.victims.whisper.decoder import Decoder
from mishear_plugins.victims.whisper.encoder import Encoder, Memory, log_mels


@dataclass
class Decoded:
    tokens: list[int] = field(default_factory=list)
    """Without the prompt or end-of-text."""
    log_probability: float = 0.0
    no_speech: float = 0.0
    stopped: bool = False
    """Whether end-of-text was the likeliest first token after the prompt and its timestamp."""


class Network:
    def __init__(self, model: Whisper, dtype: torch.dtype) -> None:
        self.model = model
        self.encoder = Encoder(model, dtype)
        self.compact = CompactContext(self.encoder)
        self.decoder = Decoder(model, dtype)

    def encode(self, audio: Sequence[Tensor], seed: int | None) -> Memory:
        """On the compact context that `seed` draws, or with none on the whole window."""
        # A GPU gains more from one batch than it loses by filling clips out to the longest.
        batches = [[clip] for clip in audio] if audio[0].is_cpu else [audio]
        if seed is None:
            return Memory.joined([self.encoder(log_mels(b, self.encoder.bins)) for b in batches])
        return Memory.joined([self.compact(batch, seed) for batch in batches])

    def prompts(self, task: DecodingTask, memories: Memory) -> Tensor:
        """Each window's prompt, in the language that it seems to be in if none was given."""
        tokens = torch.tensor([task.initial_tokens] * len(memories))
        tokens = tokens.to(memories.states.device, non_blocking=True)
        if task.options.language is None:
            choices = tokens.new_tensor(list(task.languages.values()))
            with torch.no_grad():
                states = self.decoder(tokens[:, :1], memories)[:, 0]
            tokens[:, 1] = choices[self.decoder.logits_of(states, choices).argmax(-1)]
        return tokens

    @torch.no_grad()
    def greedy(
        self,
        task: DecodingTask,
        tokens: Tensor,
        memories: Memory,
        limit: int,
        filters: Sequence[LogitFilter],
    ) -> list[Decoded]:
        """Continue each prompt for up to `limit` tokens. Finished windows leave the batch."""
        eot = task.tokenizer.eot
        first_word = 0 if task.options.without_timestamps else 1
        results = [Decoded() for _ in tokens]
        live, past = list(results), list[Tensor]()
        for step in range(limit):
            states = self.decoder(tokens[:, -1:] if past else tokens, memories, past)
            logits = self.decoder.logits(states[:, -1])
            if step == 0:
                start = logits if states.shape[1] == 1 else self.decoder.logits(states[:, 0])
                silent = start.softmax(-1)[:, task.tokenizer.no_speech]
                for result, probability in zip(live, silent.tolist(), strict=True):
                    result.no_speech = probability
            ending = logits[:, eot].clone()
            for rule in filters:
                rule.apply(logits, tokens)
            best, chosen = logits.max(-1)
            scores = best - logits.logsumexp(-1)
            outcomes = zip(chosen.tolist(), scores.tolist(), (ending >= best).tolist(), strict=True)
            for result, (token, score, stopped) in zip(live, outcomes, strict=True):
                result.log_probability += score
                result.stopped |= step == first_word and stopped
                result.tokens += [token] * (token != eot)
            tokens = torch.cat([tokens, chosen[:, None]], dim=1)
            going = (chosen != eot).nonzero()[:, 0].tolist()
            if not going:
                break
            if len(going) < len(live):
                live, memories = [live[i] for i in going], memories[going]
                tokens, past = tokens[going], [pairs[going] for pairs in past]
        return results


@until_changed
def network(path: Path, device: torch.device, dtype: torch.dtype) -> Network:
    return Network(load_model(path, device), dtype)
