"""Record files: one for each result, with its headline figures above its rows."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

from pydantic import PrivateAttr, ValidationError
from pydantic_core import from_json

from mishear.errors import MishearError, first_line
from mishear.estimate import Estimate
from mishear.files import write_atomically
from mishear.metrics import SCORER, count_errors, headline
from mishear.observations import VERSION, Errors
from mishear.records.migration import (
    VERSION_1_SCORER,
    migrated,
    version_1_errors,
    version_1_figures,
)
from mishear.records.schema import Record

MAX_BYTES = 100 * 2**20


class RecordFile(Record):
    """A record as it is saved and submitted."""

    figures: dict[str, Estimate]
    """For readers. Every tool computes its figures from the rows."""
    _saved_version: int = PrivateAttr(VERSION)

    @property
    def record(self) -> Record:
        return Record.model_construct(**{name: getattr(self, name) for name in Record.model_fields})

    def recomputed_figures(self) -> dict[str, Estimate]:
        """What `figures` must be, by the rules of the version that the file was saved in."""
        return version_1_figures(self) if self._saved_version == 1 else headline(self)

    def recounted_errors(self, text: str, reference: str, language: str | None) -> Errors | None:
        """What a transcript's error counts must be, by the scorer that the record names."""
        if self.scorer == VERSION_1_SCORER:
            return version_1_errors(text, reference)
        if self.scorer != SCORER:
            raise MishearError(f"its scorer is {self.scorer}, and this one is {SCORER}")
        return count_errors(text, reference, language)


def file_stem(record: Record) -> str:
    """A readable name that is safe on any file system and in a URL."""
    setup = record.setup
    plugins = [setup.attack, setup.defense, setup.detector, setup.victim]
    words = re.findall(r"[a-z0-9]+", " ".join(p.spec for p in plugins if p).lower())
    return f"{'-'.join(words)[:80]}-{record.id}".lstrip("-")


def save(record: Record, folder: Path | str) -> Path:
    """Write the record into `folder`, replacing an earlier run of the same experiment."""
    head = record.model_dump(mode="json", exclude={"rows"})
    head["figures"] = {name: figure.model_dump() for name, figure in headline(record).items()}
    # A row to a line keeps files small and their diffs readable.
    rows = ",\n".join(f"    {row.model_dump_json(exclude_defaults=True)}" for row in record.rows)
    opening = json.dumps(head, indent=2, ensure_ascii=False).removesuffix("\n}")
    path = Path(folder) / f"{file_stem(record)}.json"
    write_atomically(path, f'{opening},\n  "rows": [\n{rows}\n  ]\n}}\n'.encode())
    return path


def read_file(path: Path | str) -> RecordFile:
    """The record with the figures that its file claims."""
    content = _load(Path(path))
    if not isinstance(content, dict) or content.get("format") != "mishear-record":
        raise MishearError(f"{path} is not a mishear record")
    if isinstance(version := content.get("version", 1), int) and version > VERSION:
        raise MishearError(
            f"{path} is a version {version} record, and this mishear reads up to version "
            f"{VERSION}; upgrade mishear"
        )
    try:
        file = RecordFile.model_validate(migrated(content) if version == 1 else content)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        cause = ": ".join(filter(None, [where, fault["msg"].removeprefix("Value error, ")]))
        raise MishearError(f"{path} is not a valid record: {cause}") from error
    file._saved_version = version
    return file


def read(path: Path | str) -> Record:
    """The record in a file of this version or an earlier one."""
    return read_file(path).record


def find(*places: Path | str) -> list[Path]:
    """The files named, and the JSON files directly inside the folders named."""
    paths = []
    for place in map(Path, places):
        if not place.exists():
            raise MishearError(f"no such file or folder: {place}")
        paths += sorted(place.glob("[!.]*.json")) if place.is_dir() else [place]
    return paths


def read_all(*places: Path | str) -> list[Record]:
    """Every record in these folders or files. Of two runs of an experiment, the later one named."""
    return list({record.id: record for record in map(read, find(*places))}.values())


def json_schema() -> dict[str, Any]:
    """The JSON Schema of the files that `save` writes."""
    schema = RecordFile.model_json_schema()
    schema["required"] = ["format", *schema["required"]]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _load(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise MishearError(f"{path} is over {MAX_BYTES >> 20} MB, the limit for a record")
        return from_json(path.read_bytes().removeprefix(codecs.BOM_UTF8))
    except OSError as error:
        raise MishearError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise MishearError(f"{path} is not valid JSON: {first_line(error)}") from error
