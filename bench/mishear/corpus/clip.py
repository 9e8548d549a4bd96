"""The entries of a corpus."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mishear import audio

Part = Literal["train", "validation", "test"]


@dataclass(frozen=True, slots=True)
class Clip:
    """One utterance. It says where its audio is, and holds none."""

    id: str
    """Unique in its corpus. It goes into records, so it holds no absolute path."""
    reference: str | None
    """Empty if nothing is said, and None if it was not transcribed."""
    speaker: str | None
    path: str | Path
    start: float | None = None
    end: float | None = None
    """These two are in seconds, for a clip that is part of a longer recording."""
    part: Part | None = None
    """Where the corpus's own makers put it."""
    language: str | None = None
    """A lower-case code without a region, such as `en`, where the corpus knows it."""
    channel: int | None = None
    """Counted from 0. Without it, channels are averaged."""

    def load(self) -> audio.Audio:
        return audio.read(self.path, self.start, self.end, channel=self.channel)


@dataclass(frozen=True, slots=True)
class LeftOut:
    """An entry that cannot be used."""

    name: str
    """Enough to find it: an id, a file, or a file and line."""
    cause: str
    expected: bool = False
    """True for what a sound corpus also has, such as a gap between segments. No run warns of it."""

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"
