"""Writes a package with one working plugin, to start from."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from mishear.entry_points import GROUPS, as_kind, distribution_of, named
from mishear.errors import MishearError
from mishear.files import user_path, write_atomically

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_LONGEST_NAME = 64


def new_plugin(kind: str, name: str, folder: Path | str) -> list[Path]:
    """The files written. The folder must be new or empty."""
    kind, folder = as_kind(kind), user_path(folder)
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise MishearError(
            f"{name!r} cannot name a plugin: use up to {_LONGEST_NAME} lower-case letters, digits "
            "and hyphens, starting with a letter"
        )
    if name == "none":
        raise MishearError(f"'none' cannot name a plugin: in the tables it stands for no {kind}")
    if taken := named(kind, name):
        raise MishearError(f"{distribution_of(taken[0])} already has the {kind} {name!r}")
    try:
        if folder.exists() and any(folder.iterdir()):
            raise MishearError(f"{folder} is not empty; name a new folder")
    except OSError as error:
        raise MishearError(f"cannot use {folder}: {error.strerror}") from error
    words = re.split("[-_]", name)
    # The kind is in every name, so that none can be mishear's own or shadow an import.
    package = "_".join(["mishear", *words, kind])
    values = {
        "name": name,
        "kind": kind,
        "group": GROUPS[kind],
        "package": package,
        "distribution": package.replace("_", "-"),
        "cls": "".join(word.capitalize() for word in [*words, kind]),
    }
    layout = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{package}/__init__.py": f"{kind}.py",
        f"tests/test_{package}.py": f"test_{kind}.py",
    }
    for path, source in layout.items():
        template = Template(files("mishear").joinpath(f"templates/{source}.in").read_text("utf-8"))
        write_atomically(folder / path, template.substitute(values).encode())
    return [folder / path for path in layout]
