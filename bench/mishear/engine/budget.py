"""Holds every attack to its budget, whatever it proposes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mishear.audio import FULL_SCALE, Audio, digest, floor_to_grid, on_grid
from mishear.contracts.attack import Attack
from mishear.errors import MishearError
from mishear.seeds import seeded

if TYPE_CHECKING:
    from torch import Tensor


def within(perturbation: np.ndarray, eps: float) -> Audio:
    """On the 16-bit grid, where rounding cannot carry it past `eps`."""
    limit = round(floor_to_grid(eps) * FULL_SCALE)
    steps = np.rint(perturbation * FULL_SCALE).clip(-limit, limit)
    return (steps / FULL_SCALE).astype(np.float32)


def accepted(attack: Attack, proposal: Tensor, clean: Audio | None = None) -> Audio:
    """`clean` is the one clip that the proposal is for, if it is for only one."""
    import torch

    samples = None if clean is None else len(clean)
    perturbation = torch.as_tensor(proposal).detach().cpu().float().numpy()
    if perturbation.ndim != 1 or not perturbation.size or samples not in (None, len(perturbation)):
        wanted = f"{samples} samples" if samples else "one channel"
        raise MishearError(f"{attack} returned shape {perturbation.shape}, not {wanted}")
    if not np.isfinite(perturbation).all():
        raise MishearError(f"{attack} returned NaN or infinity")
    if clean is not None:
        # The attacker tested the rounded sum. Rounding the proposal alone differs from that in a
        # few samples, which is enough for a codec or a vocoder to undo a narrow success.
        perturbation = np.rint((clean + perturbation) * FULL_SCALE) / FULL_SCALE - clean
    return within(perturbation, attack.eps)


def rescaled(perturbation: Audio, peak: float) -> Audio:
    return within(perturbation * (peak / (np.abs(perturbation).max() or 1)), peak)


def added(clean: Audio, perturbation: Audio) -> tuple[Audio, Audio]:
    """The attacked clip, and what is left of the perturbation once that is clipped."""
    attacked = on_grid(clean + perturbation)
    return attacked, attacked - clean


def applied(attack: Attack, clean: Audio, perturbation: Audio, seed: int) -> tuple[Audio, Audio]:
    """As `added`, for an attack that may also make room in the clip."""
    import torch

    speech, pattern = torch.tensor(clean), torch.tensor(perturbation)

    def apply(pattern: Tensor) -> Tensor:
        # An attack that places its pattern at random must do so alike both times, and in each run.
        with seeded("apply", seed, digest(clean)):
            return attack.apply(pattern, speech.clone())

    spaced, proposal = apply(torch.zeros_like(pattern)), apply(pattern)
    if proposal.shape != spaced.shape or not torch.equal(spaced[spaced != 0], speech[speech != 0]):
        raise MishearError(f"{attack} changes the clip by more than its perturbation")
    attacked, change = added(spaced.numpy(), accepted(attack, proposal - spaced))
    return attacked, np.trim_zeros(change)
