"""The breaking point: the median of each clip's smallest successful perturbation."""

import math
from collections.abc import Sequence

from mishear.estimate import BreakingPoint
from mishear.metrics.detection import calibrated_threshold
from mishear.metrics.intervals import Undefined
from mishear.metrics.rows import outcomes
from mishear.observations import Observations, Row


def breaking_sizes(record: Observations, at_least: bool = False) -> list[float]:
    """Each clip's peak perturbation where the judge found it won and unflagged, else infinity.

    With `at_least`, a clip that held has the size that it withstood instead. A clip with nothing
    to mute is left out.
    """
    return _sizes(record, _judged(record), at_least)


def breaking_point(record: Observations) -> BreakingPoint:
    """Its interval lies between two order statistics, which assumes nothing of the distribution."""
    return median_size(record, _judged(record))


def median_size(record: Observations, judged: Sequence[tuple[Row, bool]]) -> BreakingPoint:
    n = len(judged)
    sizes = [0, *sorted(_sizes(record, judged)), math.inf]
    middle, outside = (n + 1) // 2, _rank_of_lower_limit(n)
    held = sizes[middle] == math.inf
    shown = [0, *sorted(_sizes(record, judged, at_least=held))]
    return BreakingPoint(
        value=shown[middle], low=shown[outside], high=sizes[n + 1 - outside], n=n, held=held
    )


def overruled(record: Observations) -> str:
    """A remark on the clips that the search believed it had won, or "". They count as held."""
    pairs = list(zip(breaking_sizes(record), breaking_sizes(record, at_least=True), strict=True))
    count = sum(size == math.inf and floor != record.setup.eps for size, floor in pairs)
    return f"the judge overruled the search on {count} of {len(pairs)} clips" if count else ""


def unconverged(record: Observations) -> str:
    """A remark on the clips where the attack ran out of steps while still gaining, or ""."""
    count = sum(row.converged is False for row in record.rows)
    return f"the attack ran out of steps on {count} of {record.n} clips" if count else ""


def steps_spent(record: Observations) -> int:
    """By the searches on all the clips together."""
    return sum(each.steps for row in record.rows if row.search for each in row.search.attempts)


def _judged(record: Observations) -> list[tuple[Row, bool]]:
    if not record.searched:
        raise Undefined("the attack did not search for the smallest perturbation")
    return outcomes(record, calibrated_threshold(record) if record.setup.detector else None)


def _sizes(
    record: Observations, judged: Sequence[tuple[Row, bool]], at_least: bool = False
) -> list[float]:
    sizes = []
    for row, broken in judged:
        if row.distortion and broken:
            sizes.append(row.distortion.linf)
        else:
            sizes.append(_withstood(row, record.setup.eps or 1) if at_least else math.inf)
    return sizes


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
