"""The way from a clip to all that the victim is asked to transcribe."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from mishear.audio import FULL_SCALE
from mishear.contracts.defense import Defense, with_gradient_of
from mishear.contracts.detector import Detector
from mishear.contracts.plugin import Plugin
from mishear.contracts.victim import Victim
from mishear.errors import MishearError
from mishear.records import Gradient
from mishear.registry import Choice, load

if TYPE_CHECKING:
    from torch import Tensor


def on_grid(audio: Tensor) -> Tensor:
    """Rounded and clipped as a 16-bit file would be. Gradients pass straight through."""
    rounded = (audio.detach() * FULL_SCALE).round().clamp(-FULL_SCALE, FULL_SCALE - 1)
    return with_gradient_of(audio, rounded / FULL_SCALE)


@dataclass(frozen=True)
class Pipeline:
    victim: Victim
    defense: Defense | None = None
    detector: Detector | None = None

    @classmethod
    def of(
        cls, victim: Choice, defense: Choice | None = None, detector: Choice | None = None
    ) -> Pipeline:
        return cls(
            load("victim", victim),
            None if defense is None else load("defense", defense),
            None if detector is None else load("detector", detector),
        )

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        """The victim first."""
        return tuple(filter(None, [self.victim, self.defense, self.detector]))

    def target(self, target: str, signal: int) -> str:
        """What one of the `signals` must say for an attack on `target` to pass unnoticed."""
        return self.detector.view_target(target, signal - 1) if self.detector and signal else target

    def signals(self, audio: Tensor, gradient: Gradient = "own") -> list[Tensor]:
        """The clip as 16-bit audio after the defense, then each of the detector's views of that."""
        from mishear.attacking.gradients import through

        audio = on_grid(_checked(audio, "the audio"))
        if self.defense:
            (audio,) = through(self._defend, audio, gradient)
        return [audio, *through(self._views, audio, gradient)] if self.detector else [audio]

    def lacks_gradient(self, audio: Tensor) -> bool:
        from mishear.attacking.gradients import is_missing

        stages = [(self.defense, self._defend), (self.detector, self._views)]
        transforms = [transform for plugin, transform in stages if plugin]
        # A chain bridges a link that has no gradient, so the whole would not show it.
        transforms += [partial(_alone, link) for link in _links_in(self.plugins[1:])]
        return any(is_missing(transform, audio) for transform in transforms)

    def _defend(self, audio: Tensor) -> list[Tensor]:
        assert self.defense
        shape, defended = (
            audio.shape,
            _checked(self.defense(audio), f"the output of {self.defense}"),
        )
        if defended.shape != shape:
            raise MishearError(
                f"{self.defense} turned {shape[0]} samples into shape "
                f"{tuple(defended.shape)}; a defense must keep a clip's length"
            )
        return [defended]

    def _views(self, audio: Tensor) -> list[Tensor]:
        assert self.detector
        return [_checked(view, f"a view of {self.detector}") for view in self.detector.views(audio)]


def _links_in(plugins: Sequence[Plugin]) -> Iterator[Defense]:
    from mishear.contracts.chain import Chain

    for plugin in plugins:
        if isinstance(plugin, Chain):
            yield from plugin.links
        yield from _links_in(plugin.parts())


def _alone(defense: Defense, audio: Tensor) -> list[Tensor]:
    return [defense(audio)]


def _checked(audio: Tensor, what: str) -> Tensor:
    import torch

    if not (isinstance(audio, torch.Tensor) and audio.is_floating_point()):
        kind = audio.dtype if isinstance(audio, torch.Tensor) else type(audio).__name__
        raise MishearError(f"{what} must be a tensor of floats, not {kind}")
    # A model transcribes NaN as nothing, which would count as a successful mute.
    if not audio.isfinite().all():
        raise MishearError(f"{what} holds NaN or infinity")
    return audio.float()
