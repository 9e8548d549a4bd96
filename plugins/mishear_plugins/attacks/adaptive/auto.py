"""The automatic adaptive attack, after Athalye et al. (2018) and Tramèr et al. (2020)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from pydantic import PositiveInt

from mishear import SearchAttack, Threat, derive_seed
from mishear.audio import floor_to_grid
from mishear.records import Method, Search
from mishear_plugins.attacks.adaptive.hunt import Hunt
from mishear_plugins.attacks.adaptive.rounds import Round, play

if TYPE_CHECKING:
    from torch import Tensor


class Auto(SearchAttack):
    """Find the smallest perturbation that reaches the target unnoticed, whatever the defense."""

    eps: float = 0.125
    """The largest bound that is tried."""
    steps: PositiveInt = 300
    """For each clip, after every method has had a short trial. It stops sooner when stuck."""

    def search(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[tuple[Tensor, Search]]:
        blind = [threat.lacks_gradient(clip) for clip in audio]
        # Off the 16-bit grid, a success at the bound would round to over it, and be dropped.
        eps = floor_to_grid(self.eps)
        hunts = [
            Hunt(clip, _methods(threat, clip, lacks), threat.is_random(clip), eps, self.steps)
            for clip, lacks in zip(audio, blind, strict=True)
        ]
        plans = [hunt.rounds() for hunt in hunts]
        expected = max(hunt.expected_steps for hunt in hunts)
        for number in count(1):
            alike: dict[Round, list[int]] = defaultdict(list)
            for index, plan in enumerate(plans):
                if wanted := next(plan, None):
                    alike[wanted].append(index)
            if not alike:
                break
            taken = max(sum(attempt.steps for attempt in hunt.attempts) for hunt in hunts)
            threat.progress.overall = taken, expected
            fresh = replace(threat, seed=derive_seed(threat.seed, number))
            for wanted, group in alike.items():
                task = [audio[i] for i in group], [targets[i] for i in group]
                ended = play(wanted, [hunts[i].track for i in group], *task, fresh, number)
                for index, track in zip(group, ended, strict=True):
                    hunts[index].track = track
        return [
            (hunt.result, Search(attempts=tuple(hunt.attempts), zero_gradient=lacks))
            for hunt, lacks in zip(hunts, blind, strict=True)
        ]


def _methods(threat: Threat, clip: Tensor, lacks_gradient: bool) -> list[Method]:
    """Those that differ on this defense."""
    if not threat.adaptive:
        return ["own"]
    methods: list[Method] = ["own", "straight-through", "spectral", "transfer", "black-box"]
    own, identity = (
        _pullback(replace(threat, gradient=gradient), clip)
        for gradient in ("own", "straight-through")
    )
    if not own.isfinite().all():
        methods.remove("own")
    elif own.allclose(identity, atol=1e-4):
        methods.remove("own" if lacks_gradient else "straight-through")
    return methods


def _pullback(threat: Threat, clip: Tensor) -> Tensor:
    """The gradient of one fixed function of all that the victim is given."""
    import torch

    source = clip.detach().requires_grad_()
    with torch.enable_grad():
        signals = torch.cat(threat.signals(source))
    return torch.autograd.grad(signals, source, torch.arange(len(signals)).to(clip).sin())[0]
