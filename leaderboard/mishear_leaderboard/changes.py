"""What changed between two sets of results, beyond noise."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, SerializeAsAny

from mishear import MishearError, load, metrics, published_results, records
from mishear.metrics import Estimate, Undefined
from mishear.records import Condition, Record
from mishear_leaderboard import pairing
from mishear_leaderboard.pairing import Side
from mishear_leaderboard.rankings.costs import only

# Each figure, and the direction in which a defender wants it to go.
WATCHED: list[tuple[str, Condition, int]] = [
    ("success_rate", "attacked", -1),
    ("words_lost", "attacked", -1),
    ("wer", "attacked", -1),
    ("auc", "attacked", +1),
    ("linf", "attacked", +1),
    ("wer", "clean", -1),
]
_COSTS = ("clean_wer", "false_alarms")
# Two sound recognisers disagree on fewer of a clip's words than this share.
_MOST_WORDS_LOST = 0.5


class _Compared(NamedTuple):
    metric: str
    old: Estimate
    new: Estimate
    difference: Estimate
    wanted: int


class Change(BaseModel):
    experiment: str
    was: str | None
    """The old experiment, where it had other plugins or parameters."""
    metric: str
    old: SerializeAsAny[Estimate]
    new: SerializeAsAny[Estimate]
    difference: Estimate
    """New less old. For a sign test: of the clips that moved, the share up less the share down."""
    regression: bool


class Loss(BaseModel):
    """A result, or a part of one, that only the old run has. Any harm may hide there."""

    experiment: str
    cause: str


class Changes(BaseModel):
    compared: int
    changes: list[Change]
    vanished: list[Loss]
    only_old: list[str]
    only_new: list[str]


def published_among(folder: Path) -> set[str]:
    """The ids of the published records, if the folder has them all. Nobody reruns every one."""
    names = {path.name for path in records.find(published_results())}
    paths = [path for path in records.find(folder) if path.name in names]
    return {path.stem.rpartition("-")[2] for path in paths} if len(paths) == len(names) else set()


def compare(
    old: Sequence[Record],
    new: Sequence[Record],
    side: Side = "defender",
    optional: Collection[str] = (),
) -> Changes:
    """The new run may leave out the old records whose ids are `optional`, whole or in part."""
    before, after = pairing.by_experiment(old), pairing.by_experiment(new)
    due = {key: record for key, record in before.items() if record.id not in optional}
    fresh = {key: record for key, record in after.items() if key not in before}
    keys = {key: key for key in before if key in after}
    keys |= pairing.successors({k: r for k, r in due.items() if k not in keys}, fresh, side)
    only_new = [record for key, record in fresh.items() if key not in keys.values()]
    vanished = [_absence(record, only_new) for key, record in due.items() if key not in keys]
    if not keys:
        why = f" ({vanished[0].experiment}: {vanished[0].cause})" if vanished else ""
        raise MishearError(
            f"OLD and NEW have no experiment in common, so nothing was compared{why}"
        )
    return Changes(
        compared=len(keys),
        changes=[each for a, b in keys.items() for each in changes(before[a], after[b], side)],
        vanished=vanished
        + [each for a, b in keys.items() if a in due for each in _losses(before[a], after[b])],
        only_old=[str(record.setup) for key, record in before.items() if key not in keys],
        only_new=[str(record.setup) for record in only_new],
    )


def compare_two(
    old: Record, new: Record, side: Side = "defender", optional: Collection[str] = ()
) -> Changes:
    """Two records, which may differ in their plugins."""
    for what, first, second in [
        ("corpus", old.setup.corpus, new.setup.corpus),
        ("goal", old.setup.goal, new.setup.goal),
        ("scorer", old.scorer, new.scorer),
        ("split", old.setup.split, new.setup.split),
        ("kind", *("a search" if each.searched else "a fixed budget" for each in (old, new))),
    ]:
        if first != second:
            raise MishearError(f"the two records differ in {what}: {first} and {second}")
    found = list(changes(old, new, side))
    lost = [] if old.id in optional else list(_losses(old, new))
    return Changes(compared=1, changes=found, vanished=lost, only_old=[], only_new=[])


def _absence(old: Record, unpaired: Sequence[Record]) -> Loss:
    cause = "NEW has no such result"
    if unpaired:
        nearest = min(unpaired, key=lambda record: pairing.distance(old, record))
        cause += f"; its nearest differs in {', '.join(pairing.differences(old, nearest))}"
    return Loss(experiment=str(old.setup), cause=cause)


def _losses(old: Record, new: Record) -> Iterator[Loss]:
    name = str(old.setup)
    if gone := {row.sha256 for row in old.rows} - {row.sha256 for row in new.rows}:
        yield Loss(experiment=name, cause=f"NEW lacks {len(gone)} of its {old.n} clips")
    if figures := sorted(_figures(old) - _figures(new)):
        yield Loss(experiment=name, cause=f"NEW has no {' or '.join(figures)}")
    if (share := _unscored_words_lost(old, new)) > _MOST_WORDS_LOST:
        cause = f"NEW lacks {share:.0%} of the words that OLD heard in clean speech"
        yield Loss(experiment=name, cause=f"{cause}, and no reference says which is right")


def _unscored_words_lost(old: Record, new: Record) -> float:
    """The mean share, over the clips whose harm no error rate can show."""
    texts = {row.sha256: row.clean.text for row in old.rows if row.clean.errors is None}
    shares = (
        metrics.words_lost(row.clean.text, texts.get(row.sha256, ""), row.language)
        for row in new.rows
    )
    return fmean([share for share in shares if share is not None] or [0])


def _figures(record: Record) -> set[str]:
    found = set()
    for name, condition, _ in WATCHED:
        with suppress(Undefined):
            metrics.sample(record, name, condition)
            found.add(_label(name, condition))
    return found


def _label(name: str, condition: Condition) -> str:
    return name if condition == "attacked" else f"clean_{name}"


def changes(old: Record, new: Record, side: Side) -> Iterator[Change]:
    """Each figure whose paired difference has an interval that leaves out zero."""
    # On the clips that both heard, a change cannot come from the choice of clips.
    if shared := {row.sha256 for row in old.rows} & {row.sha256 for row in new.rows}:
        old, new = only(old, shared), only(new, shared)
    for name, before, after, difference, wanted in _compared(old, new):
        if difference.low > 0 or difference.high < 0:
            opposed = side == "attacker" and name not in _COSTS
            yield Change(
                experiment=str(new.setup),
                was=None if str(old.setup) == str(new.setup) else str(old.setup),
                metric=name,
                old=before,
                new=after,
                difference=difference,
                regression=(difference.value * wanted < 0) != opposed,
            )


def _compared(old: Record, new: Record) -> Iterator[_Compared]:
    pair = old, new
    for name, condition, wanted in WATCHED:
        # A search ends each clip at its own ε, so its attacked figures compare nothing.
        if condition == "clean" or not (old.searched or new.searched):
            with suppress(Undefined):
                difference = metrics.difference(new, old, name, condition)
                before, after = (record.measure(name, condition) for record in pair)
                yield _Compared(_label(name, condition), before, after, difference, wanted)
    if old.setup.detector and new.setup.detector:
        yield from _flags_compared(old, new)
    if old.searched and new.searched:
        yield from _searches_compared(old, new)


def _flags_compared(old: Record, new: Record) -> Iterator[_Compared]:
    """A threshold moves no AUC."""
    first, second = _threshold(old), _threshold(new)
    if first is None or second is None:
        return
    limits = [(old, first), (new, second)]
    flagged = [_by_clip(r, metrics.scores(r, "clean") > limit) for r, limit in limits]
    before, after = (metrics.false_alarm_rate(*each) for each in limits)
    yield _Compared("false_alarms", before, after, _sign_test(*flagged), -1)
    if old.setup.attack and not old.searched:
        evaded = [{row.sha256: won for row, won in metrics.outcomes(*each)} for each in limits]
        if all(evaded):
            before, after = (metrics.evasion_rate(*each) for each in limits)
            yield _Compared("evasion_rate", before, after, _sign_test(*evaded), -1)


def _threshold(record: Record) -> float | None:
    """The one among the detector's parameters, or the calibrated one, or the one that it ships."""
    setup = record.setup
    assert setup.detector
    if isinstance(given := setup.detector.parameters.get("threshold"), int | float):
        return given
    if record.calibration:
        return metrics.calibrated_threshold(record)
    try:
        detector = load("detector", setup.detector.spec, trusted=False)
        return detector.frozen_threshold(load("victim", setup.victim.spec, trusted=False))
    except MishearError:  # It is not installed here.
        return None


