"""The generated reference is current and whole, and the architecture names real files."""

import re
import runpy
from pathlib import Path
from types import ModuleType

import mishear

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/reference.md").read_text("utf-8")


def public_names(module):
    for name in module.__all__:
        member = getattr(module, name)
        is_module = isinstance(member, ModuleType)
        yield from public_names(member) if is_module else [f"{module.__name__}.{name}"]


def test_the_reference_is_current():
    page = runpy.run_path(str(ROOT / "scripts/reference.py"))["page"]()
    assert page == PAGE, "run: python scripts/reference.py"


def test_the_reference_has_every_public_name_and_no_other():
    assert sorted(re.findall(r"^### `(.*)`", PAGE, re.MULTILINE)) == sorted(public_names(mishear))


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`(\w+/\w+\.py)`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert paths and [path for path in paths if not (ROOT / "bench/mishear" / path).exists()] == []
