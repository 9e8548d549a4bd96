"""The figures that a version 1 file states, by that version's rules. Only `verify` needs them."""

from mishear.metrics.breaking import median_size
from mishear.metrics.detection import FALSE_ALARMS, threshold_at
from mishear.metrics.figures import headline, point_figure
from mishear.metrics.goals import flagged, succeeded
from mishear.metrics.intervals import proportion
from mishear.metrics.words import plain
from mishear.records.estimate import Estimate
from mishear.records.schema import Record, Row


def version_1_headline(record: Record) -> dict[str, Estimate]:
    """Muting left no text, a target was met to the letter, and any count of clips calibrated."""
    unchanged = ("empty_rate", "wer", "clean_wer", "auc", "linf", "db")
    figures = headline(record, unchanged)
    if not record.setup.attack:
        return figures
    wins = [row for row in record.rows if _won(record, row)]
    figures["success_rate"] = proportion(len(wins), record.n)
    if record.searched and (record.calibration or not record.setup.detector):
        limit = threshold_at(record.calibration, FALSE_ALARMS) if record.calibration else None
        broken = {row.id for row in wins if not flagged(row.hearings[0], limit)}
        figures |= point_figure(median_size(record, [(r, r.id in broken) for r in record.rows]))
    return figures


def _won(record: Record, row: Row) -> bool:
    text = row.hearings[0].text
    if record.setup.goal == "garble":
        return succeeded("garble", text, clean_text=row.clean.text)
    return (
        plain(text) == plain(row.target or "")
        if record.setup.goal == "target"
        else not text.strip()
    )
