"""Turns the rows of a list into clips."""

import hashlib
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

from mishear import MishearError
from mishear.corpus import Clip, LeftOut, Part, language_code
from mishear_plugins.corpora._channels import channel_named, channels_in, number_in
from mishear_plugins.corpora._listing import (
    BadEntry,
    Finder,
    check_span,
    part_named,
    part_of_folders,
    seconds,
    shows_decimal_comma,
    tidy,
)
from mishear_plugins.corpora._rows import Names, Row, no_column, read_rows

SAMPLE_ROWS = 100

Span = tuple[float | None, float | None]


def listed_clips(
    file: Path,
    names: Names,
    bases: Sequence[Path],
    part: Part | None,
    required: Sequence[str],
    first_channel: int | None = None,
) -> Iterator[Clip | LeftOut]:
    rows = read_rows(file, names)
    head = list(islice(rows, SAMPLE_ROWS))
    sample = [row for _, row in head if isinstance(row, dict)]
    for field in required:
        if sample and not any(field in row for row in sample):
            raise MishearError(no_column(file, field, names))
    find = Finder(bases, [row.get("audio", "") for row in sample])
    folder = f"{file.parent.as_posix()}/"
    times = (row.get(field, "") for row in sample for field in ("start", "end", "duration"))
    decimal_comma = any(map(shows_decimal_comma, times))
    channels = _Channels(read_rows(file, names), find, first_channel)
    # These can be judged only beside the other rows of their recording.
    unsure: list[Clip] = []
    earliest: dict[tuple[str | Path, int | None], float] = {}
    for number, row in chain(head, rows):
        try:
            if isinstance(row, str):
                raise BadEntry(row)
            if not row.get("audio"):
                raise BadEntry("it names no audio file")
            span = _span(row, decimal_comma)
            own_part = _part(row, file) or part
            clip = _clip(row, span, find(row["audio"]), channels.of(row), folder, own_part)
        except BadEntry as fault:
            audio = f" ({row['audio']})" if isinstance(row, dict) and row.get("audio") else ""
            yield LeftOut(f"{file.name}:{number}{audio}", str(fault))
            continue
        if clip.start is None or clip.end is None:
            unsure.append(clip)
        else:
            track = clip.path, clip.channel
            earliest[track] = min(clip.start, earliest.get(track, clip.start))
            yield clip
    texts = {(clip.path, clip.channel): clip.reference for clip in unsure}
    disputed = {(c.path, c.channel) for c in unsure if c.reference != texts[c.path, c.channel]}
    for clip in unsure:
        track = clip.path, clip.channel
        overlaps = track in earliest and (clip.end is None or clip.end > earliest[track])
        if clip.start is None and overlaps:
            yield LeftOut(clip.id, "it has no start time, though other rows of the same file do")
        elif track in disputed:
            yield LeftOut(clip.id, "its file has several texts, but no start and end columns")
        else:
            yield replace(clip, start=0.0) if clip.end else clip


class _Channels:
    """A list's channel column. What a label means can depend on the other rows."""

    def __init__(self, rows: Iterable[Row], find: Finder, first: int | None) -> None:
        self._rows, self._find, self._first = rows, find, first
        self._labels: dict[str, set[str]] = defaultdict(set)

    def of(self, row: dict[str, str]) -> int | None:
        # NeMo's selector counts from 0, and may also say `average`.
        if row.get("channel_selector"):
            return channel_named(row["channel_selector"], 0)
        if not (label := row.get("channel")):
            return None
        if not self._labels:
            self._survey()
        channel = channel_named(label, self._first)
        # A word alone, such as `phone`, describes the call. Two words for one file name its sides.
        names_a_side = channel is None and len(self._labels[row["audio"]]) > 1
        if names_a_side and channels_in(self._find(row["audio"])) > 1:
            raise BadEntry(f"its channel is {label!r}; give a number, A or B, or left or right")
        return channel

    def _survey(self) -> None:
        files: dict[int, list[str]] = defaultdict(list)
        for _, row in self._rows:
            if isinstance(row, dict) and row.get("audio") and (label := row.get("channel")):
                self._labels[row["audio"]].add(label)
                if (number := number_in(label)) is not None:
                    files[number].append(row["audio"])
        if self._first is None and 0 in files:
            self._first = 0
        if self._first is None and files:
            # Counted from 0, the highest number would be one past the last channel.
            counts = set()
            for name in files[max(files)][:SAMPLE_ROWS]:
                with suppress(BadEntry):
                    counts.add(channels_in(self._find(name)))
            self._first = 1 if max(files) in counts else None


def _part(row: dict[str, str], file: Path) -> Part | None:
    if row.get("part"):
        return part_named(row["part"])
    if file.stem == "metadata" and not Path(row["audio"]).is_absolute():
        return part_of_folders(row["audio"].replace("\\", "/").split("/")[:-1])
    return None


def _clip(
    row: dict[str, str], span: Span, path: str, channel: int | None, folder: str, part: Part | None
) -> Clip:
    start, end = span
    id = _portable(row.get("id") or row["audio"], folder)
    if start and not row.get("id"):
        id = f"{id}@{start:.3f}"
    elif part and row.get("id"):
        # The parts often each number their rows from the start.
        id = f"{part}/{id}"
    if channel:
        id = f"{id}#{channel}"
    # Taking one speaker for two would put them on both sides of a split.
    speaker = normalize("NFKC", row.get("speaker", "")).casefold().rstrip(".") or None
    words = tidy(row["text"]) if "text" in row else None
    language = language_code(row.get("language", ""))
    return Clip(id, words, speaker, path, start, end, part, language, channel)


def _span(row: dict[str, str], decimal_comma: bool) -> Span:
    """Where no row can have a start, a duration only describes the file, and is often rounded."""
    if not row.get("start"):
        if row.get("end"):
            raise BadEntry("it has an end time but no start")
        if "start" not in row or not row.get("duration"):
            return None, None
    start = seconds(row["start"], decimal_comma) if row["start"] else None
    end = seconds(row["end"], decimal_comma) if row.get("end") else None
    if end is None and row.get("duration"):
        end = round((start or 0) + seconds(row["duration"], decimal_comma), 6)
    if end is None and ("end" in row or "duration" in row):
        raise BadEntry("it has a start time but no end or duration")
    check_span(start or 0, end)
    return start, end


def _portable(name: str, folder: str) -> str:
    """A file's name for records, which must not give away the folders of the user's machine."""
    name = posixpath.normpath(name.replace("\\", "/").removeprefix(folder))
    if not name.startswith("/") and name[1:3] != ":/":
        return name
    parent, _, file = name.rpartition("/")
    return f"{hashlib.sha256(os.fsencode(parent)).hexdigest()[:8]}/{file}"
