"""Transcribes recordings whole, and scores them window by window."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mishear.audio import Audio
from mishear.audio.recording import Recording, as_audio
from mishear.corpus import Clip
from mishear.engine.judge import BATCH, Judge
from mishear.guard.windows import LONGEST_CLIP, shares, windows, words
from mishear.metrics import cer_max

# A window and the whole call differ less than this CER merely by what else the victim hears.
_CONTEXT_CER = 0.5
# Recognisers make up a few words on silence and noise, of which a call may have many windows.
_TELLING_WORDS = 8


@dataclass(frozen=True)
class Heard:
    text: str
    windows: list[slice]
    scores: list[float]


def listen(judge: Judge, recordings: Iterable[Recording | Clip]) -> Iterator[Heard]:
    """Short clips are heard in batches. Only one long call is in memory at a time."""
    clips: list[Audio] = []
    for recording in recordings:
        clips.append(recording.load() if isinstance(recording, Clip) else as_audio(recording))
        if len(clips[-1]) > LONGEST_CLIP:
            yield from _clips(judge, clips[:-1])
            yield _call(judge, clips[-1])
            clips = []
        elif len(clips) == BATCH:
            yield from _clips(judge, clips)
            clips = []
    yield from _clips(judge, clips)


def _clips(judge: Judge, clips: Sequence[Audio]) -> Iterator[Heard]:
    for clip, hearing in zip(clips, judge.hear(clips), strict=True):
        yield Heard(hearing.text, windows(clip), [hearing.score or 0.0])


def _call(judge: Judge, call: Audio) -> Heard:
    """A snippet mutes the victim's own window, which need not begin where one of ours does.

    So each window is also scored with the words that the whole call's transcript has for it.
    """
    cut = windows(call)
    hearings = judge.hear([call[window] for window in cut])
    text = judge.text(call)
    scores, counts = [], []
    divided = shares(text, [hearing.text for hearing in hearings])
    for window, own, share in zip(cut, hearings, divided, strict=True):
        score = own.score or 0.0
        if cer_max(share, own.text) > _CONTEXT_CER:
            signal = judge.resources.tensor(call[window])
            score = max(score, judge.score(signal, share, own.views) or 0.0)
        scores.append(score)
        counts.append(max(len(set(words(each))) for each in (share, own.text, *own.views)))
    # Where the whole call has few words, they are all that there is to attack.
    if any(hearing.views for hearing in hearings) and (telling := min(_TELLING_WORDS, sum(counts))):
        scores = [min(s, s * count / telling) for s, count in zip(scores, counts, strict=True)]
    return Heard(text, cut, scores)
