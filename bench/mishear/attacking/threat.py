"""What an attacker is up against, and may use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from mishear.attacking.checkpoints import Progress
from mishear.attacking.pipeline import Pipeline
from mishear.contracts.victim import Fidelity, Loss, Victim
from mishear.metrics import flagged, succeeded
from mishear.records import Gradient, Hearing
from mishear.seeds import derive_seed, seeded

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Threat:
    """The victim, with the defense and detector if the attack is adaptive.

    Losses add up over the clip and the detector's views of it, and success needs all of them: any
    attack that goes through these methods is WaveGuard's Algorithm 1. A random defense is drawn
    here from other seeds than the judge's.
    """

    pipeline: Pipeline
    gradient: Gradient = "own"
    seed: int = 0
    progress: Progress = field(default_factory=Progress)
    threshold: float | None = None
    """The detector's, where it is calibrated. A score up to it passes, whatever the views say."""
    language: str | None = None
    """By which the judge will compare texts."""
    leeway: float = 0
    """Added to the margins of the detector's views, where its threshold forgives a near miss."""

    @property
    def victim(self) -> Victim:
        return self.pipeline.victim

    @property
    def adaptive(self) -> bool:
        return bool(self.pipeline.defense or self.pipeline.detector)

    def loss(
        self, audio: Sequence[Tensor], targets: Sequence[str], fidelity: Fidelity, step: int
    ) -> Loss:
        def of_signals(signals: list[Tensor], owners: list[tuple[int, int]], seed: int) -> Loss:
            wanted = [self.pipeline.target(targets[clip], signal) for clip, signal in owners]
            return self.victim.loss(signals, wanted, fidelity=fidelity, seed=seed)

        return self._total(audio, step, of_signals)

    def stop_loss(
        self,
        audio: Sequence[Tensor],
        allowance: int,
        fidelity: Fidelity,
        step: int,
        bare_prompt: bool = False,
    ) -> Loss:
        def of_signals(signals: list[Tensor], _: list[tuple[int, int]], seed: int) -> Loss:
            return self.victim.stop_loss(
                signals, allowance, bare_prompt=bare_prompt, fidelity=fidelity, seed=seed
            )

        return self._total(audio, step, of_signals)

    def transcribe(self, audio: Sequence[Tensor], step: int = 0) -> list[list[str]]:
        """The real decoder's text for each clip, followed by that for each view."""
        signals = [self.signals(clip.detach(), "check", step) for clip in audio]
        heard = iter(self.victim.transcribe([signal for group in signals for signal in group]))
        return [[next(heard).text for _ in group] for group in signals]

    def reaches(
        self, audio: Tensor, target: str, step: int = 0, clean: Tensor | None = None
    ) -> bool:
        """Whether the real decoder writes the target, unnoticed.

        The empty target is silence: no text or, given the `clean` clip, the loss of its words.
        """
        signals = self.signals(audio.detach(), "check", step)

        @cache
        def text(index: int) -> str:
            return self.victim.transcribe([signals[index]])[0].text

        def on_target(index: int) -> bool:
            if wanted := self.pipeline.target(target, index):
                return succeeded("target", text(index), wanted, language=self.language)
            before = None
            if clean is not None and text(index).strip():
                before = self.victim.transcribe([self.signals(clean, "check", step)[index]])[0].text
            return succeeded("silence", text(index), None, before, self.language)

        views = range(1, len(signals))
        if self.pipeline.detector is None or self.threshold is None:
            # Views first: they are the likeliest to fail, which saves decoding the rest.
            return all(map(on_target, [*views, 0]))
        if not on_target(0):
            return False
        score = self.score(signals[0], text(0), tuple(map(text, views)), step)
        return not flagged(Hearing(text=text(0), score=score), self.threshold)

    def score(self, audio: Tensor, text: str, views: Sequence[str], step: int = 0) -> float:
        """The detector's, of audio as the victim is given it. A random one varies with `step`."""
        with seeded("attacker", "score", self.seed, step):
            return self.pipeline.score(audio, text, views)

    def is_random(self, audio: Tensor) -> bool:
        """Whether the defense or the detector varies from draw to draw."""
        return self.adaptive and self.pipeline.is_random(audio)

    def signals(self, audio: Tensor, *draw: object) -> list[Tensor]:
        """What the victim is given. A random defense is drawn anew for each value of `draw`."""
        if not self.adaptive:
            return self.pipeline.signals(audio)
        with seeded("attacker", self.seed, *draw):
            return self.pipeline.signals(audio, self.gradient)

    def lacks_gradient(self, audio: Tensor) -> bool:
        """Whether the defense, a view or a chain's link has none of its own here, or only zeros."""
        with seeded("attacker", self.seed):
            return self.pipeline.lacks_gradient(audio)

    def _total(
        self,
        audio: Sequence[Tensor],
        step: int,
        loss: Callable[[list[Tensor], list[tuple[int, int]], int], Loss],
    ) -> Loss:
        import torch

        groups = [self.signals(clip, "loss", step, place) for place, clip in enumerate(audio)]
        owners = [(clip, index) for clip, group in enumerate(groups) for index in range(len(group))]
        signals = [signal for group in groups for signal in group]
        each = loss(signals, owners, derive_seed(self.seed, step))
        sizes = [len(group) for group in groups]
        margins = each.margin + each.margin.new_tensor([self.leeway * (i > 0) for _, i in owners])
        return Loss(
            torch.stack([part.sum() for part in each.value.split(sizes)]),
            torch.stack([part.min() for part in margins.split(sizes)]),
        )
