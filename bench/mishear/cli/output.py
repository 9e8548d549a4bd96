"""What the commands print. Results go to standard output, and all else to standard error."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

import typer

from mishear.terminal import one_line, printable

if TYPE_CHECKING:
    from mishear.corpus import Report


class Printable:
    """A stream through which nothing drives the terminal, whichever command writes to it."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(printable(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def complain(message: object, level: str = "error") -> None:
    typer.echo(f"{level}: {one_line(message)}", err=True)


def print_json(content: object) -> None:
    typer.echo(json.dumps(content, indent=2))


def print_facts(facts: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print_json(facts)
        return
    width = max(map(len, facts))
    for name, fact in facts.items():
        shown = f"{fact:.5g}" if isinstance(fact, float) else "-" if fact is None else fact
        typer.echo(f"{name:<{width}}  {one_line(shown)}")


@contextmanager
def progress() -> Iterator[Report]:
    """A bar with an estimate on a terminal. Elsewhere, one line as each piece of work starts."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    label_column = TextColumn("{task.description}", markup=False)
    columns = label_column, BarColumn(), "at most", TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", visible=False)
        current = None

        def report(label: str, done: int, total: int) -> None:
            nonlocal current
            if label != current:
                current = label
                bar.reset(task, total=total, description=one_line(label), visible=True)
                if bar.disable:
                    typer.echo(one_line(label), err=True)
            bar.update(task, completed=done)

        yield report
