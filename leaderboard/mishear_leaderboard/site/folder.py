"""Puts a finished site in place: all of it or none, and never over a file it did not write."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from mishear import MishearError

MANIFEST = "mishear-files.json"
_SCRATCH = ".building-"
_Manifest = TypeAdapter(dict[str, str])


def publish(files: Mapping[str, bytes], site: Path) -> None:
    try:
        site.mkdir(parents=True, exist_ok=True)
        _publish(files, site.resolve())
    except OSError as error:
        raise MishearError(f"cannot write the site to {site}: {error.strerror}") from error


def _publish(files: Mapping[str, bytes], site: Path) -> None:
    earlier = _written_before(site)
    abandoned = [folder for folder in site.glob(f"{_SCRATCH}*") if _is_scratch(folder)]
    earlier |= {name: sha for name, sha in _listed_in(abandoned) if _untouched(site, name, sha)}
    for name in files:
        path = site / name
        ours = name in earlier and path.is_file()
        if path.resolve() != path or (path.exists() and not ours):
            raise MishearError(f"{path} was not written by mishear; move it, or build elsewhere")
    stale = [
        name for name in earlier.keys() - files.keys() if _untouched(site, name, earlier[name])
    ]
    hashes = {name: _hash(content) for name, content in files.items()}
    files = {**files, MANIFEST: _Manifest.dump_json(hashes, indent=0)}

    with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=site) as scratch, ExitStack() as undo:
        staged = {name: Path(scratch, f"new-{index}") for index, name in enumerate(files)}
        for name, path in staged.items():
            path.write_bytes(files[name])
        for index, name in enumerate([*files, *stale]):
            path = site / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                undo.callback(path.rename(Path(scratch, f"old-{index}")).replace, path)
            if name in staged:
                undo.callback(staged[name].rename(path).unlink)
        undo.pop_all()
    # Last, since only they list what a killed build put in the site.
    for folder in abandoned:
        shutil.rmtree(folder)
    for folder in {(site / name).parent for name in stale}:
        with suppress(OSError):  # It still holds something.
            folder.rmdir()


def _written_before(site: Path) -> dict[str, str]:
    path = site / MANIFEST
    try:
        return _Manifest.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise MishearError(f"{path} is damaged; remove the site, or build elsewhere") from error


def _is_scratch(folder: Path) -> bool:
    if folder.is_symlink() or not folder.is_dir():
        return False
    return all(re.fullmatch(r"(new|old)-\d+", path.name) for path in folder.iterdir())


def _listed_in(abandoned: list[Path]) -> Iterator[tuple[str, str]]:
    """A killed build's old and new manifests each lie in the site or in its scratch folder."""
    for path in (path for folder in abandoned for path in folder.iterdir()):
        with suppress(ValidationError):
            yield from _Manifest.validate_json(path.read_bytes()).items()


def _untouched(site: Path, name: str, written: str) -> bool:
    path = site / name
    inside = path.resolve() == path and path.is_relative_to(site)
    return inside and path.is_file() and _hash(path.read_bytes()) == written


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
