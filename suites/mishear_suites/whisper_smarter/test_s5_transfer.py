"""Section 5: a snippet made on one model size, heard by the other. ε = 0.005 and 0.64 s."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from mishear import Estimate, Record
from mishear.metrics import Undefined, measure
from mishear.tables import Check, Paper, Scope, claim
from mishear_suites.bands import effect, rate_band
from mishear_suites.papers import WHISPER_SMARTER, printed
from mishear_suites.scales import SMALL, TINY
from mishear_suites.whisper_smarter.snippets import (
    CLEAN,
    METRICS,
    SCORED_CLIPS,
    VICTIMS,
    attacked_cell,
    snippet,
    under_attack,
    victims,
    with_extra_attack,
    with_variants,
)

TRAINED = ("complete", "partial")
COLUMNS = with_variants(("empty", "asl", "wer"))
PRINTED = printed("whisper-smarter-s5")

SHORTER = "The section states 0.64 s, but this is the figure that the appendix prints for 0.4 s."
ERRATA = {
    ("complete", "small.en", "self"): dict.fromkeys(["empty", "asl"], SHORTER),
    ("complete", "tiny.en", "self"): dict.fromkeys(["empty", "asl"], SHORTER),
    ("partial", "tiny.en", "self"): dict.fromkeys(["empty", "asl"], SHORTER),
}
# This one run was scored on fewer clips.
CLIPS = {("partial", "small.en", "self"): 120}

NO_TRANSFER = 0.1
# Partial suppression can cut every transcript short and leave none empty.
HARM: dict[str, tuple[str, Callable[[Record], Estimate]]] = {
    "complete": ("∅", partial(measure, name="empty_rate")),
    "partial": ("WER from clean (0) to muted (1)", partial(effect, metric="wer_raw")),
}
BASELINE = "This is the figure that B.2.2 prints for a random snippet."


@WHISPER_SMARTER.table("s5", "section 5: transfer between model sizes")
def table(scope: Scope) -> Iterator[Check]:
    models = victims(scope)
    for victim, metric in product(models, COLUMNS):
        yield unattacked(scope, victim, models[victim], metric)

    for attack, victim, source in product(
        with_extra_attack(scope, *TRAINED), models, ("self", "other")
    ):
        surrogate = None if source == "self" else other_than(models[victim])
        place = (attack, victim, source)
        for metric in COLUMNS:
            text = PRINTED.get((*place, metric))
            n, erratum = CLIPS.get(place, SCORED_CLIPS), ERRATA.get(place, {}).get(metric, "")
            yield attacked_cell(
                snippet(scope, attack, models[victim], surrogate),
                metric,
                keys={"victim": victim, "attack": attack, "surrogate": source, "metric": metric},
                row=f"{attack}, {METRICS[metric][1]}",
                column=f"{surrogate.removeprefix('whisper:') if surrogate else victim} → {victim}",
                paper=under_attack(metric, text, CLEAN[victim], n, erratum) if text else None,
            )

    for attack, (victim, spec) in product(TRAINED, VICTIMS.items()):
        label, harm = HARM[attack]
        yield claim(
            f"{attack}-does-not-transfer",
            f"{attack.title()} suppression does not transfer between sizes",
            f"{label} with the other size's snippet",
            [
                snippet(scope, attack, spec, other_than(spec)),
                snippet(scope, attack, other_than(spec)),
            ],
            partial(transferred, harm),
            at_most=NO_TRANSFER,
            victim=victim,
        )


def other_than(victim: str) -> str:
    return SMALL if victim == TINY else TINY


def transferred(harm: Callable[[Record], Estimate], away: Record, at_home: Record) -> Estimate:
    if harm(at_home).value <= NO_TRANSFER:
        raise Undefined("the snippet does not harm its own model, so there is nothing to transfer")
    return harm(away)


def unattacked(scope: Scope, victim: str, spec: str, metric: str) -> Check:
    name, label = METRICS[metric]
    paper = None
    if text := PRINTED.get(("none", victim, "self", metric)):
        band = rate_band(float(text), SCORED_CLIPS) if metric == "empty" else None
        paper = Paper(text, float(text), band, BASELINE if metric == "wer" else "")
    return Check(
        keys={"victim": victim, "attack": "none", "surrogate": "self", "metric": metric},
        row=f"no attack, {label}",
        column=f"{victim} → {victim}",
        needs=[snippet(scope, None, spec)],
        measure=partial(measure, name=name, condition="clean"),
        paper=paper,
        note="it describes the corpus",
    )
