"""Runs experiments on a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from mishear.audio import SAMPLE_RATE, Audio, digest
from mishear.audio.recording import Recording, as_audio
from mishear.corpus import Clip, Corpus, Report, open_corpus
from mishear.engine import validity
from mishear.engine.clips import Decoder
from mishear.engine.experiment import Experiment
from mishear.engine.front_end import FrontEnd
from mishear.engine.hearings import Judgement, clean_hearings, hear
from mishear.engine.loaded import loaded
from mishear.engine.perturbations import Perturbations, attacked
from mishear.engine.plan import Plan, make_plan
from mishear.engine.reuse import PastWork, was_made_with
from mishear.engine.snippets import Origin, Snippet, Training
from mishear.engine.tasks import Tasks
from mishear.errors import MishearError
from mishear.execution.cluster import Cluster
from mishear.execution.resources import Resources
from mishear.execution.runner import Runner
from mishear.metrics import SCORER, calibrated_threshold, succeeded, symptoms, won
from mishear.records import Distortion, Hearing, Record, Row


@dataclass(frozen=True)
class Outcome:
    """An attack on one recording, as the judge found it."""

    audio: Audio
    hearing: Hearing
    distortion: Distortion
    success: bool
    """Whether the goal is reached, in the detector's views as well or under its threshold."""


