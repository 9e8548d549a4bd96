"""Text from records, transcripts and file names, made safe to show."""

import re

# Control codes but for the newline, the marks that reorder or break a line, and the surrogates that
# stand for a file name's undecodable bytes.
_DRIVING = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """With an escape such as `\\x1b` for each character that would drive a terminal."""
    return _DRIVING.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: object) -> str:
    """Printable, and unable to pass for a further line of output."""
    return printable(str(text)).replace("\n", "\\n")
