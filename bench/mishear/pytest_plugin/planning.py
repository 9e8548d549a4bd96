"""`--asr-plan`: the work that the selected checks need, and the time that it should take."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from math import ceil

import pytest
from tabulate import tabulate

from mishear.engine.plan import Plan
from mishear.pytest_plugin.items import CheckItem, experiments_of
from mishear.pytest_plugin.session import Session
from mishear.terminal import printable

_HEADERS = ["work", "tasks", "stored", "to do", "time", "estimated from"]


def show_plan(session: Session, items: Sequence[pytest.Item]) -> None:
    experiments = experiments_of(items)
    with session.progress.showing():
        plan = session.bench.plan(experiments)
    writer = session.config.get_terminal_writer()
    writer.sep("=", f"plan for {len(experiments)} experiments on {session.bench.corpus.label}")
    for line in _lines(plan):
        writer.line(printable(line))
    if others := sum(_is_uncounted(item, session) for item in items):
        writer.line(f"Not counted: {others} timing checks and other tests.")


def _is_uncounted(item: pytest.Item, session: Session) -> bool:
    if not isinstance(item, CheckItem):
        return True
    return "asr_timing" in item.keywords and not session.earlier_timing(item.table, item.check)


def _lines(plan: Plan) -> Iterator[str]:
    lines = sorted(plan.lines.items(), key=lambda item: -item[1].seconds)
    rows = [
        [name, line.tasks, line.tasks - line.to_do, line.to_do, _time(line.seconds), basis]
        for name, line in lines
        for basis in [" and ".join(sorted(line.bases))]
    ]
    if rows:
        yield tabulate(rows, _HEADERS)
    tasks, to_do = sum(line.tasks for _, line in lines), sum(line.to_do for _, line in lines)
    yield f"\n{to_do} of {tasks} tasks to do: about {_time(plan.seconds)} on one worker."
    if plan.recorded:
        yield f"{len(plan.recorded)} of the experiments have records, and are not counted."
    if any("a brief trial" in line.bases for _, line in lines):
        yield "A trial counts every step that an attack may take, and many stop sooner."
    if any("published runs" in line.bases for _, line in lines):
        yield "The published runs had one core. More cores take less time."
    for cause, count in Counter(plan.refused.values()).items():
        yield f"Cannot run {count} of the experiments: {cause}"


def _time(seconds: float) -> str:
    return str(timedelta(seconds=ceil(seconds)))
