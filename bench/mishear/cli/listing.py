"""`mishear list`."""

import ast
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint
from pathlib import Path

import typer

from mishear.cli.options import AsJson
from mishear.cli.output import print_json
from mishear.entry_points import GROUPS, distribution_of, installed
from mishear.terminal import one_line


def list_plugins(as_json: AsJson = False) -> None:
    """List the installed attacks, defenses, detectors, victims and corpora."""
    listing = {
        group.removeprefix("mishear."): [
            {"name": entry.name, "distribution": distribution_of(entry), "summary": _summary(entry)}
            for entry in installed(kind)
        ]
        for kind, group in GROUPS.items()
    }
    if as_json:
        print_json(listing)
        return
    for heading, plugins in listing.items():
        typer.echo(f"{heading}:")
        for plugin in plugins:
            owner = "" if plugin["distribution"] == "mishear" else f" ({plugin['distribution']})"
            typer.echo(one_line(f"  {plugin['name']:<19}{plugin['summary']}{owner}"))


def _summary(entry: EntryPoint) -> str:
    """The first line of the plugin's docstring, read from its source to import nothing."""
    folders, module = None, None
    for name in entry.module.split("."):
        if (module := PathFinder.find_spec(name, folders)) is None:
            return ""
        folders = list(module.submodule_search_locations or [])
    try:
        tree = ast.parse(Path((module and module.origin) or "").read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ""
    for node in tree.body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == entry.attr:
            return (ast.get_docstring(node) or "").partition("\n")[0]
    return ""
