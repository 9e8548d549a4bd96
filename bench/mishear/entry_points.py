"""Finds installed plugins. Only the one that is asked for is imported."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Literal

from mishear.errors import MishearError, crash, unknown_name

Kind = Literal["attack", "defense", "detector", "victim", "corpus"]

GROUPS: dict[Kind, str] = {
    "attack": "mishear.attacks",
    "defense": "mishear.defenses",
    "detector": "mishear.detectors",
    "victim": "mishear.victims",
    "corpus": "mishear.corpora",
}


# An entry point may name a class through a module that only re-exports it.
_loaded_names: dict[type, str] = {}


@cache
def installed(kind: Kind) -> tuple[EntryPoint, ...]:
    """Every registered plugin of a kind, by name, without importing any."""
    return tuple(sorted(entry_points(group=GROUPS[kind]), key=lambda entry: entry.name))


def distribution_of(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else "an unknown distribution"


def name_of(kind: Kind, plugin_class: type) -> str | None:
    """The name under which a class is registered."""
    where = f"{plugin_class.__module__}:{plugin_class.__qualname__}"
    names = (entry.name for entry in installed(kind) if entry.value == where)
    return next(names, _loaded_names.get(plugin_class))


def as_kind(text: str) -> Kind:
    for kind, group in GROUPS.items():
        if text.lower() in (kind, group.removeprefix("mishear.")):
            return kind
    raise unknown_name("kind", text, GROUPS)


def named(kind: Kind, name: str) -> list[EntryPoint]:
    return [entry for entry in installed(kind) if entry.name.lower() == name.lower()]


def import_entry(kind: Kind, entries: list[EntryPoint]) -> object:
    entry, *rivals = entries
    if rivals:
        owners = " and ".join(sorted(map(distribution_of, entries)))
        raise MishearError(f"{kind} {entry.name!r} is registered by {owners}; uninstall one")
    try:
        found = entry.load()
    except (Exception, SystemExit) as error:
        raise MishearError(
            f"{kind} {entry.name!r} from {distribution_of(entry)} is broken: {crash(error)}"
        ) from error
    if isinstance(found, type):
        _loaded_names[found] = entry.name
    return found
