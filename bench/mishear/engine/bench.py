"""Runs experiments on a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mishear.attacking.checkpoints import Progress
from mishear.audio import SAMPLE_RATE, Audio, digest
from mishear.audio.recording import Recording, as_audio
from mishear.contracts.attack import UniversalAttack
from mishear.corpus import Clip, Corpus, Report, open_corpus
from mishear.engine import jobs
from mishear.engine.campaign import Campaign, Work
from mishear.engine.cast import Cast
from mishear.engine.experiment import Experiment
from mishear.engine.jobs import Judgement, Product
from mishear.engine.past import PastWork, was_made_with
from mishear.engine.plan import Plan, make_plan
from mishear.engine.snippets import Origin, Snippet, Training
from mishear.errors import MishearError
from mishear.execution.cluster import Cluster
from mishear.execution.resources import Resources
from mishear.execution.runner import Runner
from mishear.metrics import FALSE_ALARMS, SCORER, distortion, succeeded, symptoms, threshold_at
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
        """With the address of a Dask `scheduler`, its workers do the work until `close`.

        An experiment that has a record in `past` is not run, nor a snippet there trained again.
        """
        self.seed, self.scale, self._past = seed, scale, past
        self._corpus = open_corpus(corpus)
        cluster = None if scheduler is None else Cluster(scheduler, device)
        self._resources = Resources(device, report, cluster=cluster)
        self._runner = Runner(self._resources)

    @cached_property
    def corpus(self) -> Corpus:
        self._corpus.fetch(self._resources.report)
        return self._corpus

    @cached_property
    def _campaign(self) -> Campaign:
        return Campaign(self.corpus, self._resources)

    def run(self, experiment: Experiment) -> Record:
        if record := self.recorded(experiment):
            return record
        work = self._work(experiment)
        cast, products = work.cast, self._runner.complete(work.units)
        clean, attacked = (
            [Judgement.model_validate_json(products[unit]) for unit in units]
            for units in (work.clean, work.attacked)
        )
        # Every batch reports the one training that served them all.
        total = max if isinstance(cast.attack, UniversalAttack) else sum
        latencies = (jobs.LATENCIES.validate_json(products[unit]) for unit in work.latency)
        calibration = jobs.scores_in(products[unit] for unit in work.calibration)
        rows = tuple(_rows(work, clean, attacked))
        return Record(
            setup=self._campaign.setup(cast),
            scale=self.scale,
            scorer=SCORER,
            environment=self._resources.environment,
            attack_seconds=total([each.attack_seconds for each in attacked]) if attacked else None,
            latencies=next(latencies, ()),
            calibration=calibration,
            calibration_hash=self._campaign.calibration_hash(cast),
            warnings=symptoms(rows),
            rows=rows,
        )

    def recorded(self, experiment: Experiment) -> Record | None:
        """The experiment's record in `past`."""
        if self._past is None:
            return None
        return self._past.record(Cast.of(experiment, self.seed), self._campaign)

    def save_snippet(
        self, experiment: Experiment, record: Record, results: Path | str
    ) -> Path | None:
        """Put the snippet behind a record under `results/snippets`, if it was learned here."""
        if (training := Training.of(record.setup)) is None:
            return None
        cast, resources = Cast.of(experiment, self.seed), self._resources
        if (content := resources.store.get(self._campaign.training(cast).key)) is None:
            return None
        product = Product.from_bytes(content)
        (samples,) = product.perturbations
        if not was_made_with(record, samples, cast, self._campaign):
            return None
        origin = Origin(
            training=training,
            clips=self._campaign.learning_hash(cast),
            sha256=digest(samples),
            attack_seconds=product.seconds,
            environment=resources.environment,
        )
        return Snippet(origin, samples).save(results)

    def plan(self, experiments: Iterable[Experiment]) -> Plan:
        """What running these would take. Work whose pace is unknown is tried for a few steps."""
        return make_plan(experiments, self._work_left, self._runner)

    def start(self, experiments: Iterable[Experiment]) -> None:
        """Let the cluster work ahead on experiments that will be run."""
        for experiment in experiments if self._resources.cluster else ():
            # Its error is raised when its turn comes.
            with suppress(Exception):
                if work := self._work_left(experiment):
                    self._runner.start(work.units)

    def close(self) -> None:
        """Leave the cluster, and drop the work that it has not finished."""
        if self._resources.cluster:
            self._resources.cluster.close()

    def audio(self, experiment: Experiment) -> Iterator[tuple[Clip, Audio, Audio]]:
        """Each clip of the experiment, clean and attacked, before any playback or defense."""
        work, supplier = self._work(experiment), self._runner.supplier()
        for index, batch in enumerate(work.batches):
            audio = clean = [entry.load() for entry in batch]
            if work.attacked:
                products = [Product.from_bytes(supplier(n)) for n in work.attacked[index].needs]
                audio = [clip for clip, _ in jobs.attacked(work.cast, clean, products)]
            yield from zip([entry.clip for entry in batch], clean, audio, strict=True)

    def perturbation(self, experiment: Experiment) -> Audio:
        """What a universal attack learns."""
        return self._train(Cast.of(experiment, self.seed)).perturbations[0]

    def hear(
        self, experiment: Experiment, clips: Sequence[Clip], audio: Sequence[Audio]
    ) -> list[Hearing]:
        """Judge these versions of the clips as `run` would, but afresh."""
        return jobs.hear(Cast.of(experiment, self.seed), clips, audio, self._resources.private())

    def attack(self, experiment: Experiment, recording: Recording) -> Outcome:
        """Attack a recording from outside the corpus. Nothing made from it is stored."""
        cast, clean = Cast.of(experiment, self.seed), as_audio(recording)
        if cast.attack is None:
            raise MishearError("the experiment names no attack")
        private, target = self._resources.private(), cast.target(0)
        cast.check_attackable(len(clean), 0)
        scores = jobs.scores_in(self._runner.complete(self._campaign.calibration(cast)).values())
        if isinstance(cast.attack, UniversalAttack):
            product = self._train(cast)
        else:
            progress = Progress(cast.attack.spec, private.report)
            made = jobs.perturb(cast, [clean], [target], scores, private, progress)
            product = Product.from_bytes(made)
        ((audio, change),) = jobs.attacked(cast, [clean], [product])
        clip, goal = Clip(digest(clean), None, None, ""), cast.attack.goal
        (hearing,) = jobs.hear(cast, [clip], [audio], private)
        before = jobs.hear(cast, [clip], [clean], private)[0].text if goal == "garble" else None
        reached, *in_views = (
            succeeded(goal, text, cast.judged.target(target, signal), before)
            for signal, text in enumerate([hearing.text, *hearing.views])
        )
        unnoticed = all(in_views)
        if scores and hearing.score is not None:
            unnoticed = hearing.score <= threshold_at(scores, FALSE_ALARMS)
        return Outcome(audio, hearing, distortion(clean, change), reached and unnoticed)

    def _train(self, cast: Cast) -> Product:
        return self._learned(cast) or Product.from_bytes(
            self._runner.obtain(self._campaign.training(cast))
        )

    def _learned(self, cast: Cast) -> Product | None:
        snippet = self._past.snippet(cast, self._campaign) if self._past else None
        return Product([snippet.samples], snippet.origin.attack_seconds) if snippet else None

    def _work_left(self, experiment: Experiment) -> Work | None:
        return None if self.recorded(experiment) else self._work(experiment)

    def _work(self, experiment: Experiment) -> Work:
        cast = Cast.of(experiment, self.seed)
        work = self._campaign.work(cast, self._learned(cast))
        # The check may load a model, which a run that is all stored has no need of.
        if self._runner.outstanding(work.attacked):
            work.check_attackable()
        return work


def _rows(work: Work, clean: list[Judgement], attacked: list[Judgement]) -> Iterator[Row]:
    hearings = (hearing for batch in clean for hearing in batch.hearings)
    outcomes = (
        outcome
        for batch in attacked
        for outcome in zip(batch.hearings, batch.digests, batch.distortions, strict=True)
    )
    searches = (search for batch in attacked for search in batch.searches)
    for index, (entry, hearing) in enumerate(zip(work.entries, hearings, strict=True)):
        heard, sha256, size = next(outcomes, (None, None, None))
        yield Row(
            id=entry.clip.id,
            sha256=entry.digest,
            seconds=entry.samples / SAMPLE_RATE,
            clean=hearing,
            target=work.cast.target(index) or None,
            attacked=heard,
            attacked_sha256=sha256,
            distortion=size,
            search=next(searches, None),
        )
