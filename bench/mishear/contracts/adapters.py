"""Turns what users hand over (a class, an object, a plain function) into a plugin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mishear.contracts.defense import Defense
from mishear.contracts.naming import function_name
from mishear.contracts.plugin import Plugin
from mishear.entry_points import Kind, distribution_of, named
from mishear.errors import MishearError
from mishear.spec import Spec


def as_plugin(kind: Kind, thing: object, spec: Spec | None = None) -> Plugin:
    is_plugin = issubclass(thing if isinstance(thing, type) else type(thing), Plugin)
    is_function = kind in ("defense", "victim") and callable(thing) and not isinstance(thing, type)
    label = spec.name if spec else _label(kind, thing, is_function and not is_plugin)
    if not is_plugin and not is_function:
        raise _unfit(kind, label, f"it must subclass mishear.{kind.title()}")
    if is_plugin and (actual := getattr(thing, "kind", "none")) != kind:
        raise _unfit(kind, label, f"its kind is {actual}")
    if isinstance(thing, type) and issubclass(thing, Plugin):
        if missing := sorted(thing.__abstractmethods__):
            raise _unfit(kind, label, f"it must define {' and '.join(missing)}")
        return thing.from_spec(spec or Spec(label))
    if spec and (spec.bare is not None or spec.keyed):
        raise MishearError(f"{label} is not a plugin class, so it takes no parameters")
    if isinstance(thing, Plugin):
        return thing
    from mishear.contracts.functions import FunctionDefense, FunctionVictim

    assert callable(thing)
    return (FunctionDefense if kind == "defense" else FunctionVictim)(label=label, function=thing)


def chain(links: Sequence[Defense]) -> Defense:
    from mishear.contracts.chain import Chain

    if not links:
        raise MishearError("a chain needs at least one defense")
    nested = (link.links if isinstance(link, Chain) else (link,) for link in links)
    return Chain(links=tuple(link for group in nested for link in group))


def _label(kind: Kind, thing: Any, is_function: bool) -> str:
    name = getattr(thing, "__qualname__", type(thing).__qualname__).rpartition("<locals>.")[2]
    name = function_name(thing) if is_function else name
    # A user's own `mel` must not pass for the installed one in a record.
    return f"{getattr(thing, '__module__', 'own')}:{name}" if named(kind, name) else name


def _unfit(kind: Kind, label: str, cause: str) -> MishearError:
    owner = "".join(f" from {distribution_of(entry)}" for entry in named(kind, label))
    return MishearError(f"{label}{owner} cannot be used as {kind}: {cause}")
