"""The ways to find a direction through a defense, and which of them a defense calls for."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mishear import Fidelity, Loss, Pipeline, Threat, generator
from mishear.records import Gradient, Method
from mishear_plugins.attacks._recipes import UNIT
from mishear_plugins.attacks.targeted._targeting import ClipTrack, Targeting

if TYPE_CHECKING:
    from torch import Tensor

AVERAGED_DRAWS = 4
_PROBE = 64 * UNIT


def methods_for(threat: Threat, clip: Tensor, lacks_gradient: bool) -> list[Method]:
    """Those that differ on this defense. `averaged` is left for a clip that resists them."""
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


@dataclass(kw_only=True)
class MethodTrack(ClipTrack):
    method: Method
    gradient: Gradient
    """Through the defense, for the methods that take one."""


class Following(Targeting[MethodTrack]):
    """Each track follows its own method. Its margin is always that through the real defense."""

    def batch_key(self, track: MethodTrack) -> Hashable:
        return track.method, track.gradient, track.leeway

    def loss_of(
        self, audio: list[Tensor], targets: list[str], like: MethodTrack, step: int
    ) -> Loss:
        import torch

        threat = replace(self.threat, gradient=like.gradient, leeway=like.leeway)

        def loss(clips: Sequence[Tensor], threat: Threat = threat) -> Loss:
            return threat.loss(clips, targets * (len(clips) // len(audio)), Fidelity.FAST, step)

        if like.method == "averaged":
            each = loss(audio * AVERAGED_DRAWS)
            return Loss(*(x.view(AVERAGED_DRAWS, -1).mean(0) for x in (each.value, each.margin)))
        if like.method == "transfer":
            undefended = loss(audio, replace(threat, pipeline=Pipeline(threat.victim)))
            return Loss(undefended.value, loss([clip.detach() for clip in audio]).margin)
        if like.method == "black-box":
            # Two values of the loss along a random direction stand for a gradient (Spall 1992).
            draws = (generator(threat.seed, "probe", step) for _ in audio)
            pairs = [
                (clip, clip.new_tensor(draw.choice([-_PROBE, _PROBE], len(clip))))
                for clip, draw in zip(audio, draws, strict=True)
            ]
            ahead, behind = (loss([x.detach() + way * p for x, p in pairs]) for way in (1, -1))
            along = torch.stack([(clip - clip.detach()) @ probe for clip, probe in pairs])
            value = ahead.value + (ahead.value - behind.value) * along
            return Loss(value, (ahead.margin + behind.margin) / 2)
        return loss(audio)


def _pullback(threat: Threat, clip: Tensor) -> Tensor:
    """The gradient of one fixed function of all that the victim is given."""
    import torch

    source = clip.detach().requires_grad_()
    with torch.enable_grad():
        signals = torch.cat(threat.signals(source))
    return torch.autograd.grad(signals, source, torch.arange(len(signals)).to(clip).sin())[0]
