"""Errors that a user can act on. The CLI and the pytest plugin show them as one line."""

from collections.abc import Iterable
from difflib import get_close_matches

from mishear.terminal import printable


class MishearError(Exception):
    """Bad input, or something that could not be fetched. The message names the cause."""

    def __str__(self) -> str:
        return printable(super().__str__())


class Unsupported(MishearError):
    """A valid request that these plugins cannot serve together. Suites skip it, with the reason."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> MishearError:
    names = sorted(known)
    # Spelling out a short name, as in `epsilon` for `eps`, leaves few letters in common.
    shortened = [each for each in reversed(names) if name.lower().startswith(each)]
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.8) or shortened
    nearest = nearest or get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
    return MishearError(f"unknown {what} {name!r}; {hint if names else 'there are none'}")


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote as a cause."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def crash(error: BaseException) -> str:
    """An error in a plugin's code. Its type is kept, since a KeyError says nothing without it."""
    name, line = type(error).__name__, first_line(error)
    return line if isinstance(error, MishearError) or line == name else f"{name}: {line}"