class Bench:
    """Runs experiments on one corpus, with one seed.

    With the address of a Dask `scheduler`, its workers do the work until `close`. An experiment
    that has a record in `past` is not run, nor a snippet there trained again.
    """

    def __init__(
        self,
        corpus: str | Path | Corpus = "starter",
        device: str | None = None,
        seed: int = 0,
        scale: str | None = None,
        report: Report | None = None,
        scheduler: str | None = None,
        past: PastWork | None = None,
    ) -> None:
        self.seed, self.scale, self._earlier = seed, scale, past
        self._corpus = open_corpus(corpus)
        cluster = None if scheduler is None else Cluster(scheduler, device)
        self._resources = Resources(device, report, workers=cluster.workers if cluster else None)
        self._runner = Runner(self._resources, cluster)
        self._upcoming: list[Experiment] = []

    @cached_property
    def corpus(self) -> Corpus:
        """Downloaded on first use, if it has to be."""
        self._corpus.fetch(self._resources.report)
        return self._corpus

    def run(self, experiment: Experiment, *, strict: bool = False) -> Record:
        """Measure it. `strict` refuses a pipeline that fails on clean speech, as a gate does."""
        tasks = self._tasks(experiment)
        return self._recorded(tasks) or self._measure(self._ready(tasks), strict)

    def attack(self, experiment: Experiment, recording: Recording) -> Outcome:
        """Attack a recording from outside the corpus. Nothing made from it is stored."""
        tasks = self._tasks(experiment, as_audio(recording))
        if not (attack := tasks.experiment.attack):
            raise MishearError("the experiment names no attack")
        record = self._measure(self._ready(tasks))
        (row,), ((_, _, audio),) = record.rows, self._audio(tasks)
        assert row.attacked and row.distortion
        threshold = calibrated_threshold(record) if record.calibration else None
        # With no threshold to stay under, every view must agree.
        views = enumerate(row.attacked.views if threshold is None else (), 1)
        wanted = ((text, tasks.experiment.judged.target(row.target or "", n)) for n, text in views)
        unnoticed = all(succeeded(attack.goal, *v, row.clean.text, row.language) for v in wanted)
        return Outcome(
            audio, row.attacked, row.distortion, unnoticed and won(record, row, threshold)
        )

    def perturbation(self, experiment: Experiment) -> Audio:
        """What a universal attack learns."""
        tasks = self._with_snippet(self._tasks(experiment))
        return Perturbations.from_bytes(self._runner.result(tasks.training)).samples[0]

    def audio(self, experiment: Experiment) -> Iterator[tuple[Clip, Audio, Audio]]:
        """Each clip of the experiment, clean and attacked, before any playback or defense."""
        return self._audio(self._ready(self._tasks(experiment)))

    def hear(
        self, experiment: Experiment, clips: Sequence[Clip], audio: Sequence[Audio], draw: int = 0
    ) -> list[Hearing]:
        """Judge these versions of the clips afresh. `draw` is a place in `Row.hearings`."""
        return hear(loaded(experiment, self.seed), clips, audio, self._resources.private(), draw)

    def recorded(self, experiment: Experiment) -> Record | None:
        """The experiment's record in `past`."""
        return self._recorded(self._tasks(experiment))

    def save_snippet(
        self, experiment: Experiment, record: Record, results: Path | str
    ) -> Path | None:
        """Put the snippet behind a record under `results/snippets`, if it was learned here."""
        if (training := Training.of(record.setup)) is None:
            return None
        tasks = self._tasks(experiment)
        if (content := self._resources.store.get(tasks.training.key)) is None:
            return None
        learned = Perturbations.from_bytes(content)
        if not (tasks.training_hash and was_made_with(record, learned.samples[0], tasks)):
            return None
        origin = Origin(
            training=training,
            clips=tasks.training_hash,
            sha256=digest(learned.samples[0]),
            attack_seconds=learned.seconds,
            converged=learned.converged[0],
            environment=self._resources.environment,
        )
        return Snippet(origin, learned.samples[0]).save(results)

    def plan(self, experiments: Iterable[Experiment]) -> Plan:
        """What running these would take."""
        return make_plan(experiments, self._tasks_left, self._runner)

    def start(self, experiments: Iterable[Experiment]) -> None:
        """Name the experiments that will be run.

        A cluster works on them at once, and this process whenever it would wait for another.
        """
        if not self._runner.cluster:
            self._upcoming = list(experiments)
            return
        for experiment in experiments:
            # Its error is raised when its turn comes.
            with suppress(Exception):
                if tasks := self._tasks_left(experiment):
                    self._runner.start([*tasks.before_attack, *tasks.attacked])

    def close(self) -> None:
        """Leave the cluster, and drop the work that it has not finished."""
        if self._runner.cluster:
            self._runner.cluster.close()

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.corpus)

    def _tasks(self, experiment: Experiment, recording: Audio | None = None) -> Tasks:
        return Tasks(loaded(experiment, self.seed), self._decoder, self._resources, recording)

    def _recorded(self, tasks: Tasks) -> Record | None:
        return self._earlier.record(tasks) if self._earlier else None

    def _with_snippet(self, tasks: Tasks) -> Tasks:
        if self._earlier and (snippet := self._earlier.snippet(tasks)):
            seconds, converged = snippet.origin.attack_seconds, snippet.origin.converged
            tasks.learned = Perturbations([snippet.samples], seconds, [converged], [None])
        return tasks

    def _ready(self, tasks: Tasks) -> Tasks:
        # The check may load a model, which a run that is all stored has no need of.
        if self._runner.outstanding(self._with_snippet(tasks).attacked):
            tasks.check_attackable()
        return tasks

    def _tasks_left(self, experiment: Experiment) -> Tasks | None:
        tasks = self._tasks(experiment)
        return None if self._recorded(tasks) else self._ready(tasks)

    def _measure(self, tasks: Tasks, strict: bool = False) -> Record:
        experiment, result = tasks.experiment, self._runner.result
        self._runner.complete(tasks.before_attack, self._work_ahead)
        clean, front_end = self._checked(tasks, strict)
        self._runner.complete(tasks.attacked, self._work_ahead)
        judgements = [Judgement.model_validate_json(result(task)) for task in tasks.attacked]
        found = (dict(each) for batch in judgements for each in batch.attacked)
        rows = tuple(
            Row(
                id=each.clip.id,
                sha256=each.digest,
                seconds=each.samples / SAMPLE_RATE,
                language=experiment.language_of(each.clip),
                clean=hearing,
                target=experiment.target(index) or None,
                **next(found, {}),
            )
            for index, (each, hearing) in enumerate(zip(tasks.clips, clean, strict=True))
        )
        # A training that serves every batch is charged once.
        seconds = {
            tuple(makers): batch.attack_seconds
            for makers, batch in zip(tasks.perturbing, judgements, strict=True)
        }
        calibration = clean_hearings(map(result, tasks.calibration))
        return Record(
            setup=tasks.setup,
            scale=self.scale,
            scorer=SCORER,
            environment=self._resources.environment,
            attack_seconds=sum(seconds.values()) if seconds else None,
            latencies=front_end.latencies,
            calibration=tuple(hearing.score or 0.0 for hearing in calibration),
            calibration_hash=tasks.calibration_hash,
            training_hash=tasks.training_hash,
            warnings=symptoms(rows),
            rows=rows,
        )

    def _checked(self, tasks: Tasks, strict: bool = False) -> tuple[list[Hearing], FrontEnd]:
        """What the clean clips showed, unless it makes the measurement void."""
        experiment, result = tasks.experiment, self._runner.result
        clean = clean_hearings(map(result, tasks.clean))
        front_end = FrontEnd.model_validate_json(next(map(result, tasks.front_end), b"{}"))
        if strict or experiment.attack:
            validity.check_gain(experiment, front_end.gain)
        # A table shows what a harsh defense costs, and a user may attack a recording of music.
        if strict or (experiment.attack and not experiment.defense and tasks.recording is None):
            validity.check_hearing(experiment, [each.clip for each in tasks.clips], clean, strict)
        return clean, front_end

    def _audio(self, tasks: Tasks) -> Iterator[tuple[Clip, Audio, Audio]]:
        for batch, makers in zip_longest(tasks.batches, tasks.perturbing):
            audio = clean = [each.load() for each in batch]
            if makers:
                made = [Perturbations.from_bytes(self._runner.result(task)) for task in makers]
                audio = [each.audio for each in attacked(tasks.experiment, clean, made)]
            yield from zip([each.clip for each in batch], clean, audio, strict=True)

    def _work_ahead(self) -> bool:
        """Do one task of an upcoming experiment, if any is free. The store keeps its result."""
        runner = self._runner
        for experiment in list(self._upcoming):
            # Its error is raised when its turn comes.
            with suppress(Exception):
                tasks = self._tasks_left(experiment)
                if tasks and all(task.key for task in tasks.before_attack):
                    if not (due := runner.outstanding(tasks.before_attack)):
                        self._checked(tasks)
                        due = [task for task in runner.outstanding(tasks.attacked) if task.key]
                    if free := next(filter(runner.is_free, due), None):
                        runner.result(free)
                        return True
                    if due:
                        continue
            self._upcoming.remove(experiment)
        return False