def _searches_compared(old: Record, new: Record) -> Iterator[_Compared]:
    # Above the lower ceiling only one of the two looked.
    ceiling = min(record.setup.eps or 1 for record in (old, new))
    sizes = [
        _by_clip(r, [s if s <= ceiling else math.inf for s in metrics.breaking_sizes(r)])
        for r in map(metrics.contested, (old, new))
    ]
    moves = _sign_test(*sizes)
    before, after = old.breaking_point, new.breaking_point
    first, second = ((min(p.value, ceiling), p.held or p.value > ceiling) for p in (before, after))
    if first != second and (second > first) == (moves.value > 0):
        yield _Compared("breaking_point", before, after, moves, +1)
    broken = [{clip: size <= ceiling for clip, size in own.items()} for own in sizes]
    rates = [metrics.proportion(sum(own.values()), len(own)) for own in broken]
    yield _Compared("broken_rate", rates[0], rates[1], _sign_test(*broken), -1)


def _by_clip(record: Record, values: Iterable[float]) -> dict[str, float]:
    return dict(zip((row.sha256 for row in record.rows), values, strict=True))


def _sign_test(old: Mapping[str, float], new: Mapping[str, float]) -> Estimate:
    moved = [new[clip] > old[clip] for clip in old.keys() & new.keys() if new[clip] != old[clip]]
    if not moved:
        return Estimate(0, -1, 1, len(new))
    up = metrics.proportion(sum(moved), len(moved))
    return Estimate(2 * up.value - 1, 2 * up.low - 1, 2 * up.high - 1, up.n)
