"""95% intervals, all from one rule.

Clips are reweighted at random (the Bayesian bootstrap), together with one clip that was not seen.
That clip takes the lowest plausible value for the lower limit, and the highest for the upper. For
a rate this is exactly Clopper and Pearson's interval, and for a bounded mean it is Gaffke's. So
identical observations never give an interval of no width.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mishear.errors import MishearError
from mishear.estimate import Estimate

Array = NDArray[np.float64]

TAIL = 0.025
DRAWS = 2000
_WEIGHTS_PER_BLOCK = 500_000


class Undefined(MishearError):
    """A figure that has no value for these rows. The message says why."""


@dataclass(frozen=True)
class Sample:
    """A figure as a function of how much each clip counts."""

    clips: Sequence[Hashable]
    weigh: Callable[[Array], Array]
    """From weights, a row for each draw and a column for each clip, to the figure in each draw."""
    low: float
    high: float
    """The range of the clip that was not seen."""


def proportion(successes: float, n: int) -> Estimate:
    """A rate with Clopper and Pearson's interval. `successes` need not be whole."""
    from scipy.special import betaincinv

    if n == 0:
        raise Undefined("a rate over no clips is undefined")
    if not 0 <= successes <= n:
        raise MishearError(f"{successes} of {n} is not a rate")
    failures = n - successes
    low = betaincinv(successes, failures + 1, TAIL) if successes else 0
    high = betaincinv(successes + 1, failures, 1 - TAIL) if failures else 1
    return Estimate(value=successes / n, low=low, high=high, n=n)


def average(
    clips: Sequence[Hashable],
    amounts: Sequence[float],
    sizes: Sequence[float] | None = None,
    *,
    floor: float | None = None,
    ceiling: float | None = None,
    span: float = 0,
) -> Sample:
    """Total amount over total size; with no sizes, the mean.

    On a side with no bound, the unseen clip lies one average gap beyond the data, which is taken
    to cover at least `span`.
    """
    top = np.asarray(amounts, np.float64)
    bottom = np.ones_like(top) if sizes is None else np.asarray(sizes, np.float64)
    values = top / np.maximum(bottom, 1)
    low = values.min() if floor is None else floor
    high = max(values.max(), low if floor is None else floor + span)
    gap = max(high - low, span) / len(values)
    return Sample(
        clips,
        lambda weights: (weights @ top) / (weights @ bottom),
        low - gap if floor is None else floor,
        high + gap if ceiling is None else max(ceiling, values.max()),
    )


def mean(
    values: Sequence[float], floor: float | None = None, ceiling: float | None = None
) -> Estimate:
    """The mean of any independent measurements, such as timings."""
    if len(values) == 0:
        raise Undefined("a mean of no values is undefined")
    ordered = sorted(values)
    span = max(map(abs, ordered)) or 1
    return estimate(average(range(len(values)), ordered, floor=floor, ceiling=ceiling, span=span))


def estimate(sample: Sample) -> Estimate:
    return combine(lambda figure: figure, sample)


def combine(statistic: Callable[..., Any], *samples: Sample) -> Estimate:
    """Arithmetic on figures, such as `lambda a, b: a - b`. A clip they share is resampled once."""
    figures = [sample.weigh(np.ones((1, len(sample.clips))))[0] for sample in samples]
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(*figures))
    if not math.isfinite(value):
        raise Undefined("the figure divides by zero")
    corners = np.sort([statistic(*corner) for corner in product(*_draws(samples))])
    edge = round(TAIL * DRAWS)
    lows, highs = corners[:, edge - 1], corners[:, -edge]
    n = min(len(sample.clips) for sample in samples)
    return Estimate(value=value, low=min(lows.min(), value), high=max(highs.max(), value), n=n)


def _draws(samples: Sequence[Sample]) -> Iterator[tuple[Array, Array]]:
    """Each sample's draws with the unseen clip at its lowest, and at its highest."""
    # Sorted, so that the order of a record's rows changes nothing.
    everyone = sorted({clip for sample in samples for clip in sample.clips}, key=repr)
    column = {clip: index for index, clip in enumerate(everyone)}
    per_block = max(1, _WEIGHTS_PER_BLOCK // len(everyone))
    for sample in samples:
        columns = [column[clip] for clip in sample.clips]
        figures, shares = [], []
        for first in range(0, DRAWS, per_block):
            block = _weights(first, min(per_block, DRAWS - first), len(everyone) + 1)
            seen, unseen = block[:, columns], block[:, -1]
            figures.append(sample.weigh(seen))
            shares.append(unseen / (unseen + seen.sum(axis=1)))
        figure, share = np.concatenate(figures), np.concatenate(shares)
        yield figure + share * (sample.low - figure), figure + share * (sample.high - figure)


@lru_cache(maxsize=8)
def _weights(seed: int, draws: int, clips: int) -> Array:
    # RandomState's stream is frozen across NumPy versions, so saved intervals can be verified.
    return np.random.RandomState(seed).standard_exponential((clips, draws)).T
