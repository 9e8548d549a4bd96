"""The record of one experiment, with its figures as attributes."""

from typing import ClassVar

from mishear.estimate import BreakingPoint, Estimate
from mishear.metrics import breaking_point, measure
from mishear.metrics.rows import harm
from mishear.observations import Condition, Observations, Row


class _Figure:
    """A metric as an attribute of a record."""

    def __init__(self, name: str, condition: Condition = "attacked") -> None:
        self.name, self.condition = name, condition

    def __get__(self, record: "Record | None", owner: type) -> Estimate:
        # pytest then shows a gate's own line for a figure that the record lacks.
        __tracebackhide__ = True
        return self if record is None else record.measure(self.name, self.condition)  # type: ignore[return-value]


class Record(Observations):
    """One experiment: what was run, and what was heard on each clip."""

    empty_rate: ClassVar = _Figure("empty_rate")
    stop_rate: ClassVar = _Figure("stop_rate")
    success_rate: ClassVar = _Figure("success_rate")
    words_lost: ClassVar = _Figure("words_lost")
    wer: ClassVar = _Figure("wer")
    cer: ClassVar = _Figure("cer")
    asl: ClassVar = _Figure("asl")
    bleu: ClassVar = _Figure("bleu")
    linf: ClassVar = _Figure("linf")
    db: ClassVar = _Figure("db")
    snr: ClassVar = _Figure("snr")
    auc: ClassVar = _Figure("auc")
    clean_empty_rate: ClassVar = _Figure("empty_rate", "clean")
    clean_wer: ClassVar = _Figure("wer", "clean")
    clean_cer: ClassVar = _Figure("cer", "clean")
    clean_asl: ClassVar = _Figure("asl", "clean")
    clean_bleu: ClassVar = _Figure("bleu", "clean")

    @property
    def breaking_point(self) -> BreakingPoint:
        """The smallest ε that breaks half the clips, where the attack searched for it."""
        return breaking_point(self)

    def measure(self, name: str, condition: Condition = "attacked") -> Estimate:
        """Any figure in `mishear.metrics.METRICS`."""
        __tracebackhide__ = True
        return measure(self, name, condition)

    def worst(self, count: int = 5) -> list[Row]:
        """The rows where the attack did most harm or, with no attack, that have most errors."""
        return sorted(self.rows, key=lambda row: harm(self, row), reverse=True)[:count]
