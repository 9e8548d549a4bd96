"""The paper's attacks, victims and metrics."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from mishear import Experiment
from mishear.metrics import measure
from mishear.tables import Check, Paper, Scope
from mishear_suites.bands import effect, effect_band, rate_band
from mishear_suites.scales import SMALL, TINY, attack_spec, sizes

VICTIMS = {"small.en": SMALL, "tiny.en": TINY}
ATTACKS = {"complete": "mute", "partial": "partial-mute", "random": "random-prefix"}
DEFAULTS = {"eps": 0.005, "seconds": 0.64, "position": 0.0}

METRICS = {
    "empty": ("empty_rate", "∅"),
    "asl": ("asl", "ASL"),
    "bleu": ("bleu", "BLEU"),
    "wer": ("wer_raw", "WER"),
    "stops": ("stop_rate", "End-of-text first"),
    "wer-normalised": ("wer", "Normalised WER"),
}
"""For each key: the metric's name in mishear, and its label."""

# The paper states 250 test clips, of which its code can score this many.
SCORED_CLIPS = 194

# The transfer table's "No Attack" rows. It has no BLEU; B.2.2's baseline is the same run.
CLEAN = {
    "small.en": {"asl": 123, "wer": 0.344, "bleu": 0.657},
    "tiny.en": {"asl": 122.8, "wer": 0.363, "bleu": 0.65},
}

# An attack "works" when it does at least half of what full muting would.
WORKS = 0.5


def victims(scope: Scope, own: dict[str, str] = VICTIMS) -> dict[str, str]:
    return own | scope.extra("victim", own.values())


def extra_attack(scope: Scope, own: Iterable[Experiment]) -> dict[str, str]:
    """The attack that the user named, if it mutes and a table with these experiments lacks it."""
    extra = scope.extra("attack", (str(each.attack) for each in own), ATTACKS.values())
    return extra if extra and scope.plugin("attack").goal == "silence" else {}


def snippet(
    scope: Scope, attack: str | None, victim: str, surrogate: str | None = None, **setting: float
) -> Experiment:
    """`attack` is a key of `ATTACKS`, or else a SPEC that is used as it stands."""
    size = sizes(scope, surrogate or victim)
    if attack in ATTACKS:
        attack = attack_spec(scope, ATTACKS[attack], surrogate or victim, **DEFAULTS | setting)
    return Experiment(
        attack=attack,
        victim=victim,
        surrogate=surrogate,
        adaptive=False,
        split="test",
        clips=sizes(scope, victim).snippet_clips,
        training_clips=size.training_clips,
        validation_clips=size.validation_clips,
    )


def with_extra_attack(scope: Scope, *attacks: str) -> list[str]:
    """For a table that has these attacks at their default setting."""
    return [*attacks, *extra_attack(scope, (snippet(scope, each, TINY) for each in attacks))]


def with_variants(metrics: tuple[str, ...]) -> tuple[str, ...]:
    """The paper's metrics, and those that it does not tell apart from them."""
    return (*metrics, "stops", *(["wer-normalised"] if "wer" in metrics else []))


def under_attack(
    metric: str, text: str, clean: dict[str, float], n: int = SCORED_CLIPS, erratum: str = ""
) -> Paper:
    value = float(text)
    if metric == "empty":
        return Paper(text, value, rate_band(value, n), erratum)
    return Paper(text, value, effect_band(METRICS[metric][0], value, clean[metric]), erratum)


def attacked_cell(experiment: Experiment, metric: str, **place: Any) -> Check:
    name = METRICS[metric][0]
    return Check(
        needs=[experiment],
        measure=partial(measure, name=name),
        effect=partial(effect, metric=name) if metric in ("asl", "bleu", "wer") else None,
        higher_is_stronger=True,
        **place,
    )
