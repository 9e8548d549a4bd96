"""The pytest plugin.

pytest loads this for every run in the environment, so it imports nothing heavy: the rest of mishear
is reached only once a table, a `robustness` fixture or an `--asr-` option is met.
"""

from __future__ import annotations

import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from mishear.errors import MishearError
from mishear.pytest_plugin.options import MARKERS, add_options, needs_checking
from mishear.pytest_plugin.summary import Summary
from mishear.terminal import printable

if TYPE_CHECKING:
    from warnings import WarningMessage

    from mishear.pytest_plugin.gating import Robustness
    from mishear.pytest_plugin.session import Session

_SESSION: pytest.StashKey[Session] = pytest.StashKey()
_SPEED_SUITE = ("mishear_suites", "speed")


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser.getgroup("mishear", "robustness of speech recognition").addoption)


def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    config.pluginmanager.register(Summary(), "mishear-summary")
    if config.option.asr_plan or config.option.asr_scheduler is not None:
        # Neither has any work for more processes on this machine.
        config.option.dist, config.option.tx = "no", []
    if needs_checking(config):
        try:
            _session(config).check_options()
        except MishearError as error:
            raise pytest.UsageError(str(error)) from None


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """The speed suite runs only by its path, which pytest never ignores, or by its marker."""
    if collection_path.parts[-2:] == _SPEED_SUITE and "asr_speed" not in config.option.markexpr:
        return True
    return None


def pytest_itemcollected(item: pytest.Item) -> None:
    if item.path.parts[-3:-1] == _SPEED_SUITE:
        item.add_marker("asr_speed")


def pytest_pycollect_makeitem(collector: pytest.Collector, obj: Any) -> list[Any] | None:
    tables = sys.modules.get("mishear.tables")
    if tables is None or type(obj) is not tables.Table:
        return None
    from mishear.pytest_plugin.items import collect

    return collect(collector, obj, _session(collector.config))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    option = session.config.option
    if not option.asr_plan or option.collectonly or session.testsfailed:
        return None
    from mishear.pytest_plugin.planning import show_plan

    try:
        show_plan(_session(session.config), session.items)
    except MishearError as error:
        raise pytest.UsageError(str(error)) from None
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    report = yield
    # An attribute of the report reaches the controller under xdist.
    if report.when == "call" and (entry := getattr(item, "mishear_entry", None)):
        report.mishear_entry = entry
        report.mishear_attack = getattr(item, "mishear_attack", None)
    if hasattr(item, "mishear_entry") or "robustness" in getattr(item, "fixturenames", ()):
        _make_printable(report)
    return report


def _make_printable(report: pytest.TestReport) -> None:
    report.sections = [(title, printable(text)) for title, text in report.sections]
    if hasattr(report, "wasxfail"):
        report.wasxfail = printable(report.wasxfail)
    if isinstance(report.longrepr, tuple):
        report.longrepr = (*report.longrepr[:2], printable(report.longrepr[2]))
    elif (text := printable(report.longreprtext)) != report.longreprtext:
        report.longrepr = text


@pytest.hookimpl(tryfirst=True)
def pytest_warning_recorded(warning_message: WarningMessage) -> None:
    if warning_message.category.__module__.startswith("mishear"):
        warning_message.message = warning_message.category(printable(str(warning_message.message)))


def pytest_sessionfinish(session: pytest.Session) -> None:
    if _SESSION in session.config.stash:
        try:
            session.config.stash[_SESSION].save_tables()
        except MishearError as error:
            print(f"\nERROR: {error}", file=sys.stderr)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def robustness(request: pytest.FixtureRequest) -> Robustness:
    """Attack a pipeline, and get its record: `robustness(attack=, defense=, victim=, ...)`."""
    from mishear.pytest_plugin.gating import Robustness

    return Robustness(_session(request.config), request.node)


def _session(config: pytest.Config) -> Session:
    from mishear.pytest_plugin.session import Session

    if _SESSION not in config.stash:
        config.stash[_SESSION] = Session(config)
    return config.stash[_SESSION]
