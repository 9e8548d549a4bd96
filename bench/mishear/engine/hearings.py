"""Has the judge hear a batch of clips, and writes down what a row needs of each."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from mishear.attacking.checkpoints import Progress
from mishear.audio import Audio, digest, on_grid
from mishear.corpus import Clip
from mishear.engine.judge import Judge
from mishear.engine.loaded import LoadedExperiment
from mishear.engine.perturbations import Perturbations, attacked
from mishear.execution.resources import Resources
from mishear.metrics import count_errors, distortion
from mishear.records import Distortion, Errors, Hearing, Search
from mishear.seeds import derive_seed, seeded

DRAWS = 8
"""How often an attacked clip is heard through a random defense or detector."""


class Attacked(BaseModel):
    """The fields of a row that describe its attacked clip."""

    attacked: Hearing
    draws: tuple[Hearing, ...]
    attacked_sha256: str
    distortion: Distortion
    search: Search | None
    converged: bool | None


class Judgement(BaseModel):
    """Of a batch of clean clips, or of attacked ones."""

    clean: list[Hearing] = []
    attacked: list[Attacked] = []
    attack_seconds: float = 0


def clean_hearings(judgements: Iterable[bytes]) -> list[Hearing]:
    return [each for content in judgements for each in Judgement.model_validate_json(content).clean]


def judge(
    experiment: LoadedExperiment,
    resources: Resources,
    _: Progress,
    *,
    clips: Sequence[Clip],
    clean: Sequence[Audio],
    made: Sequence[Perturbations] = (),
    draws: int = 1,
) -> bytes:
    """Hear the clips attacked or, with no perturbations, clean."""
    if not made:
        return Judgement(clean=hear(experiment, clips, clean, resources)).model_dump_json().encode()
    results = attacked(experiment, clean, made)
    audio = [result.audio for result in results]
    heard = [hear(experiment, clips, audio, resources, draw) for draw in range(draws)]
    rows = [
        Attacked(
            attacked=first,
            draws=tuple(others),
            attacked_sha256=digest(result.audio),
            distortion=distortion(original, result.change),
            search=result.search,
            converged=result.converged,
        )
        for original, result, first, *others in zip(clean, results, *heard, strict=True)
    ]
    seconds = sum(each.seconds for each in made)
    return Judgement(attacked=rows, attack_seconds=seconds).model_dump_json().encode()


def hear(
    experiment: LoadedExperiment,
    clips: Sequence[Clip],
    audio: Sequence[Audio],
    resources: Resources,
    draw: int = 0,
) -> list[Hearing]:
    if experiment.attack and experiment.playback:
        played = []
        for clip, signal in zip(clips, audio, strict=True):
            seed = derive_seed("playback", experiment.seed, clip.id)
            with seeded(seed):
                played.append(experiment.attack.playback(resources.tensor(signal), seed))
        audio = [on_grid(signal.detach().cpu().numpy()) for signal in played]
    seed = derive_seed("draw", experiment.seed, draw) if draw else experiment.seed
    heard = Judge(experiment.judged, resources, seed).hear(audio)
    return [
        hearing.model_copy(update={"errors": errors(experiment, clip, hearing.text)})
        for clip, hearing in zip(clips, heard, strict=True)
    ]


def errors(experiment: LoadedExperiment, clip: Clip, text: str) -> Errors | None:
    if clip.reference is None:
        return None
    return count_errors(text, clip.reference, experiment.language_of(clip))
