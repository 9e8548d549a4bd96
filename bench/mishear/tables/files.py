"""Table reports on disk, under `tables/` in a folder of results."""

import codecs
import json
import re
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from mishear.errors import MishearError
from mishear.files import cache_dir, write_atomically
from mishear.tables.report import TableReport


def file_name(report: TableReport) -> str:
    """Runs that differ in scale, clip count, corpus or seed never share a report."""
    clips = f"{report.clips}-clips" if report.clips else ""
    seed = f"seed-{report.seed}" if report.seed else ""
    parts = filter(None, [report.id, report.scale, clips, report.corpus, seed])
    return ".".join(re.sub(r"\W+", "-", part) for part in parts) + ".json"


def save(report: TableReport, results: Path | str) -> Path:
    """Write the report, keeping the cells that only an earlier run measured."""
    path = Path(results) / "tables" / file_name(report)
    # The lock lies in the cache, so that a folder of results holds only what is published.
    try:
        held = FileLock(cache_dir() / "tables.lock").acquire()
    except OSError as error:
        raise MishearError(f"cannot write to {cache_dir()}: {error.strerror}") from error
    with held:
        merged = report.over(read(path)) if path.exists() else report
        head = json.dumps(merged.model_dump(exclude={"cells"}), indent=2, ensure_ascii=False)
        lines = (cell.model_dump_json(exclude_defaults=True) for cell in merged.cells)
        cells = ",\n".join(f"    {line}" for line in lines)
        write_atomically(path, f'{head[:-2]},\n  "cells": [\n{cells}\n  ]\n}}\n'.encode())
    return path


def read(path: Path | str) -> TableReport:
    """The report in one file."""
    try:
        text = Path(path).read_bytes().removeprefix(codecs.BOM_UTF8)
        return TableReport.model_validate_json(text)
    except OSError as error:
        raise MishearError(f"cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        raise MishearError(f"{path} is not a table report: {first_fault(error)}") from error


def read_all(*results: Path | str) -> list[TableReport]:
    """The reports in these folders of results. Where two measured a cell, the later folder wins."""
    reports: dict[str, TableReport] = {}
    for folder in results:
        for report in map(read, sorted(Path(folder).glob("tables/[!.]*.json"))):
            name = file_name(report)
            reports[name] = report.over(reports[name]) if name in reports else report
    return list(reports.values())


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
