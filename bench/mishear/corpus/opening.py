"""Turns what a user typed into a corpus."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mishear.corpus.contract import Corpus, LocalCorpus
from mishear.entry_points import installed
from mishear.errors import MishearError
from mishear.files import user_path
from mishear.registry import load

_MOST_WRAPPERS = 3


def open_corpus(source: str | Path | Corpus) -> Corpus:
    """The corpus for a name, a SPEC, or a path whose layout is recognised."""
    if not isinstance(source, str | Path):
        return load("corpus", source)
    # Only a path is tidied: `./starter` is no name, and a SPEC's values are its own.
    text = str(user_path(source)) if str(source).startswith("~") else str(source)
    name = text.partition(":")[0]
    exists = os.path.exists(text)  # noqa: PTH110  Path's version raises for a very long SPEC.
    if isinstance(source, str) and not exists and not any(mark in name for mark in "/\\"):
        try:
            return load("corpus", source)
        except MishearError as error:
            if name != text:
                raise
            raise MishearError(f"there is no file or folder {text!r}, and {error}") from error
    if not exists:
        raise MishearError(f"there is no such file or folder: {text}")
    plugins = _plugins()
    # A folder that happens to be called `starter` must not replace the default corpus.
    if isinstance(source, str) and not issubclass(plugins.get(text, LocalCorpus), LocalCorpus):
        return load("corpus", source)
    layouts = [plugin for plugin in plugins.values() if issubclass(plugin, LocalCorpus)]
    try:
        return _recognise(Path(text), layouts)
    except OSError as error:
        raise MishearError(f"cannot read {error.filename}: {error.strerror}") from error


def _plugins() -> dict[str, type]:
    plugins = {}
    for entry in installed("corpus"):
        # A broken plugin is reported when it is asked for by name.
        with suppress(Exception):
            if isinstance(plugin := entry.load(), type):
                plugins[entry.name] = plugin
    return plugins


def _recognise(path: Path, layouts: list[type[LocalCorpus]]) -> LocalCorpus:
    # Archives unpack into a folder of their own, sometimes twice over.
    places = [path]
    while len(places) <= _MOST_WRAPPERS and (inner := _only_folder_in(places[-1])):
        places.append(inner)
    for layout in sorted(layouts, key=lambda layout: layout.generality):
        for place in places:
            if layout.recognises(place):
                return layout(path=place)
    raise MishearError(
        f"{path} is not a corpus: give a folder, or a CSV, TSV or JSON Lines manifest"
    )


def _only_folder_in(path: Path) -> Path | None:
    if not path.is_dir():
        return None
    shown = (child for child in path.iterdir() if not child.name.startswith((".", "__MACOSX")))
    children = list(islice(shown, 2))
    return children[0] if len(children) == 1 and children[0].is_dir() else None
