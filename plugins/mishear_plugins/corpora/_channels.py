"""Which channel of a recording a list means."""

import re

from mishear import audio
from mishear_plugins.corpora._listing import BadEntry

_SIDES = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}


def number_in(label: str) -> int | None:
    """pandas writes 1 as 1.0 in a column with gaps."""
    found = re.fullmatch(r"(?:ch|channel)?[ _]?(\d{1,4})(?:\.0)?", label.lower())
    return int(found[1]) if found else None


def channel_named(label: str, first: int | None) -> int | None:
    """Counted from 0, where the list counts from `first`. None if the label is no channel."""
    if (number := number_in(label)) is None:
        return _SIDES.get(label.lower())
    if first is None:
        raise BadEntry("channels may count from 0 or from 1; add first_channel=0 or 1 to the SPEC")
    if number < first:
        raise BadEntry(f"its channel is {number}, but channels count from {first}")
    return number - first


def channels_in(path: str) -> int:
    try:
        return audio.count_channels(path)
    except audio.UnreadableAudio as error:
        raise BadEntry(error.cause) from error
