"""Does each task once: here, in another process that shares the store, or on a cluster."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from mishear.attacking.checkpoints import Progress
from mishear.execution import estimates
from mishear.execution.cluster import Cluster
from mishear.execution.resources import Resources
from mishear.execution.task import Call, Task, with_needs


class Runner:
    def __init__(self, resources: Resources, cluster: Cluster | None = None) -> None:
        self.resources, self.cluster = resources, cluster
        self._unstored: WeakKeyDictionary[Task, bytes] = WeakKeyDictionary()

    def outstanding(self, tasks: Sequence[Task]) -> list[Task]:
        return with_needs(tasks, lambda task: self.resources.store.lacks(task.key))

    def is_free(self, task: Task) -> bool:
        """Whether it can be done without waiting for another process."""
        return not self.resources.store.is_being_made(task.key) and all(
            map(self.is_free, task.needs)
        )

    def start(self, tasks: Sequence[Task]) -> None:
        """Hand a cluster what it can get on with. With no cluster, work is done when asked for."""
        if self.cluster:
            for task in self.outstanding(tasks):
                if task.key:
                    self.cluster.start(task, self.result)

    def complete(self, tasks: Sequence[Task], meanwhile: Callable[[], bool]) -> None:
        """`meanwhile` does other work while all that is left is taken, and says if it found any."""
        self.start(tasks)
        # A bulky result that cannot be stored is made when its turn comes.
        due = [task for task in self.outstanding(tasks) if task.key or not task.bulky]
        total: Counter[str] = Counter()
        done: Counter[str] = Counter()
        for task in due:
            total[task.name] += task.size
        for task in self._free_ones_first(due, meanwhile):
            self.resources.tell(task.name, done[task.name], total[task.name])
            if self.cluster:
                self.cluster.wait(task)
            self.result(task)
            done[task.name] += task.size
            self.resources.tell(task.name, done[task.name], total[task.name])

    def result(self, task: Task) -> bytes:
        if task in self._unstored:
            return self._unstored[task]
        resources = self.resources.private() if task.private else self.resources
        progress = None

        def make() -> bytes:
            nonlocal progress
            call = task.prepare(*map(self.result, task.needs))
            if self.cluster and not task.private:
                content, seconds = self.cluster.perform(call, task, resources)
            else:
                progress = resources.progress(task.label, task.key)
                content, seconds = call(resources, progress), progress.seconds
            if not task.private:
                estimates.remember(resources, task, seconds)
            return content

        content = resources.store.once(task.key, make)
        if progress:
            progress.discard()
        if not (task.key or task.bulky):
            self._unstored[task] = content
        return content

    def perform(self, call: Call, task: Task) -> bytes:
        """Where the task would run, but with nothing stored."""
        if self.cluster:
            return self.cluster.perform(call, replace(task, key=None), self.resources)[0]
        return call(self.resources, Progress())

    def _free_ones_first(
        self, tasks: Sequence[Task], meanwhile: Callable[[], bool]
    ) -> Iterator[Task]:
        """Processes that want the same tasks then divide them, where they would have queued."""
        waiting = deque(tasks)
        while waiting:
            for _ in range(len(waiting)):
                if self.cluster or self.is_free(waiting[0]):
                    break
                waiting.rotate(-1)
            else:
                if meanwhile():
                    continue
            yield waiting.popleft()
