"""Progress of long work, shown through pytest's capture."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from time import monotonic
from typing import TextIO

import pytest

from mishear.pytest_plugin.options import is_worker
from mishear.terminal import one_line

QUIET_SECONDS = 2
"""Shorter work shows nothing."""
TERMINAL_SECONDS = 0.2
LOG_SECONDS = 30
_ERASE_LINE = "\r\x1b[K"


class ProgressLine:
    """One line that is redrawn on a terminal, and a new line now and then anywhere else."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._place = ""
        self._starts: dict[str, tuple[float, int, int]] = {}
        """For each label: when it was first seen, how far it was then, and how far it is now."""
        self._next_line = 0.0
        self._drawn = False

    @contextmanager
    def showing(self, place: str = "") -> Iterator[None]:
        """`place` says where this work lies in the whole run."""
        self._place = f"[{place}] " if place else ""
        self._starts.clear()
        self._next_line = max(self._next_line, monotonic() + QUIET_SECONDS)
        try:
            yield
        finally:
            if self._drawn:
                self._erase()

    def __call__(self, label: str, done: int, total: int) -> None:
        now = monotonic()
        began, first, last = self._starts.get(label, (now, done, done))
        if done < last:
            began, first = now, done
        self._starts[label] = began, first, done
        if now >= self._next_line and first < done < total:
            left = timedelta(seconds=round((now - began) * (total - done) / (done - first)))
            # Attacks may stop early.
            self._show(f"{self._place}{done}/{total}, up to {left} left: {one_line(label)}", now)

    def _show(self, line: str, now: float) -> None:
        with self._uncaptured() as stream:
            if _is_terminal(stream) and not is_worker(self._config):
                fitted = line[: shutil.get_terminal_size().columns - 1]
                stream.write((_ERASE_LINE if self._drawn else "\n") + fitted)
                self._drawn, self._next_line = True, now + TERMINAL_SECONDS
            else:
                stream.write(f"\n{line}\n")
                self._next_line = now + LOG_SECONDS

    def _erase(self) -> None:
        """Put the cursor back at the end of pytest's own line."""
        self._drawn = False
        writer = self._config.get_terminal_writer()
        column = writer.width_of_current_line % writer.fullwidth + 1
        with self._uncaptured() as stream:
            stream.write(f"{_ERASE_LINE}\x1b[A\x1b[{column}G")

    @contextmanager
    def _uncaptured(self) -> Iterator[TextIO]:
        capture = self._config.pluginmanager.get_plugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            # A worker's standard output is its link to the controller.
            stream = sys.stderr if is_worker(self._config) else sys.stdout
            yield stream
            stream.flush()


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
