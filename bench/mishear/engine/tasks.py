"""Divides an experiment into tasks. The division is fixed, wherever they then run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

from mishear.audio import Audio, digest
from mishear.cache.keys import component
from mishear.cache.store import key_of, subkey
from mishear.contracts.plugin import Plugin
from mishear.engine.clips import DecodedClip, Decoder
from mishear.engine.front_end import FrontEnd, try_out
from mishear.engine.hearings import DRAWS, clean_hearings, judge
from mishear.engine.loaded import LoadedExperiment
from mishear.engine.perturbations import Perturbations, perturb
from mishear.errors import MishearError
from mishear.execution.resources import Resources
from mishear.execution.task import Call, Task
from mishear.metrics import calibrate_or_abstain
from mishear.records import Setup

# How many clips are attacked together, and judged together: a multiple of the first. They are
# fixed, so that a longer run reuses a shorter one's batches.
_BATCHES = {"cpu": (4, 16), "cuda": (20, 20)}
_FRONT_END_CLIPS = 3
_Item = TypeVar("_Item")


@dataclass
class Tasks:
    """Those of one experiment. Clips are decoded, and tasks made, when first asked for."""

    experiment: LoadedExperiment
    decoder: Decoder
    resources: Resources
    recording: Audio | None = None
    """A user's own, which is judged in place of the corpus's clips."""
    learned: Perturbations | None = None
    """A saved snippet, which takes the place of the training."""

    @cached_property
    def clips(self) -> list[DecodedClip]:
        if self.recording is not None:
            return [DecodedClip.of(self.recording)]
        return self.decoder.split(self.experiment.split, self.experiment.clips)

    @cached_property
    def batches(self) -> list[list[DecodedClip]]:
        return _batches(self.clips, self._sizes[1])

    @cached_property
    def setup(self) -> Setup:
        experiment, attack, corpus = self.experiment, self.experiment.attack, self.decoder.corpus
        roles = "victim", "attack", "defense", "detector", "surrogate"
        settings = "adaptive", "gradient", "rescale", "playback", "split", "targets", "seed"
        plugins = {role: plugin for role in roles if (plugin := getattr(experiment, role))}
        device = self.resources.probed_on
        return Setup(
            **{role: component(plugin, device) for role, plugin in plugins.items()},
            **{name: getattr(experiment, name) for name in settings},
            goal=attack and attack.goal,
            eps=attack and (experiment.rescale or attack.eps),
            corpus=corpus.label,
            synthetic=corpus.synthetic,
            clips=len(self.clips),
            training_clips=len(self._learning_clips[0]),
            validation_clips=len(self._learning_clips[1]),
            calibration_clips=len(self._calibration_clips),
        )

    @cached_property
    def training_hash(self) -> str | None:
        return _hash(self._learning_clips) if self.experiment.training_clips else None

    @cached_property
    def calibration_hash(self) -> str | None:
        return _hash([self._calibration_clips]) if self._calibration_clips else None

    @property
    def before_attack(self) -> list[Task]:
        """These show a broken pipeline before an attack is spent on it."""
        return [*self.clean, *self.calibration, *self.front_end]

    @cached_property
    def clean(self) -> list[Task]:
        return [self._own(self._judging(batch)) for batch in self.batches]

    @cached_property
    def calibration(self) -> list[Task]:
        """The judging of the clean clips that set the detector's threshold."""
        return list(map(self._judging, _batches(self._calibration_clips, self._sizes[1])))

    @cached_property
    def front_end(self) -> list[Task]:
        """One task, where there is a defense or a detector."""
        pipeline, clips = self.experiment.judged, self.clips[:_FRONT_END_CLIPS]
        if not (transforms := pipeline.plugins[1:]):
            return []
        key = self.resources.key("front end", *transforms, _digests(clips))
        task = Task(
            key, "timing", transforms, len(clips), lambda: partial(try_out, pipeline, _load(clips))
        )
        return [self._own(replace(task, trial=task))]

    @cached_property
    def perturbing(self) -> list[list[Task]]:
        """For each batch, the tasks that make its perturbations."""
        if not (attack := self.experiment.attack):
            return []
        if attack.is_universal:
            return [[self.training]] * len(self.batches)
        together, judged = self._sizes
        tasks = [self._own(self._attacking(first)) for first in range(0, len(self.clips), together)]
        return _batches(tasks, judged // together)

    @cached_property
    def attacked(self) -> list[Task]:
        pairs = zip(self.batches, self.perturbing, strict=False)
        return [self._own(self._judging(batch, makers)) for batch, makers in pairs]

    @cached_property
    def training(self) -> Task:
        experiment, attack = self.experiment, self.experiment.attack
        if not (attack and attack.is_universal):
            cause = f"{attack} attacks each clip anew" if attack else "no attack is named"
            raise MishearError(f"{cause}, so there is nothing to train")
        training, validation = self._learning_clips
        language = experiment.language_of(training[0].clip) if training else None
        key = subkey(self._attack_key, _digests(training), _digests(validation), language)
        if learned := self.learned:
            key = subkey(key, digest(learned.samples[0]), learned.seconds, learned.converged)
            content = learned.to_bytes()
            return Task(key, "reading the snippet of", (attack,), 1, lambda: lambda *_: content)

        def prepare() -> Call:
            audio = {"clips": _load(training), "validation": _load(validation)}
            return partial(perturb, experiment, language=language, **audio)  # type: ignore[arg-type]

        label = f"{attack} on {experiment.known.victim}"
        return Task(key, "training", self._attacker, 1, prepare, label=label)

    def check_attackable(self) -> None:
        """Refuse a clip on which the attack could not succeed."""
        experiment = self.experiment
        added = experiment.attack.added_samples if experiment.attack else 0
        for index, each in enumerate(self.clips):
            try:
                target = experiment.target(index)
                experiment.known.victim.check_attackable(each.samples + added, target)
            except MishearError as error:
                if self.recording is not None:
                    raise
                raise type(error)(f"clip {each.clip.id}: {error}") from error

    def _attacking(self, first: int) -> Task:
        experiment, batch = self.experiment, self.clips[first : first + self._sizes[0]]
        needs = tuple(self.calibration) if experiment.known.detector else ()
        targets = [experiment.target(first + index) for index in range(len(batch))]
        language = experiment.language_of(batch[0].clip)

        def prepare(*judgements: bytes) -> Call:
            scores = [hearing.score or 0.0 for hearing in clean_hearings(judgements)]
            return partial(
                perturb,
                experiment,
                clips=_load(batch),
                language=language,
                targets=targets,
                threshold=calibrate_or_abstain(scores) if scores else None,
            )

        key = _key(self._attack_key, needs, _digests(batch), targets, language)
        label = f"{experiment.attack}, clips {first + 1}-{first + len(batch)} of {len(self.clips)}"
        bulky = len(self.batches) > 1
        return Task(
            key, "attacking", self._attacker, len(batch), prepare, needs, label, bulky=bulky
        )

    def _judging(self, batch: list[DecodedClip], makers: Sequence[Task] = ()) -> Task:
        experiment, plugins = self.experiment, self.experiment.judged.plugins
        needs = (*makers, *self.front_end) if makers else ()

        def prepare(
            experiment: LoadedExperiment, batch: list[DecodedClip], *results: bytes
        ) -> Call:
            tried = map(FrontEnd.model_validate_json, results[len(makers) :])
            return partial(
                judge,
                experiment,
                clips=[each.clip for each in batch],
                clean=_load(batch),
                made=list(map(Perturbations.from_bytes, results[: len(makers)])),
                draws=DRAWS if any(each.is_random for each in tried) else 1,
            )

        described = [
            (each.clip.id, each.clip.reference, experiment.language_of(each.clip), each.digest)
            for each in batch
        ]
        key = _key(self._judging_key, needs, described, experiment.rescale if makers else None)
        # One trial of the victim alone serves every pipeline around it.
        bare = replace(experiment, defense=None, detector=None, playback=False)
        trial = Task(None, "judging", plugins[:1], 1, partial(prepare, bare, batch[:1]))
        return Task(
            key,
            "judging",
            plugins,
            len(batch),
            partial(prepare, experiment, batch),
            needs,
            trial=trial,
        )

    def _own(self, task: Task) -> Task:
        """A task on the judged clips, which is private if they are."""
        return task if self.recording is None else replace(task, key=None, private=True)

    @property
    def _sizes(self) -> tuple[int, int]:
        return _BATCHES[self.resources.device_type]

    @cached_property
    def _learning_clips(self) -> tuple[list[DecodedClip], list[DecodedClip]]:
        return (
            self.decoder.split("train", self.experiment.training_clips),
            self.decoder.split("validation", self.experiment.validation_clips),
        )

    @cached_property
    def _calibration_clips(self) -> list[DecodedClip]:
        return self.decoder.split("calibration", self.experiment.calibration_clips)

    @property
    def _attacker(self) -> tuple[Plugin, ...]:
        assert self.experiment.attack
        return self.experiment.attack, *self.experiment.known.plugins

    @cached_property
    def _attack_key(self) -> str | None:
        experiment = self.experiment
        return self.resources.key("attack", *self._attacker, experiment.gradient, experiment.seed)

    @cached_property
    def _judging_key(self) -> str | None:
        experiment = self.experiment
        channel = experiment.attack if experiment.playback else None
        return self.resources.key("judging", *experiment.judged.plugins, channel, experiment.seed)


def _key(base: str | None, needs: Sequence[Task], *parts: object) -> str | None:
    """What needs a result that cannot be cached cannot be cached either."""
    keys = [need.key for need in needs]
    return subkey(base, keys, *parts) if all(keys) else None


def _batches(items: list[_Item], size: int) -> list[list[_Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _digests(clips: Iterable[DecodedClip]) -> list[str]:
    return [each.digest for each in clips]


def _hash(parts: Iterable[list[DecodedClip]]) -> str:
    return key_of(list(map(_digests, parts)))[:12]


def _load(clips: Iterable[DecodedClip]) -> list[Audio]:
    return [each.load() for each in clips]
