"""What a product depends on, so that an edit or an upgrade can never serve a stale result."""

import hashlib
import re
import secrets
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

from mishear.cache.store import key_of
from mishear.contracts.plugin import Plugin
from mishear.records import Component, Environment

LIBRARIES = ("mishear", "torch", "openai-whisper", "transformers", "numpy", "scipy", "av")
"""Their versions are in every key and every record."""
# These parts of mishear only ask for products and show them.
_PRESENTATION = {"cli", "pytest_plugin", "tables"}
_IMPORT = re.compile(rb"^[ \t]*(?:from (\w+)[\w.]* import|import (\w[\w., ]*))", re.MULTILINE)
_IMPORTED_AT = time.time()


def component(plugin: Plugin) -> Component:
    return Component(
        spec=plugin.spec,
        version=plugin.version,
        parameters=plugin.model_dump(mode="json"),
        fingerprint=plugin.fingerprint(),
    )


def product_key(environment: Environment, *parts: object) -> str | None:
    """None when one of the parts is a plugin whose behaviour cannot be identified."""
    described: list[object] = [environment.model_dump(), _engine_hash()]
    for part in parts:
        if isinstance(part, Plugin) and (part := _identity(part)) is None:
            return None
        described.append(part)
    return key_of(*described)


def _identity(plugin: Plugin) -> object | None:
    parts = list(plugin.parts())
    for name, field in type(plugin).model_fields.items():
        value = getattr(plugin, name)
        items = value if isinstance(value, tuple | list) else [value]
        if all(isinstance(item, Plugin) for item in items):
            parts += items
        elif field.exclude and not plugin.fingerprint():
            return None
    code = [_code_hash(base) for base in type(plugin).__mro__ if _is_outside_mishear(base)]
    inner = [_identity(part) for part in parts]
    # A class made inside a function can close over values that no file shows.
    if "<locals>" in type(plugin).__qualname__ or None in [*code, *inner, plugin.fingerprint()]:
        return None
    return plugin.kind, type(plugin).__qualname__, component(plugin).model_dump(), code, inner


def _is_outside_mishear(base: type) -> bool:
    return issubclass(base, Plugin) and base.__module__.partition(".")[0] != "mishear"


@cache
def _engine_hash() -> str:
    root = Path(__file__).parents[1]
    return _hash(
        [f for f in _files("mishear") if f.relative_to(root).parts[0] not in _PRESENTATION]
    )


@cache
def _code_hash(plugin_class: type) -> str | None:
    """Of its package and what that imports. None if it has no files, as in a notebook.

    It is kept by class, since reloading an edited module makes a new one.
    """
    package = plugin_class.__module__.partition(".")[0]
    if not _files(package):
        return None
    found, waiting = {}, {package}
    while waiting:
        name = waiting.pop()
        if name != package and _is_installed(name):
            found[name] = _release(name)
        else:
            files = _files(name)
            found[name] = _hash(files)
            waiting |= _imports(files) - found.keys()
    return key_of(found)


def _imports(files: list[Path]) -> set[str]:
    """The top-level names, but for those whose versions every key holds already."""
    lines = (b"".join(line) for file in files for line in _IMPORT.findall(file.read_bytes()))
    names = {name.decode() for line in lines for name in re.findall(rb"(?:^|, *)(\w+)", line)}
    return names - sys.stdlib_module_names - set(LIBRARIES)


def _is_installed(package: str) -> bool:
    """Whether it was installed as a copy, which nobody edits."""
    return any({"site-packages", "dist-packages"} & set(p.parts) for p in _locations(package))


@cache
def _release(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # Its distribution has another name.
        return _hash(_files(package))


def _locations(package: str) -> list[Path]:
    module = sys.modules.get(package)
    folders, file = getattr(module, "__path__", None), getattr(module, "__file__", None)
    with suppress(ImportError):
        if module is None and (spec := find_spec(package)):
            folders, file = spec.submodule_search_locations, spec.origin
    return [Path(place) for place in folders or [file] if place and Path(place).exists()]


def _files(package: str) -> list[Path]:
    each = (sorted(p.rglob("*.py")) if p.is_dir() else [p] for p in _locations(package))
    return [file for files in each for file in files if file.is_file()]


def _hash(files: list[Path]) -> str:
    # After an edit during the run, the code in memory may not be that on disk. What it makes then
    # gets a key that no other run will ask for.
    if any(_IMPORTED_AT < file.stat().st_mtime <= time.time() for file in files):
        return secrets.token_hex()
    return key_of([(file.name, hashlib.sha256(file.read_bytes()).hexdigest()) for file in files])
