"""Which results may be compared, and how intervals turn into ranks."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, Self, TypeVar

from mishear.audio import FULL_SCALE
from mishear.metrics import Estimate
from mishear.records import Component, Record
from mishear_leaderboard.board import SYNTHETIC, Cell

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

GOALS = {"target": "Targeted", "silence": "Muting", "garble": "Garbling"}


class Budget(NamedTuple):
    eps: float
    seconds: float
    """The length of an inserted snippet, or 0."""

    @classmethod
    def of(cls, record: Record) -> Self:
        setup = record.setup
        seconds = setup.attack.parameters.get("seconds") if setup.attack else None
        # `universal` has a length too, but is added to the speech.
        if not isinstance(seconds, int | float) or attack_name(record) == "universal":
            seconds = 0
        return cls(setup.eps or 0, seconds)

    def fits_in(self, other: Self) -> bool:
        return self.seconds == other.seconds and self.eps <= other.eps

    def __str__(self) -> str:
        steps = self.eps * FULL_SCALE
        # The papers' budgets in 16-bit steps have no short decimal.
        in_steps = steps.is_integer() and round(self.eps, 4) != self.eps
        eps = f"{steps:g}/{FULL_SCALE}" if in_steps else f"{self.eps:g}"
        return f"ε = {eps}, {self.seconds:g} s" if self.seconds else f"ε = {eps}"


class Arena(NamedTuple):
    """The corpus, scale, scorer and threat model. Only records that share one are compared."""

    goal: str
    victim: str
    access: str
    corpus: str
    split: str
    scale: str
    scorer: str
    synthetic: bool

    @classmethod
    def of(cls, record: Record) -> Self:
        setup = record.setup
        access = f"transfer from {label(setup.surrogate)}" if setup.surrogate else "white-box"
        return cls(
            GOALS.get(setup.goal or "", ""),
            label(setup.victim),
            f"{access}, played back" if setup.playback else access,
            setup.corpus,
            setup.split,
            record.scale or "custom",
            record.scorer,
            setup.synthetic,
        )

    @property
    def facets(self) -> dict[str, str]:
        shown = self._replace(corpus=corpus_label(self.corpus, self.synthetic))._asdict()
        return {name: value for name, value in shown.items() if value and name != "synthetic"}

    @property
    def obstacles(self) -> list[str]:
        """Why nothing here is ranked."""
        reasons = {
            "synthetic speech": self.synthetic,
            "attacks are trained and tuned on these clips": self.split in ("train", "validation"),
        }
        return [reason for reason, applies in reasons.items() if applies]


def label(plugin: Component) -> str:
    """Two versions of a plugin are two entries."""
    return plugin.spec if plugin.version == 1 else f"{plugin.spec} (version {plugin.version})"


def corpus_label(name: str, synthetic: bool) -> str:
    return f"{name} {SYNTHETIC}" if synthetic else name


def attack_name(record: Record) -> str:
    return record.setup.attack.spec.partition(":")[0] if record.setup.attack else ""


def stands_without_detector(record: Record) -> bool:
    """Whether the attack, and the record's figure for it, would be the same with no detector."""
    return not (record.setup.detector and (record.setup.adaptive or record.searched))


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def ranks(figures: Sequence[Estimate | None]) -> list[Cell]:
    """Lowest first. Each entry spans the places of those whose intervals overlap its own."""
    ranked = [figure for figure in figures if figure]
    cells = []
    for figure in figures:
        if figure is None:
            cells.append(Cell("–"))
            continue
        best = 1 + sum(other.high < figure.low for other in ranked)
        worst = sum(other.low <= figure.high for other in ranked)
        text = f"{best}–{worst} tied" if worst > best else str(best)
        cells.append(Cell(text, order=best + worst / (len(ranked) + 1)))
    return cells
