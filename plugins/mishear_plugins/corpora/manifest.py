"""A list of clips: CSV, TSV, or JSON Lines as NeMo writes it."""

import hashlib
import os
import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import ClassVar
from unicodedata import normalize

from mishear import MishearError, user_path
from mishear.audio import SUFFIXES
from mishear.corpus import Clip, LeftOut, LocalCorpus, Part, language_code
from mishear_plugins.corpora._listing import (
    BadEntry,
    Finder,
    check_span,
    part_named,
    seconds,
    shows_decimal_comma,
    tidy,
    visible,
)
from mishear_plugins.corpora._rows import Names, NoHeader, no_column, read_rows

COLUMNS = {
    field: choices.split()
    for field, choices in {
        "audio": "audio_filepath path audio file_name file audio_path audio_file audio_filename "
        "file_path wav wav_path wav_file wav_filename",
        "text": "text sentence transcript transcription reference normalized_text wrd words",
        "speaker": "speaker speaker_id client_id spk_id spk speaker_name",
        "id": "id utt_id utterance_id clip_id",
        "start": "offset start start_time begin begin_time start_sec start_seconds start_s",
        "end": "end end_time stop stop_time end_sec end_seconds end_s",
        "duration": "duration",
        "part": "split subset partition",
        "language": "language lang locale",
    }.items()
}
_NAMEABLE = ("audio", "text", "speaker")
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
_SAMPLE_ROWS = 100

Span = tuple[float | None, float | None]


class Manifest(LocalCorpus):
    """A CSV, TSV or JSON Lines file that lists audio, or a folder with such files."""

    audio: str | None = None
    text: str | None = None
    speaker: str | None = None
    """These three name columns that are not called anything usual."""
    base: Path | None = None
    """The folder that relative paths start from, if it is not found by itself."""

    generality: ClassVar[int] = 1

    @classmethod
    def recognises(cls, path: Path) -> bool:
        if path.is_file():
            return path.suffix.lower() not in SUFFIXES
        # A list without text must not hide the transcripts that lie beside the audio.
        has_transcripts = any(file.suffix.lower() in (".txt", ".lab") for file in path.iterdir())
        needed = {"audio", "text"} if has_transcripts else {"audio"}
        try:
            return bool(_manifests_in(path, COLUMNS, needed))
        except MishearError as error:
            raise MishearError(f"{error}; if it is no list of audio, use folder:PATH") from error

    def entries(self) -> Iterator[Clip | LeftOut]:
        named = {field: [name] for field in _NAMEABLE if (name := getattr(self, field))}
        names = COLUMNS | named
        files = [self.root] if self.root.is_file() else _manifests_in(self.root, names, {"audio"})
        if not files:
            raise MishearError(f"{self.root} holds no CSV, TSV or JSON Lines list of audio")
        if len(files) > 1 and not all(part_named(file.stem) for file in files):
            choices = ", ".join(file.name for file in files[:5])
            raise MishearError(
                f"{self.root} holds several manifests ({choices}); give one, or use folder:PATH"
            )
        taken: set[tuple[str | Path, Span]] = set()
        for file in files:
            here = file.parent
            near = [here, here / "clips", here / "wavs", here / "audio", here.parent, Path.cwd()]
            bases = [user_path(self.base).absolute()] if self.base else near
            part = part_named(file.stem) if len(files) > 1 else None
            for entry in listed_clips(file, names, bases, part, required=["audio", *named]):
                # Under two ids, one recording could be both trained and tested on.
                if isinstance(entry, Clip):
                    if (recording := (entry.path, (entry.start, entry.end))) in taken:
                        entry = LeftOut(entry.id, "it is listed twice; the first is used")
                    taken.add(recording)
                yield entry


