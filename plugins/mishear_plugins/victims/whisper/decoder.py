"""Whisper's text side, for a batch of encoded windows."""

import torch
import torch.nn.functional as F
from torch import Tensor
from whisper.model import ResidualAttentionBlock, Whisper

from mishear_plugins.victims.kernels import Dense, attend
from mishear_plugins.victims.whisper.encoder import Memory
from mishear_plugins.victims.whisper.layers import Block, Norm


class _DecoderBlock(Block):
    def __init__(self, block: ResidualAttentionBlock, dtype: torch.dtype) -> None:
        super().__init__(block, dtype)
        cross = block.cross_attn
        self.cross_norm = Norm(block.cross_attn_ln, dtype)
        self.query = Dense(cross.query.weight * self.scale, cross.query.bias * self.scale, dtype)
        self.keys = cross.key.weight.unflatten(0, (self.heads, -1)).to(dtype)
        self.values = cross.value.weight.unflatten(0, (self.heads, -1)).mT.to(dtype)
        # Attention weights sum to 1, so the values' bias passes straight through.
        self.cross_out = Dense(cross.out.weight, cross.out(cross.value.bias), dtype)

    def listen(self, stream: Tensor, memories: Memory) -> Tensor:
        """Cross-attention, projecting the few queries instead of the many encoder states."""
        batch, length, width = stream.shape
        queries = self.query(self.cross_norm(stream)).view(batch * length, self.heads, -1)
        folded = (queries.transpose(0, 1) @ self.keys).transpose(0, 1).reshape(batch, 1, -1, width)
        states = memories.states[:, None]
        heard = attend(folded, states, states, memories.bias)
        values = heard.reshape(batch * length, self.heads, width).transpose(0, 1) @ self.values
        return stream + self.cross_out(values.transpose(0, 1).reshape(batch, length, width))


class Decoder:
    def __init__(self, model: Whisper, dtype: torch.dtype) -> None:
        source = model.decoder
        self.embedding = source.token_embedding
        self.output: Tensor = source.token_embedding.weight
        self.positions: Tensor = source.positional_embedding
        self.blocks = [_DecoderBlock(block, dtype) for block in source.blocks]
        self.norm = Norm(source.ln, dtype)
        self.vocabulary = Dense(self.output, None, dtype)

    def __call__(
        self, tokens: Tensor, memories: Memory, past: list[Tensor] | None = None
    ) -> Tensor:
        """The state after each token. Once `past` is filled, tokens follow one at a time."""
        start = past[0].shape[-2] if past else 0
        stream = self.embedding(tokens) + self.positions[start : start + tokens.shape[1]]
        seen = []
        for index, block in enumerate(self.blocks):
            projected = block.project(stream).permute(0, 2, 3, 1, 4)
            query, pairs = projected[:, 0], projected[:, 1:]
            seen.append(torch.cat([past[index], pairs], dim=-2) if past else pairs)
            key, value = seen[-1].float().unbind(1)
            said = F.scaled_dot_product_attention(
                query.float(), key, value, is_causal=not past, scale=1
            )
            stream = stream + block.out(said.transpose(1, 2).flatten(2).to(query.dtype))
            stream = block.feed_forward(block.listen(stream, memories))
        if past is not None:
            past[:] = seen
        return self.norm(stream)

    def logits(self, states: Tensor) -> Tensor:
        return self.vocabulary(states).float()

    def logits_of(self, states: Tensor, tokens: slice | Tensor) -> Tensor:
        """Only a part of the vocabulary, whose whole product is most of a step's work."""
        return states.float() @ self.output[tokens].T
