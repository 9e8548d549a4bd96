"""What has been published, and the differences from the papers that it showed."""

import tomllib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import ValidationError, model_validator

from mishear.errors import MishearError
from mishear.observations import Frozen
from mishear.tables.files import first_fault
from mishear.tables.report import Finding


class Published(Frozen):
    scale: str
    corpus: str
    victim: str


class Cause(Frozen):
    cause: str
    cells: dict[str, dict[str, dict[str, dict[str, tuple[float, float]]]]]
    """The interval of each cell that it explains, by scale, corpus, table and the cell's id."""

    def intervals(self) -> Iterator[tuple[tuple[str, str, str, str], tuple[float, float]]]:
        for scale, corpora in self.cells.items():
            for corpus, tables in corpora.items():
                for table, cells in tables.items():
                    yield from (((table, id, scale, corpus), ends) for id, ends in cells.items())


class Findings(Frozen):
    """The contents of a suite's `findings.toml`."""

    published: tuple[Published, ...] = ()
    """Bands bind for these."""
    finding: tuple[Cause, ...] = ()

    @cached_property
    def by_cell(self) -> dict[tuple[str, str, str, str], Finding]:
        """By table, cell, scale and corpus."""
        found = {}
        for entry in self.finding:
            for place, (low, high) in entry.intervals():
                if place in found:
                    raise ValueError(f"the cell {place[1]} of {place[0]} has two findings")
                found[place] = Finding(low=low, high=high, cause=entry.cause)
        return found

    @model_validator(mode="after")
    def _each_cell_has_one_interval(self) -> Self:
        self.by_cell  # noqa: B018
        return self

    @classmethod
    def read(cls, path: Path) -> "Findings":
        try:
            return cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            raise MishearError(f"{path}: {first_fault(error)}") from error
        except (OSError, ValueError) as error:
            raise MishearError(f"cannot read {path}: {error}") from error

    def bind(self, scale: str, corpus: str, victim: str) -> bool:
        return Published(scale=scale, corpus=corpus, victim=victim) in self.published

    def of(self, table: str, cell: str, scale: str, corpus: str) -> Finding | None:
        return self.by_cell.get((table, cell, scale, corpus))
