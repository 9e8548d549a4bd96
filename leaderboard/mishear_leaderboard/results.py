"""The results that a site is built from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mishear import MishearError, published_results, records, tables
from mishear.records import Record
from mishear_leaderboard.consistency import faults
from mishear_leaderboard.remembered import Remembered

PUBLISHED = published_results()
PUBLIC_CORPORA = ("starter", "librispeech")


@dataclass(frozen=True)
class Results:
    records: dict[str, Record]
    """By id."""
    paths: dict[str, Path]
    reports: list[tables.TableReport]

    def is_public(self, id: str) -> bool:
        """Whether the record's speech may be shown without asking."""
        published = self.paths[id].resolve().parent == PUBLISHED
        return published or self.records[id].setup.corpus in PUBLIC_CORPORA


def default_places() -> list[Path]:
    return [folder for folder in (PUBLISHED, Path("results")) if folder.is_dir()]


def load(places: Sequence[Path]) -> Results:
    """Every record and table report. Of two runs of one experiment, the later one named."""
    found: dict[str, Record] = {}
    paths, bad = {}, []
    for path in records.find(*places):
        try:
            file = records.read_file(path)
        except MishearError as error:
            bad.append(str(error))
            continue
        record = Remembered.of(file.record)
        bad += [f"{path}: {fault}" for fault in faults(file)[:1]]
        found[record.id], paths[record.id] = record, path
    if bad:
        others = f" ({len(bad)} records are bad; `mishear verify` lists all)" if bad[1:] else ""
        raise MishearError(bad[0] + others)
    reports = tables.read_all(*places)
    cited = {id for report in reports for cell in report.cells for id in cell.records}
    outcomes = {id: found[id].outcome for id in cited & found.keys()}
    reports = [report.current(outcomes) for report in reports]
    if not (found or reports):
        where = " or ".join(map(str, places)) or "results"
        raise MishearError(f"no records in {where}; `mishear run` makes some")
    return Results(found, paths, reports)
