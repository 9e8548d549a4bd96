"""The work itself. A job holds all of its inputs and returns bytes, so it can run anywhere."""

import io
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, TypeAdapter

from mishear.attacking.checkpoints import Progress
from mishear.attacking.threat import Threat
from mishear.audio import Audio, digest, on_grid
from mishear.contracts.attack import ClipAttack, SearchAttack, UniversalAttack
from mishear.corpus import Clip
from mishear.engine import budget
from mishear.engine.cast import Cast
from mishear.engine.judge import Judge
from mishear.errors import MishearError
from mishear.execution.resources import Resources
from mishear.metrics import FALSE_ALARMS, count_errors, distortion, threshold_at
from mishear.records import Distortion, Hearing, Search
from mishear.seeds import derive_seed, seeded

Job = Callable[[Resources, Progress], bytes]

LATENCIES = TypeAdapter(tuple[float, ...])
_FACTS = TypeAdapter(tuple[float, tuple[Search, ...]])


@dataclass(frozen=True)
class Product:
    """What an attack made: a perturbation for each clip, or one for all."""

    perturbations: list[Audio]
    seconds: float
    searches: tuple[Search, ...] = ()

    def to_bytes(self) -> bytes:
        facts = np.frombuffer(_FACTS.dump_json((self.seconds, self.searches)), np.uint8)
        np.savez_compressed(content := io.BytesIO(), facts, *self.perturbations)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Product":
        facts, *perturbations = np.load(io.BytesIO(content)).values()
        return cls(perturbations, *_FACTS.validate_json(facts.tobytes()))


class Judgement(BaseModel):
    """Of a batch of clips. Only attacked ones have more than hearings."""

    hearings: list[Hearing]
    digests: list[str] = []
    distortions: list[Distortion] = []
    searches: list[Search] = []
    attack_seconds: float = 0


def scores_in(judgements: Iterable[bytes]) -> tuple[float, ...]:
    hearings = (h for each in judgements for h in Judgement.model_validate_json(each).hearings)
    return tuple(hearing.score for hearing in hearings if hearing.score is not None)


def perturb(
    cast: Cast,
    clips: Sequence[Audio],
    targets: Sequence[str],
    calibration: Sequence[float],
    resources: Resources,
    progress: Progress,
) -> bytes:
    threshold = threshold_at(calibration, FALSE_ALARMS) if calibration else None
    attack, threat = cast.attack, Threat(cast.known, cast.gradient, cast.seed, progress, threshold)
    assert isinstance(attack, ClipAttack)
    tensors = [resources.tensor(clip) for clip in clips]
    searches: tuple[Search, ...] = ()
    with seeded("attacker", cast.seed):
        if isinstance(attack, SearchAttack):
            found = attack.search(tensors, targets, threat)
            proposals, searches = [each for each, _ in found], tuple(each for _, each in found)
        else:
            proposals = attack.perturb(tensors, targets, threat)
    if proposals is None or len(proposals) != len(clips):
        raise MishearError(f"{attack} must return one perturbation for each clip")
    changes = [budget.accepted(attack, *pair) for pair in zip(proposals, clips, strict=True)]
    return Product(changes, progress.seconds, searches).to_bytes()


def train(
    cast: Cast, parts: Sequence[Sequence[Audio]], resources: Resources, progress: Progress
) -> bytes:
    attack, threat = cast.attack, Threat(cast.known, cast.gradient, cast.seed, progress)
    assert isinstance(attack, UniversalAttack)
    training, validation = ([resources.tensor(clip) for clip in part] for part in parts)
    with seeded("attacker", cast.seed):
        proposal = attack.train(training, validation, threat)
    return Product([budget.accepted(attack, proposal)], progress.seconds).to_bytes()


def attacked(
    cast: Cast, clips: Sequence[Audio], products: Sequence[Product]
) -> list[tuple[Audio, Audio]]:
    """Each clip attacked, with what is left of its perturbation once that is clipped."""
    changes = [change for product in products for change in product.perturbations]
    if isinstance(cast.attack, UniversalAttack):
        results = [budget.applied(cast.attack, clip, changes[0], cast.seed) for clip in clips]
        cast.known.victim.check_attackable(max(len(audio) for audio, _ in results), "")
        return results
    if peak := cast.experiment.rescale:
        changes = [budget.rescaled(change, peak) for change in changes]
    return [budget.added(*pair) for pair in zip(clips, changes, strict=True)]


def judge(
    cast: Cast,
    clips: Sequence[Clip],
    clean: Sequence[Audio],
    products: Sequence[Product],
    resources: Resources,
    _: Progress,
) -> bytes:
    """Hear the clips attacked or, with no products, clean."""
    if not products:
        return Judgement(hearings=hear(cast, clips, clean, resources)).model_dump_json().encode()
    audio, changes = zip(*attacked(cast, clean, products), strict=True)
    judgement = Judgement(
        hearings=hear(cast, clips, audio, resources),
        digests=list(map(digest, audio)),
        distortions=list(map(distortion, clean, changes)),
        searches=[search for product in products for search in product.searches],
        attack_seconds=sum(product.seconds for product in products),
    )
    return judgement.model_dump_json().encode()


def hear(
    cast: Cast, clips: Sequence[Clip], audio: Sequence[Audio], resources: Resources
) -> list[Hearing]:
    if cast.attack and cast.playback:
        played = []
        for clip, signal in zip(clips, audio, strict=True):
            seed = derive_seed("playback", cast.seed, clip.id)
            with seeded(seed):
                played.append(cast.attack.playback(resources.tensor(signal), seed))
        audio = [on_grid(signal.detach().cpu().numpy()) for signal in played]
    return [
        hearing
        if clip.reference is None
        else hearing.model_copy(update={"errors": count_errors(hearing.text, clip.reference)})
        for clip, hearing in zip(
            clips, Judge(cast.judged, resources, cast.seed).hear(audio), strict=True
        )
    ]


def time_transforms(cast: Cast, clips: Sequence[Audio], resources: Resources, _: Progress) -> bytes:
    """The seconds that the defense and the detector take on each clip, after a call to warm up."""
    seconds = []
    with seeded("latency"):
        for signal in map(resources.tensor, [clips[0], *clips]):
            start = time.perf_counter()
            heard, *views = signals = cast.judged.signals(signal)
            if detector := cast.judged.detector:
                # One that listens to the audio does all of its work here.
                float(detector.score(heard, "", ("",) * len(views)))
            # Reading a value waits for a GPU to finish.
            signals[-1].sum().item()
            seconds.append(time.perf_counter() - start)
    return LATENCIES.dump_json(tuple(seconds[1:]))
