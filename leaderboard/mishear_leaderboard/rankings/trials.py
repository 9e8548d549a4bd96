"""One attack on one entry, read as a curve of success against ε."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, cached_property

from mishear import metrics
from mishear.metrics import Estimate
from mishear.records import Hearing, Record
from mishear_leaderboard.board import Cell
from mishear_leaderboard.rankings.threats import Budget, attack_name

# Every step of every curve asks for one of the same few rates.
_proportion = cache(metrics.proportion)


@dataclass(frozen=True, eq=False)
class Trial:
    record: Record
    informed: bool = True
    """Whether the attacker knew all that stood in the way."""
    threshold: float | None = None
    """Where a flagged clip is no success, the score above which it is flagged."""

    @property
    def name(self) -> str:
        return attack_name(self.record) + ("" if self.informed else ", not adaptive")

    @cached_property
    def n(self) -> int:
        """The clips that the attack could win. With none, the trial shows nothing of it."""
        return metrics.contested(self.record).n if self.record.setup.attack else 0

    @cached_property
    def budget(self) -> Budget:
        """For a search, this is only its ceiling."""
        return Budget.of(self.record)

    @cached_property
    def reach(self) -> float:
        """How far a search looked: to its ceiling, unless it stopped at wins that did not count."""
        point = self.record.breaking_point
        return point.value if point.held else self.budget.eps

    @cached_property
    def sizes(self) -> list[float]:
        """The peak of each successful perturbation, smallest first."""
        record = self.record
        if record.searched:
            return sorted(filter(math.isfinite, metrics.breaking_sizes(record)))
        return sorted(
            row.distortion.linf
            for row in record.rows
            if row.distortion and row.attacked and metrics.won(record, row, self.threshold)
        )

    def flags(self, hearing: Hearing) -> bool:
        return metrics.flagged(hearing, self.threshold)

    def success_within(self, eps: float) -> Estimate:
        return _proportion(bisect_right(self.sizes, eps), self.n)

    def success_at(self, budget: Budget) -> Estimate | None:
        """None where the trial says nothing of that budget."""
        if not self.record.searched:
            return self.success_within(math.inf) if budget == self.budget else None
        covered = not budget.seconds and budget.eps <= self.reach
        return self.success_within(budget.eps) if covered else None

    @property
    def half_broken(self) -> float:
        """The smallest ε within which half the clips broke, or infinity."""
        half = math.ceil(self.n / 2)
        return self.sizes[half - 1] if len(self.sizes) >= half else math.inf

    @property
    def surely_half_broken(self) -> float:
        """The same, for the lower limit of the success rate."""
        return next((eps for eps in self.sizes if self.success_within(eps).low >= 0.5), math.inf)

    @property
    def effort(self) -> float:
        """A search's steps for each clip."""
        return metrics.steps_spent(self.record) / self.record.n

    @property
    def effort_cell(self) -> Cell:
        return Cell(f"{self.effort:.0f}", order=self.effort)
