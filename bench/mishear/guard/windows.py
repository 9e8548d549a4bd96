"""Cuts a long call into windows, and its transcript into the part that belongs to each."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from mishear.audio import SAMPLE_RATE, Audio
from mishear.metrics import plain

LONGEST_CLIP = 30 * SAMPLE_RATE
"""Audio up to this length is one window."""
# A snippet mutes 30 s, which then hold a whole window wherever they begin.
_SHORTEST, _LONGEST = 8 * SAMPLE_RATE, 15 * SAMPLE_RATE
_PAUSE = SAMPLE_RATE // 5
# Thai, Lao, Burmese, Khmer, Chinese and Japanese have no spaces: a character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
# Shorter runs of words match by chance.
_ANCHOR_WORDS = 3


def windows(call: Audio) -> list[slice]:
    """Each ends at the quietest moment within reach, so that few words are cut in two."""
    cuts = [0]
    while len(call) > LONGEST_CLIP and len(call) - cuts[-1] > _LONGEST:
        first = cuts[-1] + _SHORTEST
        last = min(cuts[-1] + _LONGEST, len(call) - _SHORTEST // 2)
        pauses = call[first : last - (last - first) % _PAUSE].reshape(-1, _PAUSE)
        # Of equals the last, so that silence takes few windows.
        quietest = len(pauses) - 1 - int(np.square(pauses).sum(1)[::-1].argmin())
        cuts.append(first + quietest * _PAUSE + _PAUSE // 2)
    return [slice(*ends) for ends in pairwise([*cuts, len(call)])]


def words(text: str) -> list[str]:
    return [plain(word) for word in _WORD.findall(text)]


def shares(whole: str, parts: Sequence[str]) -> list[str]:
    """The call's transcript, divided as the windows' own transcripts divide the speech."""
    said, heard = words(whole), [words(part) for part in parts]
    bounds = [0, *accumulate(map(len, heard))]
    blocks = Levenshtein.opcodes(said, [word for part in heard for word in part])
    # A word's place in the whole, its place in the parts, and its window.
    anchors = [
        (a + step, b + step, bisect_right(bounds, b + step) - 1)
        for a, b, size in blocks.as_matching_blocks()
        if size >= _ANCHOR_WORDS
        for step in range(size)
    ]
    ends = (-1, -1, -1), (len(said), bounds[-1], len(parts))
    cuts: list[int] = []
    for (a, b, left), (next_a, next_b, right) in pairwise([ends[0], *anchors, ends[1]]):
        # Unmatched words stay beside the anchors while those windows have unmatched words too.
        # The windows between, which have no anchor, share the rest.
        start = min(next_a, a + bounds[left + 1] - b)
        end = max(start, next_a - (next_b - bounds[right]))
        cuts += np.linspace(start, end, right - left, dtype=int).tolist()
    places = [*(word.start() for word in _WORD.finditer(whole)), len(whole)]
    return [whole[places[a] : places[b]].strip() for a, b in pairwise([0, *cuts[1:-1], len(said)])]
