"""Loads the plugin that a user names or hands over."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from mishear.contracts.adapters import as_plugin, chain
from mishear.contracts.plugin import Plugin
from mishear.entry_points import GROUPS, Kind, as_kind, import_entry, installed, named
from mishear.errors import MishearError, crash, unknown_name
from mishear.spec import Spec, parse_spec, split_outside_brackets

Choice = str | Plugin | Callable[..., Any]
"""A SPEC, a plugin object or, for a defense or victim, a plain function."""

# Plugins load the SPECs nested in their own, and must not be able to forget where those came from.
_trusted = ContextVar("trusted", default=True)


def load(kind: Kind, spec: Any, *, trusted: bool = True) -> Any:
    """The plugin for a SPEC, a plugin object, a plain function or a list of defenses to chain.

    Pass `trusted=False` for a SPEC that the user did not type, such as one from a record: it, and
    any SPEC nested in it, may then name installed plugins only, never `module:object`.
    """
    token = _trusted.set(trusted and _trusted.get())
    try:
        plugin = _build(as_kind(kind), spec)
        if not _trusted.get():
            # Now, since a part that loaded on first use would be trusted.
            for part in plugin.parts():
                load(part.kind, part)
        return plugin
    finally:
        _trusted.reset(token)


def _build(kind: Kind, spec: object) -> Any:
    if kind == "defense" and isinstance(spec, str):
        # A plus before a letter chains defenses; `1e+3` is a number.
        spec = split_outside_brackets(spec, r"\+(?=\s*[A-Za-z_])")
    if kind == "defense" and isinstance(spec, list | tuple):
        if len(spec) != 1:
            return chain([load(kind, link) for link in spec])
        (spec,) = spec
    if not isinstance(spec, str):
        return as_plugin(kind, spec)
    parsed = parse_spec(spec)
    if entries := named(kind, parsed.name):
        found = import_entry(kind, entries)
        return as_plugin(kind, found, Spec(entries[0].name, parsed.bare, parsed.keyed))
    if _trusted.get() and (found := _import_object(parsed)) is not None:
        return as_plugin(kind, found, Spec(f"{parsed.name}:{parsed.bare}", None, parsed.keyed))
    raise _unknown(kind, parsed)


def _unknown(kind: Kind, spec: Spec) -> MishearError:
    for other, group in GROUPS.items():
        if named(other, spec.name):
            plural = group.removeprefix("mishear.")
            return MishearError(f"unknown {kind} {spec.name!r}; it is one of the {plural}")
    error = unknown_name(kind, spec.name, (entry.name for entry in installed(kind)))
    if not _trusted.get():
        return MishearError(f"{error} (a record can name installed plugins only)")
    if spec.name.endswith(".py"):
        return MishearError(
            f"unknown {kind} {spec.name!r}; from its folder, write "
            f"{Path(spec.name).stem}:{spec.bare or 'OBJECT'}"
        )
    return MishearError(f"{error} (nor is there such a module)") if _is_object(spec) else error


def _is_object(spec: Spec) -> bool:
    parts = f"{spec.name}.{spec.bare or ''}".split(".")
    return all(map(str.isidentifier, parts)) and not spec.name.endswith(".py")


def _import_object(spec: Spec) -> object | None:
    """`module:object`, or None when there is no such module."""
    if not _is_object(spec):
        return None
    # Last on the path: a console script does not look in the working folder by itself.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found: object = importlib.import_module(spec.name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{spec.name}.".startswith(f"{error.name}."):
            return None
        raise MishearError(f"cannot import {spec.name}: {crash(error)}") from error
    for name in str(spec.bare).split("."):
        if not hasattr(found, name):
            public = (known for known in dir(found) if not known.startswith("_"))
            raise unknown_name(f"object in {spec.name}", name, public)
        found = getattr(found, name)
    return found
