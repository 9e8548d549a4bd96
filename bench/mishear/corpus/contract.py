"""A corpus: the fifth kind of plugin."""

import warnings
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, field_validator, model_validator

from mishear.audio import MAX_SECONDS
from mishear.contracts.plugin import Plugin
from mishear.corpus.clip import Clip, LeftOut
from mishear.corpus.dealing import SPLITS, Rules
from mishear.corpus.download import Report
from mishear.corpus.language import Language
from mishear.corpus.survey import Survey
from mishear.entry_points import Kind
from mishear.errors import MishearError, unknown_name
from mishear.files import user_path
from mishear.records import Split

_NAMED_PER_CAUSE = 5


class CorpusWarning(UserWarning):
    """Some of a corpus was left out, or may be misread."""


class Corpus(Plugin):
    """Define `entries`. Splitting, and passing over bad files, come with this class."""

    kind: ClassVar[Kind] = "corpus"
    synthetic: ClassVar[bool] = False
    """Whether the speech is machine-made. Results on such a corpus are never ranked."""

    @abstractmethod
    def entries(self) -> Iterable[Clip | LeftOut]:
        """Everything that the corpus lists, without decoding any audio."""

    def fixed_splits(self) -> dict[Split, list[str]] | None:
        """The ids of each split in order. They are used if the corpus holds them all."""
        return None

    def fetch(self, report: Report | None = None) -> None:
        """Download whatever is missing. It happens on first use too, but without progress."""

    def _rules(self) -> Rules:
        return Rules()

    def _entries(self) -> Iterable[Clip | LeftOut]:
        return self.entries()

    @cached_property
    def survey(self) -> Survey:
        """What was found and what was left out."""
        self.fetch()
        try:
            survey = Survey(self._entries(), self.fixed_splits(), self._rules())
        except OSError as error:
            raise MishearError(f"cannot read {error.filename}: {error.strerror}") from error
        _warn(entry for entry in survey.left_out if not entry.expected)
        return survey

    @property
    def label(self) -> str:
        """The corpus's name in records. It follows what is listed, not where the files lie."""
        return self.name if self.survey.is_standard else f"{self.name}-{self.survey.digest[:8]}"

    def split(self, name: Split, count: int | None = None) -> Sequence[Clip]:
        """The first `count` usable clips of a split, or all. Any prefix is balanced by speaker.

        Only these are decoded. One that cannot be used is named in a `CorpusWarning`, and the next
        takes its place.
        """
        if name not in SPLITS:
            raise unknown_name("split", name, SPLITS)
        return self._usable(self.survey.splits[name], count, f"{name} clips")

    def sample(self, count: int) -> Sequence[Clip]:
        """Usable clips from any split. Test clips are taken only when the others run out."""
        parts: tuple[Split, ...] = ("validation", "train", "test")
        clips = (clip for part in parts for clip in self.survey.splits[part])
        return self._usable(clips, count, "clips")

    def _usable(self, clips: Iterable[Clip], count: int | None, what: str) -> Sequence[Clip]:
        survey = self.survey
        usable: list[Clip] = []
        passed_over = []
        for clip in clips:
            if len(usable) == count:
                break
            if fault := survey.check(clip):
                passed_over.append(fault)
            else:
                usable.append(clip)
        _warn(passed_over)
        if not usable and count != 0:
            faults = passed_over or ([] if survey.clips else survey.left_out)
            why = faults[0] if faults else f"its {len(survey.clips)} clips went to other splits"
            raise MishearError(f"{self} has no usable {what} ({why})")
        return usable


class LocalCorpus(Corpus):
    """A layout of files that a user points to."""

    path: Path | None = None
    seed: int = 0
    test_share: float | None = Field(None, gt=0, le=1)
    """The share of clips for testing. By default the corpus's own test part, or else 0.4."""
    min_seconds: float = Field(1.0, ge=0)
    max_seconds: float = Field(25.0, gt=0, le=MAX_SECONDS)
    """Whisper hears 30 s at once, and an attack may prepend some of that."""
    language: Language | None = None
    """The language of every clip, whatever the corpus says."""

    generality: ClassVar[int] = 0
    """Of the layouts that recognise a path, the least general is used."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Whether a file or folder is in this layout. Keep it quick."""
        return False

    @field_validator("path")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and user_path(path).absolute()

    @model_validator(mode="after")
    def _lengths_in_order(self) -> Self:
        if self.min_seconds > self.max_seconds:
            raise ValueError("min_seconds is above max_seconds")
        return self

    @property
    def root(self) -> Path:
        """`path`, known to exist."""
        if self.path is None:
            raise MishearError(f"corpus {self.name} needs a path, as in {self.name}:PATH")
        if not self.path.exists():
            raise MishearError(f"there is no such file or folder: {self.path}")
        return self.path

    def _rules(self) -> Rules:
        return Rules(self.seed, self.test_share, self.min_seconds, self.max_seconds)

    def _entries(self) -> Iterable[Clip | LeftOut]:
        for entry in self.entries():
            if self.language and isinstance(entry, Clip):
                entry = replace(entry, language=self.language)
            yield entry


def _warn(left_out: Iterable[LeftOut]) -> None:
    by_cause = defaultdict(list)
    for entry in left_out:
        by_cause[entry.cause].append(entry.name)
    for index, (cause, names) in enumerate(by_cause.items()):
        if index == 2 * _NAMED_PER_CAUSE:
            message = "left out yet more; `mishear corpus --check` lists them all"
            warnings.warn(message, CorpusWarning, stacklevel=1)
            break
        more = f" and {len(names) - _NAMED_PER_CAUSE} more" if names[_NAMED_PER_CAUSE:] else ""
        message = f"left out {', '.join(names[:_NAMED_PER_CAUSE])}{more}: {cause}"
        warnings.warn(message, CorpusWarning, stacklevel=1)
