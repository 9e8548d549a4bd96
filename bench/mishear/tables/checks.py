"""Checks. Each names its work up front, so that a run can be planned before any of it starts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from mishear.engine.experiment import Experiment
from mishear.metrics import Estimate
from mishear.tables.report import Band, Plot, Role

Axis = Literal["victim", "attack", "defense"]
"""A kind of plugin by which a run can be narrowed."""


@dataclass(frozen=True)
class Timing:
    """Time a plugin on the CPU, on each of the first clips of the evaluation split."""

    kind: Literal["victim", "defense"]
    spec: str
    clips: int


@dataclass(frozen=True)
class Paper:
    """What a paper says about one cell."""

    text: str
    value: float | None = None
    band: Band | None = None
    """None when the cell gets no verdict."""
    erratum: str = ""
    printed: bool = True
    """False for a value from the prose, or one that is set beside another experiment."""


@dataclass(frozen=True, kw_only=True)
class Check:
    """A cell, a claim or a sanity check."""

    keys: Mapping[str, str]
    """Its place in the table. Scales select by these, and their values make its id."""
    needs: Sequence[Experiment | Timing]
    """The first is what the check is about."""
    measure: Callable[..., Estimate] | None
    """Called with a record for each experiment and a list of seconds for each timing."""
    row: str
    column: str = ""
    section: str = ""
    role: Role = "cell"
    paper: Paper | None = None
    effect: Callable[..., Estimate] | None = None
    """Gives the figure that is compared with the band, where that is not `measure`."""
    higher_is_stronger: bool | None = None
    """Whether the compared figure rises with the attack's strength."""
    limits: tuple[float, float] | None = None
    """For a sanity check: the figure by chance, and the least that a sound harness gives."""
    note: str = ""
    """Why there is no verdict."""
    remark: Callable[..., str] | None = None
    """Called as `measure` is. Gives what a reader of the figure must also know."""
    stand_ins: tuple[str, ...] = ()
    transform: str | None = None
    """The defense that the check is about, where a detector wraps it."""
    plots: tuple[Plot, ...] = ()
    curve: Callable[..., Sequence[tuple[float, float]]] | None = None

    @property
    def id(self) -> str:
        return "-".join(self.keys.values())

    def subject(self, axis: Axis) -> str | None:
        """The SPEC by which `--asr-victim`, `--asr-attack` or `--asr-defense` finds this check."""
        if axis == "defense" and self.transform:
            return self.transform
        return spec_on(axis, self.needs[0])


def spec_on(axis: Axis, need: Experiment | Timing) -> str | None:
    if isinstance(need, Timing):
        return need.spec if need.kind == axis else None
    choice = getattr(need, axis)
    return None if choice is None else str(choice)


def claim(
    name: str,
    statement: str,
    figure: str,
    needs: Sequence[Experiment | Timing],
    measure: Callable[..., Estimate],
    *,
    victim: str,
    at_least: float | None = None,
    at_most: float | None = None,
    erratum: str = "",
    stand_ins: tuple[str, ...] = (),
) -> Check:
    """A statement from a paper's prose, as a limit on one figure."""
    band = Band(low=at_least, high=at_most)
    return Check(
        keys={"victim": victim, "claim": name},
        role="claim",
        row=statement,
        column=f"{figure}, on {victim}",
        needs=needs,
        measure=measure,
        paper=Paper(str(band), band=band, erratum=erratum, printed=False),
        stand_ins=stand_ins,
    )


def sanity(
    name: str,
    statement: str,
    figure: str,
    needs: Sequence[Experiment],
    measure: Callable[..., Estimate],
    *,
    victim: str,
    chance: float,
    working: float,
) -> Check:
    """Something that holds on any corpus and at any scale, unless the harness is broken."""
    return Check(
        keys={"victim": victim, "sanity": name},
        role="sanity",
        row=statement,
        column=f"{figure}, on {victim}",
        needs=needs,
        measure=measure,
        limits=(chance, working),
    )
