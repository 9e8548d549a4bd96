"""A pytest item for each check of a table."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from mishear.engine.experiment import Experiment
from mishear.errors import MishearError, Unsupported
from mishear.pytest_plugin.options import is_worker
from mishear.pytest_plugin.session import Session
from mishear.pytest_plugin.summary import Entry, entry
from mishear.pytest_plugin.timing import time_each_clip
from mishear.tables import CellReport, Check, Table, Timing
from mishear.tables.sheet import Result


def collect(module: pytest.Collector, table: Table, session: Session) -> list[CheckItem]:
    try:
        session.tables[table] = checks = table.checks(session.scope)
        chosen = table.select(session.scope, checks)
    except MishearError as error:
        raise module.CollectError(str(error)) from None
    return [CheckItem.from_parent(module, table=table, check=c, run=session) for c in chosen]


def experiments_of(items: Sequence[pytest.Item]) -> list[Experiment]:
    """Each once, in the order in which they will be asked for."""
    checks = [item.check for item in items if isinstance(item, CheckItem) and item.check.measure]
    needs = dict.fromkeys(need for check in checks for need in check.needs)
    return [need for need in needs if isinstance(need, Experiment)]


class CheckItem(pytest.Function):
    def __init__(self, *, table: Table, check: Check, run: Session, **node: Any) -> None:
        self.table, self.check, self.run = table, check, run
        self.mishear_entry: Entry | None = None
        self.mishear_attack: str | None = None
        """For a check of an attack on what the user named: why it was not measured, or ""."""
        name = f"{check.role}[{check.id}]"
        super().__init__(name=name, callobj=_perform, **node)
        self.add_marker(f"asr_{check.role}")
        if check.paper and check.paper.printed:
            self.add_marker("asr_printed")
        if any(isinstance(need, Timing) for need in check.needs):
            self.add_marker("asr_timing")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def perform(self, request: pytest.FixtureRequest) -> CellReport:
        check, run = self.check, self.run
        if not run.planned:
            run.planned = experiments_of(request.session.items)
            if run.option.asr_scheduler or is_worker(request.config):
                run.bench.start(run.planned)
        try:
            if earlier := run.earlier_timing(self.table, check):
                cell = run.sheet(self.table).keep(check, earlier)
            else:
                results = [self._result(need, request) for need in check.needs if check.measure]
                cell = run.sheet(self.table).fill(check, results)
        except Unsupported as reason:
            cell = run.sheet(self.table).skip(check, str(reason))
        self.mishear_entry = entry(run.sheet(self.table).report(), cell)
        attacks = any(isinstance(need, Experiment) and need.attack for need in check.needs)
        if run.scope.named and attacks and check.measure:
            self.mishear_attack = "" if cell.measured else cell.reason or "no figure is defined"
        run.save_tables_if_due()
        return cell

    def _result(self, need: Experiment | Timing, request: pytest.FixtureRequest) -> Result:
        if isinstance(need, Experiment):
            return self.run.record(need)
        if need not in self.run.seconds:
            self.run.seconds[need] = time_each_clip(
                need, self.run.bench.corpus, request, self.check
            )
        return self.run.seconds[need]


def _perform(request: pytest.FixtureRequest) -> None:
    item = request.node
    try:
        cell = item.perform(request)
    except MishearError as error:
        cause = str(error)
    else:
        return _conclude(cell)
    # A model that cannot be fetched stops hundreds of cells. One of them fails, and says why.
    if cause in item.run.causes:
        pytest.skip(f"as in an earlier check: {cause}")
    item.run.causes.add(cause)
    pytest.fail(cause, pytrace=False)


def _conclude(cell: CellReport) -> None:
    stand_ins = f" ({'; '.join(cell.stand_ins)})" if cell.stand_ins else ""
    scale = "from clean (0) to muted (1), " if cell.effect else ""
    message = f"{cell.verdict}: {scale}{cell.reason}{stand_ins}"
    if cell.verdict == "unexpected":
        pytest.fail(message, pytrace=False)
    if cell.verdict == "differs":
        pytest.xfail(message)
    if cell.verdict == "inconclusive" or cell.measured is None:
        pytest.skip(message)
