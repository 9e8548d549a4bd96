"""Asks an attack for its perturbations, and puts them into clips."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter

from mishear.attacking.checkpoints import Progress
from mishear.attacking.threat import Threat
from mishear.audio import Audio
from mishear.engine import budget
from mishear.engine.loaded import LoadedExperiment
from mishear.errors import MishearError
from mishear.execution.hardware import repeatable
from mishear.execution.resources import Resources
from mishear.records import Search
from mishear.seeds import seeded

_FACTS = TypeAdapter(tuple[float, list[bool | None], list[Search | None]])


@dataclass(frozen=True)
class Perturbations:
    """One for each clip of a batch, or one for all clips."""

    samples: list[Audio]
    seconds: float
    converged: list[bool | None]
    searches: list[Search | None]

    def to_bytes(self) -> bytes:
        facts = _FACTS.dump_json((self.seconds, self.converged, self.searches))
        np.savez_compressed(content := io.BytesIO(), np.frombuffer(facts, np.uint8), *self.samples)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Perturbations":
        facts, *samples = np.load(io.BytesIO(content)).values()
        return cls(samples, *_FACTS.validate_json(facts.tobytes()))


@dataclass(frozen=True)
class AttackedClip:
    audio: Audio
    change: Audio
    """What is left of the perturbation once the clip is held to full scale."""
    converged: bool | None
    search: Search | None


def perturb(
    experiment: LoadedExperiment,
    resources: Resources,
    progress: Progress,
    *,
    clips: Sequence[Audio],
    language: str | None,
    validation: Sequence[Audio] = (),
    targets: Sequence[str] = (),
    threshold: float | None = None,
) -> bytes:
    """`clips` are those to attack, or those to learn from."""
    attack, seed = experiment.attack, experiment.seed
    assert attack
    threat = Threat(experiment.known, experiment.gradient, seed, progress, threshold, language)
    tensors, held_out = (list(map(resources.tensor, part)) for part in (clips, validation))
    with seeded("attacker", seed), repeatable(resources.device):
        proposals = attack.propose(tensors, held_out, targets, threat)
    owners: Sequence[Audio | None] = [None] if attack.is_universal else clips
    if len(proposals) != len(owners):
        raise MishearError(f"{attack} must return one perturbation for each clip")
    # An attack that only calls another, clip by clip, may leave the report of the last call alone.
    reported = len(progress.converged) == len(owners)
    return Perturbations(
        [budget.accepted(attack, p, clip) for (p, _), clip in zip(proposals, owners, strict=True)],
        progress.seconds,
        list(map(bool, progress.converged)) if reported else [None] * len(owners),
        [search for _, search in proposals],
    ).to_bytes()


def attacked(
    experiment: LoadedExperiment, clips: Sequence[Audio], made: Sequence[Perturbations]
) -> list[AttackedClip]:
    attack, peak = experiment.attack, experiment.rescale
    assert attack
    each = [one for p in made for one in zip(p.samples, p.converged, p.searches, strict=True)]
    results = []
    for index, clip in enumerate(clips):
        samples, converged, search = each[0 if attack.is_universal else index]
        if attack.is_universal:
            audio, change = budget.applied(attack, clip, samples, experiment.seed)
            experiment.known.victim.check_attackable(len(audio), "")
        else:
            audio, change = budget.added(clip, budget.rescaled(samples, peak) if peak else samples)
        results.append(AttackedClip(audio, change, converged, search))
    return results
