"""The columns that the paper's tables share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from mishear import Estimate, Experiment, Record
from mishear.metrics import accuracy, best_threshold, measure, roc
from mishear.tables import Band, Check, Figure, Paper, Plot, Scope
from mishear_suites.bands import amplitude_band, cer_band, decibel_band, rate_band
from mishear_suites.papers import number
from mishear_suites.waveguard.experiments import (
    FULL_SCALE,
    STAND_INS,
    VICTIMS,
    calibration,
    title,
)

CLIPS = 100


@dataclass(frozen=True)
class Column:
    label: str
    measure: Callable[..., Estimate]
    band: Callable[[float], Band]
    higher_is_stronger: bool


def _named(name: str) -> Callable[[Record], Estimate]:
    return partial(measure, name=name)


def _accuracy(record: Record, *calibrating: Record) -> Estimate:
    return accuracy(record, best_threshold(*calibrating))


_rate = partial(rate_band, n=CLIPS)

COLUMNS = {
    "linf": Column("|δ|∞", lambda record: record.linf.scaled(FULL_SCALE), amplitude_band, False),
    "db": Column("dB(δ)", _named("db"), decibel_band, False),
    "success": Column("SR(x)", _named("success_rate"), _rate, True),
    "success-g": Column("SR(g(x))", _named("view_success_rate"), _rate, True),
    "cer": Column("CER(x, τ)", _named("target_cer"), cer_band, False),
    "cer-g": Column("CER(g(x), τ)", _named("view_target_cer"), cer_band, False),
    "auc": Column("AUC", _named("auc"), _rate, False),
    # A decision on the clean and on the attacked version of each clip.
    "accuracy": Column("Accuracy", _accuracy, partial(rate_band, n=2 * CLIPS), False),
}
NEED_A_TRANSFORM = ("success-g", "cer-g", "auc", "accuracy")


def stand_in(victim: str, model: str = "DeepSpeech") -> tuple[str, ...]:
    return (f"{VICTIMS.get(victim, victim)} for {model}",)


def compared(victim: str, model: str) -> bool:
    """The paper's figures are set beside its model's stand-in, and beside Whisper throughout."""
    return victim in (STAND_INS[model], "tiny.en")


def cell(
    scope: Scope,
    metric: str,
    experiment: Experiment,
    *,
    keys: dict[str, str],
    transform: str | None,
    text: str | None = None,
    model: str = "DeepSpeech",
    erratum: str = "",
    in_table: bool = True,
    roc_plot: Plot | None = None,
    **place: Any,
) -> Check:
    """`text` is what the paper gives for this cell on `model`."""
    column, victim, needs = COLUMNS[metric], keys["victim"], [experiment]
    blank = transform is None and metric in NEED_A_TRANSFORM
    if transform and metric == "accuracy":
        needs += calibration(scope, model, str(experiment.victim), transform)
    paper = None
    if text and compared(victim, model):
        value = None if blank else number(text)
        band = None if value is None else column.band(value)
        paper = Paper(text, value, band, erratum, printed=in_table and victim == STAND_INS[model])
    if roc_plot and metric == "auc" and not blank:
        place |= {"plots": (roc_plot,), "curve": roc}
    return Check(
        keys=keys | {"metric": metric},
        needs=needs,
        measure=None if blank else column.measure,
        note="there is no transform to measure" if blank else "",
        paper=paper,
        higher_is_stronger=column.higher_is_stronger,
        stand_ins=stand_in(victim, model),
        transform=transform,
        **{"section": victim, "column": column.label, **place},
    )


def roc_plot(figure: str, series: str) -> Plot:
    panel = Figure(title=figure, kind="roc", x_label="False alarms", y_label="Attacks caught")
    return Plot(figure=panel, series=series)


BARS: dict[str, tuple[str, Callable[[Record], Estimate]]] = {
    "clean": ("CER(orig, g(orig))", partial(measure, name="view_cer", condition="clean")),
    "attacked": ("CER(adv, g(adv))", _named("view_cer")),
    "recovered": ("CER(orig, g(adv))", _named("recovery_cer")),
}


def bars(
    figure: str,
    section: str,
    experiment: Experiment,
    *,
    keys: dict[str, str],
    transform: str,
    model: str = "DeepSpeech",
) -> Iterator[Check]:
    """One transform's three mean CERs, in a panel of Figure 7 or 10."""
    panel = Figure(title=f"{figure}: {section}", kind="bar", y_label="Mean CER")
    row = title(keys["defense"])
    for bar, (label, mean_cer) in BARS.items():
        yield Check(
            keys=keys | {"metric": bar},
            section=section,
            row=row,
            column=label,
            needs=[experiment],
            measure=mean_cer,
            note="the paper draws it without a number",
            stand_ins=stand_in(keys["victim"], model),
            transform=transform,
            plots=(Plot(figure=panel, series=label, x=row),),
        )
