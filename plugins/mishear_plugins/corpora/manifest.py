"""A list of clips: CSV, TSV, or JSON Lines as NeMo writes it."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from mishear import MishearError, user_path
from mishear.audio import SUFFIXES
from mishear.corpus import Clip, CorpusWarning, LeftOut, LocalCorpus, Part
from mishear_plugins.corpora._clips import SAMPLE_ROWS, listed_clips
from mishear_plugins.corpora._listing import part_named, part_of_folders, visible
from mishear_plugins.corpora._rows import Names, NoHeader, read_rows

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
        "channel": "channel chan channel_index channel_number",
        "channel_selector": "channel_selector",
    }.items()
}
_NAMEABLE = ("audio", "text", "speaker")
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
# Hugging Face's AudioFolder, with a list in each split's folder.
_INNER_LISTS = ("*/metadata.*", "*/*/metadata.*", "*/*/*/metadata.*")


class Manifest(LocalCorpus):
    """A CSV, TSV or JSON Lines file that lists audio, or a folder with such files."""

    audio: str | None = None
    text: str | None = None
    speaker: str | None = None
    """These three name columns that are not called anything usual."""
    base: Path | None = None
    """The folder that relative paths start from, if it is not found by itself."""
    first_channel: int | None = Field(None, ge=0, le=1)
    """What the list calls a recording's first channel, if its rows do not show that."""
    empty_text: Literal["silence", "untranscribed"] | None = None
    """What an empty text means. By default silence, with a warning, where other rows have words."""

    generality: ClassVar[int] = 1

    @classmethod
    def recognises(cls, path: Path) -> bool:
        if path.is_file():
            return path.suffix.lower() not in SUFFIXES
        # A list without text must not hide the transcripts that lie beside the audio.
        has_transcripts = any(file.suffix.lower() in (".txt", ".lab") for file in path.iterdir())
        needed = {"audio", "text"} if has_transcripts else {"audio"}
        try:
            if _manifests_in(path, COLUMNS, needed):
                return True
            inner = _inner_manifests(path, COLUMNS, {"audio", "text"})
            return bool(inner) and all(_part_of(file, path) for file in inner)
        except MishearError as error:
            raise MishearError(f"{error}; if it is no list of audio, use folder:PATH") from error

    def entries(self) -> Iterator[Clip | LeftOut]:
        entries = list(self._listed())
        clips = [entry for entry in entries if isinstance(entry, Clip)]
        # Where no row of a part has words, the text column only holds a place.
        worded = {clip.part for clip in clips if clip.reference}
        silent = [clip for clip in clips if clip.reference == ""]
        if self.empty_text != "silence":
            silent = [clip for clip in silent if clip.part in worded and not self.empty_text]
        if silent and not self.empty_text:
            # Spreadsheets and pandas save a missing text and an empty one alike.
            message = (
                f"the text is empty in {len(silent)} of {len(clips)} rows, such as {silent[0].id}, "
                "so each word heard there counts as an error; say which is meant with "
                "manifest:PATH,empty_text=untranscribed or empty_text=silence"
            )
            warnings.warn(message, CorpusWarning, stacklevel=1)
        kept = set(silent)
        for entry in entries:
            if isinstance(entry, Clip) and entry.reference == "" and entry not in kept:
                entry = replace(entry, reference=None)
            yield entry

    def _listed(self) -> Iterator[Clip | LeftOut]:
        named = {field: [name] for field in _NAMEABLE if (name := getattr(self, field))}
        names = COLUMNS | named
        root = self.root
        files = [root] if root.is_file() else _manifests_in(root, names, {"audio"})
        if len(files) > 1 and not all(part_named(file.stem) for file in files):
            choices = ", ".join(file.name for file in files[:5])
            raise MishearError(
                f"{root} holds several manifests ({choices}); give one, or use folder:PATH"
            )
        if not files:
            files = _inner_manifests(root, names, {"audio"})
            yield from _parts_without_a_list(files, root)
        if not files:
            raise MishearError(f"{root} holds no CSV, TSV or JSON Lines list of audio")
        taken = set()
        for file in files:
            steps = () if file == root else file.parent.relative_to(root).parts
            part = part_of_folders(steps) or (part_named(file.stem) if len(files) > 1 else None)
            # AudioFolder's other columns, such as `path`, describe where the audio once was.
            own = {"audio": ["file_name", *COLUMNS["audio"]]} if file.stem == "metadata" else {}
            for entry in listed_clips(
                file,
                COLUMNS | own | named,
                self._bases(file.parent),
                part,
                required=["audio", *named],
                first_channel=self.first_channel,
            ):
                if isinstance(entry, LeftOut):
                    yield replace(entry, name="/".join((*steps, entry.name)))
                    continue
                id = "/".join((*steps, entry.id))
                # Under two ids, one recording could be both trained and tested on.
                if (recording := (entry.path, entry.start, entry.end, entry.channel)) in taken:
                    yield LeftOut(id, "it is listed twice; the first is used")
                else:
                    taken.add(recording)
                    yield replace(entry, id=id) if steps else entry

    def _bases(self, here: Path) -> list[Path]:
        if self.base:
            return [user_path(self.base).absolute()]
        return [here, here / "clips", here / "wavs", here / "audio", here.parent, Path.cwd()]


def _inner_manifests(root: Path, names: Names, needed: set[str]) -> list[Path]:
    found = (file for pattern in _INNER_LISTS for file in root.glob(pattern))
    return [
        file
        for file in sorted(found)
        if file.suffix in _SUFFIXES
        and not any(step.startswith(".") for step in file.relative_to(root).parts)
        and _has_fields(file, names, needed)
    ]


def _part_of(file: Path, root: Path) -> Part | None:
    return part_of_folders(file.parent.relative_to(root).parts)


def _parts_without_a_list(files: list[Path], root: Path) -> Iterator[LeftOut]:
    listed = {folder for file in files for folder in file.parents}
    for folder in visible({near for file in files for near in file.parent.parent.iterdir()}):
        if folder.is_dir() and folder not in listed:
            cause = "it has no metadata file that lists audio, unlike the folders beside it"
            yield LeftOut(folder.relative_to(root).as_posix(), cause, not part_named(folder.name))


def _manifests_in(folder: Path, names: Names, needed: set[str]) -> list[Path]:
    files = visible(file for file in folder.iterdir() if file.suffix.lower() in _SUFFIXES)
    return [file for file in files if file.is_file() and _has_fields(file, names, needed)]


def _has_fields(file: Path, names: Names, needed: set[str]) -> bool:
    try:
        rows = islice(read_rows(file, names), SAMPLE_ROWS)
        return any(isinstance(row, dict) and needed <= row.keys() for _, row in rows)
    except NoHeader:
        return False
