"""A folder of audio, with or without a transcript beside each file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from mishear import MishearError
from mishear.audio import SUFFIXES
from mishear.corpus import Clip, LeftOut, LocalCorpus
from mishear_plugins.corpora._listing import lines, part_of_folders, tidy

_TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".normalized.txt")
_LOSSLESS = (".wav", ".flac", ".sph", ".aif", ".aiff")
_OTHER_MEDIA = re.compile(
    r"\.(ac3|ape|au|caf|eac3|flv|gsm|m2ts|mp2|mpe?g|mts|mxf|pcm|raw|snd|ts|ulaw|vob|vox|w64|wv)$"
)


class Folder(LocalCorpus):
    """Every recording under a folder. `a.txt`, `a.wav.txt` or `a.lab` transcribes `a.wav`."""

    speakers: bool = False
    """Whether the folder that a file is in names its speaker."""

    generality: ClassVar[int] = 2

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.is_dir()

    def entries(self) -> Iterator[Clip | LeftOut]:
        root = self.root
        if not root.is_dir():
            raise MishearError(f"{root} is not a folder")
        unlisted: list[OSError] = []
        seen = {root.resolve()}
        for folder, inner, names in os.walk(root, onerror=unlisted.append, followlinks=True):
            # Links are followed, each to a folder that has not been seen.
            places = {Path(folder, name).resolve(): name for name in _shown(inner)[::-1]}
            inner[:] = sorted(name for place, name in places.items() if place not in seen)
            seen.update(places)
            yield from self._entries_in(Path(folder), _shown(names))
        for error in unlisted:
            yield LeftOut(error.filename, f"it cannot be listed: {error.strerror}")

    def _entries_in(self, folder: Path, names: list[str]) -> Iterator[Clip | LeftOut]:
        steps = folder.relative_to(self.root).parts
        prefix = "".join(f"{step}/" for step in steps)
        part = part_of_folders(steps)
        speaker = steps[-1] if self.speakers and steps else None
        # An exact name wins over one that differs in case, such as a.TXT.
        present = {name.lower(): name for name in names} | {name: name for name in names}
        used: set[str | None] = set()
        recordings: dict[str, str] = {}
        # Of a recording and its conversions, the lossless one comes first and is kept.
        for name in sorted(names, key=lambda name: not name.lower().endswith(_LOSSLESS)):
            stem, suffix = os.path.splitext(name)  # noqa: PTH122
            if suffix.lower() not in SUFFIXES:
                continue
            wanted = [f"{base}{end}" for base in (name, stem) for end in _TRANSCRIPT_SUFFIXES]
            found = filter(None, map(present.get, [*wanted, *map(str.lower, wanted)]))
            transcript = next(found, None)
            used.update((name, transcript))
            if (kept := recordings.setdefault(transcript or stem, name)) != name:
                yield LeftOut(prefix + name, f"it looks like {kept} in another format")
                continue
            try:
                text = "".join(lines(folder / transcript)) if transcript else ""
                if f"{stem}.phn".lower() in present:  # TIMIT starts with two sample numbers.
                    text = re.sub(r"^\d+ \d+ ", "", text)
                words = tidy(text) if transcript else None
                yield Clip(prefix + name, words, speaker, f"{folder}/{name}", part=part)
            except (MishearError, OSError) as error:
                yield LeftOut(prefix + name, f"its transcript cannot be read: {error}")
        for name in names:
            if name not in used:
                yield _unused(prefix, name)


def _unused(prefix: str, name: str) -> LeftOut:
    if _OTHER_MEDIA.search(name.lower()):
        return LeftOut(prefix + name, "its format is not read; convert it to WAV or FLAC")
    if name in ("metadata.csv", "metadata.jsonl", "metadata.parquet"):
        cause = "its texts are not used; manifest:PATH reads CSV with a header, and JSON Lines"
        return LeftOut(prefix + name, cause)
    return LeftOut(prefix + name, "it is neither audio nor a transcript", expected=True)


def _shown(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "__MACOSX")))
