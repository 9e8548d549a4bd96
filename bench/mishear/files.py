"""Where mishear keeps things, and how it writes them."""

import hashlib
import os
import secrets
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from platformdirs import user_cache_path

from mishear.errors import MishearError

PARTIAL_NAME = r"\.mishear-[0-9a-f]{16}\.partial"
"""Matches what a write leaves behind when its process is killed."""
PRIVATE_FOLDER, PRIVATE_FILE = 0o700, 0o600
# Two writes this close together may get one date.
_COARSEST_CLOCK_SECONDS = 2
_CACHED = {"store", "corpora", "benchmarks", "hypothesis", "tables.lock"}


def user_path(path: str | Path) -> Path:
    """With `~` expanded. An unknown `~name` stays as it is, and so is a path that is not found."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_path() -> Path:
    """Where `cache_dir` lies, whether or not it has been made."""
    return user_path(os.environ.get("MISHEAR_CACHE") or user_cache_path("mishear"))


def cache_dir() -> Path:
    """The folder of the store and of downloads, closed to other users. `MISHEAR_CACHE` moves it."""
    folder = cache_path()
    with suppress(OSError):  # Whoever writes there reports it.
        folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        inside = list(folder.iterdir())
        ours = [path for path in inside if path.name in _CACHED]
        # A folder that also serves other ends, such as /tmp, stays as it is.
        for path in [*ours, folder] if ours == inside else ours:
            make_private(path)
    return folder


def make_private(path: Path) -> None:
    with suppress(OSError):  # It is missing, read-only or another user's.
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & ~0o077)


def file_stamp(path: Path) -> tuple[int, ...]:
    """It changes when the file does, even if its date is put back."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_hash(path: Path) -> str:
    """The SHA-256 of what the file holds at present. It is read again only after a change."""
    is_settled = abs(time.time() - path.stat().st_ctime) > _COARSEST_CLOCK_SECONDS
    return (_hash if is_settled else _hash.__wrapped__)(path, file_stamp(path))


@lru_cache(maxsize=2**16)
def _hash(path: Path, stamp: tuple[int, ...]) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Replace `path` whole or not at all, whatever interrupts the write."""
    partial = path.parent / f".mishear-{secrets.token_hex(8)}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.touch(mode)
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise MishearError(f"cannot write {path}: {error.strerror}") from error
