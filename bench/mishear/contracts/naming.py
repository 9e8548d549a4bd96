"""Names a user's function, so that two of them never share a record and one keeps its name.

A name goes into records. It shows nothing that the function holds, and no address or line number.
"""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from enum import Enum
from functools import lru_cache, partial
from itertools import islice
from pathlib import PurePath
from types import CodeType, ModuleType
from typing import Any

# Left out altogether, so that a new key does not rename the function either.
_SECRET = re.compile(r"key|token|secret|passw|pwd|auth|credential|cookie|header", re.IGNORECASE)
_DEPTH, _ITEMS, _NUMBERS = 8, 64, 1024
_MOST_VALUES = 10_000

_place: ContextVar[str | None] = ContextVar("place", default=None)


@contextmanager
def named_after(place: str) -> Iterator[None]:
    """Tell functions apart by where they are used. That outlasts any change in what they hold."""
    token = _place.set(place)
    try:
        yield
    finally:
        _place.reset(token)


def function_name(function: Callable[..., Any]) -> str:
    """A module's own function is `module:name`. Any other has a tag too, such as `#3fa2c1d0`."""
    inner = function
    while isinstance(inner, partial):
        inner = inner.func
    path = getattr(inner, "__qualname__", type(inner).__qualname__)
    module = getattr(inner, "__module__", None) or type(inner).__module__
    name = f"{module}:{path.rpartition('<locals>.')[2]}"
    if inspect.isfunction(function) and not function.__closure__ and "<" not in path:
        return name
    return f"{name}#{_tag(_place.get() or repr(list(islice(_values(function), _MOST_VALUES))))}"


@lru_cache(maxsize=256)
def _tag(text: str) -> str:
    """Short and slow to compute, in case a secret under an innocent name is part of the text."""
    return hashlib.scrypt(text.encode(), salt=b"mishear", n=2**13, r=8, p=1, dklen=4).hex()


def _values(thing: Any, depth: int = _DEPTH) -> Iterator[object]:
    """The plain values that a thing holds, and the types of all else."""
    if thing is None or isinstance(thing, int | float | complex | str | bytes | Enum | PurePath):
        yield thing
    elif isinstance(thing, type | ModuleType):
        yield thing.__name__
    elif hasattr(type(thing), "reshape") and hasattr(type(thing), "tolist"):
        yield tuple(thing.shape), thing.reshape(-1)[:_NUMBERS].tolist()
    else:
        yield type(thing).__qualname__
        for name, part in islice(_parts(thing).items(), _ITEMS if depth else 0):
            if not (isinstance(name, str) and _SECRET.search(name)):
                yield from _values(name, 0)
                yield from _values(part, depth - 1)


def _parts(thing: Any) -> Mapping[Any, Any]:
    if isinstance(thing, Mapping):
        return thing
    if isinstance(thing, list | tuple):
        return dict(enumerate(thing[:_ITEMS]))
    if isinstance(thing, set | frozenset):
        return dict(enumerate(sorted(str(each) for each in thing if isinstance(each, str | int))))
    if isinstance(thing, CodeType):
        return {0: thing.co_code, 1: thing.co_consts, 2: thing.co_names}
    if isinstance(thing, partial):
        return {0: thing.func, **_named(thing.func, thing.args), **thing.keywords}
    if inspect.isfunction(thing):
        return _held_by(thing)
    if inspect.isroutine(thing):
        return {0: thing.__name__, 1: getattr(thing, "__self__", None)}
    slots = (name for base in type(thing).__mro__ for name in getattr(base, "__slots__", ()))
    held = {name: getattr(thing, name, None) for name in slots if not name.startswith("__")}
    return {0: getattr(thing, "__name__", None), **held, **getattr(thing, "__dict__", {})}


def _held_by(function: Any) -> dict[Any, Any]:
    code = function.__code__
    # Only a lambda is known by its body. A named function may be edited, and stay the same one.
    held = {0: function.__qualname__, 1: code if function.__name__ == "<lambda>" else None}
    names = code.co_varnames[: code.co_argcount][::-1]
    defaults = dict(zip(names, (function.__defaults__ or ())[::-1], strict=False))
    cells = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It is not yet assigned.
            cells[name] = cell.cell_contents
    return {**held, **defaults, **(function.__kwdefaults__ or {}), **cells}


def _named(function: Callable[..., Any], arguments: tuple[Any, ...]) -> dict[Any, Any]:
    try:
        return dict(inspect.signature(function).bind_partial(*arguments).arguments)
    except (TypeError, ValueError):
        return {1: arguments}
