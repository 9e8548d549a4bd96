"""How long each kind of work takes on this hardware: remembered from runs, or measured briefly."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from mishear.attacking.checkpoints import Progress
from mishear.cache.store import key_of
from mishear.errors import MishearError
from mishear.execution.resources import Resources
from mishear.execution.task import Call, Task

Basis = Literal["earlier runs", "a brief trial"]

_WARM_STEPS, _TIMED_STEPS = 1, 3


def remember(resources: Resources, task: Task, seconds: float) -> None:
    for name in {task.name, task.family}:
        _add(resources, "earlier runs", name, seconds, task.size)


def estimate(
    resources: Resources, task: Task, perform: Callable[[Call, Task], bytes]
) -> tuple[float, Basis]:
    """The seconds that a task will take, and how that is known."""
    sources: list[tuple[Basis, str]] = [
        ("earlier runs", task.name),
        ("earlier runs", task.family),
        ("a brief trial", task.family),
    ]
    for basis, name in sources:
        seconds, size = _totals(resources, basis, name)
        if size:
            return task.size * seconds / size, basis
    trial = task.trial or task
    call = partial(_try_briefly, trial.prepare(), task.trial is not None)
    resources.tell(f"timing a trial of {task.family}", 0, 1)
    timed = perform(call, trial)
    _add(resources, "a brief trial", task.family, float(timed), trial.size)
    return task.size * float(timed) / trial.size, "a brief trial"


class _Timed(Exception):
    """Ends a trial, with the seconds that all the steps would take."""


def _try_briefly(call: Call, warm_up: bool, resources: Resources, _: Progress) -> bytes:
    """Run a task, but only for a few steps of its optimisation if it has one."""
    start = 0.0

    def watch(label: str, step: int, steps: int) -> None:
        nonlocal start
        if step == _WARM_STEPS < steps:
            start = time.perf_counter()
        elif step == _WARM_STEPS + _TIMED_STEPS < steps:
            raise _Timed(steps * (time.perf_counter() - start) / _TIMED_STEPS)

    try:
        for _run in range(1 + warm_up):
            call(resources.private(), progress := Progress(report=watch))
    except _Timed as timed:
        return str(timed.args[0]).encode()
    return str(progress.seconds).encode()


def _key(resources: Resources, basis: Basis, name: str) -> str:
    """Without the code and the versions: a timing outlives an edit, as a result must not."""
    return key_of(
        "seconds", resources.environment.hardware, resources.environment.precision, basis, name
    )


def _totals(resources: Resources, basis: Basis, name: str) -> list[float]:
    return json.loads(resources.store.get(_key(resources, basis, name)) or b"[0, 0]")


def _add(resources: Resources, basis: Basis, name: str, seconds: float, size: int) -> None:
    before, sizes = _totals(resources, basis, name)
    # An estimate is not worth losing a result for, when the disk is full.
    with suppress(MishearError):
        resources.store.put(
            _key(resources, basis, name), json.dumps([before + seconds, sizes + size]).encode()
        )
