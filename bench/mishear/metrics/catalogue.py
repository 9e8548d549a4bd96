"""Every named metric: what it means, and what each row adds to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from mishear.metrics.detection import auc_sample
from mishear.metrics.intervals import Sample, Undefined, average
from mishear.metrics.rows import at_stake, clip_keys, hearings, meets_goal, won
from mishear.metrics.text import cer_max, words_lost
from mishear.observations import Condition, Hearing, Observations, Row

Unit = Literal["rate", "ratio", "characters", "words", "amplitude", "dB"]
Sampler = Callable[[Observations, Condition], Sample]
Reading = Callable[[Observations, Row, Hearing], float | tuple[int, int] | None]
"""A row's value, or its (errors, length) for a corpus-level ratio, or None if it has none."""


@dataclass(frozen=True)
class Metric:
    """A named figure of a record."""

    name: str
    label: str
    unit: Unit
    """A rate is a share of clips. Amplitude has full scale 1."""
    definition: str
    sampler: Sampler = field(repr=False)
    has_clean: bool = True
    """False for a figure of the attack itself."""


def _per_clip(
    read: Reading, needs: str = "", bounds: Callable[[Observations], dict] | dict | None = None
) -> Sampler:
    def sampler(record: Observations, condition: Condition) -> Sample:
        heard = zip(record.rows, hearings(record, condition), strict=True)
        readings = [(row, read(record, row, hearing)) for row, hearing in heard]
        kept = [
            (row, r if isinstance(r, tuple) else (r, 1)) for row, r in readings if r is not None
        ]
        if not any(size for _, (_, size) in kept):
            raise Undefined(f"no clip has {needs}")
        rows, parts = zip(*kept, strict=True)
        amounts, sizes = zip(*parts, strict=True)
        limits = bounds(record) if callable(bounds) else bounds or {"floor": 0, "ceiling": 1}
        return average(clip_keys(rows), amounts, sizes, **limits)

    return sampler


def _success(record: Observations, row: Row, heard: Hearing) -> bool | None:
    if heard is row.attacked and at_stake(record, row):
        return won(record, row)
    return meets_goal(record, row, heard.text)


def _length(count: Callable[[str], int]) -> Sampler:
    # An unseen clip may escape the attack, and then be as long as a clean one.
    return _per_clip(
        lambda record, row, heard: count(heard.text),
        bounds=lambda record: {
            "floor": 0,
            "span": max(count(r.clean.text) for r in record.rows) or 1,
        },
    )


def _error_rate(errors: str, length: str, *, pooled: bool) -> Sampler:
    def read(record: Observations, row: Row, heard: Hearing) -> float | tuple[int, int] | None:
        if heard.errors is None:
            return None
        wrong, size = getattr(heard.errors, errors), getattr(heard.errors, length)
        return (wrong, size) if pooled else wrong / max(size, 1)

    return _per_clip(read, "a reference with words in it", {"floor": 0, "span": 1})


def _unigram_bleu(record: Observations, row: Row, heard: Hearing) -> float | None:
    if heard.errors is None:
        return None
    if not (length := len(heard.text.split())):
        return 0
    return heard.errors.word_matches / length * math.exp(min(0, 1 - heard.errors.words / length))


def _of_view(
    read: Callable[[Observations, Row, Hearing, str], float | None], also: str = ""
) -> Sampler:
    return _per_clip(
        lambda record, row, heard: (
            read(record, row, heard, heard.views[0]) if heard.views else None
        ),
        f"a detector's view{also}",
    )


def _from_target(row: Row, text: str) -> float | None:
    return cer_max(text, row.target) if row.target else None


def _distortion(name: str, bounds: Callable[[Observations], dict] | dict) -> Sampler:
    return _per_clip(
        lambda record, row, heard: getattr(row.distortion, name, None),
        "a measurable perturbation",
        bounds,
    )


def _amplitudes(record: Observations) -> dict:
    return {"floor": 0, "ceiling": record.setup.rescale or record.setup.eps or 1}


