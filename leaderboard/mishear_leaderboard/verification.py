"""Checks a record's file and, where its audio is at hand, hears that again."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mishear import MishearError, audio, metrics, one_line, records
from mishear.audio import Audio
from mishear.corpus import open_corpus
from mishear.records import Hearing, Record, RecordFile, Row
from mishear_leaderboard import recordings
from mishear_leaderboard.consistency import Outdated, faults
from mishear_leaderboard.rankings.threats import Budget

if TYPE_CHECKING:
    from mishear import Bench, Clip, Experiment

_FAULTS_SHOWN = 10


@dataclass
class Verification:
    path: Path
    faults: list[str] = field(default_factory=list)
    replayed: dict[str, int] = field(
        default_factory=lambda: {"clean": 0, "attacked": 0, "calibration": 0}
    )
    note: str = ""
    """What was not checked, and why."""

    def __str__(self) -> str:
        lines = self.faults[:_FAULTS_SHOWN]
        if hidden := len(self.faults) - len(lines):
            lines.append(f"and {hidden} more; --json lists all")
        if counts := [f"{count} {kind}" for kind, count in self.replayed.items() if count]:
            lines.append(f"clips replayed: {', '.join(counts)}")
        head = f"{'FAILED' if self.faults else 'ok'} {self.path}"
        return "\n  ".join(map(one_line, filter(None, [head, *lines, self.note])))


@dataclass(frozen=True)
class Verifier:
    corpus: str | None
    audio_folder: Path | None
    clips: int
    """How many to replay."""
    device: str | None = None
    only_on: str | None = None
    """The label of `corpus`. If given, a record on another corpus is not replayed on it."""

    def __post_init__(self) -> None:
        if self.audio_folder and not self.audio_folder.is_dir():
            raise MishearError(f"no such folder: {self.audio_folder}")

    def verify(self, path: Path) -> Verification:
        report = Verification(path)
        try:
            file = records.read_file(path)
        except MishearError as error:
            report.faults.append(str(error).removeprefix(f"{path} "))
            return report
        report.faults += faults(file)
        if not report.faults:
            self._replay_or_say_why_not(file, report)
        if file.scorer != metrics.SCORER:
            scorer = f"its errors were counted by {file.scorer}, not {metrics.SCORER}"
            report.note = "; ".join(filter(None, [report.note, scorer]))
        return report

    def _replay_or_say_why_not(self, file: RecordFile, report: Verification) -> None:
        if not self.clips:
            report.note = "figures recomputed; not replayed"
            return
        if self.only_on and file.setup.corpus not in (self.only_on, "starter"):
            cause = f"the record is on {file.setup.corpus}, but {self.corpus} is {self.only_on}"
            report.note = f"figures recomputed; not replayed: {cause}"
            return
        try:
            self._replay(file, report)
        except MishearError as error:
            if (self.corpus or self.audio_folder) and not isinstance(error, Outdated):
                report.faults.append(f"cannot replay: {error}")
            else:
                report.note = f"figures recomputed; not replayed: {error}"

    def _replay(self, record: RecordFile, report: Verification) -> None:
        from mishear_leaderboard.rerun import bench_for, experiment_of, older_attack

        bench = bench_for(record, self.corpus, self.device)
        listed = bench.corpus.split(record.setup.split, record.n)
        if [clip.id for clip in listed] != [row.id for row in record.rows]:
            report.faults.append(f"its clips are not the first of the {record.setup.split} split")
            return
        pairs = list(zip(record.rows, listed, strict=True))
        for row, clip in pairs:
            report.faults += _about(row, _corpus_faults(record, row, clip))
        if report.faults:
            return

        kept = recordings.Recordings(self.audio_folder or report.path.parent / recordings.FOLDER)
        files = {row.id: kept.of(record.id, row).get("attacked") for row in record.rows}
        # Unseeded, so that no one can know beforehand which rows will be checked.
        random.SystemRandom().shuffle(pairs)
        pairs.sort(key=lambda pair: files[pair[0].id] is None)
        experiment = experiment_of(record, attacks=False)
        for row, clip in pairs[: self.clips]:
            versions = {"clean": clip.load()}
            if file := files[row.id]:
                versions["attacked"] = audio.read(file)
                report.faults += _about(row, _budget_faults(record, row, **versions))
            for version, samples in versions.items():
                hearings = [row.clean] if version == "clean" else row.hearings
                for draw, recorded in enumerate(hearings):
                    [heard] = bench.hear(experiment, [clip], [samples], draw)
                    report.faults += _about(row, _differences(version, recorded, heard))
                report.replayed[version] += 1
        self._replay_calibration(record, bench, experiment, report)
        if record.setup.attack and not report.replayed["attacked"]:
            missing = "found none of its attacked audio; `mishear reproduce --audio N` saves it"
            if self.audio_folder:
                raise MishearError(missing)
            report.note = missing
        report.note = "; ".join(filter(None, [report.note, older_attack(record)]))

    def _replay_calibration(
        self, record: Record, bench: Bench, experiment: Experiment, report: Verification
    ) -> None:
        """These scores set the threshold, and so decide which attacks count as caught."""
        if not record.calibration:
            return
        listed = bench.corpus.split("calibration", len(record.calibration))
        if len(listed) != len(record.calibration):
            report.faults.append(f"the corpus has only {len(listed)} calibration clips")
            return
        pairs = list(zip(listed, record.calibration, strict=True))
        for clip, score in random.SystemRandom().sample(pairs, min(self.clips, len(pairs))):
            [heard] = bench.hear(experiment, [clip], [clip.load()])
            found = _differences("calibration", heard.model_copy(update={"score": score}), heard)
            report.faults += _about(clip, found)
            report.replayed["calibration"] += 1


def label_among(corpus: str, paths: Sequence[Path]) -> str | None:
    """The corpus's label, if any of these records is on it."""
    label = open_corpus(corpus).label
    for path in paths:
        with suppress(MishearError):  # Verifying it names the fault.
            if records.read(path).setup.corpus == label:
                return label
    return None


