"""Whisper's English normaliser, kept from what it would drop or fail on."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import groupby

import regex

from mishear.metrics.words import folded, words

# It deletes whatever stands in brackets, and takes quadratic time where none is closed.
_BRACKETS = str.maketrans(dict.fromkeys("<>[]()", " "))
# It strips other scripts of their marks, and Python refuses an integer of 4,300 digits.
_FOREIGN = regex.compile(r"[[\p{L}\p{Nd}]--[\p{Latin}0-9]]|[\d,.]{40}", regex.VERSION1)
# It joins a run of numbers into one, so that a loop of them would be a single error.
_LONGEST_NUMBER = 24


@lru_cache(maxsize=2**14)
def english_words(text: str) -> tuple[str, ...]:
    """With one spelling for numbers, contractions, titles and British words, and no "um"."""
    pieces = folded(text).translate(_BRACKETS).split()
    found: list[str] = []
    for foreign, group in groupby(pieces, lambda piece: bool(_FOREIGN.search(piece))):
        stretch = " ".join(group)
        found += words(stretch) if foreign else _normalised(stretch)
    return tuple(found)


def _normalised(text: str) -> list[str]:
    # It drops "and a half" with nothing before it.
    if re.match(r"\W*and a half\b", text):
        first, _, rest = text.partition("half")
        return [*words(first), "half", *_normalised(rest)]
    try:
        normal = whisper_normaliser()(text).split()
    except (ValueError, AssertionError):
        return list(words(text))
    if any(sum(map(str.isdigit, word)) > _LONGEST_NUMBER for word in normal):
        return list(words(text))
    return normal


@cache
def whisper_normaliser() -> Callable[[str], str]:
    from whisper.normalizers import EnglishTextNormalizer  # Imports torch.

    return EnglishTextNormalizer()
