"""The way from a clip to all that the victim is asked to transcribe."""

from __future__ import annotations

import math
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
from mishear.seeds import seeded

if TYPE_CHECKING:
    from torch import Tensor

_TRIES = 16
# A filter can overshoot full scale. Far past it, the unit must be another.
_OVERSHOOT = 4


def on_grid(audio: Tensor) -> Tensor:
    """Rounded and clipped as a 16-bit file would be. Gradients pass straight through."""
    rounded = (audio.detach() * FULL_SCALE).round().clamp(-FULL_SCALE, FULL_SCALE - 1)
    return with_gradient_of(audio, rounded / FULL_SCALE)


@dataclass(frozen=True)
class Pipeline:
    """A victim, with the defense in front of it and the detector beside it."""

    victim: Victim
    defense: Defense | None = None
    detector: Detector | None = None

    @classmethod
    def of(
        cls, victim: Choice, defense: Choice | None = None, detector: Choice | None = None
    ) -> Pipeline:
        """From SPECs, plugins or plain functions."""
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

        audio = on_grid(_checked(audio, "the audio", math.inf))
        if self.defense:
            (audio,) = through(self._defend, audio, gradient)
        return [audio, *through(self._views, audio, gradient)] if self.detector else [audio]

    def score(self, audio: Tensor, text: str, views: Sequence[str]) -> float:
        """The detector's, of audio as the victim is given it."""
        assert self.detector
        score = float(self.detector.score(audio, text, views))
        # NaN is under no threshold, so it would pass for a catch.
        if not math.isfinite(score):
            raise MishearError(f"{self.detector} gave the score {score}")
        return score

    def is_random(self, audio: Tensor) -> bool:
        """Whether the defense, the views or the score vary from draw to draw. It tries them."""

        def draw(number: int) -> tuple[list[bytes], float | None]:
            with seeded("is random", number):
                heard, *views = signals = self.signals(audio.detach())
                samples = [signal.numpy(force=True).tobytes() for signal in signals]
                texts = "one two three", ("one two",) * len(views)
                return samples, self.score(heard, *texts) if self.detector else None

        first = draw(0)
        return any(draw(number) != first for number in range(1, _TRIES))

    def lacks_gradient(self, audio: Tensor) -> bool:
        """Whether the defense, a view or a chain's link has none of its own here, or only zeros."""
        from mishear.attacking.gradients import is_missing

        stages = [(self.defense, self._defend), (self.detector, self._views)]
        transforms = [transform for plugin, transform in stages if plugin]
        # A chain bridges a link that has no gradient, so the whole would not show it.
        transforms += [partial(_alone, link) for link in _links_in(self.plugins[1:])]
        return any(is_missing(transform, audio) for transform in transforms)

    def _defend(self, audio: Tensor) -> list[Tensor]:
        assert self.defense
        shape = audio.shape
        defended = _checked(self.defense(audio), f"the output of {self.defense}")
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


def _checked(audio: Tensor, what: str, limit: float = _OVERSHOOT) -> Tensor:
    import torch

    if not (isinstance(audio, torch.Tensor) and audio.is_floating_point()):
        kind = audio.dtype if isinstance(audio, torch.Tensor) else type(audio).__name__
        raise MishearError(f"{what} must be a tensor of floats, not {kind}")
    # A model transcribes NaN as nothing, which would count as a successful mute.
    if not math.isfinite(peak := float(audio.detach().abs().max()) if audio.numel() else 0):
        raise MishearError(f"{what} holds NaN or infinity")
    if peak > limit:
        raise MishearError(f"{what} peaks at {peak:g}, but full scale is 1; is it in 16-bit units?")
    return audio.float()
