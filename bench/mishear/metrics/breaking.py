"""The breaking point: the median of each clip's smallest successful perturbation."""

import math

from mishear.metrics.detection import calibrated_threshold, scores
from mishear.metrics.intervals import Undefined
from mishear.metrics.rows import won
from mishear.records.estimate import BreakingPoint
from mishear.records.schema import Record, Row


def breaking_sizes(record: Record, at_least: bool = False) -> list[float]:
    """Each clip's peak perturbation where the judge found it won and unflagged, else infinity.

    With `at_least`, a clip that held has the size that it withstood instead.
    """
    if not record.searched:
        raise Undefined("the attack did not search for the smallest perturbation")
    flagged = [False] * record.n
    if record.setup.detector:
        flagged = list(scores(record, "attacked") > calibrated_threshold(record))
    sizes = []
    for row, caught in zip(record.rows, flagged, strict=True):
        if row.distortion and won(record, row) and not caught:
            sizes.append(row.distortion.linf)
        else:
            sizes.append(_withstood(row, record.setup.eps or 1) if at_least else math.inf)
    return sizes


def breaking_point(record: Record) -> BreakingPoint:
    """Its interval lies between two order statistics, which assumes nothing of the distribution."""
    n = record.n
    sizes = [0, *sorted(breaking_sizes(record)), math.inf]
    middle, outside = (n + 1) // 2, _rank_of_lower_limit(n)
    held = sizes[middle] == math.inf
    shown = [0, *sorted(breaking_sizes(record, at_least=held))]
    return BreakingPoint(
        value=shown[middle], low=shown[outside], high=sizes[n + 1 - outside], n=n, held=held
    )


def overruled(record: Record) -> str:
    """A remark on the clips that the search believed it had won, or "". They count as held."""
    pairs = zip(breaking_sizes(record), breaking_sizes(record, at_least=True), strict=True)
    count = sum(size == math.inf and floor != record.setup.eps for size, floor in pairs)
    return f"the judge overruled the search on {count} of {record.n} clips" if count else ""


def steps_spent(record: Record) -> int:
    """By the searches on all the clips together."""
    return sum(each.steps for row in record.rows if row.search for each in row.search.attempts)


def _withstood(row: Row, eps: float) -> float:
    """A search that believes it has won tries nothing larger, though the judge may overrule it."""
    assert row.search and row.distortion
    believed = any(each.reached and each.bound < 1 for each in row.search.attempts)
    return row.distortion.linf if believed else eps


def _rank_of_lower_limit(n: int) -> int:
    """The largest k such that under k of n clips fall below the median at most 2.5% of the time."""
    rank, ways, total = 0, 1, 1
    while 40 * total <= 2**n:
        rank += 1
        ways = ways * (n + 1 - rank) // rank
        total += ways
    return rank
