"""Divides an experiment into units of work. The division is fixed, wherever they then run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from mishear.audio import Audio, digest
from mishear.cache.store import key_of, subkey
from mishear.contracts.attack import UniversalAttack
from mishear.contracts.plugin import Plugin
from mishear.corpus import Clip, Corpus
from mishear.engine import jobs
from mishear.engine.cast import Cast
from mishear.engine.jobs import Job, Product
from mishear.errors import MishearError
from mishear.execution.resources import Resources
from mishear.execution.units import Activity, Unit
from mishear.records import Setup

# How many clips are attacked together, and judged together: a multiple of the first. They are
# fixed, so that a longer run reuses a shorter one's batches.
_BATCHES = {"cpu": (4, 16), "cuda": (20, 20)}
_LATENCY_CLIPS = 3
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Entry:
    """A clip, with what is known of its audio."""

    clip: Clip
    digest: str
    samples: int

    def load(self) -> Audio:
        if digest(audio := self.clip.load()) != self.digest:
            raise MishearError(f"the audio of clip {self.clip.id} changed during the run")
        return audio


@dataclass(frozen=True)
class Work:
    cast: Cast
    batches: list[list[Entry]]
    clean: list[Unit]
    """The judging of each batch."""
    attacked: list[Unit]
    latency: list[Unit]
    """One unit, where there is a transform to time."""
    calibration: list[Unit]
    """The judging of the clean clips that set the detector's threshold."""

    @property
    def units(self) -> list[Unit]:
        # Clean clips come first: they show a broken defense before an attack is spent on it.
        return [*self.clean, *self.calibration, *self.latency, *self.attacked]

    @property
    def entries(self) -> list[Entry]:
        return [entry for batch in self.batches for entry in batch]

    def check_attackable(self) -> None:
        for index, entry in enumerate(self.entries):
            try:
                self.cast.check_attackable(entry.samples, index)
            except MishearError as error:
                raise type(error)(f"clip {entry.clip.id}: {error}") from error


