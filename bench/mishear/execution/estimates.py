"""How long each kind of work takes on this hardware: remembered from runs, or measured briefly."""

import json
import time
from contextlib import suppress
from functools import partial
from typing import Literal

from mishear.attacking.checkpoints import Journal
from mishear.cache.store import key_of
from mishear.engine.jobs import Job
from mishear.errors import MishearError
from mishear.execution.units import Unit
from mishear.execution.workshop import Workshop

Basis = Literal["earlier runs", "a brief trial"]

_WARM_STEPS, _TIMED_STEPS = 1, 3


def remember(shop: Workshop, unit: Unit, seconds: float) -> None:
    for name in {str(unit.activity), unit.activity.family}:
        _add(shop, "earlier runs", name, seconds, unit.size)


def estimate(shop: Workshop, unit: Unit) -> tuple[float, Basis]:
    """The seconds that a unit will take, and how that is known."""
    activity = unit.activity
    sources: list[tuple[Basis, str]] = [
        ("earlier runs", str(activity)),
        ("earlier runs", activity.family),
        ("a brief trial", activity.family),
    ]
    for basis, name in sources:
        seconds, size = _totals(shop, basis, name)
        if size:
            return unit.size * seconds / size, basis
    trial = unit.trial or unit
    job = partial(_try_briefly, trial.prepare(), unit.trial is not None)
    shop.tell(f"timing a trial of {activity.family}", 0, 1)
    timed = shop.cluster.perform(job, trial, shop)[0] if shop.cluster else job(shop, Journal())
    _add(shop, "a brief trial", activity.family, float(timed), trial.size)
    return unit.size * float(timed) / trial.size, "a brief trial"


class _Timed(Exception):
    """Ends a trial, with the seconds that all the steps would take."""


def _try_briefly(job: Job, warm_up: bool, shop: Workshop, _: Journal) -> bytes:
    """Run a job, but only for a few steps of its optimisation if it has one."""
    start = 0.0

    def watch(label: str, step: int, steps: int) -> None:
        nonlocal start
        if step == _WARM_STEPS < steps:
            start = time.perf_counter()
        elif step == _WARM_STEPS + _TIMED_STEPS < steps:
            raise _Timed(steps * (time.perf_counter() - start) / _TIMED_STEPS)

    try:
        for _run in range(1 + warm_up):
            job(shop.private(), journal := Journal(report=watch))
    except _Timed as timed:
        return str(timed.args[0]).encode()
    return str(journal.seconds).encode()


def _key(shop: Workshop, basis: Basis, name: str) -> str:
    """Without the code and the versions: a pace outlives an edit, as a product must not."""
    return key_of("pace", shop.environment.hardware, shop.environment.precision, basis, name)


def _totals(shop: Workshop, basis: Basis, name: str) -> list[float]:
    return json.loads(shop.store.get(_key(shop, basis, name)) or b"[0, 0]")


def _add(shop: Workshop, basis: Basis, name: str, seconds: float, size: int) -> None:
    before, sizes = _totals(shop, basis, name)
    # An estimate is not worth losing a product for, when the disk is full.
    with suppress(MishearError):
        shop.store.put(
            _key(shop, basis, name), json.dumps([before + seconds, sizes + size]).encode()
        )
