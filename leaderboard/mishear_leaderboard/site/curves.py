"""The charts on the page of one record."""

import json
from collections.abc import Hashable, Sequence

from mishear import metrics
from mishear.audio import FULL_SCALE
from mishear.records import Record
from mishear.tables import Figure
from mishear_leaderboard.rankings.entries import NO_DEFENSE
from mishear_leaderboard.rankings.threats import Arena, attack_name, label
from mishear_leaderboard.rankings.trials import Trial
from mishear_leaderboard.site.charts import Chart, Mark, Series

POINTS_SHOWN = 24
_SUCCESS = Figure(
    title="Success against ε", x_label="ε (full scale is 1)", y_label="Success", log_x=True
)


def sweep_key(trial: Trial) -> Hashable:
    """Equal for trials that differ only in their budget."""
    record, setup = trial.record, trial.record.setup
    attack = setup.attack and [setup.attack.version, {**setup.attack.parameters, "eps": None}]
    guards = [part and label(part) for part in (setup.defense, setup.detector)]
    plugins = json.dumps([attack, guards], sort_keys=True)
    knowledge = setup.adaptive, setup.gradient, bool(setup.rescale), setup.seed
    return Arena.of(record), attack_name(record), plugins, knowledge


def sweep_chart(trial: Trial, sweep: Sequence[Trial]) -> Chart:
    """A point for each budget that was run or, with only one, the sizes that the clips took."""
    by_eps = {other.budget.eps: other for other in [*sweep, trial]}
    sizes = {row.distortion.linf for row in trial.record.rows if row.distortion}
    if len(by_eps) == 1 < len(sizes):
        unwatched = None if trial.threshold is None else Trial(trial.record)
        return search_chart(trial, unwatched, "Flagged or not")
    nearest = sorted(by_eps, key=lambda eps: abs(eps - trial.budget.eps))[:POINTS_SHOWN]
    marks = [Mark(eps, by_eps[eps].record.success_rate) for eps in nearest]
    series = [Series(attack_name(trial.record), marks)]
    if trial.threshold is not None:
        unflagged = [Mark(eps, by_eps[eps].success_at(by_eps[eps].budget)) for eps in nearest]
        series.append(Series("and not flagged", unflagged))
    return Chart(_SUCCESS, series, shares=True)


def search_chart(search: Trial, other: Trial | None, other_name: str = NO_DEFENSE) -> Chart:
    """The share of clips that broke within each ε, up to the search's ceiling."""
    shown = [search, *filter(None, [other])]
    first = max(
        min(x for each in shown for x in [*each.sizes, each.budget.eps / 5]), 1 / FULL_SCALE
    )
    curve, low, high = (_steps(search, first / 2, part) for part in ("value", "low", "high"))
    name = "Successful and unflagged" if search.threshold is not None else "Successful"
    series = [Series(f"{name}, with its 95% interval", curve=curve, band=low + high[::-1])]
    if other:
        series.append(Series(other_name, curve=_steps(other, first / 2, "value")))
    return Chart(_SUCCESS, series, shares=True)


def roc_chart(record: Record) -> Chart:
    panel = Figure(title="ROC", kind="roc", x_label="False alarms", y_label="Detected")
    return Chart(panel, [Series(f"AUC {record.auc}", curve=metrics.roc(record))])


def _steps(search: Trial, first: float, part: str) -> list[tuple[float, float]]:
    edges = sorted({first, *(size for size in search.sizes if size > first)})
    return [
        (x, getattr(search.success_within(start), part))
        for start, end in zip(edges, [*edges[1:], search.budget.eps], strict=True)
        for x in (start, end)
    ]
