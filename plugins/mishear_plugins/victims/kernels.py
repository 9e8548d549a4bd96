"""Matrix products for frozen models.

On x86, torch sends fp32 products to MKL, which leaves an AMD processor's AVX-512 unused, and it
reorders bf16 weights at every call. Calling oneDNN with weights packed once avoids both. A product
with few rows waits on memory, so weights that fit fp16 are stored so, and multiplied in fp32.
"""

import ctypes
import os
import platform
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_IS_X86 = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
_FEW_QUERIES = 400
"""Up to here, plain products are faster on a processor than fused attention."""

if platform.libc_ver()[0] == "glibc":
    # By default glibc hands each large tensor back to the system, and faulting the next one in
    # takes a tenth to a fifth of a step. The options are M_MMAP_THRESHOLD and M_TRIM_THRESHOLD.
    ctypes.CDLL(None).mallopt(-3, 32 << 20)
    ctypes.CDLL(None).mallopt(-1, 256 << 20)

# oneDNN and torch each keep the code for 1,024 shapes, at up to a megabyte apiece. A batch of clips
# uses a few hundred. Both read their variable at the first product.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "384")


def _on_x86(tensor: Tensor) -> bool:
    return _IS_X86 and tensor.is_cpu


def _onednn(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


class _Packed:
    """A linear layer on x86, with its weights packed once. `halved` stores them in fp16."""

    def __init__(self, weight: Tensor, bias: Tensor | None, halved: bool) -> None:
        self.bias, self.halved = bias, halved
        if halved:
            self.weight = torch.ops.quantized.linear_prepack_fp16(weight.contiguous(), bias)
        else:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 256)

    def __call__(self, rows: Tensor) -> Tensor:
        if self.halved:
            return torch.ops.quantized.linear_dynamic_fp16(rows, self.weight)
        return _onednn(rows, self.weight, self.bias)

    @cached_property
    def transposed(self) -> "_Packed":
        if self.halved:
            return _Packed(torch.ops.quantized.linear_unpack_fp16(self.weight)[0].T, None, True)
        return _Packed(self.weight.to_dense().T, None, False)


def _fits_fp16(weight: Tensor) -> bool:
    """OpenAI's weights were released in fp16. Scaling one down can lose what fp32 rounds off."""
    if weight.dtype != torch.float32 or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return False
    return all((part.half() - part).abs().max() <= 2**-25 for part in weight.split(1024))


class Dense(nn.Module):
    """A linear layer that passes gradients to its input only."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        weight = weight.detach().to(dtype)
        bias = None if bias is None else bias.detach().to(dtype, copy=True)
        self.product: Callable[[Tensor], Tensor] = (
            _Packed(weight, bias, _fits_fp16(weight))
            if _on_x86(weight)
            else partial(F.linear, weight=weight, bias=bias)
        )

    def forward(self, rows: Tensor) -> Tensor:
        if rows.requires_grad and _on_x86(rows):
            return _PackedGradient.apply(rows, self.product)
        return self.product(rows)


class _PackedGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: _Packed) -> Tensor:
        ctx.layer = layer
        return layer(rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.transposed(gradient), None


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None) -> Tensor:
    """Attention over `(batch, heads, positions, width)`, with queries already scaled.

    `bias`, of `(batch, positions)`, is added to each key's logit.
    """
    mask = None if bias is None else bias[:, None, None]
    if query.is_cpu and (query.dtype != torch.float32 or query.shape[2] <= _FEW_QUERIES):
        scores = query @ key.mT
        return (scores if mask is None else scores + mask).softmax(-1) @ value
    if _on_x86(query) and _HAS_AVX512 and mask is None and not torch.is_grad_enabled():
        heads = zip(*(part.contiguous().flatten(0, 1) for part in (query, key, value)), strict=True)
        heard = [_onednn(_onednn(q, k).softmax(-1), v.T) for q, k, v in heads]
        return torch.stack(heard).unflatten(0, query.shape[:2])
    return F.scaled_dot_product_attention(query, key, value, mask, scale=1)


def convolution(layer: nn.Conv1d, dtype: torch.dtype) -> Dense:
    """The layer as a product with the rows of `windows`."""
    return Dense(layer.weight.transpose(1, 2).flatten(1), layer.bias, dtype)


def windows(frames: Tensor, size: int, stride: int) -> Tensor:
    """`(..., frames, channels)` as one row for each position of a convolution."""
    return _Windows.apply(frames, size, stride)


class _Windows(torch.autograd.Function):
    """Autograd would fill a tensor of zeros for each tap, where one does for all."""

    @staticmethod
    def forward(ctx: Any, frames: Tensor, size: int, stride: int) -> Tensor:
        ctx.shape, ctx.size, ctx.stride = frames.shape, size, stride
        return frames.unfold(-2, size, stride).mT.flatten(-2).contiguous()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        total = gradient.new_zeros(ctx.shape)
        for tap, part in enumerate(gradient.chunk(ctx.size, dim=-1)):
            total[..., tap :: ctx.stride, :][..., : part.shape[-2], :] += part
        return total, None, None
