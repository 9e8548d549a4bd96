"""What one row says, and which rows to keep."""

from collections.abc import Iterable
from typing import TypeVar, cast, get_args

from mishear.errors import unknown_name
from mishear.metrics.goals import evades, succeeded
from mishear.metrics.intervals import Undefined
from mishear.metrics.text import cer_max
from mishear.metrics.words import words
from mishear.observations import Condition, Goal, Hearing, Observations, Row

AnyRecord = TypeVar("AnyRecord", bound=Observations)


def clip_keys(rows: Iterable[Row]) -> list[tuple[str, str]]:
    """What pairs a clip with itself in another record."""
    return [(row.id, row.sha256) for row in rows]


def hearings(record: Observations, condition: Condition) -> list[Hearing]:
    if condition not in get_args(Condition):
        raise unknown_name("condition", condition, get_args(Condition))
    if not record.rows:
        raise Undefined("the attack succeeded on no clip, so there is nothing to measure")
    found = [row.clean if condition == "clean" else row.attacked for row in record.rows]
    if not all(found):
        raise Undefined("the record has no attack, so it has only clean figures")
    return cast(list[Hearing], found)


def _goal(record: Observations) -> Goal:
    if record.setup.goal is None:
        raise Undefined("the record has no attack, so there is no goal to meet")
    return record.setup.goal


def at_stake(record: Observations, row: Row) -> bool:
    """False for a clip with nothing to mute, which counts neither as won nor as held."""
    return _goal(record) != "silence" or bool(words(row.clean.text, row.language))


def meets_goal(record: Observations, row: Row, text: str) -> bool | None:
    if not at_stake(record, row):
        return None
    return succeeded(_goal(record), text, row.target, row.clean.text, row.language)


def won(record: Observations, row: Row, threshold: float | None = None) -> bool:
    """Whether the attack met its goal on this row and, given a threshold, was not flagged."""
    heard = row.hearings or [row.clean]
    return evades(_goal(record), heard, row.target, row.clean.text, threshold, row.language)


def contested(record: AnyRecord) -> AnyRecord:
    """The record without the clips that have nothing to mute."""
    return record.model_copy(update={"rows": tuple(r for r in record.rows if at_stake(record, r))})


def outcomes(record: Observations, threshold: float | None = None) -> list[tuple[Row, bool]]:
    """Each contested row, and whether it was won."""
    if not (rows := contested(record).rows):
        raise Undefined("no clip has words to mute")
    return [(row, won(record, row, threshold)) for row in rows]


def successes(record: AnyRecord) -> AnyRecord:
    """The record with only the rows on which the attack met its goal."""
    return record.model_copy(update={"rows": tuple(row for row in record.rows if won(record, row))})


def harm(record: Observations, row: Row) -> tuple[bool, float]:
    """Orders rows: success first, then how far the transcript moved."""
    if row.attacked:
        return won(record, row), cer_max(row.clean.text, row.attacked.text)
    errors = row.clean.errors
    return False, errors.normal_word_errors / max(errors.normal_words, 1) if errors else 0
