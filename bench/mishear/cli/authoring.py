"""`mishear new-plugin` and `mishear check-plugin`."""

from __future__ import annotations

import shlex
import sys
from collections import Counter
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mishear.cli.options import AsJson
from mishear.cli.output import print_json
from mishear.files import cache_dir, user_path
from mishear.terminal import one_line

if TYPE_CHECKING:
    from mishear.checking.rules import RuleResult

Kind = Annotated[str, typer.Argument(help="attack, defense, detector, victim or corpus.")]


def new_plugin(
    kind: Kind,
    name: Annotated[str, typer.Argument(help="What a SPEC will call it, as in my-filter.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Write an installable package with a working example and its tests."""
    from mishear import scaffold

    folder = user_path(folder)
    for path in scaffold.new_plugin(kind, name, folder):
        typer.echo(one_line(f"wrote {path}"))
    # Without a slash, pip would look the name up on an index.
    place = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    typer.echo(one_line(f"next: pip install -e {place} && mishear check-plugin {kind} {name}"))


def check_plugin(
    kind: Kind,
    spec: Annotated[str, typer.Argument(help="An installed plugin, or module:object.")],
    victim: Annotated[
        str | None, typer.Option(metavar="SPEC", help="For an attack. By default a toy model.")
    ] = None,
    examples: Annotated[int | None, typer.Option(help="Inputs tried for each rule.")] = None,
    as_json: AsJson = False,
) -> None:
    """Test a plugin against its contract, and show the smallest input that breaks each rule."""
    from hypothesis.configuration import set_hypothesis_home_dir

    # Or it would leave a folder wherever the command is run.
    set_hypothesis_home_dir(cache_dir() / "hypothesis")
    from mishear.checking.suite import results

    seen = []
    # Whatever the plugin prints must not get into the JSON.
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        for result in results(kind, spec, victim, examples):
            seen.append(result)
            if not as_json:
                _show(result)
    counts = Counter(result.status for result in seen)
    if as_json:
        print_json([asdict(result) for result in seen])
    else:
        typer.echo(", ".join(f"{count} {status}" for status, count in sorted(counts.items())))
    raise typer.Exit(1 if counts["failed"] else 0)


def _show(result: RuleResult) -> None:
    status = result.status.upper() if result.status == "failed" else result.status
    said = result.cause if result.status == "skipped" else result.promise
    typer.echo(one_line(f"{status:<8} {result.rule:<19} {said}"))
    if result.status == "failed":
        typer.echo(one_line(f"{'':<9}but {result.cause}"))
    if result.example:
        typer.echo(one_line(f"{'':<9}smallest input: {result.example}"))
