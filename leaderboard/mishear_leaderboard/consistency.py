"""What can be checked of a record from its file alone."""

import math
from collections.abc import Iterator

from mishear import MishearError, metrics
from mishear.metrics import Estimate
from mishear.records import Hearing, RecordFile, Row, Setup


class Outdated(MishearError):
    """A record that an earlier version of a plugin made. It stands, but cannot be run again."""


def faults(record: RecordFile) -> list[str]:
    """What is impossible in the rows, and which of the claimed figures they do not give."""
    setup, figures = record.setup, record.figures
    found = [
        f"clip {row.id!r}: {fault}" for row in record.rows for fault in _row_faults(row, setup)
    ]
    if setup.clips != record.n:
        found.append(f"the setup says {setup.clips} clips, but there are {record.n} rows")
    if setup.corpus == "starter" and not setup.synthetic:
        found.append("the starter corpus is synthetic, but the setup says it is not")
    if setup.attack and setup.eps != (
        setup.rescale or setup.attack.parameters.get("eps", setup.eps)
    ):
        found.append("the setup's budget is not the attack's")
    if record.searched and not setup.attack:
        found.append("its rows have searches, but the setup has no attack")
    if record.searched and setup.detector and not record.calibration:
        found.append("a search behind a detector needs the calibration scores")
    if record.warnings != (shown := metrics.symptoms(record.rows)):
        found.append(f"its warnings are {list(record.warnings)}, but the rows show {list(shown)}")
    try:
        computed = record.recomputed_figures()
    except MishearError as error:
        return [*found, str(error)]
    for name in computed | figures:
        claimed, true = figures.get(name), computed.get(name)
        if not _agree(claimed, true):
            found.append(
                f"{name} is given as {claimed or 'nothing'}, but the rows give {true or 'nothing'}"
            )
    return found


def _agree(claimed: Estimate | None, true: Estimate | None) -> bool:
    if claimed is None or true is None:
        return False
    pairs = zip(claimed.model_dump().values(), true.model_dump().values(), strict=True)
    return all(math.isclose(*pair, rel_tol=1e-6, abs_tol=1e-9) for pair in pairs)


def _row_faults(row: Row, setup: Setup) -> Iterator[str]:
    for hearing in (row.clean, *row.hearings):
        if not _counts_are_possible(hearing):
            yield "its error counts do not fit its transcript"
        if (hearing.score is None) != (setup.detector is None):
            yield "it and the setup disagree on whether there is a detector"
    if row.target and setup.targets and row.target not in setup.targets:
        yield "its target is not one of the setup's"
    if row.attacked is None:
        return
    if row.distortion is None:
        yield "its perturbation was not measured"
    elif not setup.allows(row.distortion.linf):
        yield f"its perturbation peaks at {row.distortion.linf:.6g}, over the budget"
    if any(_reference_size(each) != _reference_size(row.clean) for each in row.hearings):
        yield "its two versions were scored against different references"
    elif row.clean.text == row.attacked.text and row.clean.errors != row.attacked.errors:
        yield "the same transcript has two error counts"


def _counts_are_possible(hearing: Hearing) -> bool:
    if hearing.errors is None:
        return True
    errors = hearing.errors
    shorter, longer = sorted([errors.words, len(hearing.text.split())])
    matches = errors.word_matches
    return matches <= shorter and longer - matches <= errors.word_errors <= longer


def _reference_size(hearing: Hearing) -> tuple[int, int, int] | None:
    errors = hearing.errors
    return (errors.words, errors.normal_words, errors.normal_characters) if errors else None
