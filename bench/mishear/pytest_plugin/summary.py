"""Gathers each measured cell from its test report, and prints the tables when the run ends."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from mishear.pytest_plugin.options import is_worker
from mishear.terminal import printable

if TYPE_CHECKING:
    from mishear.tables import CellReport, TableReport

Entry = tuple[int, int, str]
"""A cell's place, its table's size, and a report of that cell alone: plain data, for xdist."""


def entry(report: TableReport, cell: CellReport) -> Entry:
    place = [each.id for each in report.cells].index(cell.id)
    alone = report.model_copy(update={"cells": (cell,)})
    return place, len(report.cells), alone.model_dump_json()


class Summary:
    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._attacks: list[str] = []
        """For each check of an attack on a named plugin: why it was not measured, or ""."""

    @property
    def _void(self) -> bool:
        return bool(self._attacks) and all(self._attacks)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # A worker has seen only its own share.
        if self._void and not is_worker(session.config):
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if found := getattr(report, "mishear_entry", None):
            self._entries.append(found)
        if (cause := getattr(report, "mishear_attack", None)) is not None:
            self._attacks.append(cause)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self._entries:
            return
        from mishear.pytest_plugin.text import table_text
        from mishear.tables import TableReport

        reports: dict[str, TableReport] = {}
        sizes = {}
        for _, size, text in sorted(self._entries):
            report = TableReport.model_validate_json(text)
            earlier = reports[report.id].cells if report.id in reports else ()
            reports[report.id] = report.model_copy(update={"cells": earlier + report.cells})
            sizes[report.id] = size
        # The papers' tables come before those of a suite that has none.
        for report in sorted(reports.values(), key=lambda r: (r.id.startswith("beyond"), r.id)):
            terminalreporter.write_sep("=", printable(f"{report.suite}, {report.title}"))
            terminalreporter.write_line(printable(table_text(report, sizes[report.id])))
        folder = terminalreporter.config.getoption("asr_results") or "results"
        terminalreporter.write_line(printable(f"\nRecords and tables are in {folder}"))
        if self._void:
            message = f"FAILED: every attack was skipped, so none was measured: {self._attacks[0]}"
            terminalreporter.write_line(printable(message), red=True)
