"""A transcript's words, by rules that hold in any language."""

import re
import unicodedata
from functools import cache, lru_cache

import regex

_OUTER_APOSTROPHE = re.compile(r"(?<![^ ])'+|(?<!')'++(?![^ ])")

_SCRIPTS = ("Han", "Hiragana", "Katakana", "Bopomofo", "Yi", "Javanese", "Balinese")
# Line breaking calls Thai, Lao, Khmer, Burmese and the Tai scripts "complex context".
_UNSPACED = "".join(rf"\p{{scx={name}}}" for name in _SCRIPTS) + r"\p{Line_Break=SA}"
_CHARACTER = rf"[[{_UNSPACED}]&&[\p{{L}}\p{{Nl}}]]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_CHARACTER}]"
_WORD = regex.compile(
    rf"""
    {_CHARACTER}\p{{M}}*
    | (?:(?<!\S)[-.](?=\d))?  {_LETTER}+  (?:'{_LETTER}+ | (?<=\d)[.,:/](?=\d){_LETTER}+)*
    | [\p{{Sc}}%‰°+=×÷&@\#]
    """,
    regex.VERBOSE | regex.VERSION1,
)
_UNSPACED_WORD = regex.compile(_CHARACTER, regex.VERSION1)
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]", regex.VERSION1)
_VARIANTS = str.maketrans("’ʼ−⁄", "''-/")
_DOTLESS_I = str.maketrans("Iİ", "ıi")


def is_english(language: str | None) -> bool:
    return _primary(language) in ("en", "eng", "english")


def _primary(language: str | None) -> str:
    """The "en" of "en-US" and "en_GB.UTF-8", and the "english" of "English (India)"."""
    names = re.findall(r"[^\W_]+", (language or "").lower())
    return "english" if "english" in names else next(iter(names), "")


def folded(text: str, language: str | None = None) -> str:
    """In lower case, with one form of each character and none that is invisible."""
    # Set apart, so that "1½" does not become "11/2". An acute accent alone is an apostrophe.
    text = regex.sub(r"\p{No}+", r" \g<0> ", _INVISIBLE.sub("", text)).replace("´", "'")
    text = unicodedata.normalize("NFKC", text).translate(_VARIANTS)
    if _primary(language) in ("tr", "tur", "turkish", "türkçe", "az", "aze", "azerbaijani"):
        text = text.translate(_DOTLESS_I)
    return text.lower()


@lru_cache(maxsize=2**14)
def words(text: str, language: str | None = None) -> tuple[str, ...]:
    """Only case and punctuation go. In an unspaced script, each character is a word.

    A number keeps its sign and separators, and a symbol that is read aloud is a word.
    """
    return tuple(_WORD.findall(folded(text, language)))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_WORD.match(word))


@lru_cache(maxsize=2**14)
def plain(text: str) -> str:
    """Lower case, single spaces, no punctuation or symbols. "We'll" stays apart from "well"."""
    spaced = "".join(map(_plain_character, unicodedata.normalize("NFKC", text).lower()))
    return " ".join(_OUTER_APOSTROPHE.sub("", spaced).split())


@cache
def _plain_character(character: str) -> str:
    if character in "'’ʼ":
        return "'"
    category = unicodedata.category(character)
    if category == "Cf":  # Soft hyphens and joiners lie inside words.
        return ""
    return character if category[0] in "LMN" else " "
