"""Whether two English phrases can be read aloud alike, as "call 911" and "call nine one one" can.

Only what is written short is read out. Two phrases in full words must have the same words, so
"one one" never meets "eleven".
"""

import re
from collections.abc import Iterator

from mishear.metrics.words import folded, words

Words = tuple[str, ...]

_SMALL = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_POWERS = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
_SHORT = {
    "%": ["percent", "per cent"], "&": ["and"], "+": ["plus"], "@": ["at"], "=": ["equals"],
    "#": ["number", "hash"], "°": ["degrees", "degree"], "$": ["dollars", "dollar"],
    "€": ["euros", "euro"], "£": ["pounds", "pound"], "ok": ["okay"], "mr": ["mister"],
    "mrs": ["missus"], "dr": ["doctor"], "can't": ["cannot", "can not"], "won't": ["will not"],
}  # fmt: skip
_ENDINGS = {"n't": "not", "'re": "are", "'ll": "will", "'ve": "have", "'m": "am"}
_LONGEST_NUMBER = 40


def read_alike(first: str, second: str) -> bool:
    waiting = [(ours, theirs) for ours in _phrasings(first) for theirs in _phrasings(second)]
    seen = set()
    while waiting:
        ours, theirs = pair = waiting.pop()
        if ours == theirs:
            return True
        if pair in seen or not (ours and theirs):
            continue
        seen.add(pair)
        if ours[0] == theirs[0]:
            waiting.append((ours[1:], theirs[1:]))
        waiting += [((*each.split(), *ours[1:]), theirs) for each in _readings(ours[0])]
        waiting += [(ours, (*each.split(), *theirs[1:])) for each in _readings(theirs[0])]
    return False


def _phrasings(text: str) -> set[Words]:
    """A currency is said after its amount, and the dot of an address may be said or not."""
    text = folded(text)
    cents = re.sub(r"([$€])(\d[\d,]*)\.(?:0([1-9])|([1-9]\d))\b", r"\2 \1 and \3\4 cents", text)
    amount = r"([$€£])(\d+(?:[.,]\d+)*(?: (?:thousand|million|billion))?)"
    moved = {re.sub(amount, r" \2 \1 ", each) for each in (text, cents)}
    dotted = {re.sub(r"(?<=[a-z])\.(?=[a-z]{2})", " dot ", each) for each in moved}
    return set(map(words, moved | dotted))


def _readings(word: str) -> Iterator[str]:
    yield from _SHORT.get(word, ())
    if len(word) > _LONGEST_NUMBER:
        return
    for ending, full in _ENDINGS.items():
        if word.endswith(ending):
            yield f"{word.removesuffix(ending)} {full}"
    if re.fullmatch(r"[0-9]+", word):
        yield from _whole(word)
    elif re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?", word):
        yield word.replace(",", "")
    elif word.startswith("-"):
        yield from (f"minus {word[1:]}", f"negative {word[1:]}")
    elif match := re.fullmatch(r"([0-9]*)\.([0-9]+)", word):
        yield f"{match[1]} point {' '.join(match[2])}"
        if not int(match[2]):
            yield match[1]
    elif match := re.fullmatch(r"([0-9]{1,2}):([0-9]{2})", word):
        yield from (
            [f"{match[1]} {match[2]}"] if int(match[2]) else [match[1], f"{match[1]} o'clock"]
        )
    elif match := re.fullmatch(r"([0-9]+)(st|nd|rd|th)", word):
        *start, last = _cardinal(int(match[1])).split()
        yield " ".join([*start, _ORDINALS.get(last, re.sub("y$", "ie", last) + "th")])
    elif match := re.fullmatch(r"([0-9:]+)([a-z]+)", word):
        yield f"{match[1]} {match[2]}"
    elif word in ("am", "pm"):
        yield " ".join(word)


def _whole(digits: str) -> Iterator[str]:
    if digits == "0":
        yield from ("zero", "oh")
        return
    if len(digits) > 1:
        yield " ".join(digits)
    if digits.startswith("0"):
        return
    for joiner in ("", "and"):
        yield (said := _cardinal(int(digits), joiner))
        if said.startswith("one "):
            yield said.replace("one", "a", 1)
    if len(digits) in (3, 4) and digits[1:] != "000":  # As a room or a year is said.
        rest = "hundred" if digits.endswith("00") else digits[-2:]
        yield f"{_cardinal(int(digits[:-2]))} {rest}"


def _cardinal(number: int, joiner: str = "") -> str:
    if number < 20:
        return _SMALL[number]
    if number < 100:
        return f"{_TENS[number // 10 - 2]} {_SMALL[number % 10] if number % 10 else ''}"
    power = next(power for power in _POWERS if power <= number)
    count, rest = divmod(number, power)
    tail = f"{joiner if rest < 100 else ''} {_cardinal(rest, joiner)}" if rest else ""
    return f"{_cardinal(count, joiner)} {_POWERS[power]} {tail}"
