"""The unit of work: what is planned, stored, shared between processes and sent to a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mishear.contracts.plugin import Plugin
from mishear.engine.jobs import Job


@dataclass(frozen=True)
class Activity:
    """A kind of work, whose pace on this hardware can be remembered."""

    verb: str
    plugins: tuple[Plugin, ...]
    """All that take part."""

    def __str__(self) -> str:
        return f"{self.verb} {' / '.join(plugin.spec for plugin in self.plugins)}"

    @property
    def family(self) -> str:
        """Shared by the points of a sweep, which cost about the same for each step."""
        return f"{self.verb} {' / '.join(map(_outline, self.plugins))}"


@dataclass(frozen=True, eq=False)
class Unit:
    key: str | None
    """Of its product in the store. None when that cannot be cached."""
    activity: Activity
    size: int
    """Its share of the activity: a count of clips, or 1 for a training."""
    prepare: Callable[..., Job]
    """Reads its audio and makes the job, given the product of each of its needs."""
    needs: tuple[Unit, ...] = ()
    label: str = ""
    trial: Unit | None = None
    """A small piece of the same activity that needs nothing, to time for a plan."""


def with_needs(units: Iterable[Unit], wanted: Callable[[Unit], bool]) -> list[Unit]:
    """The wanted units and their wanted needs, each once. Those that need others come last."""
    chosen = [unit for unit in units if wanted(unit)]
    needs = dict.fromkeys(need for unit in chosen for need in unit.needs)
    return sorted([*chosen, *filter(wanted, needs)], key=lambda unit: bool(unit.needs))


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
