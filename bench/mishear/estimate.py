"""A figure with its uncertainty."""

import math
from typing import NoReturn, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Estimate(BaseModel):
    """A value, its 95% interval, and the number of clips behind it.

    The interval of a ratio is infinite when its denominator cannot be told from zero.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")

    value: float = Field(allow_inf_nan=False)
    low: float
    high: float
    n: int = Field(ge=1)

    def __init__(self, *figures: float, **named: float) -> None:
        super().__init__(**dict(zip(type(self).model_fields, figures, strict=False)), **named)

    @model_validator(mode="after")
    def _value_is_inside(self) -> Self:
        if not self.low <= self.value <= self.high:
            raise ValueError(f"{self.value} is outside its interval [{self.low}, {self.high}]")
        return self

    @property
    def width(self) -> float:
        return self.high - self.low

    def overlaps(self, other: "Estimate") -> bool:
        return self.low <= other.high and other.low <= self.high

    def scaled(self, factor: float) -> "Estimate":
        """The same figure in another unit."""
        low, high = sorted([self.low * factor, self.high * factor])
        return self.model_copy(update={"value": self.value * factor, "low": low, "high": high})

    def __lt__(self, other: object) -> NoReturn:
        raise TypeError(f"{self} is an interval: compare its .low, .high or .value")

    __le__ = __gt__ = __ge__ = __lt__

    def __str__(self) -> str:
        figures = (self.value, self.low, self.high)
        largest = max(abs(figure) for figure in figures if math.isfinite(figure))
        # Three digits of the largest, and up to two more so that a small value keeps two.
        smallest = min(largest, max(10 * abs(self.value or largest), largest / 100))
        places = max(0, 2 - math.floor(math.log10(smallest or 1)))
        value, low, high = (f"{figure:z.{places}f}" for figure in figures)
        return f"{value} [{low}, {high}] (n={self.n})"

    __repr__ = __str__


class BreakingPoint(Estimate):
    """The smallest ε that breaks half the clips. Its interval is open above where too few broke."""

    held: bool = False
    """Whether fewer than half broke. The value is then the largest ε that was tried."""

    def __str__(self) -> str:
        return f"held up to {self.value:.3g} (n={self.n})" if self.held else super().__str__()

    __repr__ = __str__
