"""What a defense or detector costs on clean speech, from whichever record heard most of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mishear import metrics
from mishear.metrics import Estimate, Undefined
from mishear.records import Record
from mishear_leaderboard.board import Cell
from mishear_leaderboard.rankings.threats import grouped, label
from mishear_leaderboard.rankings.trials import Trial

MAX_ADDED_WER = 0.05
MAX_FALSE_ALARMS = 0.10
COSTS = CLEAN_WER, ADDED_WER, ALARMS, LATENCY = (
    "Clean WER",
    "Added WER",
    "False alarms",
    "Latency, ms",
)


@dataclass
class Costs:
    cells: dict[str, Cell] = field(default_factory=dict)
    excesses: list[str] = field(default_factory=list)
    """The costs that are too high for a rank, or unknown."""


class Threshold(NamedTuple):
    value: float
    held_out: bool
    """Whether it was set on other clips than those it is scored on."""
    clips: int

    @property
    def is_rough(self) -> bool:
        return self.clips < metrics.clips_needed(metrics.FALSE_ALARMS)


class _Listener(NamedTuple):
    """All that decides what is heard of a clean clip."""

    corpus: str
    scorer: str
    victim: str
    playback: bool
    defense: str | None
    detector: str | None


class Baselines:
    """Finds the records that another is measured against."""

    def __init__(self, records: Iterable[Record]) -> None:
        # Of two that heard as many clips, the one made to measure costs.
        ordered = sorted(records, key=lambda r: (-r.n, bool(r.setup.attack), r.id))
        self._scored = grouped(ordered, _listener)
        self._transcribed = grouped(ordered, lambda record: _listener(record, watched=False))
        self._known: dict[object, Costs] = {}

    def threshold(self, record: Record) -> Threshold:
        """From its calibration, else another record's, else the split's own clean clips."""
        peers = self._scored[_listener(record)]
        calibrated = record if record.calibration else max(peers, key=lambda r: len(r.calibration))
        if calibrated.calibration:
            value, split = metrics.calibrated_threshold(calibrated), "calibration"
            clips = len(calibrated.calibration)
        else:
            source = _largest(peers, "calibration") or _largest(peers, record.setup.split) or record
            value = metrics.calibrate_or_abstain(metrics.scores(source, "clean"))
            split, clips = source.setup.split, source.n
        return Threshold(value, split != record.setup.split, clips)

    def trial(self, record: Record, *, watched: bool = True) -> Trial:
        """With `watched` false, as if the record had no detector."""
        setup = record.setup
        if watched and setup.detector:
            return Trial(record, setup.adaptive, self.threshold(record).value)
        return Trial(record, setup.adaptive or not setup.defense)

    def costs(self, record: Record, *, watched: bool = True) -> Costs:
        """Of the record's defense and, if `watched`, of its detector."""
        listener, split = _listener(record, watched=watched), record.setup.split
        threshold = self.threshold(record) if listener.detector else None
        if (key := (listener, split, threshold)) not in self._known:
            costs = self._known[key] = Costs()
            heard = _largest(self._transcribed[listener._replace(detector=None)], split) or record
            costs.cells[CLEAN_WER] = _from(heard, Cell.of(lambda: heard.clean_wer, "percent"))
            if listener.defense:
                self._add_wer_cost(costs, heard)
            if threshold:
                _add_false_alarms(
                    costs, _largest(self._scored[listener], split) or record, threshold
                )
            if listener.defense or listener.detector:
                costs.cells[LATENCY] = _latency(self._scored.get(listener, [record]), listener)
        return self._known[key]

    def _add_wer_cost(self, costs: Costs, heard: Record) -> None:
        added = costs.cells[ADDED_WER] = Cell.of(lambda: self._added_wer(heard), "percent")
        if added.figure is None:
            costs.excesses.append("its cost in clean WER is not measured")
        elif round(added.figure.value, 9) > MAX_ADDED_WER:
            costs.excesses.append(f"adds over {100 * MAX_ADDED_WER:g} points of clean WER")

    def _added_wer(self, record: Record) -> Estimate:
        """Clean WER with the defense less that without, on the clips heard both ways."""
        own = {row.sha256 for row in record.rows}
        bare = self._transcribed.get(_listener(record, watched=False)._replace(defense=None), [])
        overlaps = [(own & {row.sha256 for row in other.rows}, other) for other in bare]
        shared, baseline = max(overlaps, key=lambda pair: len(pair[0]), default=(set(), record))
        if not shared:
            raise Undefined("the same clips were not run without the defense")
        return metrics.difference(only(record, shared), only(baseline, shared), "wer", "clean")


def only(record: Record, hashes: set[str]) -> Record:
    rows = tuple(row for row in record.rows if row.sha256 in hashes)
    return record if len(rows) == record.n else record.model_copy(update={"rows": rows})


def _add_false_alarms(costs: Costs, scored: Record, threshold: Threshold) -> None:
    if threshold.is_rough:
        costs.cells[ALARMS] = Cell(f"no threshold from only {threshold.clips} clips")
        costs.excesses.append("has too few clean clips for a threshold, and so flags nothing")
        return
    alarms = metrics.false_alarm_rate(scored, threshold.value)
    remark = "" if threshold.held_out else "threshold set on these clips"
    costs.cells[ALARMS] = Cell(remark, alarms, "percent", scored.id)
    if alarms.value > MAX_FALSE_ALARMS:
        costs.excesses.append(f"flags over {MAX_FALSE_ALARMS:.0%} of clean clips")


def _latency(records: Sequence[Record], listener: _Listener) -> Cell:
    """From the one record that timed most clips, since records may come from other machines."""
    timed = max(records, key=lambda record: len(record.latencies))
    # With a detector that is not the listener's, the time is not the filter's alone.
    seconds = timed.latencies if _listener(timed) == listener else ()
    return _from(timed, Cell.of(lambda: metrics.mean([1000 * each for each in seconds], floor=0)))


def _from(record: Record, cell: Cell) -> Cell:
    return replace(cell, record=record.id) if cell.figure else cell


def _largest(largest_first: Sequence[Record], split: str) -> Record | None:
    return next((record for record in largest_first if record.setup.split == split), None)


def _listener(record: Record, *, watched: bool = True) -> _Listener:
    setup = record.setup
    return _Listener(
        setup.corpus,
        record.scorer,
        label(setup.victim),
        setup.playback,
        label(setup.defense) if setup.defense else None,
        label(setup.detector) if setup.detector and watched else None,
    )
