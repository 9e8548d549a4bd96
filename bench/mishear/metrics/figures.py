"""Figures of one record, and comparisons between records."""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any, get_args

import numpy as np

from mishear.errors import unknown_name
from mishear.estimate import BreakingPoint, Estimate
from mishear.metrics.breaking import breaking_point
from mishear.metrics.catalogue import METRICS
from mishear.metrics.intervals import Sample, Undefined, combine, estimate, proportion
from mishear.observations import Condition, Observations

HEADLINE = ("success_rate", "empty_rate", "words_lost", "wer", "clean_wer", "auc", "linf", "db")


def sample(record: Observations, name: str, condition: Condition = "attacked") -> Sample:
    """A metric before resampling, for `combine`."""
    __tracebackhide__ = True
    if name not in METRICS:
        raise unknown_name("metric", name, METRICS)
    try:
        if condition == "clean" and not METRICS[name].has_clean:
            raise Undefined("it has no clean version")
        return METRICS[name].sampler(record, condition)
    except Undefined as reason:
        raise Undefined(f"{name} is undefined: {reason}") from None


def measure(record: Observations, name: str, condition: Condition = "attacked") -> Estimate:
    """A metric from `METRICS`, on the attacked or the clean version of the clips."""
    __tracebackhide__ = True
    figure = sample(record, name, condition)
    if METRICS[name].unit != "rate":
        return estimate(figure)
    n = len(figure.clips)
    return proportion(round(n * figure.weigh(np.ones((1, n)))[0]), n)


def headline(record: Observations) -> dict[str, Estimate]:
    """The figures that a record's file shows, where they are defined."""
    figures: dict[str, Estimate] = {}
    with suppress(Undefined):
        figures |= point_figure(breaking_point(record))
    for label in HEADLINE:
        name = label.removeprefix("clean_")
        with suppress(Undefined):
            figures[label] = measure(record, name, "attacked" if name == label else "clean")
    return figures


def point_figure(point: BreakingPoint) -> dict[str, Estimate]:
    # JSON has no infinity, so an open interval ends at full scale.
    high = max(min(point.high, 1), point.value)
    name = "held_up_to" if point.held else "breaking_point"
    return {name: Estimate(point.value, point.low, high, point.n)}


def alpha(record: Observations, name: str) -> Estimate:
    """The attack's effect: the metric on attacked clips, less that on clean ones."""
    return combine(operator.sub, sample(record, name), sample(record, name, "clean"))


def alpha_percent(defended: Observations, undefended: Observations, name: str) -> Estimate:
    """The share of the attack's effect that a defense leaves, in percent. It can exceed 100."""
    samples = [
        sample(r, name, side) for r in (defended, undefended) for side in get_args(Condition)
    ]
    return quotient(
        lambda clean, attacked, *_: 100 * (attacked - clean),
        lambda _, __, clean, attacked: attacked - clean,
        *samples,
        when_zero=f"α% of {name} is undefined: the attack does not move it even with no defense",
    )


def difference(
    first: Observations, second: Observations, name: str, condition: Condition = "attacked"
) -> Estimate:
    """First less second, paired on the clips they share. `.low > 0` says the first is higher."""
    return combine(operator.sub, sample(first, name, condition), sample(second, name, condition))


def ratio(
    first: Observations, second: Observations, name: str, condition: Condition = "attacked"
) -> Estimate:
    """First over second, paired on the clips they share."""
    return quotient(
        lambda top, _: top,
        lambda _, bottom: bottom,
        *(sample(record, name, condition) for record in (first, second)),
        when_zero=f"the ratio is undefined: the second {name} is 0",
    )


def quotient(
    top: Callable[..., Any],
    bottom: Callable[..., Any],
    *samples: Sample,
    when_zero: str = "the figure divides by zero",
) -> Estimate:
    """Like `combine`, but with an infinite interval when `bottom` cannot be told from zero."""
    divisor = combine(bottom, *samples)
    if math.isclose(divisor.value, 0, abs_tol=1e-12):
        raise Undefined(when_zero)
    result = combine(lambda *figures: top(*figures) / bottom(*figures), *samples)
    if divisor.low <= 0 <= divisor.high:
        return Estimate(value=result.value, low=-math.inf, high=math.inf, n=result.n)
    return result
