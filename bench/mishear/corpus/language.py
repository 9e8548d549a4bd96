"""Language codes."""

import re
from typing import Annotated

from pydantic import AfterValidator


def language_code(tag: str) -> str | None:
    """`pt` for `pt`, `PT` and `pt_BR`. None for what is no language tag."""
    found = re.fullmatch(r"([a-z]{2,3})([-_][a-z\d]+)*", tag.strip().lower())
    return found[1] if found else None


def _checked(tag: str) -> str:
    if code := language_code(tag):
        return code
    raise ValueError("give a language's code, such as en or pt-BR")


Language = Annotated[str, AfterValidator(_checked)]
