"""SPEC text: `name`, `name:value` or `name:key=value,key=value`.

A value that holds a comma goes in brackets: `waveguard:(mel:bins=40,iterations=8)`. So does a
tuple: `(a,b,c)`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from itertools import accumulate
from types import NoneType
from typing import get_args, get_origin

from mishear.errors import MishearError

_KEYED = re.compile(r"([A-Za-z_][\w-]*)\s*=(.*)", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    name: str
    bare: str | None = None
    keyed: Mapping[str, str] = field(default_factory=dict)


def parse_spec(text: str) -> Spec:
    name, colon, rest = (part.strip() for part in text.partition(":"))
    if not name:
        raise MishearError(f"bad SPEC {text!r}: it starts with no name")
    if "=" in name or "," in name:
        raise MishearError(f"bad SPEC {text!r}: write name:key=value,key=value")
    bare, keyed = None, {}
    for index, item in enumerate(split_outside_brackets(rest, ",") if colon else []):
        match = _KEYED.fullmatch(item)
        key, value = (match[1].replace("-", "_"), match[2].strip()) if match else (None, item)
        if not value:
            raise MishearError(f"bad SPEC {text!r}: {key or 'a parameter'} has no value")
        if key in keyed:
            raise MishearError(f"bad SPEC {text!r}: {key} is given twice")
        if key:
            keyed[key] = _unbracketed(value)
        elif index == 0:
            bare = _unbracketed(value)
        else:
            raise MishearError(f"bad SPEC {text!r}: write {value!r} as key=value")
    return Spec(name, bare, keyed)


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """Split at each match of the one-character pattern `separator` that no bracket encloses."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(rf"[()]|{separator}", text):
        depth += {"(": 1, ")": -1}.get(match[0], 0)
        if depth < 0:
            break
        if depth == 0 and match[0] != ")":
            parts.append(text[start : match.start()].strip())
            start = match.end()
    if depth:
        raise MishearError(f"bad SPEC: the brackets in {text!r} do not pair up")
    return [*parts, text[start:].strip()]


def from_text(text: str, annotation: object) -> object:
    """A parameter's value, as pydantic is to validate it."""
    options = (annotation, *get_args(annotation))
    if text.lower() == "none" and NoneType in options:
        return None
    if not any((get_origin(option) or option) in (tuple, list) for option in options):
        return text
    items = split_outside_brackets(text, ",") if text else []
    if "" in items:
        raise MishearError(f"bad SPEC: an item in {text!r} has no value")
    return list(map(_unbracketed, items))


def to_text(value: object, chains: bool = False) -> str:
    """`chains` is whether a plus outside brackets would end the SPEC."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    text = ",".join(map(to_text, value)) if isinstance(value, tuple | list) else str(value)
    reads_back = text and text == _unbracketed(text.strip())
    is_split = re.search("[,=+]" if chains else "[,=]", text)
    return text if reads_back and not is_split else f"({text})"


def _unbracketed(text: str) -> str:
    """Without a pair that encloses it all, as in `(a,b)` but not in `(a)+(b)`."""
    depths = accumulate({"(": 1, ")": -1}.get(character, 0) for character in text[:-1])
    return text[1:-1] if text.endswith(")") and all(depths) else text
