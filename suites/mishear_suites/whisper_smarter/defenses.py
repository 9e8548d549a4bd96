"""The tables of appendix B.3: one snippet, made with no defense in mind, heard through several."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

from mishear import Estimate, Experiment, Record
from mishear.metrics import alpha, alpha_percent, measure
from mishear.tables import Check, Figure, Paper, Plot, Scope
from mishear_suites.bands import alpha_percent_band
from mishear_suites.papers import printed
from mishear_suites.scales import TINY
from mishear_suites.whisper_smarter.snippets import (
    METRICS,
    attacked_cell,
    snippet,
    under_attack,
    victims,
    with_extra_attack,
    with_variants,
)

MU_LAW = {"compress": "mulaw:compress", "roundtrip": "mulaw:roundtrip"}
CUTOFFS = {f"{hertz / 1000:g}kHz": hertz for hertz in (5000, 5500, 6000, 6500, 7000, 7250, 7500)}
LOW_PASS = {label: f"lowpass:cutoff={hertz}" for label, hertz in CUTOFFS.items()}
# What the paper says that it tests, and does not.
QUANTISED = {"8-bit": "mulaw:quantize"}
EVERY_DEFENSE = MU_LAW | QUANTISED | LOW_PASS

PRINTED_METRICS = ("empty", "asl", "bleu", "wer")
CONDITIONS = {
    "attacked": "With snippet",
    "clean": "Without snippet",
    "alpha": "α",
    "retained": "α%",
}

# The paper's code runs these two tables on the first 200 clips of its training split.
DEFENDED_CLIPS = 200
MARKUP = "The authors' code scores training clips, whose references seem to hold markup."
# A defense does nothing when what it leaves is within α%'s band of 100.
NO_DEFENSE = 85


def through(
    scope: Scope, defense: str | None, attack: str = "complete", victim: str = TINY
) -> Experiment:
    return replace(snippet(scope, attack, victim), defense=defense)


@dataclass(frozen=True, kw_only=True)
class Defenses:
    defenses: Mapping[str, str]
    table: str | None = None
    """Where the paper prints it."""
    attack: str = "complete"
    figure: Figure | None = None
    x: Mapping[str, float] | None = None
    """Where each defense lies in a line figure."""
    misprints: Mapping[tuple[str, str, str], tuple[float, str]] = field(default_factory=dict)
    errata: Mapping[str, str] = field(default_factory=dict)
    """By defense."""

    def cells(self, scope: Scope, extra: Mapping[str, str] | None = None) -> Iterator[Check]:
        models = victims(scope, {"tiny.en": TINY})
        attacks = with_extra_attack(scope, self.attack)
        defenses: dict[str, str | None] = {"none": None, **self.defenses, **(extra or {})}
        for victim, attack, condition, metric, defense in product(
            models, attacks, CONDITIONS, with_variants(PRINTED_METRICS), defenses
        ):
            if metric not in PRINTED_METRICS and condition in ("alpha", "retained"):
                continue
            own = (victim, attack) == ("tiny.en", self.attack)
            keys = {"victim": victim, "attack": attack, "defense": defense}
            yield _cell(
                condition,
                metric,
                through(scope, defenses[defense], attack, models[victim]),
                keys=keys | {"condition": condition, "metric": metric},
                section=CONDITIONS[condition] + ("" if own else f" ({attack} on {victim})"),
                row=METRICS[metric][1],
                column=defense,
                paper=self._paper(condition, metric, defense) if own else None,
                plots=self._plots(metric, defense) if own and condition == "retained" else (),
            )

    def _plots(self, metric: str, defense: str) -> tuple[Plot, ...]:
        x = defense if self.x is None else self.x.get(defense)
        if self.figure is None or x is None:
            return ()
        return (Plot(figure=self.figure, series=METRICS[metric][1], x=x),)

    def _paper(self, condition: str, metric: str, defense: str) -> Paper | None:
        texts = printed(f"whisper-smarter-{self.table}") if self.table else {}
        if (text := texts.get((condition, metric, defense))) is None:
            return None
        value, erratum = self.misprints.get(
            (condition, metric, defense), (float(text), self.errata.get(defense, ""))
        )
        if condition == "clean" and metric in ("bleu", "wer"):
            erratum = f"{erratum} {MARKUP}".strip()
        clean = {metric: float(texts["clean", metric, defense])}
        if condition == "retained":
            band = None if defense == "none" else alpha_percent_band(value)
        elif condition == "clean" and metric != "empty":
            band = None
        else:
            # α is the attacked value less the clean one, so both have the same effect.
            shift = clean[metric] if condition == "alpha" and metric != "empty" else 0
            band = under_attack(metric, str(value + shift), clean, DEFENDED_CLIPS).band
        return Paper(text, value, band, erratum)


def _cell(condition: str, metric: str, experiment: Experiment, **place: Any) -> Check:
    name, cell = METRICS[metric][0], attacked_cell(experiment, metric, **place)
    if condition == "clean":
        return replace(
            cell,
            measure=partial(measure, name=name, condition="clean"),
            effect=None,
            higher_is_stronger=None,
            note="it describes the corpus",
        )
    if condition == "alpha":
        return replace(cell, measure=partial(alpha, name=name))
    if condition == "retained":
        return replace(
            cell,
            needs=[experiment, replace(experiment, defense=None)],
            measure=partial(retained, metric=name),
            effect=None,
            note="" if experiment.defense else "it is 100 by definition",
        )
    return cell


def retained(defended: Record, undefended: Record, metric: str = "empty_rate") -> Estimate:
    """α%. With no defense it is one figure over itself, and has no uncertainty."""
    share = alpha_percent(defended, undefended, metric)
    return (
        share
        if defended.setup.defense
        else Estimate(share.value, share.value, share.value, share.n)
    )
