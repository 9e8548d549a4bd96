"""Decodes each clip once, and keeps its audio while there is room."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mishear.audio import FULL_SCALE, Audio, digest, to_pcm16
from mishear.corpus import Clip, Corpus
from mishear.errors import MishearError
from mishear.files import file_stamp
from mishear.records import Split

KEPT_BYTES = 256 * 2**20
"""Over two hours of speech."""


@dataclass(frozen=True)
class DecodedClip:
    clip: Clip
    digest: str
    samples: int
    load: Callable[[], Audio]

    @classmethod
    def of(cls, audio: Audio) -> "DecodedClip":
        """A recording from outside any corpus."""
        return cls(Clip(name := digest(audio), None, None, ""), name, len(audio), audio.copy)


class Decoder:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._clips: dict[str, tuple[object, DecodedClip]] = {}
        self._audio: dict[str, np.ndarray] = {}
        self._bytes = 0

    def split(self, name: Split, count: int) -> list[DecodedClip]:
        """A clip whose file has changed is decoded again."""
        self.corpus.survey.on_decode = self._add
        try:
            clips = self.corpus.split(name, count) if count else ()
        finally:
            self.corpus.survey.on_decode = None
        for clip in clips:
            if clip.id not in self._clips or self._clips[clip.id][0] != _stamp(clip):
                self._add(clip, clip.load())
        return [self._clips[clip.id][1] for clip in clips]

    def _add(self, clip: Clip, audio: Audio) -> None:
        name = digest(audio)
        decoded = DecodedClip(clip, name, len(audio), partial(self._load, clip, name))
        self._clips[clip.id] = _stamp(clip), decoded
        if name not in self._audio:
            self._audio[name] = samples = to_pcm16(audio)
            self._bytes += samples.nbytes
        while self._bytes > KEPT_BYTES:
            self._bytes -= self._audio.pop(next(iter(self._audio))).nbytes

    def _load(self, clip: Clip, name: str) -> Audio:
        if (samples := self._audio.get(name)) is not None:
            return np.divide(samples, FULL_SCALE, dtype=np.float32)
        if digest(audio := clip.load()) != name:
            raise MishearError(f"the audio of clip {clip.id} changed during the run")
        return audio


def _stamp(clip: Clip) -> object:
    with suppress(OSError):  # Loading it names the cause.
        return file_stamp(Path(clip.path))
    return None
