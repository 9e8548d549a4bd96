"""The claim that sections 4.4 and 4.5 each draw from their sweep."""

from collections.abc import Iterator

from mishear.tables import Check, Scope, claim
from mishear_suites.bands import effect
from mishear_suites.scales import TINY
from mishear_suites.whisper_smarter.snippets import WORKS
from mishear_suites.whisper_smarter.sweeps import Sweep


def partial_outlasts_complete(
    scope: Scope, sweep: Sweep, value: str, where: str
) -> Iterator[Check]:
    yield claim(
        f"partial-works-at-{value}",
        f"Partial suppression still disrupts {where}",
        "WER from clean (0) to muted (1)",
        [sweep.at(scope, value, TINY)],
        lambda record: effect(record, "wer_raw"),
        at_least=WORKS,
        victim="tiny.en",
        erratum="The paper's own small.en rows do not show this.",
    )
    yield claim(
        f"complete-fails-at-{value}",
        f"Complete suppression no longer works {where}",
        "∅",
        [sweep.at(scope, value, TINY, "complete")],
        lambda record: record.empty_rate,
        at_most=WORKS,
        victim="tiny.en",
    )
