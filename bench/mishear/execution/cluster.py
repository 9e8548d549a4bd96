"""Sends tasks to a Dask cluster. Audio goes out and results come back, so no disk is shared."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from threading import Lock
from typing import Any

from mishear.cache.store import subkey
from mishear.errors import MishearError, first_line
from mishear.execution.resources import Resources
from mishear.execution.task import Call, Task
from mishear.records import Environment

CONNECT_SECONDS = 10
WORKER_SECONDS = 60

# Tasks seed the process's global generators, so a worker with several threads runs one at a time.
_ONE_AT_A_TIME = Lock()


class Cluster:
    workers: tuple[Environment, str]
    """Their environment, and their type of device."""

    def __init__(self, address: str, device: str | None) -> None:
        try:
            import dask
            import distributed
        except ImportError as error:
            raise MishearError("a scheduler needs Dask: pip install 'mishear[dask]'") from error
        self.address, self._device = address, device
        # Audio travels inside each task on purpose: data scattered to a worker dies with it.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise MishearError(f"no Dask scheduler at {address}: {first_line(error)}") from error
        try:
            self._wait_for_a_worker()
            self.workers = self._call(_describe, device)
        except BaseException:
            self._client.close()
            raise
        # Each worker has a task waiting, and no more audio than that is in memory.
        self._senders = ThreadPoolExecutor(2 * len(self._client.nthreads()))
        self._started: dict[str | None, Future[None]] = {}

    def start(self, task: Task, result: Callable[[Task], bytes]) -> None:
        """Put a task's result in the store, in the background."""

        def store() -> None:
            result(task)

        if task.key not in self._started:
            self._started[task.key] = self._senders.submit(store)

    def wait(self, task: Task) -> None:
        if started := self._started.pop(task.key, None):
            started.result()

    def perform(self, call: Call, task: Task, resources: Resources) -> tuple[bytes, float]:
        """The result and the seconds that it took. Dask reruns the task of a lost worker."""
        import cloudpickle

        plugins = task.plugins
        order = call, task.key, plugins, [resources.installed(), *map(resources.installed, plugins)]
        try:
            # As bytes, so that the scheduler need not import any plugin.
            packed = cloudpickle.dumps(order)
        except (TypeError, pickle.PicklingError) as error:
            raise MishearError(f"cannot send {task.name}: {first_line(error)}") from error
        return self._call(_perform, packed, self.workers[0], self._device)

    def close(self) -> None:
        self._senders.shutdown(wait=False, cancel_futures=True)
        self._client.close()

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise MishearError(f"the Dask scheduler at {self.address} has no workers") from error

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError

        try:
            return self._client.submit(function, *arguments, pure=False).result()
        except KilledWorker as error:
            raise MishearError("a task killed every worker that took it; out of memory?") from error
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise MishearError(f"lost the Dask scheduler at {self.address}") from error


def _describe(device: str | None) -> tuple[Environment, str]:
    resources = Resources(device)
    return resources.environment, resources.device_type


def _perform(packed: bytes, environment: Environment, device: str | None) -> tuple[bytes, float]:
    """On a worker. It keeps the result too, since the client may have been interrupted."""
    with _ONE_AT_A_TIME:
        try:
            call, key, plugins, expected = pickle.loads(packed)
        except (ImportError, AttributeError) as error:
            raise MishearError(f"a Dask worker lacks a plugin: {first_line(error)}") from error
        resources = Resources(device)
        if resources.environment != environment:
            raise MishearError(
                f"the Dask workers differ: {resources.environment} and {environment}"
            )
        found = [resources.installed(), *map(resources.installed, plugins)]
        for part, theirs, ours in zip(["mishear", *plugins], expected, found, strict=True):
            if theirs and theirs != ours:
                raise MishearError(f"a Dask worker has other code, libraries or weights for {part}")
        # The client holds the lock on the task's own key, and may share this store.
        key = subkey(key, "on a worker")
        progress = resources.progress("", key)
        result = resources.store.once(key, lambda: call(resources, progress))
        progress.discard()
        return result, progress.seconds
