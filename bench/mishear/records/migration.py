"""Version 1 of the record: how it opens, and the rules by which its numbers can be checked."""

from typing import Any

from rapidfuzz.distance import Levenshtein

from mishear.estimate import Estimate
from mishear.metrics import (
    FALSE_ALARMS,
    count_errors,
    flagged,
    headline,
    plain,
    proportion,
    succeeded,
    threshold_at,
)
from mishear.metrics.breaking import median_size
from mishear.metrics.english import whisper_normaliser
from mishear.metrics.figures import point_figure
from mishear.observations import Errors, Observations, Row

VERSION_1_SCORER = "whisper-english-1"


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """A version 1 file's content as version 2, whose further fields all have defaults.

    The id and the outcome stay. So do the error counts, which are those of the scorer it names.
    """
    return content | {"version": 2}


def version_1_figures(record: Observations) -> dict[str, Estimate]:
    """Muting left no text, a target was met to the letter, and 5% was of the calibration clips."""
    unchanged = ("empty_rate", "wer", "clean_wer", "auc", "linf", "db")
    figures = {name: figure for name, figure in headline(record).items() if name in unchanged}
    if not record.setup.attack:
        return figures
    wins = [row for row in record.rows if _won(record, row)]
    figures["success_rate"] = proportion(len(wins), record.n)
    if record.searched and (record.calibration or not record.setup.detector):
        limit = threshold_at(record.calibration, FALSE_ALARMS) if record.calibration else None
        broken = {row.id for row in wins if not flagged(row.hearings[0], limit)}
        figures |= point_figure(median_size(record, [(r, r.id in broken) for r in record.rows]))
    return figures


def version_1_errors(text: str, reference: str) -> Errors | None:
    """Every language went through Whisper's English normaliser. An empty reference was none."""
    if not reference:
        return None
    said, heard = (whisper_normaliser()(t.replace("’", "'")).split() for t in (reference, text))
    normal = {
        "normal_words": len(said),
        "normal_word_errors": Levenshtein.distance(said, heard),
        "normal_characters": len(" ".join(said)),
        "normal_character_errors": Levenshtein.distance(" ".join(said), " ".join(heard)),
    }
    return count_errors(text, reference).model_copy(update=normal)


def _won(record: Observations, row: Row) -> bool:
    text = row.hearings[0].text
    if record.setup.goal == "target":
        return plain(text) == plain(row.target or "")
    if record.setup.goal == "silence":
        return not text.strip()
    return succeeded("garble", text, clean_text=row.clean.text)
