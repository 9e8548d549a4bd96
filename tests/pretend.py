"""A bench that makes up its records. As a pytest plugin, it replaces the real one.

PYTEST_DONT_REWRITE
"""

from typing import ClassVar

from tests.synthetic import SAID, TARGET, calibrated, heard, record, searched

import mishear
from mishear import MishearError, Unsupported


def made_up(experiment, n=None):
    """Every attack works unless it is random. Only an adaptive one gets past a defense."""
    n = n or experiment.clips
    named = {
        kind: getattr(experiment, kind) for kind in ("victim", "defense", "detector", "surrogate")
    }
    setup = named | {"split": experiment.split or "test", "seed": experiment.repeat}
    watched = {"score": 0.1, "views": (SAID,)} if experiment.detector else {}
    clean = [heard(wrong=2, stopped=False, **watched)] * n
    if experiment.attack is None:
        result = record(clean, **setup).model_copy(update={"latencies": (0.01, 0.02, 0.03)})
        return calibrated(result, 0.5) if experiment.calibration_clips else result
    if experiment.attack.startswith("auto"):
        goal = "silence" if "mute" in experiment.attack else "target"
        given = {name: value for name, value in setup.items() if value is not None}
        return searched([0.01] * n, attack=experiment.attack, goal=goal, **given)

    mutes = "mute" in experiment.attack or "random" in experiment.attack
    works = "random" not in experiment.attack and (experiment.adaptive or not experiment.defense)
    text = ("" if mutes else TARGET) if works else SAID
    if experiment.detector:
        watched = (
            {"score": 0, "views": (text,)} if experiment.adaptive else watched | {"score": 0.9}
        )
    attacked = heard(text, wrong=10 if works else 2, stopped=not text, **watched)
    return record(
        clean,
        [attacked] * n,
        attack=experiment.attack,
        goal="silence" if mutes else "target",
        rescale=experiment.rescale,
        **setup,
    )


class Bench:
    runs: ClassVar = []

    def __init__(self, corpus, report, past, **settings):
        self.corpus, self.report, self.settings = mishear.open_corpus(corpus), report, settings

    def run(self, experiment, strict=False):
        self.runs.append((self, experiment))
        if "unfetchable" in experiment.victim:
            raise MishearError("cannot fetch the model: no network")
        if "opaque" in experiment.victim:
            raise Unsupported("the model has no gradient")
        for done in range(5):
            self.report("training", done, 4)
        return made_up(experiment)

    def start(self, experiments):
        """It never waits."""

    def save_snippet(self, experiment, record, results):
        """It learns none."""


def pytest_load_initial_conftests(early_config):
    # The package loads its names on first use, so this shadows the real one.
    vars(mishear)["Bench"] = Bench
    early_config.add_cleanup(lambda: vars(mishear).pop("Bench"))
