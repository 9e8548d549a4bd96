"""How long each kind of work takes on this hardware: from earlier runs, or a brief trial."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from statistics import fmean
from typing import Literal

from mishear import records
from mishear.attacking.checkpoints import Progress
from mishear.cache.sources import is_built_in
from mishear.cache.store import key_of
from mishear.errors import MishearError
from mishear.execution.resources import Resources
from mishear.execution.task import Call, Task, task_name
from mishear.published import published_results

Basis = Literal["earlier runs", "published runs", "a brief trial"]

_WARM_STEPS, _TIMED_STEPS = 1, 3


def remember(resources: Resources, task: Task, seconds: float) -> None:
    for name in {task.name, task.family}:
        _add(resources, "earlier runs", name, seconds, task.size)


def estimate(
    resources: Resources, task: Task, perform: Callable[[Call, Task], bytes]
) -> tuple[float, Basis]:
    """The seconds that a task will take, and how that is known."""
    for name in (task.name, task.family):
        seconds, size = _totals(resources, "earlier runs", name)
        if size:
            return task.size * seconds / size, "earlier runs"
    # The published runs were of built-in plugins, and on a CPU.
    alike = resources.device_type == "cpu" and all(is_built_in(type(p)) for p in task.plugins)
    if alike and task.name in _published():
        return task.size * _published()[task.name], "published runs"
    trial = task.trial or task
    seconds, size = _totals(resources, "a brief trial", trial.family)
    if not size:
        resources.tell(f"timing a trial of {trial.family}", 0, 1)
        call = partial(_try_briefly, trial.prepare(), task.trial is not None)
        seconds, size = float(perform(call, trial)), trial.size
        _add(resources, "a brief trial", trial.family, seconds, trial.size)
    # A detector that the trial left out has the victim transcribe a view as well.
    views = sum(plugin.kind == "detector" for plugin in task.plugins[len(trial.plugins) :])
    return (1 + views) * task.size * seconds / size, "a brief trial"


@cache
def _published() -> dict[str, float]:
    """By a task's name: the seconds of a training, or of one clip."""
    found = {}
    for record in records.read_all(published_results()):
        setup = record.setup
        guards = [part.spec for part in (setup.defense, setup.detector) if part]
        if record.latencies:
            found[task_name("timing", guards)] = fmean(record.latencies)
        if setup.attack and record.attack_seconds is not None:
            specs = [setup.attack.spec, (setup.surrogate or setup.victim).spec]
            specs += guards if setup.adaptive else []
            found[task_name("training", specs)] = record.attack_seconds
            found[task_name("attacking", specs)] = record.attack_seconds / record.n
    return found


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
