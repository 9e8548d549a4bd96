"""The `mishear` command. Each command imports what it needs, so that `--help` starts at once."""

import io
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from importlib.metadata import entry_points, version
from typing import Annotated

import typer

from mishear.cli.attacking import attack, train
from mishear.cli.authoring import check_plugin, new_plugin
from mishear.cli.cache import cache
from mishear.cli.compare import compare
from mishear.cli.corpus import corpus
from mishear.cli.listening import detect, transcribe
from mishear.cli.listing import list_plugins
from mishear.cli.output import Printable, complain
from mishear.errors import MishearError, first_line


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"mishear {version('mishear')}")
        raise typer.Exit


def _root(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """A robustness benchmark for speech recognition."""
    if isinstance(sys.stderr, Printable):
        # Progress bars need their codes. Errors are shown after the command has ended.
        context.with_resource(redirect_stderr(sys.stderr.stream))
    # pytest colours its output, so its plugin sees to what that shows.
    if context.invoked_subcommand != "run":
        context.with_resource(redirect_stdout(Printable(sys.stdout)))


def _run(context: typer.Context) -> None:
    """Run the papers' suites. It takes pytest's arguments, and the --asr-* options."""
    from mishear.cli.run import run

    raise typer.Exit(run(context.args))


def application() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    passes_on = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command("run", context_settings=passes_on, add_help_option=False)(_run)
    app.command("list")(list_plugins)
    on_audio = corpus, transcribe, attack, train, detect, compare
    for command in (*on_audio, new_plugin, check_plugin, cache):
        app.command()(command)
    for entry in entry_points(group="mishear.commands"):
        try:
            app.command(entry.name)(entry.load())
        except Exception as error:
            complain(f"the command {entry.name} is broken: {first_line(error)}", "warning")
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: complain(message, "warning")
    try:
        with redirect_stderr(Printable(sys.stderr)):
            application()(prog_name="mishear")
    except MishearError as error:
        complain(error)
        sys.exit(1)
