"""The judge: 16-bit audio through the defense to the victim's real decoder."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from mishear import audio
from mishear.attacking.pipeline import Pipeline
from mishear.audio import Audio
from mishear.audio.recording import Recording, as_audio, check_is_list
from mishear.cache.store import subkey
from mishear.contracts.victim import Transcript, Victim
from mishear.defaults import DEFAULT_VICTIM
from mishear.errors import MishearError
from mishear.execution.hardware import full_precision, repeatable
from mishear.execution.resources import Resources
from mishear.records import Hearing
from mishear.registry import Choice
from mishear.seeds import seeded

if TYPE_CHECKING:
    from torch import Tensor

BATCH = 16
_TRANSCRIPT = TypeAdapter(Transcript)


@dataclass(frozen=True)
class Judge:
    pipeline: Pipeline
    resources: Resources
    seed: int = 0

    def hear(self, clips: Sequence[Audio]) -> list[Hearing]:
        batches = (clips[start : start + BATCH] for start in range(0, len(clips), BATCH))
        with repeatable(self.resources.device), full_precision(self.resources.device):
            return [hearing for batch in batches for hearing in self._hear(batch)]

    def text(self, clip: Audio) -> str:
        """The victim's transcript of audio that is too long to copy. The victim may change it."""
        import torch

        device = self.resources.device
        with repeatable(device), full_precision(device):
            return _decode(self.pipeline.victim, [torch.from_numpy(clip).to(device)])[0].text

    def _hear(self, clips: Sequence[Audio]) -> list[Hearing]:
        groups = []
        for clip in clips:
            with seeded("judge", self.seed, audio.digest(clip)):
                groups.append(self.pipeline.signals(self.resources.tensor(clip)))
        heard = iter(self._transcribe([signal.detach() for group in groups for signal in group]))
        hearings = []
        for group in groups:
            main, *others = (next(heard) for _ in group)
            views = tuple(other.text for other in others)
            score = self.score(group[0], main.text, views)
            hearings.append(Hearing(text=main.text, stopped=main.stopped, views=views, score=score))
        return hearings

    def score(self, signal: Tensor, text: str, views: tuple[str, ...]) -> float | None:
        if not self.pipeline.detector:
            return None
        with seeded("score", self.seed, _content(signal)):
            return self.pipeline.score(signal, text, views)

    def _transcribe(self, signals: list[Tensor]) -> list[Transcript]:
        victim, contents = self.pipeline.victim, [_content(signal) for signal in signals]
        distinct = dict(zip(contents, signals, strict=True))
        key, unique = self.resources.key("transcript", victim), list(distinct.values())

        def decode(places: list[int]) -> list[bytes]:
            transcripts = _decode(victim, [unique[place].clone() for place in places])
            return [_TRANSCRIPT.dump_json(transcript) for transcript in transcripts]

        entries = self.resources.store.once_each([subkey(key, c) for c in distinct], decode)
        known = dict(zip(distinct, map(_TRANSCRIPT.validate_json, entries), strict=True))
        return [known[content] for content in contents]


def _content(signal: Tensor) -> str:
    return hashlib.sha256(signal.detach().cpu().numpy().tobytes()).hexdigest()


def _decode(victim: Victim, signals: list[Tensor]) -> list[Transcript]:
    transcripts = victim.transcribe(signals)
    if len(transcripts) != len(signals) or not all(isinstance(t, Transcript) for t in transcripts):
        raise MishearError(f"{victim} must return one Transcript for each clip")
    return transcripts


def transcribe(
    victim: Choice = DEFAULT_VICTIM,
    clips: Sequence[Recording] = (),
    defense: Choice | None = None,
    device: str | None = None,
) -> list[Transcript]:
    """What the judge hears. Nothing is stored."""
    check_is_list(clips)
    judge = Judge(Pipeline.of(victim, defense), Resources(device, remembers=False))
    return [Transcript(h.text, h.stopped) for h in judge.hear([as_audio(clip) for clip in clips])]
