"""What one pytest process shares: the bench, the results so far and the tables' reports."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import pytest

import mishear
from mishear import records, tables
from mishear.engine.experiment import Experiment
from mishear.execution import hardware
from mishear.pytest_plugin.options import is_worker
from mishear.pytest_plugin.progress import ProgressLine
from mishear.tables import Axis, Check, Scope, Table, TableReport, Timing
from mishear.tables.files import file_name
from mishear.tables.sheet import Sheet

if TYPE_CHECKING:
    from mishear import Bench, Corpus, Estimate, PastWork, Record

SAVE_EVERY_SECONDS = 5


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.option = config, config.option
        named = {axis: config.getoption(f"asr_{axis}") for axis in get_args(Axis)}
        self.scope = Scope(
            scale=self.option.asr_scale,
            clips=self.option.asr_clips,
            named={axis: spec for axis, spec in named.items() if spec is not None},
            patterns=self.option.asr_cells,
        )
        folder = mishear.user_path(self.option.asr_results or "results")
        self.results = config.invocation_params.dir / folder
        self._earlier = (
            [mishear.published_results(), self.results] if self.option.asr_continue else []
        )
        self.progress = ProgressLine(config)
        self.tables: dict[Table, Sequence[Check]] = {}
        self.seconds: dict[Timing, Sequence[float]] = {}
        self.planned: list[Experiment] = []
        """The experiments of every check that is to run."""
        self.causes: set[str] = set()
        """The errors already shown in full."""
        self._outcomes: dict[Experiment, Record | Exception] = {}
        self._sheets: dict[Table, Sheet] = {}
        self._unsaved: set[Table] = set()
        self._saved_at = 0.0

    def check_options(self) -> None:
        """Refuse a bad SPEC, corpus, device or model before any work."""
        if is_worker(self.config):
            return
        plugins = {axis: self.scope.plugin(axis) for axis in self.scope.named}
        if self.option.asr_device and not self.option.asr_scheduler:
            hardware.choose_device(self.option.asr_device)
        if not self.option.collectonly:
            with self.progress.showing():
                _ = self.bench.corpus.label
            if "victim" in plugins:
                plugins["victim"].fingerprint()

    @cached_property
    def bench(self) -> Bench:
        """The tables' bench."""
        return self.bench_on(past=mishear.PastWork(*self._earlier) if self._earlier else None)

    @cached_property
    def gate_bench(self) -> Bench:
        """A gate is about the code as it is now, so no earlier record answers for it."""
        return self.bench_on() if self._earlier else self.bench

    def bench_on(
        self, corpus: str | Path | Corpus | None = None, past: PastWork | None = None
    ) -> Bench:
        if corpus is None:
            corpus = "starter" if self.option.asr_corpus is None else self.option.asr_corpus
        bench = mishear.Bench(
            corpus=corpus,
            past=past,
            device=self._share_hardware(),
            seed=self.option.asr_seed,
            scale=self.scope.scale,
            report=self.progress,
            scheduler=self.option.asr_scheduler,
        )
        if self.option.asr_scheduler:
            self.config.add_cleanup(bench.close)
        return bench

    def _share_hardware(self) -> str | None:
        """Take this process's share of the threads under `-n`, and name its device."""
        if worker := getattr(self.config, "workerinput", None):
            hardware.share_threads(worker["workercount"])
            return hardware.share_device(self.option.asr_device, int(worker["workerid"][2:]))
        # A plan looks in the store as the workers would, and threads are part of every key.
        if self.option.asr_plan and (processes := getattr(self.option, "numprocesses", None)):
            hardware.share_threads(processes)
        return self.option.asr_device

    def record(self, experiment: Experiment) -> Record:
        """Run and save an experiment once. If it fails, it is not tried again for the next cell."""
        if experiment not in self._outcomes:
            try:
                with self.progress.showing(self._place()):
                    record = self.bench.run(experiment)
                records.save(record, self.results)
                self.bench.save_snippet(experiment, record, self.results)
                self._outcomes[experiment] = record
            except Exception as error:
                self._outcomes[experiment] = error
        if isinstance(outcome := self._outcomes[experiment], Exception):
            raise outcome
        return outcome

    def earlier_timing(self, table: Table, check: Check) -> Estimate | None:
        """Under `--asr-continue`. Timings leave no record, so it comes from the table's report."""
        if not (self._earlier and all(isinstance(need, Timing) for need in check.needs)):
            return None
        report = self._earlier_reports.get(file_name(self._new_sheet(table).report()))
        cells = (cell for cell in report.cells if cell.id == check.id) if report else ()
        return next((cell.measured for cell in cells), None)

    @cached_property
    def _earlier_reports(self) -> dict[str, TableReport]:
        return {file_name(report): report for report in tables.read_all(*self._earlier)}

    def _place(self) -> str:
        worker = os.environ.get("PYTEST_XDIST_WORKER", "") if is_worker(self.config) else ""
        return worker or f"experiment {len(self._outcomes) + 1} of {len(self.planned)}"

    def sheet(self, table: Table) -> Sheet:
        """The table's sheet, to write on."""
        if not self._sheets:
            # Tables with nothing to run are reported too, so that their cells can say so.
            self._sheets = {each: self._new_sheet(each) for each in self.tables}
            self._unsaved.update(self._sheets)
        self._unsaved.add(table)
        return self._sheets[table]

    def _new_sheet(self, table: Table) -> Sheet:
        return Sheet(table, self.tables[table], self.scope, self.bench.corpus, self.option.asr_seed)

    def save_tables_if_due(self) -> None:
        if time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS:
            self.save_tables()

    def save_tables(self) -> None:
        self._saved_at = time.monotonic()
        while self._unsaved:
            tables.save(self._sheets[self._unsaved.pop()].report(), self.results)
