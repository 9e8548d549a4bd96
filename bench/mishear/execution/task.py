"""The task: what is planned, stored, shared between processes and sent to a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from mishear.attacking.checkpoints import Progress
from mishear.contracts.plugin import Plugin
from mishear.execution.resources import Resources

Call = Callable[[Resources, Progress], bytes]
"""A task's function with all of its inputs. It returns bytes, so it can run anywhere."""


@dataclass(frozen=True, eq=False)
class Task:
    key: str | None
    """Of its result in the store. None when that cannot be cached."""
    verb: str
    plugins: tuple[Plugin, ...]
    """All that take part."""
    size: int
    """A count of clips, or 1 for a training."""
    prepare: Callable[..., Call]
    """Reads its audio, given the result of each of its needs."""
    needs: tuple[Task, ...] = ()
    label: str = ""
    trial: Task | None = None
    """A small task of the same kind that needs nothing, to time for a plan."""
    private: bool = False
    """Whether it holds a user's own recording, of which nothing is stored or sent away."""
    bulky: bool = False
    """Whether it is one of many whose results would fill the memory, were they all kept."""

    @cached_property
    def name(self) -> str:
        return task_name(self.verb, [plugin.spec for plugin in self.plugins])

    @cached_property
    def family(self) -> str:
        """Shared by the points of a sweep, which cost about the same for each step."""
        return task_name(self.verb, map(_outline, self.plugins))


def task_name(verb: str, plugins: Iterable[str]) -> str:
    return f"{verb} {' / '.join(plugins)}"


def with_needs(tasks: Iterable[Task], wanted: Callable[[Task], bool]) -> list[Task]:
    """The wanted tasks and their wanted needs, each once. Those that need others come last."""
    chosen = dict.fromkeys(filter(wanted, tasks))
    needs = dict.fromkeys(need for task in chosen for need in task.needs if need not in chosen)
    return sorted([*filter(wanted, needs), *chosen], key=lambda task: bool(task.needs))


def _outline(plugin: Plugin) -> str:
    if plugin.kind == "victim":
        return plugin.spec
    if plugin.kind != "attack":
        inner = "+".join(map(_outline, plugin.parts())) if plugin.kind == "detector" else ""
        return f"{plugin.name}:{inner}" if inner else plugin.name
    # Budgets and lengths are floats. Recipes and step counts are not.
    chosen = plugin.model_dump(mode="json", exclude_defaults=True)
    settings = ",".join(f"{k}={v}" for k, v in chosen.items() if not isinstance(v, float))
    return f"{plugin.name}:{settings}" if settings else plugin.name
