"""What a run would do: its work, how much of that is stored, and how long the rest should take."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from mishear.engine.experiment import Experiment
from mishear.engine.tasks import Tasks
from mishear.errors import MishearError
from mishear.execution import estimates
from mishear.execution.runner import Runner
from mishear.execution.task import with_needs


@dataclass
class Line:
    """The tasks of one kind of work."""

    tasks: int = 0
    to_do: int = 0
    seconds: float = 0.0
    bases: set[estimates.Basis] = field(default_factory=set)


@dataclass
class Plan:
    """The work that some experiments need, by kind."""

    lines: dict[str, Line] = field(default_factory=dict)
    refused: dict[Experiment, str] = field(default_factory=dict)
    """The experiments that cannot run, and why."""
    recorded: list[Experiment] = field(default_factory=list)
    """Those that an earlier record answers. They are in no line."""

    @property
    def seconds(self) -> float:
        """For one worker."""
        return sum(line.seconds for line in self.lines.values())


def make_plan(
    experiments: Iterable[Experiment],
    tasks_of: Callable[[Experiment], Tasks | None],
    runner: Runner,
) -> Plan:
    plan = Plan()
    listed: set[object] = set()
    due: set[object] = set()
    for experiment in experiments:
        try:
            if (found := tasks_of(experiment)) is None:
                plan.recorded.append(experiment)
                continue
            tasks = [*found.before_attack, *found.attacked]
            left = [task for task in runner.outstanding(tasks) if task.key not in due]
            timings = [estimates.estimate(runner.resources, task, runner.perform) for task in left]
        except MishearError as error:
            plan.refused[experiment] = str(error)
            continue
        for task in with_needs(tasks, lambda task: task.key not in listed):
            plan.lines.setdefault(task.family, Line()).tasks += 1
            listed.add(task.key or task)
        for task, (seconds, basis) in zip(left, timings, strict=True):
            line = plan.lines[task.family]
            line.to_do += 1
            line.seconds += seconds
            line.bases.add(basis)
            due.add(task.key or task)
    return plan