def listed_clips(
    file: Path, names: Names, bases: Sequence[Path], part: Part | None, required: Sequence[str]
) -> Iterator[Clip | LeftOut]:
    rows = read_rows(file, names)
    head = list(islice(rows, _SAMPLE_ROWS))
    sample = [row for _, row in head if isinstance(row, dict)]
    for field in required:
        if sample and not any(field in row for row in sample):
            raise MishearError(no_column(file, field, names))
    find = Finder(bases, [row.get("audio", "") for row in sample])
    folder = f"{file.parent.as_posix()}/"
    times = (row.get(field, "") for row in sample for field in ("start", "end", "duration"))
    decimal_comma = any(map(shows_decimal_comma, times))
    endless: list[Clip] = []
    cut = set()
    for number, row in chain(head, rows):
        try:
            if isinstance(row, str):
                raise BadEntry(row)
            clip = _clip(row, _span(row, decimal_comma), find, folder, part)
        except BadEntry as fault:
            audio = f" ({row['audio']})" if isinstance(row, dict) and row.get("audio") else ""
            yield LeftOut(f"{file.name}:{number}{audio}", str(fault))
            continue
        if clip.end is None:
            endless.append(clip)
        else:
            cut.add(clip.path)
            yield clip
    texts = {clip.path: clip.reference for clip in endless}
    disputed = {clip.path for clip in endless if clip.reference != texts[clip.path]}
    for clip in endless:
        if clip.start is None and clip.path in cut:
            yield LeftOut(clip.id, "it has no start time, though other rows of the same file do")
        elif clip.path in disputed:
            yield LeftOut(clip.id, "its file has several texts, but no start and end columns")
        else:
            yield clip


def _manifests_in(folder: Path, names: Names, needed: set[str]) -> list[Path]:
    files = visible(file for file in folder.iterdir() if file.suffix.lower() in _SUFFIXES)
    return [file for file in files if file.is_file() and _has_fields(file, names, needed)]


def _has_fields(file: Path, names: Names, needed: set[str]) -> bool:
    try:
        rows = islice(read_rows(file, names), _SAMPLE_ROWS)
        return any(isinstance(row, dict) and needed <= row.keys() for _, row in rows)
    except NoHeader:
        return False


def _clip(row: dict[str, str], span: Span, find: Finder, folder: str, part: Part | None) -> Clip:
    if not row.get("audio"):
        raise BadEntry("it names no audio file")
    start, end = span
    id = _portable(row.get("id") or row["audio"], folder)
    part = part_named(row["part"]) if row.get("part") else part
    if start and not row.get("id"):
        id = f"{id}@{start:.3f}"
    elif part and row.get("id"):
        # The parts often each number their rows from the start.
        id = f"{part}/{id}"
    # Taking one speaker for two would put them on both sides of a split.
    speaker = normalize("NFKC", row.get("speaker", "")).casefold().rstrip(".") or None
    words, language = tidy(row.get("text", "")), language_code(row.get("language", ""))
    return Clip(id, words, speaker, find(row["audio"]), start, end, part, language)


def _span(row: dict[str, str], decimal_comma: bool) -> Span:
    """A duration without a start only describes the file, and is often rounded."""
    if not row.get("start") and not row.get("end"):
        return None, None
    if not row.get("start"):
        raise BadEntry("it has an end time but no start")
    start = seconds(row["start"], decimal_comma)
    end = seconds(row["end"], decimal_comma) if row.get("end") else None
    if end is None and row.get("duration"):
        end = round(start + seconds(row["duration"], decimal_comma), 6)
    if end is None and ("end" in row or "duration" in row):
        raise BadEntry("it has a start time but no end or duration")
    check_span(start, end)
    return start, end


def _portable(name: str, folder: str) -> str:
    """A file's name for records, which must not give away the folders of the user's machine."""
    name = posixpath.normpath(name.replace("\\", "/").removeprefix(folder))
    if not name.startswith("/") and name[1:3] != ":/":
        return name
    parent, _, file = name.rpartition("/")
    return f"{hashlib.sha256(os.fsencode(parent)).hexdigest()[:8]}/{file}"
