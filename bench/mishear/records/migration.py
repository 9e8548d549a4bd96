"""Opening the records of an earlier version."""

from typing import Any


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """A version 1 file's content as version 2, whose further fields all have defaults.

    The id and the outcome stay. So do the error counts, which are those of the scorer it names.
    """
    return content | {"version": 2}
