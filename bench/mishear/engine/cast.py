"""An experiment with its plugins loaded and its defaults settled."""

from __future__ import annotations

from dataclasses import dataclass
from typing import get_args

from mishear.attacking.pipeline import Pipeline
from mishear.cache.keys import component
from mishear.contracts.attack import Attack, ClipAttack, SearchAttack, UniversalAttack
from mishear.corpus import Corpus
from mishear.engine.experiment import Experiment
from mishear.errors import MishearError, unknown_name
from mishear.metrics import plain
from mishear.records import Gradient, Setup, Split
from mishear.registry import load

_CALIBRATION_CLIPS = 50


@dataclass(frozen=True)
class Cast:
    experiment: Experiment
    attack: ClipAttack | UniversalAttack | None
    judged: Pipeline
    known: Pipeline
    """What the attacker knows."""
    seed: int

    @classmethod
    def of(cls, experiment: Experiment, seed: int) -> Cast:
        for name in ("clips", "training_clips", "validation_clips"):
            if not isinstance(count := getattr(experiment, name), int) or count < 1:
                raise MishearError(f"{name} must be a whole number from 1 up, not {count!r}")
        if not isinstance(count := experiment.calibration_clips or 0, int) or count < 0:
            raise MishearError(f"calibration_clips must be a whole number, not {count!r}")
        if experiment.gradient not in get_args(Gradient):
            raise unknown_name("gradient", experiment.gradient, get_args(Gradient))
        attack = None if experiment.attack is None else load("attack", experiment.attack)
        if not isinstance(attack, ClipAttack | UniversalAttack | None):
            raise MishearError(f"{attack} must subclass ClipAttack or UniversalAttack")
        peak = experiment.rescale
        if peak is not None and not (isinstance(attack, ClipAttack) and 0 < peak <= 1):
            raise MishearError("rescale takes a per-clip attack, and a peak between 0 and 1")
        if peak is not None and isinstance(attack, SearchAttack):
            raise MishearError(f"{attack} finds the smallest perturbation, so it takes no rescale")
        judged = Pipeline.of(experiment.victim, experiment.defense, experiment.detector)
        model = load("victim", experiment.surrogate or judged.victim)
        guards = (judged.defense, judged.detector) if experiment.adaptive else ()
        return cls(experiment, attack, judged, Pipeline(model, *guards), seed + experiment.repeat)

    @property
    def split(self) -> Split:
        return self.experiment.split or (
            "evaluation" if isinstance(self.attack, ClipAttack) else "test"
        )

    @property
    def adaptive(self) -> bool:
        return bool(self.attack and (self.known.defense or self.known.detector))

    @property
    def gradient(self) -> Gradient:
        return self.experiment.gradient if self.adaptive else "own"

    @property
    def learns(self) -> bool:
        return isinstance(self.attack, UniversalAttack) and self.attack.learns

    @property
    def calibration_clips(self) -> int:
        usual = _CALIBRATION_CLIPS if isinstance(self.attack, SearchAttack) else 0
        return (self.experiment.calibration_clips or usual) if self.judged.detector else 0

    @property
    def playback(self) -> bool:
        has_channel = self.attack and type(self.attack).playback is not Attack.playback
        return bool(has_channel and self.experiment.playback)

    @property
    def targets(self) -> tuple[str, ...]:
        if not self.attack or self.attack.goal != "target":
            return ()
        given = self.experiment.targets
        targets = (given,) if isinstance(given, str) else tuple(given)
        if not targets or not all(map(plain, targets)):
            raise MishearError(f"{self.attack.name} needs a target with words in it")
        return targets

    def target(self, index: int) -> str:
        """Of the clip at this index. Empty for an attack that takes none."""
        return self.targets[index % len(self.targets)] if self.targets else ""

    def check_attackable(self, samples: int, index: int) -> None:
        """Refuse the clip at this index if the attack could not succeed on it."""
        added = self.attack.added_samples if self.attack else 0
        self.known.victim.check_attackable(samples + added, self.target(index))

    def setup(
        self, corpus: Corpus, clips: int, training: int, validation: int, calibration: int
    ) -> Setup:
        attack, judged = self.attack, self.judged
        transferred = attack and self.known.victim != judged.victim
        return Setup(
            victim=component(judged.victim),
            attack=attack and component(attack),
            defense=judged.defense and component(judged.defense),
            detector=judged.detector and component(judged.detector),
            surrogate=component(self.known.victim) if transferred else None,
            goal=attack and attack.goal,
            eps=attack and (self.experiment.rescale or attack.eps),
            adaptive=self.adaptive,
            gradient=self.gradient,
            rescale=self.experiment.rescale,
            playback=self.playback,
            corpus=corpus.label,
            synthetic=corpus.synthetic,
            split=self.split,
            clips=clips,
            training_clips=training,
            validation_clips=validation,
            calibration_clips=calibration,
            targets=self.targets,
            seed=self.seed,
        )
