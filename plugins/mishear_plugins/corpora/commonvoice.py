"""Mozilla Common Voice (Ardila et al. 2020, CC0): the 2017 release and all later ones."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mishear import MishearError
from mishear.corpus import Clip, LeftOut, LocalCorpus, Part, language_code
from mishear_plugins.corpora._clips import listed_clips
from mishear_plugins.corpora._listing import lines

_COLUMNS = {
    "audio": ["path", "filename"],
    "text": ["sentence", "text"],
    "speaker": ["client_id"],
    "language": ["locale"],
}
_PARTS: dict[str, Part] = {"train": "train", "dev": "validation", "test": "test"}


class CommonVoice(LocalCorpus):
    """One language of a Common Voice download. Only clips that listeners validated are used."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any(map(_is_common_voice, _lists(path)))

    def entries(self) -> Iterator[Clip | LeftOut]:
        root = self.root
        lists = _lists(root)
        if not lists:
            raise MishearError(f"{root} holds no validated.tsv, test.tsv or cv-valid-test.csv")
        for file, part in lists.items():
            # One mirror of the 2017 release has each folder inside another of the same name.
            bases = [root / "clips", root, root / file.stem]
            for entry in listed_clips(file, _COLUMNS, bases, part, required=["audio", "text"]):
                if isinstance(entry, Clip) and not entry.language:
                    entry = replace(entry, language=_language(file, entry))
                yield entry


def _language(file: Path, clip: Clip) -> str | None:
    """For the early releases, whose lists have no locale. That of 2017 is all English."""
    if file.suffix == ".csv":
        return "en"
    named = re.search(r"common_voice_([\w-]+)_\d+\.", clip.id)
    return language_code(named[1] if named else file.parent.name)


def _lists(folder: Path) -> dict[Path, Part | None]:
    for pattern in ("cv-valid-{}.csv", "{}.tsv"):
        named = {folder / pattern.format(name): part for name, part in _PARTS.items()}
        found: dict[Path, Part | None] = {file: named[file] for file in named if file.is_file()}
        if found:
            break
    validated = folder / "validated.tsv"
    # Small releases have the three lists with nothing under their headers.
    if validated.is_file() and sum(len(_head(file)) > 1 for file in found) < len(_PARTS):
        return {validated: None}
    return found


def _head(file: Path) -> list[str]:
    return list(islice(lines(file), 2))


def _is_common_voice(file: Path) -> bool:
    return any("up_votes" in header for header in _head(file)[:1])
