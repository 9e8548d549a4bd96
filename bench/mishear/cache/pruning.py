"""Measures the store and prunes it. Only files that the store itself names are ever touched."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mishear.cache.store import ENTRY_SUFFIX, LOCK_SUFFIX, Store
from mishear.errors import MishearError
from mishear.files import PARTIAL_NAME

Kind = Literal["entries", "locks", "partial"]

_NAMES: dict[Kind, str] = {
    "entries": f"[0-9a-f]{{64}}{re.escape(ENTRY_SUFFIX)}",
    "locks": f"[0-9a-f]{{64}}{re.escape(LOCK_SUFFIX)}",
    "partial": PARTIAL_NAME,
}
_LONGEST_WRITE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class StoredFile:
    path: Path
    kind: Kind
    size: int
    used_at: float


def stored_files(store: Store) -> Iterator[StoredFile]:
    for path in store.folder.glob("[0-9a-f][0-9a-f]/*"):
        kinds = [kind for kind, name in _NAMES.items() if re.fullmatch(name, path.name)]
        if kinds and path.is_file() and not (path.is_symlink() or path.parent.is_symlink()):
            # Another run may remove it meanwhile.
            with suppress(FileNotFoundError):
                status = os.lstat(path)
                yield StoredFile(path, kinds[0], status.st_size, status.st_mtime)


def prune(
    store: Store, unused_seconds: float = float("inf"), max_bytes: float = float("inf")
) -> list[StoredFile]:
    """Remove and return what is left over, damaged, long unused, or last in line for the room."""
    now, kept_bytes, removed = time.time(), 0, []
    for file in sorted(stored_files(store), key=lambda file: -file.used_at):
        age, key = now - file.used_at, file.path.stem
        if file.kind == "locks":
            keep = store.is_being_made(key)
        elif file.kind == "partial":
            keep = age < _LONGEST_WRITE_SECONDS
        else:
            keep = age < unused_seconds and store.get(key, touch=False) is not None
            kept_bytes += file.size * keep
            keep = keep and kept_bytes <= max_bytes
        if not keep:
            try:
                file.path.unlink(missing_ok=True)
            except OSError as error:
                raise MishearError(f"cannot remove {file.path}: {error.strerror}") from error
            removed.append(file)
    return removed
