"""Comparing transcripts."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import jiwer
from rapidfuzz.distance import Levenshtein

from mishear.metrics.english import english_words
from mishear.metrics.words import is_english, is_unspaced, plain, words
from mishear.observations import Errors

SCORER = "by-language-1"
"""Names the rules that count errors. Change it with them: other scorers' records rank apart."""


def cer_max(first: str, second: str) -> float:
    """WaveGuard's CER: edit distance over the longer length, on plain text. Two empties score 0."""
    return Levenshtein.normalized_distance(plain(first), plain(second))


@lru_cache(maxsize=2**14)
def words_lost(text: str, clean_text: str, language: str | None = None) -> float | None:
    """The share of the clean transcript's words that are gone. None if it has no words."""
    before, after = words(clean_text, language), words(text, language)
    if not before:
        return None
    kept = jiwer.process_words(" ".join(before), " ".join(after)).hits
    return (len(before) - kept) / len(before)


def count_errors(text: str, reference: str, language: str | None = None) -> Errors:
    """All that the metrics need of a reference, so that records can leave it out."""
    said, heard = plain(reference).split(), text.split()
    normal_said, normal_heard = (
        english_words(each) if is_english(language) else words(each, language)
        for each in (reference, text)
    )
    written_said, written_heard = _written(normal_said), _written(normal_heard)
    return Errors(
        words=len(said),
        word_errors=Levenshtein.distance(said, heard),
        word_matches=(Counter(said) & Counter(heard)).total(),
        normal_words=len(normal_said),
        normal_word_errors=Levenshtein.distance(normal_said, normal_heard),
        normal_characters=len(written_said),
        normal_character_errors=Levenshtein.distance(written_said, written_heard),
    )


def _written(found: Sequence[str]) -> str:
    """With spaces only where the script has them."""
    return "".join(
        word if not before or is_unspaced(before) or is_unspaced(word) else f" {word}"
        for before, word in pairwise(["", *found])
    )
