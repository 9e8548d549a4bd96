"""What a run would do: its work, how much of that is stored, and how long the rest should take."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from mishear.engine.campaign import Work
from mishear.engine.experiment import Experiment
from mishear.errors import MishearError
from mishear.execution import estimates as pace
from mishear.execution.runner import Runner
from mishear.execution.units import with_needs


@dataclass
class Line:
    """The units of one kind of work."""

    units: int = 0
    to_do: int = 0
    seconds: float = 0.0
    bases: set[pace.Basis] = field(default_factory=set)


@dataclass
class Plan:
    lines: dict[str, Line] = field(default_factory=dict)
    refused: dict[Experiment, str] = field(default_factory=dict)
    """The experiments that cannot run, and why."""
    recorded: list[Experiment] = field(default_factory=list)
    """Those that past work answers. They are in no line."""

    @property
    def seconds(self) -> float:
        """For one worker."""
        return sum(line.seconds for line in self.lines.values())


def make_plan(
    experiments: Iterable[Experiment], work_of: Callable[[Experiment], Work | None], runner: Runner
) -> Plan:
    plan = Plan()
    listed: set[object] = set()
    due: set[object] = set()
    for experiment in experiments:
        try:
            if (work := work_of(experiment)) is None:
                plan.recorded.append(experiment)
                continue
            units = work.units
            left = [unit for unit in runner.outstanding(units) if unit.key not in due]
            estimates = [pace.estimate(runner.resources, unit) for unit in left]
        except MishearError as error:
            plan.refused[experiment] = str(error)
            continue
        for unit in with_needs(units, lambda unit: unit.key not in listed):
            plan.lines.setdefault(unit.activity.family, Line()).units += 1
            listed.add(unit.key or unit)
        for unit, (seconds, basis) in zip(left, estimates, strict=True):
            line = plan.lines[unit.activity.family]
            line.to_do += 1
            line.seconds += seconds
            line.bases.add(basis)
            due.add(unit.key or unit)
    return plan
