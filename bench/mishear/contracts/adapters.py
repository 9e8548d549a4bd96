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


def as_plugin(kind: Kind, thing: Any, spec: Spec | None = None) -> Plugin:
    own = thing if isinstance(thing, type) else type(thing)
    label = spec.name if spec else getattr(thing, "__qualname__", own.__qualname__)
    if issubclass(own, Plugin):
        if (actual := getattr(own, "kind", "none")) != kind:
            raise _unfit(kind, label, f"its kind is {actual}")
        if missing := sorted(own.__abstractmethods__):
            raise _unfit(kind, label, f"it must define {' and '.join(missing)}")
        if thing is own:
            return own.from_spec(spec or Spec(label))
    elif kind not in ("defense", "victim") or thing is own or not callable(thing):
        raise _unfit(kind, label, f"it must subclass mishear.{kind.title()}")
    if spec and (spec.bare is not None or spec.keyed):
        raise MishearError(f"{label} is not a plugin class, so it takes no parameters")
    if isinstance(thing, Plugin):
        return thing
    from mishear.contracts.functions import FunctionDefense, FunctionVictim

    adapter = FunctionDefense if kind == "defense" else FunctionVictim
    return adapter(label=spec.name if spec else function_name(thing), function=thing)


def chain(links: Sequence[Defense]) -> Defense:
    from mishear.contracts.chain import Chain

    if not links:
        raise MishearError("a chain needs at least one defense")
    nested = (link.links if isinstance(link, Chain) else (link,) for link in links)
    return Chain(links=tuple(link for group in nested for link in group))


def _unfit(kind: Kind, label: str, cause: str) -> MishearError:
    owner = "".join(f" from {distribution_of(entry)}" for entry in named(kind, label))
    return MishearError(f"{label}{owner} cannot be used as {kind}: {cause}")
