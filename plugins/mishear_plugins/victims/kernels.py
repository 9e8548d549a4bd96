"""Matrix products for frozen models.

On x86, torch sends fp32 products to MKL, which runs at under half speed on AMD processors, and it
reorders bf16 weights at every call. Calling oneDNN with weights packed once avoids both.
"""

import ctypes
import os
import platform
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")

if platform.libc_ver()[0] == "glibc":
    # By default glibc hands each large tensor back to the system, and faulting the next one in
    # takes a tenth to a fifth of a step. The options are M_MMAP_THRESHOLD and M_TRIM_THRESHOLD.
    ctypes.CDLL(None).mallopt(-3, 32 << 20)
    ctypes.CDLL(None).mallopt(-1, 256 << 20)

# oneDNN and torch each keep the code for 1,024 shapes, at up to a megabyte apiece. A batch of clips
# uses a few hundred. Both read their variable at the first product.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "384")


def _uses_onednn(tensor: Tensor) -> bool:
    return _HAS_ONEDNN and tensor.is_cpu


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


def _pack(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 256)


class Dense(nn.Module):
    """A linear layer that passes gradients to its input only."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        weight = weight.detach().to(dtype)
        self.forward_weight = _pack(weight) if _uses_onednn(weight) else weight
        self.offset = None if bias is None else bias.detach().to(dtype, copy=True)

    @cached_property
    def backward_weight(self) -> Tensor:
        return _pack(self.forward_weight.to_dense().T)

    def forward(self, rows: Tensor) -> Tensor:
        if not _uses_onednn(rows):
            return F.linear(rows, self.forward_weight, self.offset)
        if rows.requires_grad:
            return _DenseGradient.apply(rows, self)
        return _linear(rows, self.forward_weight, self.offset)


class _DenseGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: Dense) -> Tensor:
        ctx.layer = layer
        return _linear(rows, layer.forward_weight, layer.offset)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _linear(gradient, ctx.layer.backward_weight), None


class _Product(torch.autograd.Function):
    """`left @ right.T + bias`, with gradients for both matrices."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(left, right)
        return _linear(left, right, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        left, right = ctx.saved_tensors
        # A weight with gaps between its rows falls to a kernel a thousand times slower.
        gradient = gradient.contiguous()
        return _linear(gradient, right.T), _linear(left.T, gradient.T).T, None


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None) -> Tensor:
    """Attention over `(batch, heads, positions, width)`, with queries already scaled.

    `bias`, of `(batch, positions)`, is added to each key's logit.
    """
    mask = None if bias is None else bias[:, None, None]
    if not _uses_onednn(query):
        return F.scaled_dot_product_attention(query, key, value, mask, scale=1)
    if query.dtype != torch.float32:
        scores = query @ key.mT
        return (scores if mask is None else scores + mask).softmax(-1) @ value
    product = _Product.apply if query.requires_grad or key.requires_grad else _linear
    heads = zip(*(part.contiguous().flatten(0, 1) for part in (query, key, value)), strict=True)
    heard = [
        product(product(q, k, offsets).softmax(-1), v.T, None)
        for index, (q, k, v) in enumerate(heads)
        for offsets in [None if bias is None else bias[index // query.shape[1]]]
    ]
    return torch.stack(heard).unflatten(0, query.shape[:2])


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