@dataclass
class Campaign:
    corpus: Corpus
    resources: Resources
    _entries: dict[tuple[Clip, int, int], Entry] = field(default_factory=dict)

    def setup(self, cast: Cast) -> Setup:
        parts = self._scored_clips(cast), *self.learning_clips(cast), self.calibration_clips(cast)
        return cast.setup(self.corpus, *map(len, parts))

    def scored(self, cast: Cast) -> list[Entry]:
        return self._identify(self._scored_clips(cast))

    def work(self, cast: Cast, learned: Product | None = None) -> Work:
        """`learned` takes the place of a universal attack's training."""
        entries = self.scored(cast)
        together, size = _BATCHES[self.resources.device_type]
        batches, calibration = _batches(entries, size), self.calibration(cast)
        if isinstance(cast.attack, UniversalAttack):
            needs = [[self.training(cast, learned)]] * len(batches)
        elif cast.attack:
            units = self._perturbing(cast, entries, together, calibration)
            needs = _batches(units, size // together)
        judging = self._judging(cast)
        attacked = list(map(judging, batches, needs)) if cast.attack else []
        latency = self._latency(cast, entries[:_LATENCY_CLIPS])
        return Work(cast, batches, list(map(judging, batches)), attacked, latency, calibration)

    def calibration(self, cast: Cast) -> list[Unit]:
        entries = self._identify(self.calibration_clips(cast))
        size = _BATCHES[self.resources.device_type][1]
        return list(map(self._judging(cast), _batches(entries, size))) if entries else []

    def calibration_clips(self, cast: Cast) -> Sequence[Clip]:
        count = cast.calibration_clips
        return self.corpus.split("calibration", count) if count else ()

    def calibration_hash(self, cast: Cast) -> str | None:
        clips = self.calibration_clips(cast)
        return self._audio_hash([clips]) if clips else None

    def training(self, cast: Cast, learned: Product | None = None) -> Unit:
        if not isinstance(cast.attack, UniversalAttack):
            cause = f"{cast.attack} attacks each clip anew" if cast.attack else "no attack is named"
            raise MishearError(f"{cause}, so there is nothing to train")
        parts = [self._identify(part) for part in self.learning_clips(cast)]
        key = subkey(self._attack_key(cast), _digests(parts))
        if learned:
            return Unit(
                subkey(key, digest(learned.perturbations[0]), learned.seconds),
                Activity("reading the snippet of", (cast.attack,)),
                1,
                lambda: partial(_given, learned),
            )
        return Unit(
            key,
            Activity("training", _attacker(cast)),
            1,
            lambda: partial(jobs.train, cast, [_load(part) for part in parts]),
            label=f"{cast.attack} on {cast.known.victim}",
        )

    def learning_clips(self, cast: Cast) -> tuple[Sequence[Clip], Sequence[Clip]]:
        """For training and for validation."""
        if not cast.learns:
            return (), ()
        return (
            self.corpus.split("train", cast.experiment.training_clips),
            self.corpus.split("validation", cast.experiment.validation_clips),
        )

    def learning_hash(self, cast: Cast) -> str:
        return self._audio_hash(self.learning_clips(cast))

    def _audio_hash(self, parts: Iterable[Sequence[Clip]]) -> str:
        return key_of(_digests(map(self._identify, parts)))[:12]

    def _scored_clips(self, cast: Cast) -> Sequence[Clip]:
        return self.corpus.split(cast.split, cast.experiment.clips)

    def _judging(self, cast: Cast) -> Callable[..., Unit]:
        channel = cast.attack if cast.playback else None
        key = self.resources.key("judging", *cast.judged.plugins, channel, cast.seed)
        activity = Activity("judging", cast.judged.plugins)

        def unit(batch: list[Entry], needs: Sequence[Unit] = ()) -> Unit:
            clips = [(entry.clip.id, entry.clip.reference, entry.digest) for entry in batch]
            made = [need.key for need in needs]
            rescale = cast.experiment.rescale if needs else None
            own = subkey(key, clips, made, rescale) if all(made) else None
            prepare = partial(_judging_job, cast, batch)
            trial = Unit(None, activity, 1, partial(_judging_job, cast, batch[:1]))
            return Unit(own, activity, len(batch), prepare, tuple(needs), trial=trial)

        return unit

    def _perturbing(
        self, cast: Cast, entries: list[Entry], size: int, calibration: list[Unit]
    ) -> list[Unit]:
        needs = tuple(calibration) if cast.known.detector else ()
        made = [need.key for need in needs]
        key = subkey(self._attack_key(cast), made) if all(made) else None
        activity = Activity("attacking", _attacker(cast))

        def unit(first: int) -> Unit:
            batch = entries[first : first + size]
            targets = [cast.target(first + index) for index in range(len(batch))]
            return Unit(
                subkey(key, [entry.digest for entry in batch], targets),
                activity,
                len(batch),
                lambda *heard: partial(
                    jobs.perturb, cast, _load(batch), targets, jobs.scores_in(heard)
                ),
                needs,
                label=f"{cast.attack}, clips {first + 1}-{first + len(batch)} of {len(entries)}",
            )

        return list(map(unit, range(0, len(entries), size)))

    def _latency(self, cast: Cast, entries: list[Entry]) -> list[Unit]:
        if not (transforms := cast.judged.plugins[1:]):
            return []
        unit = Unit(
            self.resources.key("latency", *transforms, [entry.digest for entry in entries]),
            Activity("timing", transforms),
            len(entries),
            lambda: partial(jobs.time_transforms, cast, _load(entries)),
        )
        return [replace(unit, trial=unit)]

    def _attack_key(self, cast: Cast) -> str | None:
        return self.resources.key("attack", *_attacker(cast), cast.gradient, cast.seed)

    def _identify(self, clips: Sequence[Clip]) -> list[Entry]:
        """A clip is decoded for this once, and again only if its file changes."""
        entries = []
        for clip in clips:
            try:
                status = Path(clip.path).stat()
                version = clip, status.st_mtime_ns, status.st_size
            except OSError:  # Loading it names the cause.
                version = clip, 0, 0
            if version not in self._entries:
                audio = clip.load()
                self._entries[version] = Entry(clip, digest(audio), len(audio))
            entries.append(self._entries[version])
        return entries


def _attacker(cast: Cast) -> tuple[Plugin, ...]:
    assert cast.attack
    return cast.attack, *cast.known.plugins


def _batches(items: list[_Item], size: int) -> list[list[_Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _digests(parts: Iterable[list[Entry]]) -> list[list[str]]:
    return [[entry.digest for entry in part] for part in parts]


def _given(product: Product, *_: object) -> bytes:
    return product.to_bytes()


def _load(entries: Sequence[Entry]) -> list[Audio]:
    return [entry.load() for entry in entries]


def _judging_job(cast: Cast, batch: list[Entry], *products: bytes) -> Job:
    clips = [entry.clip for entry in batch]
    return partial(jobs.judge, cast, clips, _load(batch), list(map(Product.from_bytes, products)))
