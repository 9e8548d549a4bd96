"""Why a file cannot be used as audio."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mishear.errors import MishearError


class UnreadableAudio(MishearError):
    """A file that cannot be used as audio."""

    def __init__(self, path: str | Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"cannot read {self.path}: {self.cause}"


class TooLong(UnreadableAudio):
    """Audio that is past the limit on length."""


class Fault(Exception):
    """What is wrong with the file being read."""


class PastLimit(Exception):
    """Holds the limit in seconds."""


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Turns whatever goes wrong in reading into an error that names the file."""
    try:
        yield
    except PastLimit as past:
        raise TooLong(path, f"it is longer than the limit of {past.args[0]:g} s") from None
    except Fault as fault:
        raise UnreadableAudio(path, str(fault)) from fault
    except FileNotFoundError as error:
        raise UnreadableAudio(path, "there is no such file") from error
    except OSError as error:
        raise UnreadableAudio(path, (error.strerror or str(error)).lower()) from error
