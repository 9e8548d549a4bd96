"""The code that a plugin runs: its own, that of local modules, and installed libraries."""

import ast
import re
import secrets
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mishear.cache.store import key_of
from mishear.files import file_hash

LIBRARIES = ("mishear", "torch", "openai-whisper", "transformers", "numpy", "scipy", "av")
"""Their versions are in every key and every record."""
_IN_EVERY_KEY = {*LIBRARIES, "whisper", *sys.stdlib_module_names}
# A library this small may not declare what it imports, and is quickly read.
_SMALL_LIBRARY_FILES = 20
_IMPORTED_AT = time.time()
_THIS_PROCESS = secrets.token_hex()


@dataclass(frozen=True)
class Source:
    """A package, or a lone module."""

    name: str
    path: Path

    @property
    def files(self) -> list[Path]:
        found = sorted(self.path.rglob("*.py")) if self.path.is_dir() else [self.path]
        return [file for file in found if file.is_file()]

    @property
    def site(self) -> Path | None:
        """Where it was installed as a copy, which nobody edits."""
        names = ("site-packages", "dist-packages")
        return next((folder for folder in self.path.parents if folder.name in names), None)


@dataclass
class Code:
    own: str
    libraries: dict[str, str] = field(default_factory=dict)
    """A hash of each that it imports, directly or not, be it installed or local."""
    texts: dict[Source, set[str]] = field(default_factory=dict)
    """Its own source and the local ones, with the strings in each that may name a file."""


@cache
def code_of(plugin_class: type) -> Code | None:
    """None if it has no files, as in a notebook.

    It is kept by class, since reloading an edited module makes a new one.
    """
    if (own := _locate(plugin_class.__module__)) is None:
        return None
    return _built_in(own) if is_built_in(plugin_class) else _follow(own, thorough=True)


def is_built_in(plugin_class: type) -> bool:
    return plugin_class.__module__.partition(".")[0] in ("mishear", "mishear_plugins")


def code_hash(files: list[Path]) -> str:
    return key_of([(file.name, file_hash(file)) for file in files], edit_mark(files))


def edit_mark(files: Iterable[Path]) -> str:
    """After an edit during the run, what is in memory may not be what is on disk.

    What it makes then gets a key that no other process will ask for.
    """
    edited = any(_IMPORTED_AT < file.stat().st_mtime <= time.time() for file in files)
    return _THIS_PROCESS * edited


@cache
def _built_in(own: Source) -> Code:
    return _follow(own, thorough=False)


def _follow(own: Source, thorough: bool) -> Code:
    code, seen, waiting = Code(code_hash(own.files)), {own}, [own]
    while waiting:
        source, imports = waiting.pop(), set()
        owners = [] if source == own else _owners(source)
        for library in owners:
            imports |= _add_release(library, code.libraries)
        if not owners:
            code.texts[source] = set()
            if source != own:
                code.libraries[source.name] = code_hash(source.files)
        if not owners or (thorough and len(source.files) <= _SMALL_LIBRARY_FILES):
            for file in source.files:
                names, texts = _read(file.read_bytes(), _package_of(file, source))
                imports |= names
                code.texts.get(source, set()).update(texts)
        wanted = (name for name in imports if name.partition(".")[0] not in _IN_EVERY_KEY)
        found = set(filter(None, map(_locate, wanted))) - seen
        seen |= found
        waiting += found
    return code


def _package_of(file: Path, source: Source) -> tuple[str, ...]:
    names = tuple(source.name.split("."))
    return names[:-1] if file == source.path else names + file.relative_to(source.path).parts[:-1]


@lru_cache(maxsize=4096)
def _read(content: bytes, package: tuple[str, ...]) -> tuple[set[str], set[str]]:
    """The modules that a file may import, and its strings."""
    imports, texts = set(), set()
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(content)):
            match node:
                case ast.Import(names):
                    imports |= {alias.name for alias in names}
                case ast.ImportFrom(module, names, level):
                    above = package[: len(package) + 1 - level] if level else ()
                    imports |= {".".join(filter(None, [*above, module, a.name])) for a in names}
                case ast.Call(
                    ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                    [ast.Constant(str(name)), *_],
                ):
                    imports.add(name)
                case ast.Constant(str(text)) if "\n" not in text:
                    texts.add(text)
    return imports, texts


def _locate(module: str) -> Source | None:
    """The outermost package around a module, past any namespace that strangers share."""
    names = module.split(".")
    folders: list[str] = []
    for depth, last in enumerate(names, 1):
        name = ".".join(names[:depth])
        if loaded := sys.modules.get(name):
            file, inside = getattr(loaded, "__file__", None), getattr(loaded, "__path__", None)
        elif spec := last and (
            PathFinder.find_spec(last, folders) if depth > 1 else find_spec(last)
        ):
            file, inside = spec.origin, spec.submodule_search_locations
        else:
            return None
        if file and (path := Path(file).absolute()).is_file():
            return Source(name, path.parent if inside else path)
        # The path of a nested namespace cannot be listed before its parent is imported.
        below = [str(Path(folder, last)) for folder in folders if Path(folder, last).is_dir()]
        folders = below or list(inside or ())
    return None


def _owners(source: Source) -> list[Distribution]:
    if (site := source.site) is None:
        return []
    start = f"\n{source.path.relative_to(site).as_posix()}{'/' if source.path.is_dir() else ','}"
    # Most have their package's name. The others are looked for.
    for name in (source.name, None):
        candidates = distributions(name=name, path=[str(site)])
        if owners := [each for each in candidates if start in f"\n{each.read_text('RECORD')}"]:
            return owners
    return []


def _add_release(library: Distribution, found: dict[str, str]) -> set[str]:
    """Add it and all that it requires. Returns the modules of those that are installed in place."""
    name = canonicalize_name(library.name)
    if f"{name} release" in found or name in LIBRARIES:
        return set()
    # A build from a branch changes its files and keeps its version.
    record = library.read_text("RECORD") or ""
    contents = re.findall(r"^(?!\.\.|[^/]*\.dist-info/).*,sha256=.*", record, re.MULTILINE)
    places = (Path(str(library.locate_file(row.partition(",")[0]))) for row in contents[:1])
    mark = edit_mark(filter(Path.exists, places))
    found[f"{name} release"] = key_of(library.version, sorted(contents), mark)
    modules = set()
    if not contents or '"editable"' in (library.read_text("direct_url.json") or ""):
        modules = {name.replace("-", "_"), *(library.read_text("top_level.txt") or "").split()}
    return modules.union(*(_add_release(each, found) for each in _required(library)))


def _required(library: Distribution) -> Iterator[Distribution]:
    for line in library.requires or ():
        with suppress(ValueError, StopIteration):  # It is malformed, or not installed.
            needed = Requirement(line)
            if not needed.marker or needed.marker.evaluate({"extra": ""}):
                yield next(iter(distributions(name=needed.name)))
