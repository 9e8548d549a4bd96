"""What a product depends on, so that an edit or an upgrade can never serve a stale result."""

from __future__ import annotations

import secrets
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mishear.cache.assets import assets, assets_hash
from mishear.cache.probes import probe
from mishear.cache.sources import Code, Source, code_hash, code_of, edit_mark, is_built_in
from mishear.cache.store import key_of
from mishear.contracts.plugin import Plugin
from mishear.files import file_stamp
from mishear.records import Component, Environment

if TYPE_CHECKING:
    from torch import device as Device

# These parts of mishear only ask for products and show them.
_PRESENTATION = {"cli", "pytest_plugin", "tables"}


@dataclass
class _Inspection:
    """What was found of one plugin object. It holds for a run, so that the run's keys agree."""

    files: list[Path] = field(default_factory=list)
    contents: str | None = None
    first_contents: str | None = None
    """From which it may have loaded its weights for good."""
    state: str | None = None
    is_due: bool = True


_INSPECTIONS: dict[int, _Inspection] = {}


def inspect_anew(plugins: Iterable[Plugin | None]) -> None:
    """A run begins. Files and weights may have changed since the last."""
    for plugin in filter(None, plugins):
        if inspection := _INSPECTIONS.get(id(plugin)):
            inspection.is_due = True
        inspect_anew(_parts(plugin))


def component(plugin: Plugin, device: Device | str | None = None) -> Component:
    """With a device to probe on, it holds the plugin's dependencies too."""
    return Component(
        spec=plugin.spec,
        version=plugin.version,
        parameters=plugin.model_dump(mode="json"),
        fingerprint=plugin.fingerprint(),
        dependencies=None if device is None else _dependencies(plugin, device),
    )


def product_key(
    environment: Environment, device: Device | str | None, *parts: object
) -> str | None:
    """None when one of the parts is a plugin whose behaviour cannot be identified.

    With no device nothing is probed, so that machines can compare what they have installed.
    """
    described: list[object] = [environment.model_dump(), _engine_hash()]
    for part in parts:
        if isinstance(part, Plugin) and (part := _identity(part, device)) is None:
            return None
        described.append(part)
    return key_of(*described)


def _identity(plugin: Plugin, device: Device | str | None) -> object | None:
    hidden = (getattr(plugin, name) for name, f in type(plugin).model_fields.items() if f.exclude)
    # The default fingerprint is of the parts alone, so it says nothing of a hidden value.
    if not all(map(_plugins_in, hidden)) and plugin.fingerprint() == Plugin.fingerprint(plugin):
        return None
    code, inner = _code(plugin), [_identity(part, device) for part in _parts(plugin)]
    # A class made inside a function can close over values that no file shows.
    if "<locals>" in type(plugin).__qualname__ or None in [*code, *inner, plugin.fingerprint()]:
        return None
    files = None
    if device is None and not is_built_in(type(plugin)):
        files = assets_hash(_assets(plugin) or [])
    hashes = [(each.own, each.libraries) for each in filter(None, code)]
    described = component(plugin, device).model_dump()
    return plugin.kind, type(plugin).__qualname__, described, hashes, files, inner


def _dependencies(plugin: Plugin, device: Device | str) -> str | None:
    """None for built-in plugins, whose versions and fingerprints say it all."""
    if plugin.fingerprint() is None:
        return None
    found = [_dependencies(part, device) for part in _parts(plugin)]
    if not is_built_in(type(plugin)):
        found.append(_state(plugin, device))
    return key_of(found) if any(found) else None


def _state(plugin: Plugin, device: Device | str) -> str | None:
    if id(plugin) not in _INSPECTIONS:
        weakref.finalize(plugin, _INSPECTIONS.pop, id(plugin), None)
    inspection = _INSPECTIONS.setdefault(id(plugin), _Inspection())
    if inspection.is_due:
        _inspect(plugin, inspection, device)
        inspection.is_due = False
    return inspection.state


def _inspect(plugin: Plugin, inspection: _Inspection, device: Device | str) -> None:
    owner = next(base for base in type(plugin).__mro__ if "fingerprint" in vars(base))
    is_vouched_for = not is_built_in(owner)
    files = _assets(plugin)
    if inspection.contents not in (None, assets_hash(list(filter(Path.is_file, inspection.files)))):
        plugin._unload()
    stamps = {file: file_stamp(file) for file in files or ()}
    response = None if is_vouched_for else probe(plugin, device)
    # What the probe changed is no input, but a log or the like.
    inspection.files = [f for f, stamp in stamps.items() if f.is_file() and file_stamp(f) == stamp]
    inspection.contents = assets_hash(inspection.files)
    inspection.first_contents = inspection.first_contents or inspection.contents
    inspection.state = key_of(
        [inspection.first_contents, inspection.contents, edit_mark(inspection.files)],
        # Files that are too many to watch may have changed at any time.
        files is None and not is_vouched_for and secrets.token_hex(),
        [code.libraries for code in _code(plugin, outside_only=True) if code],
        response,
    )


def _assets(plugin: Plugin) -> list[Path] | None:
    found = filter(None, _code(plugin, outside_only=True))
    texts = {source: each for code in found for source, each in code.texts.items()}
    return assets(plugin, {s: t for s, t in texts.items() if s.name != "mishear_plugins"})


def _code(plugin: Plugin, outside_only: bool = False) -> list[Code | None]:
    bases = (base for base in type(plugin).__mro__ if issubclass(base, Plugin))
    return [
        code_of(base)
        for base in bases
        if base.__module__.partition(".")[0] != "mishear"
        and not (outside_only and is_built_in(base))
    ]


def _parts(plugin: Plugin) -> list[Plugin]:
    values = (getattr(plugin, name) for name in type(plugin).model_fields)
    return [*plugin.parts(), *(part for value in values for part in _plugins_in(value))]


def _plugins_in(value: object) -> list[Plugin]:
    items = list(value) if isinstance(value, tuple | list) else [value]
    plugins = [item for item in items if isinstance(item, Plugin)]
    return plugins if len(plugins) == len(items) else []


@cache
def _engine_hash() -> str:
    root = Path(__file__).parents[1]
    files = Source("mishear", root).files
    return code_hash([f for f in files if f.relative_to(root).parts[0] not in _PRESENTATION])
