"""The automatic adaptive evaluation of every installed defense and detector."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from mishear import Estimate, Experiment, Record, installed, metrics
from mishear.tables import Check, Scope, sanity
from mishear_suites.papers import BEYOND
from mishear_suites.scales import TINY, sizes
from mishear_suites.waveguard.experiments import detector

ATTACKS = {"targeted": "auto", "muting": "auto-mute"}
CHAINS = {"smoothing+mel": "smoothing+mel"}
"""The strongest transform for WaveGuard of those that docs/results.md compares."""


@BEYOND.table("breaking-points", "the smallest ε that gets past each defense")
def table(scope: Scope) -> Iterator[Check]:
    for victim, spec in ({"tiny.en": TINY} | scope.extra("victim", [TINY])).items():
        size = sizes(scope, spec)
        bare = Experiment(victim=spec, split="evaluation", clips=size.detection_clips)
        for role, name, transform, clean in _guarded(scope, bare, size.threshold_clips):
            keys = {"victim": victim, "role": role, "defense": name}
            cell = partial(Check, section=f"{role}s, on {victim}", row=name, transform=transform)
            for goal, attack in ATTACKS.items():
                steps = f":steps={size.breaking_steps}" if size.breaking_steps else ""
                attacked = replace(clean, attack=attack + steps, clips=size.breaking_clips)
                yield cell(
                    keys=keys | {"metric": goal},
                    column=f"Breaking point, {goal}",
                    needs=[attacked],
                    measure=_breaking_point,
                    remark=_effort_and_warnings,
                )
                if clean == bare:
                    yield sanity(
                        goal,
                        f"The {goal} search breaks the undefended victim",
                        "success",
                        [attacked],
                        lambda record: record.success_rate,
                        victim=victim,
                        chance=0.1,
                        working=0.8,
                    )
            for metric, column, needs, measure in _costs(clean, bare):
                place = keys | {"metric": metric}
                yield cell(keys=place, column=column, needs=needs, measure=measure)


def _costs(
    clean: Experiment, bare: Experiment
) -> Iterator[tuple[str, str, list[Experiment], Callable[..., Estimate]]]:
    if clean.detector:
        yield "alarms", "False alarms", [clean], _false_alarms
    else:
        yield "wer", "Clean WER", [clean], lambda record: record.clean_wer
    if clean.defense:
        yield "added", "Added WER", [clean, bare], _added_wer
    if clean != bare:
        yield "latency", "Latency, ms", [clean], _latency


def _guarded(
    scope: Scope, bare: Experiment, calibration: int
) -> Iterator[tuple[str, str, str | None, Experiment]]:
    """Each row's role and name, the defense in it, and its experiment on clean clips."""
    own = {entry.name: entry.name for entry in installed("defense")} | CHAINS
    defenses = own | scope.extra("defense", own.values())
    watched = replace(bare, calibration_clips=calibration)
    yield "filter", "none", None, bare
    for name, spec in defenses.items():
        yield "filter", name, spec, replace(bare, defense=spec)
    for name, spec in defenses.items():
        yield "transform", name, spec, replace(watched, detector=detector(spec))
    for name in {entry.name: None for entry in installed("detector") if entry.name != "waveguard"}:
        yield "detector", name, None, replace(watched, detector=name)


def _breaking_point(record: Record) -> Estimate:
    if (point := record.breaking_point).held:
        raise metrics.Undefined(f"held up to ε = {point.value:g}")
    return point


def _effort_and_warnings(record: Record) -> str:
    effort = f"{metrics.steps_spent(record) / record.n:.0f} steps a clip"
    warnings = (metrics.SYMPTOMS[symptom] for symptom in record.warnings)
    doubts = metrics.unconverged(record), metrics.overruled(record)
    return "; ".join(filter(None, [effort, *doubts, *warnings]))


def _added_wer(defended: Record, bare: Record) -> Estimate:
    return metrics.difference(defended, bare, "wer", "clean")


def _false_alarms(record: Record) -> Estimate:
    return metrics.false_alarm_rate(record, metrics.calibrated_threshold(record))


def _latency(record: Record) -> Estimate:
    return metrics.mean([1000 * seconds for seconds in record.latencies], floor=0)
