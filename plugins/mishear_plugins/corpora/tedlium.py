"""TED-LIUM, releases 1 to 3 (Rousseau et al. 2012 and 2014, Hernandez et al. 2018)."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from mishear import MishearError
from mishear.corpus import Clip, LeftOut, LocalCorpus, Part
from mishear_plugins.corpora._channels import channel_named
from mishear_plugins.corpora._listing import (
    BadEntry,
    check_span,
    lines,
    part_named,
    seconds,
    tidy,
    visible,
)

_UNSCORED = "ignore_time_segment_in_scoring"
# Labels and <sil>, {NOISE}, the number in the(2), and a closing (segment-id).
_MARKUP = re.compile(r"<[^<>]*>|\{[^{}]*\}|\(\d+\)|\([^()\s]*\)\s*$")
_SPLIT_CLITIC = re.compile(r" (?='(?:s|t|m|d|re|ve|ll)\b|n't\b)")
# A talk is called after its speaker and year, and some people gave several.
_YEAR_ONWARDS = re.compile(r"_\d{4}.*")


class TedLium(LocalCorpus):
    """Whole talks in sph/, cut into segments by the files in stm/."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return bool(_sections(path))

    def entries(self) -> Iterator[Clip | LeftOut]:
        sections = _sections(self.root)
        if not sections:
            raise MishearError(f"{self.root} holds no stm and sph folders")
        for folder, part in sections.items():
            for stm in visible((folder / "stm").glob("*.stm")):
                yield from _segments(stm, folder / "sph", part)


def _sections(root: Path) -> dict[Path, Part | None]:
    if (root / "stm").is_dir() and (root / "sph").is_dir():
        return {root: None}
    inner = root / "legacy" if (root / "legacy").is_dir() else root
    named = {inner / name: part_named(name) for name in ("train", "dev", "test")}
    found = {folder: part for folder, part in named.items() if (folder / "stm").is_dir()}
    # Release 3 keeps its training talks in data/, and legacy/train is only a link to them.
    if "train" not in found.values() and (root / "data" / "stm").is_dir():
        found[root / "data"] = "train"
    return found


def _segments(stm: Path, folder: Path, part: Part | None) -> Iterator[Clip | LeftOut]:
    rows = {
        number: line.split(maxsplit=5)
        for number, line in enumerate(lines(stm), 1)
        if line.strip() and not line.lstrip().startswith(";;")
    }
    if not rows:
        yield LeftOut(stm.name, "it lists no segments")
    whole = [fields for fields in rows.values() if len(fields) >= 5]
    talks = {name: _talk(folder, name) for name in {fields[0] for fields in whole}}
    if len(talks) == 1:
        talks = {name: _talk(folder, stm.stem) or talk for name, talk in talks.items()}
    first_channel = 0 if any(fields[1] == "0" for fields in whole) else 1
    for number, fields in rows.items():
        yield _segment(fields, talks.get(fields[0]), first_channel, part, f"{stm.name}:{number}")


def _talk(folder: Path, name: str) -> str | None:
    # Many people convert the talks to WAV where they lie.
    copies = [f"{folder}/{name}{suffix}" for suffix in (".sph", ".wav")]
    return next(filter(os.path.isfile, copies), None)


def _segment(
    fields: list[str], talk: str | None, first_channel: int, part: Part | None, where: str
) -> Clip | LeftOut:
    if len(fields) < 5:
        return LeftOut(where, "it is not `talk channel speaker start end words`")
    said = "".join(fields[5:])
    if _UNSCORED in said.lower():
        return LeftOut(where, "it is marked as not to be scored", expected=True)
    words = tidy(_MARKUP.sub(" ", said))
    if not words:
        return LeftOut(where, "it holds no words", expected=True)
    if talk is None:
        return LeftOut(where, "its audio file is missing")
    try:
        start, end = seconds(fields[3]), seconds(fields[4])
        check_span(start, end)
        channel = channel_named(fields[1], first_channel)
    except BadEntry as fault:
        return LeftOut(where, str(fault))
    id, speaker = f"{fields[0]}-{start:.2f}-{end:.2f}", _YEAR_ONWARDS.sub("", fields[2])
    id += f"#{channel}" if channel else ""
    return Clip(id, _SPLIT_CLITIC.sub("", words), speaker, talk, start, end, part, "en", channel)
