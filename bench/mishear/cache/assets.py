"""The files that a plugin names or ships, such as its weights."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from pydantic import BaseModel

from mishear.cache.sources import Source
from mishear.cache.store import key_of
from mishear.contracts.plugin import Plugin
from mishear.files import cache_path, file_hash, user_path

MOST_FILES = 50_000
# Past this, as for a corpus of noises, sizes and dates stand for the contents.
_MOST_BYTES_READ = 2 * 10**9
_WEIGHTS = {".bin", ".ckpt", ".h5", ".npy", ".npz", ".onnx", ".pkl", ".pt", ".pth", ".safetensors"}


def assets(plugin: Plugin, texts: Mapping[Source, set[str]]) -> list[Path] | None:
    """None when they are too many to watch."""
    values = [getattr(plugin, name) for name in type(plugin).model_fields]
    named = (file for place in sorted(set(_named(values))) for file in _files(place))
    places = {place for source, strings in texts.items() for place in _shipped(source, strings)}
    # Code is hashed apart.
    shipped = (file for place in sorted(places) for file in _files(place) if file.suffix != ".py")
    files = list(islice(chain(named, shipped), MOST_FILES + 1))
    return list(dict.fromkeys(files)) if len(files) <= MOST_FILES else None


def assets_hash(files: list[Path]) -> str:
    """It does not depend on where they lie."""
    known = {file: file.stat() for file in files}
    if sum(status.st_size for status in known.values()) > _MOST_BYTES_READ:
        return key_of([(file.name, s.st_size, s.st_mtime_ns) for file, s in known.items()])
    return key_of([(file.name, file_hash(file)) for file in files])


def _named(value: object) -> Iterator[Path]:
    if isinstance(value, str | os.PathLike):
        if os.fspath(value) and os.path.exists(path := user_path(os.fspath(value))):  # noqa: PTH110
            yield path.absolute()
    elif isinstance(value, Mapping):
        yield from _named(list(value.values()))
    elif isinstance(value, BaseModel) and not isinstance(value, Plugin):
        yield from _named(dict(value))
    elif isinstance(value, tuple | list | set | frozenset):
        yield from chain.from_iterable(map(_named, value))


def _shipped(source: Source, texts: set[str]) -> Iterator[Path]:
    """A lone module may lie among a whole project's files, so only likely ones are taken."""
    yield from filter(Path.is_file, _named(texts))
    starts = {text.removeprefix("./").partition("/")[0] for text in texts}
    endings = {text.removeprefix("*") for text in texts if text.startswith((".", "*."))}
    if source.path.is_dir():
        yield source.path
    for path in source.path.parent.iterdir():
        is_weights = not source.path.is_dir() and path.suffix in _WEIGHTS | endings
        is_meant = is_weights or path.name in starts or path.stem == source.path.stem
        # A string is as likely to name another package as its data.
        if is_meant and not (source.site and path.is_dir()):
            yield path


def _files(place: Path) -> Iterable[Path]:
    """Without hidden folders and the store. Pipes and devices are never read."""
    if not place.is_dir():
        yield from filter(_is_readable, [place])
    seen = {cache_path().resolve()}
    for folder, folders, names in os.walk(place, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        paths = (Path(folder, name) for name in sorted(names))
        yield from filter(_is_readable, paths)


def _is_readable(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and os.access(path, os.R_OK)
    return False
