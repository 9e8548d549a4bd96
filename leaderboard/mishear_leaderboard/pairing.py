"""Which new record continues each old one."""

import json
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, Literal

from mishear import MishearError
from mishear.records import Record

Side = Literal["defender", "attacker"]

_PLUGINS = ("attack", "surrogate", "victim", "defense", "detector")
# Each side may change its own. A change to the other's is another test, and may be an easier one.
_OWN = {
    "defender": {"victim", "defense", "detector", "calibration_clips"},
    "attacker": {"attack", "surrogate", "eps", "adaptive", "gradient", "rescale"}
    | {"training_clips", "validation_clips"},
}


def by_experiment(records: Sequence[Record]) -> dict[str, Record]:
    """Keyed without versions, weights or the clip count: those are what a diff is run to vary."""
    keyed: dict[str, Record] = {}
    for record in sorted(records, key=lambda record: record.n):
        key = json.dumps(_settings(record))
        if key in keyed and keyed[key].n == record.n:
            raise MishearError(
                f"one side holds two runs of {record.setup} ({keyed[key].id} and {record.id}); "
                "keep each run in its own folder"
            )
        keyed[key] = record
    return keyed


def successors(old: dict[str, Record], new: dict[str, Record], side: Side) -> dict[str, str]:
    """Pairs the keys of records that differ in the side's own settings alone, the nearest first."""
    options = [(a, b) for a in old for b in new if _continues(old[a], new[b], side)]
    pairs: dict[str, str] = {}
    for first, second in sorted(options, key=lambda keys: distance(old[keys[0]], new[keys[1]])):
        if first not in pairs and second not in pairs.values():
            pairs[first] = second
    return pairs


def _continues(old: Record, new: Record, side: Side) -> bool:
    """With two plugins swapped it is another experiment."""
    return set(differences(old, new)) <= {*_OWN[side], "seed"} and distance(old, new)[0] <= 1


def differences(old: Record, new: Record) -> list[str]:
    before, after = _settings(old), _settings(new)
    names = [name for name in before if before[name] != after[name]]
    # An attacker who adapts is recorded as such only where there is something to adapt to.
    if not (_is_guarded(old) and _is_guarded(new)):
        return [name for name in names if name not in ("adaptive", "gradient")]
    return names


def distance(old: Record, new: Record) -> tuple[int, int, float]:
    """By other plugins first, then by other settings, then by how far their numbers moved."""
    names, moved = 0, 0.0
    for role in _PLUGINS:
        specs = [_settings(record)[role] or "" for record in (old, new)]
        names += len({re.sub(r":[^+]*", "", spec) for spec in specs}) - 1
        numbers = (map(float, re.findall(r"\d+\.?\d*", spec)) for spec in specs)
        moved += sum(abs(a - b) / (a + b or 1) for a, b in zip_longest(*numbers, fillvalue=0.0))
    return names, len(differences(old, new)), moved


def _is_guarded(record: Record) -> bool:
    return bool(record.setup.defense or record.setup.detector)


def _settings(record: Record) -> dict[str, Any]:
    setup = dict(record.setup)
    specs = {role: setup[role] and setup[role].spec for role in _PLUGINS}
    del setup["clips"]
    return setup | specs | {"scorer": record.scorer, "search": record.searched}
