"""Finds a model's files, in a folder or on the Hugging Face hub, and identifies them."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from mishear import MishearError, first_line, user_path

# Weights are read from these alone, never from pickles, which can run code.
_FILES = ["*.json", "*.safetensors", "*.model"]
_MERGES = "merges.txt"

_Rest = ParamSpec("_Rest")
_Made = TypeVar("_Made")


def model_folder(name: str) -> Path:
    """A folder with a configuration and safetensors weights. A cached copy needs no network."""
    if (local := user_path(name)).exists():
        folder = local.absolute()
    elif name.startswith((".", "/", "~")) or local.suffix in (".pt", ".safetensors"):
        raise MishearError(f"cannot load the model {name}: there is no such file or folder")
    else:
        folder = _download(name)
    if not _is_whole(folder):
        raise MishearError(f"cannot load the model {name}: it needs config.json and *.safetensors")
    return folder


def _is_whole(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


@cache
def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    def fetch(offline: bool) -> Path:
        return Path(
            snapshot_download(
                name,
                allow_patterns=[*_FILES, _MERGES],
                ignore_patterns="*fp32*",
                local_files_only=offline,
            )
        )

    try:
        if _is_whole(cached := fetch(offline=True)):
            return cached
    except (OSError, ValueError):
        pass
    try:
        return fetch(offline=False)
    except Exception as error:
        cause = first_line(error.__cause__ or error)
        raise MishearError(f"cannot fetch {name} from the Hugging Face hub: {cause}") from error


def _files(path: Path) -> list[Path]:
    """A checkpoint file, or the weights and settings in a folder."""
    if path.is_file():
        return [path]
    # A tokenizer.json holds the merges itself.
    kinds = _FILES if (path / "tokenizer.json").exists() else [*_FILES, _MERGES]
    return sorted(file for kind in kinds for file in path.glob(kind) if file.is_file())


def until_changed(
    make: Callable[Concatenate[Path, _Rest], _Made],
) -> Callable[Concatenate[Path, _Rest], _Made]:
    """Cache what is made from a model's files, for as long as none of them changes."""
    kept: dict[Path, tuple[object, Any]] = {}

    @wraps(make)
    def cached(path: Path, /, *args: _Rest.args, **kwargs: _Rest.kwargs) -> _Made:
        # A copy can keep the size and the time of modification, but not the time of change.
        stamp = [
            (file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            for file in _files(path)
            for status in [file.stat()]
        ]
        if path not in kept or kept[path][0] != stamp:
            kept[path] = stamp, cache(make)
        return kept[path][1](path, *args, **kwargs)

    return cached


@until_changed
def weights_hash(path: Path) -> str:
    total = hashlib.sha256()
    for file in _files(path):
        with file.open("rb") as content:
            total.update(hashlib.file_digest(content, "sha256").digest())
    return total.hexdigest()


@contextmanager
def loading(folder: Path, kind: str) -> Iterator[None]:
    """Let transformers load quietly, with any failure as one line."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:
        raise MishearError(f"{folder} is not {kind} that loads: {first_line(error)}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
