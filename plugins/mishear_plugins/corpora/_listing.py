"""What the layouts share: reading lines and times, and finding the files that a list names."""

# Lists have millions of rows, and os.path is several times faster than pathlib.
# ruff: noqa: PTH111, PTH113, PTH118

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from unicodedata import normalize

from mishear import MishearError
from mishear.corpus import Part

MAX_LIST_BYTES = 2 << 30

_CONTROL_CODES = re.compile(r"\x1b\[[\d;]*m|[\x00\ufeff\u200b]")
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")
_CLOCK = re.compile(r"(\d{1,3}):(\d\d):(\d\d(?:[.,]\d+)?)")
_PARTS: dict[Part, set[str]] = {
    "test": {"test", "testing", "eval", "evaluation"},
    "validation": {"dev", "val", "valid", "validation"},
    "train": {"train", "training"},
}


class BadEntry(Exception):
    """Why one entry of a list is left out."""


def lines(path: Path) -> Iterator[str]:
    if path.stat().st_size > MAX_LIST_BYTES:
        raise MishearError(f"{path} is larger than the limit of {MAX_LIST_BYTES >> 30} GiB")
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from map(_without_codes, file)
    except UnicodeDecodeError as error:
        raise MishearError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def keyed_lines(path: Path) -> Iterator[tuple[str, str]]:
    """The first word of each line that has one, and the rest."""
    for line in lines(path):
        if words := line.split(maxsplit=1):
            yield words[0], "".join(words[1:]).strip()


def tidy(text: str) -> str:
    """A transcript without the marks of its editor, which would count as errors."""
    return normalize("NFC", " ".join(_without_codes(text).replace("’", "'").split()))


def _without_codes(text: str) -> str:
    suspect = "\0" in text or "\x1b" in text or not text.isascii()
    return _CONTROL_CODES.sub("", text) if suspect else text


def visible(paths: Iterable[Path]) -> list[Path]:
    """In order, without the hidden copies that macOS and editors leave."""
    return sorted(path for path in paths if not path.name.startswith((".", "~$")))


@cache
def part_named(name: str) -> Part | None:
    """The part that a name such as `dev_manifest` or `train_clean_100` stands for."""
    words = set(re.findall("[a-z]+", name.lower()))
    return next((part for part, names in _PARTS.items() if words & names), None)


def part_of_folders(names: Iterable[str]) -> Part | None:
    """The part that the outermost such folder names, as in `data/test/ann`."""
    return next(filter(None, map(part_named, names)), None)


def shows_decimal_comma(text: str) -> bool:
    return bool(re.fullmatch(r"\d+,\d+", text)) and not _GROUPED.fullmatch(text)


def seconds(text: str, decimal_comma: bool = False) -> float:
    """A time in seconds, written with a decimal point or comma, or as h:mm:ss."""
    text = normalize("NFKC", text)
    if not decimal_comma and _GROUPED.fullmatch(text):
        raise BadEntry(f"the time {text!r} has two readings; write it with a decimal point")
    try:
        clock = _CLOCK.fullmatch(text)
        hours, minutes, rest = clock.groups() if clock else ("0", "0", text)
        value = int(hours) * 3600 + int(minutes) * 60 + float(rest.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise BadEntry(f"{text!r} is not a time in seconds")
    return value


def check_span(start: float, end: float | None) -> None:
    if end is not None and end <= start:
        raise BadEntry("it does not end after it starts")


class Finder:
    """Finds the files that one list names. A list's relative paths all start from one folder."""

    def __init__(self, bases: Sequence[Path], sample: Sequence[str]) -> None:
        def hits(base: Path) -> int:
            return sum(os.path.isfile(self._join(str(base), name)) for name in sample)

        self._base = str(max(bases, key=hits))

    @staticmethod
    def _join(base: str, name: str) -> str:
        return os.path.join(base, os.path.expanduser(name.replace("\\", "/")))

    def __call__(self, name: str) -> str:
        if os.path.isfile(path := self._join(self._base, name)):
            return path
        raise BadEntry("its audio file is missing")
