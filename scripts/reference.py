"""Writes docs/reference.md from the public names' signatures and docstrings.

Run `python scripts/reference.py` after changing one. A test fails while the page is out of date.
"""

from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"
_HEAD = """# Python reference

Every public name. All others may change without notice.
`python scripts/reference.py` writes this page.
"""


def page() -> str:
    package = griffe.load("mishear", search_paths=[ROOT / "bench"], allow_inspection=False)
    assert isinstance(package, griffe.Module)
    return "\n".join([_HEAD, *_module(package)])


def _module(module: griffe.Module) -> Iterator[str]:
    yield f"## `{module.path}`\n"
    yield _text(module)
    public = {str(name): _target(module, str(name)) for name in module.exports or ()}
    for name, member in public.items():
        if not isinstance(member, griffe.Module):
            yield f"### `{module.path}.{name}`\n\n```text\n{_signature(member)}\n```\n"
            yield from filter(None, [_text(member), _members(member)])
    for member in public.values():
        if isinstance(member, griffe.Module):
            yield from _module(member)


def _target(module: griffe.Module, name: str) -> griffe.Object:
    member = module.members[name]
    # A name may be both a submodule and what the package imports from it.
    imported = module.imports.get(name, member.path)
    found = module.modules_collection[imported]
    return found.final_target if found.is_alias else found


def _text(member: griffe.Object) -> str:
    return f"{member.docstring.value}\n" if member.docstring else ""


def _signature(member: griffe.Object) -> str:
    if isinstance(member, griffe.Class):
        if "__init__" in member.members and "dataclass" not in member.labels:
            return f"class {member.signature()}"
        bases = ", ".join(map(str, member.bases))
        return f"class {member.name}({bases})" if bases else f"class {member.name}"
    if isinstance(member, griffe.Function):
        return member.signature().replace("(self, ", "(").replace("(self)", "()")
    assert isinstance(member, griffe.Attribute)
    annotation = f": {member.annotation}" if member.annotation else ""
    is_shown = member.value and len(str(member.value)) < 100 and _is_declared(member)
    return f"{member.name}{annotation}{f' = {member.value}' if is_shown else ''}"


def _is_declared(attribute: griffe.Attribute) -> bool:
    """False for one that `__init__` assigns, whose value would be a local name."""
    return bool(attribute.labels & {"class-attribute", "module-attribute"})


def _members(owner: griffe.Object) -> str:
    """Those that it inherits from a base which is not public are its own to the reader."""
    lines = []
    members = owner.all_members if isinstance(owner, griffe.Class) else {}
    for name, found in members.items():
        member = found.final_target if found.is_alias else found
        is_public = name == "__call__" or not name.startswith(("_", "model_config"))
        if is_public and (member.parent is owner or not _is_exported(member.parent)):
            text = " ".join(_text(member).split())
            lines.append(f"- `{_signature(member)}`{f': {text}' if text else ''}\n")
    return "".join(lines)


def _is_exported(base: griffe.Object) -> bool:
    modules = [base.package, *(m for m in base.package.modules.values() if not m.is_alias)]
    return any(base.name in map(str, module.exports or ()) for module in modules)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
