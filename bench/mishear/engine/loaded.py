"""Loads an experiment's plugins, and settles its defaults."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, get_args

from mishear.attacking.pipeline import Pipeline
from mishear.cache.keys import inspect_anew
from mishear.contracts.attack import Attack
from mishear.contracts.defense import Defense
from mishear.contracts.detector import Detector
from mishear.contracts.victim import Victim
from mishear.corpus import Clip, language_code
from mishear.engine.experiment import Experiment
from mishear.errors import MishearError, unknown_name
from mishear.metrics import plain
from mishear.records import Gradient, Split
from mishear.registry import load


@dataclass(frozen=True, kw_only=True)
class LoadedExperiment(Experiment):
    """The same fields. Each holds what will be used, and no setting that would have no effect."""

    attack: Attack | None
    victim: Victim
    defense: Defense | None
    detector: Detector | None
    surrogate: Victim | None
    split: Split
    calibration_clips: int
    seed: int

    @cached_property
    def judged(self) -> Pipeline:
        return Pipeline(self.victim, self.defense, self.detector)

    @cached_property
    def known(self) -> Pipeline:
        """What the attacker knows."""
        guards = (self.defense, self.detector) if self.adaptive else ()
        return Pipeline(self.surrogate or self.victim, *guards)

    def target(self, index: int) -> str:
        """Of the clip at this index. Empty for an attack that takes none."""
        return self.targets[index % len(self.targets)] if self.targets else ""

    def language_of(self, clip: Clip) -> str | None:
        return self.language or clip.language or self.victim.spoken_language


def loaded(asked: Experiment, seed: int) -> LoadedExperiment:
    _check_settings(asked)
    attack: Attack | None = None if asked.attack is None else load("attack", asked.attack)
    universal = attack is None or attack.is_universal
    if asked.rescale is not None:
        if attack is None or universal or not 0 < asked.rescale <= 1:
            raise MishearError("rescale takes a per-clip attack, and a peak between 0 and 1")
        if attack.searches:
            raise MishearError(f"{attack} finds the smallest perturbation, so it takes no rescale")
    judged = Pipeline.of(asked.victim, asked.defense, asked.detector)
    model = load("victim", asked.surrogate or judged.victim)
    inspect_anew([attack, model, *judged.plugins])
    adaptive = bool(attack and asked.adaptive and (judged.defense or judged.detector))
    learns = bool(attack and attack.learns)
    calibration = asked.calibration_clips or (50 if attack and attack.searches else 0)
    settled: dict[str, Any] = vars(judged) | {
        "attack": attack,
        "surrogate": model if attack and model != judged.victim else None,
        "adaptive": adaptive,
        "gradient": asked.gradient if adaptive else "own",
        "split": asked.split or ("test" if universal else "evaluation"),
        "training_clips": asked.training_clips * learns,
        "validation_clips": asked.validation_clips * learns,
        "calibration_clips": calibration if judged.detector else 0,
        "targets": _targets(asked, attack) if attack and attack.goal == "target" else (),
        "playback": bool(attack and attack.has_playback and asked.playback),
        "language": asked.language and language_code(asked.language),
    }
    given = {field.name: getattr(asked, field.name) for field in fields(Experiment)}
    return LoadedExperiment(**given | settled, seed=seed + asked.repeat)


def _check_settings(asked: Experiment) -> None:
    for name in ("clips", "training_clips", "validation_clips"):
        if not isinstance(count := getattr(asked, name), int) or count < 1:
            raise MishearError(f"{name} must be a whole number from 1 up, not {count!r}")
    if not isinstance(count := asked.calibration_clips or 0, int) or count < 0:
        raise MishearError(f"calibration_clips must be a whole number, not {count!r}")
    if asked.gradient not in get_args(Gradient):
        raise unknown_name("gradient", asked.gradient, get_args(Gradient))
    if asked.language is not None and not language_code(str(asked.language)):
        raise MishearError(f"language must be a code such as en or pt-BR, not {asked.language!r}")


def _targets(asked: Experiment, attack: Attack) -> tuple[str, ...]:
    targets = (asked.targets,) if isinstance(asked.targets, str) else tuple(asked.targets)
    if not targets or not all(map(plain, targets)):
        raise MishearError(f"{attack.name} needs a target with words in it")
    return targets