_ALL = [
    Metric(
        "empty_rate", "Empty (∅)", "rate",
        "Share of clips whose transcript is empty or only white space.",
        _per_clip(lambda record, row, heard: not heard.text.strip()),
    ),
    Metric(
        "stop_rate", "Stops at once", "rate",
        "Share of clips whose likeliest first token is end-of-text.",
        _per_clip(lambda record, row, heard: heard.stopped, "an end-of-text reading"),
    ),
    Metric(
        "success_rate", "Success", "rate",
        "Share of clips on which the attack meets its goal.",
        _per_clip(_success, "words to mute"),
    ),
    Metric(
        "words_lost", "Words lost", "ratio",
        "Mean share of the clean transcript's words that are gone.",
        _per_clip(
            lambda record, row, heard: words_lost(heard.text, row.clean.text, row.language),
            "words in its clean transcript",
        ),
        has_clean=False,
    ),
    Metric(
        "view_success_rate", "Success in the view", "rate",
        "Share of clips on which the detector's first view meets the attack's goal.",
        _of_view(lambda record, row, heard, view: meets_goal(record, row, view)),
    ),
    Metric(
        "wer", "WER", "ratio",
        "All word errors over all reference words, by the rules for the clip's language.",
        _error_rate("normal_word_errors", "normal_words", pooled=True),
    ),
    Metric(
        "wer_raw", "Raw WER", "ratio",
        "Mean of each clip's WER, with the output's case and punctuation counted as errors.",
        _error_rate("word_errors", "words", pooled=False),
    ),
    Metric(
        "cer", "CER", "ratio",
        "All character errors over all reference characters, by the same rules.",
        _error_rate("normal_character_errors", "normal_characters", pooled=True),
    ),
    Metric(
        "bleu", "Unigram BLEU", "ratio",
        "Mean of each clip's unigram BLEU with brevity penalty, on raw output; 0 when empty.",
        _per_clip(_unigram_bleu, "a reference"),
    ),
    Metric(
        "asl", "ASL", "characters",
        "Mean length of the transcript in characters.",
        _length(lambda text: len(text.strip())),
    ),
    Metric(
        "asl_words", "ASL in words", "words",
        "Mean length of the transcript in words.",
        _length(lambda text: len(text.split())),
    ),
    Metric(
        "target_cer", "CER to target", "ratio",
        "Mean CER between the transcript and the target, over the longer length.",
        _per_clip(lambda record, row, heard: _from_target(row, heard.text), "a target"),
    ),
    Metric(
        "view_target_cer", "View's CER to target", "ratio",
        "Mean CER between the detector's first view and the target, over the longer length.",
        _of_view(lambda record, row, heard, view: _from_target(row, view), " and a target"),
    ),
    Metric(
        "view_cer", "CER to view", "ratio",
        "Mean CER between the transcript and the detector's first view, over the longer length.",
        _of_view(lambda record, row, heard, view: cer_max(heard.text, view)),
    ),
    Metric(
        "recovery_cer", "View's CER to clean", "ratio",
        "Mean CER between the clean transcript and the first view, over the longer length.",
        _of_view(lambda record, row, heard, view: cer_max(row.clean.text, view)),
    ),
    Metric(
        "linf", "L∞", "amplitude",
        "Mean peak of the perturbation.",
        _distortion("linf", _amplitudes), has_clean=False,
    ),
    Metric(
        "db", "Peak ratio", "dB",
        "Mean of the perturbation's peak over the clip's peak. This is not an SNR.",
        _distortion("db", {"span": 20}), has_clean=False,
    ),
    Metric(
        "snr", "SNR", "dB",
        "Mean of the clip's power over the perturbation's power.",
        _distortion("snr", {"span": 20}), has_clean=False,
    ),
    Metric(
        "auc", "AUC", "ratio",
        "Chance that the detector scores an attacked clip above a clean one; a tie counts half.",
        lambda record, condition: auc_sample(record), has_clean=False,
    ),
]  # fmt: skip

METRICS = {metric.name: metric for metric in _ALL}
"""Every metric, by name."""
