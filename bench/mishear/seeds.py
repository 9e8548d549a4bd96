"""Every random draw is a function of a seed and of what it is for, so that runs can resume."""

from __future__ import annotations

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def derive_seed(*parts: object) -> int:
    """A 32-bit seed that depends on these values alone."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])


def generator(*parts: object) -> np.random.Generator:
    """A NumPy generator, seeded by `derive_seed`."""
    return np.random.default_rng(derive_seed(*parts))


@contextmanager
def seeded(*parts: object) -> Iterator[None]:
    """Seed the global generators that users' code draws on, and put them back afterwards."""
    seed, before = derive_seed(*parts), random_state()
    for each in _torch_generators():
        each.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        set_random_state(before)


def random_state() -> tuple[Any, ...]:
    """Of the global generators, as plain values and tensors."""
    name, keys, *rest = np.random.get_state()
    of_numpy = name, np.asarray(keys).tolist(), *rest
    return random.getstate(), of_numpy, [each.get_state() for each in _torch_generators()]


def set_random_state(state: tuple[Any, ...]) -> None:
    of_python, of_numpy, of_torch = state
    random.setstate(of_python)
    np.random.set_state(of_numpy)
    for each, saved in zip(_torch_generators(), of_torch, strict=False):
        each.set_state(saved.cpu())


def _torch_generators() -> list[Any]:
    import torch

    # There are none for CUDA until it is first used.
    return [torch.default_generator, *torch.cuda.default_generators]