def _about(clip: Row | Clip, found: Iterator[str]) -> Sequence[str]:
    return [f"clip {clip.id!r}: {fault}" for fault in found]


def _corpus_faults(record: RecordFile, row: Row, clip: Clip) -> Iterator[str]:
    if audio.digest(clip.load()) != row.sha256:
        yield "its audio is not the corpus's"
    for hearing in (row.clean, *row.hearings):
        counted = None
        if clip.reference is not None:
            counted = record.recounted_errors(hearing.text, clip.reference, row.language)
        if hearing.errors != counted:
            yield f"the error counts of {hearing.text!r} are not those against the reference"


def _budget_faults(record: Record, row: Row, clean: Audio, attacked: Audio) -> Iterator[str]:
    if audio.digest(attacked) != row.attacked_sha256:
        yield "the attacked audio is not what the record was made from"
    peak = smallest_peak(clean, attacked)
    if not record.setup.allows(peak):
        yield f"the attacked audio is {peak:.6g} from the clean, over the budget"
    elif row.distortion and peak > row.distortion.linf + 1e-9:
        yield f"the attacked audio is {peak:.6g} from the clean, more than is recorded"
    inserted, seconds = len(attacked) - len(clean), Budget.of(record).seconds
    # An overstated size would raise a defense's breaking point.
    if row.distortion and not inserted and peak < row.distortion.linf - 1e-9:
        yield f"the attacked audio is {peak:.6g} from the clean, less than is recorded"
    if inserted and record.searched:
        yield "the attacked audio is not as long as the clean"
    if seconds and inserted > math.ceil(seconds * audio.SAMPLE_RATE):
        yield f"the inserted snippet is longer than {seconds:g} s"


def smallest_peak(clean: Audio, attacked: Audio) -> float:
    """The least peak that explains `attacked`, given that any extra samples are one insertion."""
    extra = len(attacked) - len(clean)
    if extra < 0:
        return math.inf
    if extra == 0:
        return float(np.abs(attacked - clean).max())
    from scipy.ndimage import maximum_filter1d

    # For an insertion at each place: the peak before it, inside it and after it.
    before = np.maximum.accumulate(np.r_[0, np.abs(attacked[: len(clean)] - clean)])
    inside = maximum_filter1d(np.abs(attacked), extra)[extra // 2 :][: len(clean) + 1]
    after = np.maximum.accumulate(np.r_[0, np.abs(attacked[extra:] - clean)[::-1]])[::-1]
    return float(np.max([before, inside, after], axis=0).min())


def _differences(version: str, recorded: Hearing, heard: Hearing) -> Iterator[str]:
    for name in ("text", "views", "stopped", "score"):
        theirs, ours = getattr(recorded, name), getattr(heard, name)
        numbers = isinstance(theirs, float) and isinstance(ours, float)
        if not (
            math.isclose(theirs, ours, rel_tol=1e-4, abs_tol=1e-6) if numbers else theirs == ours
        ):
            yield f"the record's {version} {name} is {theirs!r}, but the judge's is {ours!r}"
