"""The content-addressed store: each product lies under a hash of all that determines it."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mishear.errors import MishearError
from mishear.files import (
    PRIVATE_FILE,
    PRIVATE_FOLDER,
    cache_dir,
    cache_path,
    make_private,
    write_atomically,
)

ENTRY_SUFFIX, LOCK_SUFFIX = ".mishear", ".mishear-lock"
_CHECKSUM_BYTES = 32


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def subkey(key: str | None, *parts: object) -> str | None:
    return key and key_of(key, *parts)


class Store:
    """Safe to share between runs. A key of None stands for something that cannot be cached."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or cache_path().absolute() / "store"
        # Entries hold transcripts and attacked speech.
        make_private(self.folder)

    def get(self, key: str | None, touch: bool = True) -> bytes | None:
        """None for an entry that is missing or damaged. Pruning spares what was touched lately."""
        if key is None:
            return None
        path = self._path(key, ENTRY_SUFFIX)
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        checksum, content = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if checksum != _checksum(key, content):
            return None
        if touch:
            with suppress(OSError):
                os.utime(path)
        return content

    def lacks(self, key: str | None) -> bool:
        return self.get(key) is None

    def put(self, key: str | None, content: bytes) -> None:
        if key:
            path = self._writable(key, ENTRY_SUFFIX)
            write_atomically(path, _checksum(key, content) + content, PRIVATE_FILE)

    def remove(self, key: str | None) -> None:
        if key:
            self._path(key, ENTRY_SUFFIX).unlink(missing_ok=True)

    def once(self, key: str | None, make: Callable[[], bytes]) -> bytes:
        """The entry, made by whichever process asks first while the others wait."""
        return self.once_each([key], lambda _: [make()])[0]

    def once_each(
        self, keys: Sequence[str | None], make: Callable[[list[int]], Sequence[bytes]]
    ) -> list[bytes]:
        """As `once`, for distinct keys. `make` is given the places of the missing ones."""
        found = {place: entry for place, k in enumerate(keys) if (entry := self.get(k)) is not None}
        with ExitStack() as locks:
            # In one order, so that two processes never wait for each other.
            for key, place in sorted((k, p) for p, k in enumerate(keys) if k and p not in found):
                locks.enter_context(self._locked(key))
                if (entry := self.get(key)) is not None:
                    found[place] = entry
            if missing := [place for place in range(len(keys)) if place not in found]:
                for place, content in zip(missing, make(missing), strict=True):
                    self.put(keys[place], content)
                    found[place] = content
        return [found[place] for place in range(len(keys))]

    def is_being_made(self, key: str | None) -> bool:
        if key is None or not (path := self._path(key, LOCK_SUFFIX)).exists():
            return False
        try:
            with FileLock(path, mode=PRIVATE_FILE, blocking=False):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    @contextmanager
    def _locked(self, key: str) -> Iterator[None]:
        """The system frees the lock of a process that is killed."""
        path = self._writable(key, LOCK_SUFFIX)
        lock = FileLock(path, mode=PRIVATE_FILE)
        try:
            lock.acquire()
        except OSError as error:
            raise MishearError(f"cannot write to {self.folder}: {error.strerror}") from error
        try:
            yield
        finally:
            lock.release()
        # The entry is stored by now, so whoever still waits on this file has nothing to make.
        with suppress(OSError):
            path.unlink()

    def _writable(self, key: str, suffix: str) -> Path:
        path = self._path(key, suffix)
        if not path.parent.is_dir():
            with suppress(OSError):  # The write that follows reports it.
                for folder in (self.folder, path.parent):
                    folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            cache_dir()  # Closes the folder around the store too.
        return path

    def _path(self, key: str, suffix: str) -> Path:
        return self.folder / key[:2] / f"{key}{suffix}"


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()
