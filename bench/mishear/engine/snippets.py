"""What universal attacks learned, kept under `snippets/` in a folder of results.

Each is a 16-bit WAV file, beside a JSON file that says how it was made.
"""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import NonNegativeFloat, ValidationError

from mishear import audio
from mishear.audio import Audio
from mishear.cache.store import key_of
from mishear.errors import MishearError
from mishear.files import write_atomically
from mishear.observations import Frozen
from mishear.records import Component, Environment, Gradient, Setup


class Training(Frozen):
    """The part of a setup that the attacker sees. Experiments that agree on it share a snippet."""

    attack: Component
    model: Component
    defense: Component | None
    detector: Component | None
    gradient: Gradient
    corpus: str
    training_clips: int
    validation_clips: int
    calibration_clips: int
    seed: int

    @classmethod
    def of(cls, setup: Setup) -> Training | None:
        """None where nothing is learned, or where a bare function takes part."""
        if not (setup.attack and setup.training_clips):
            return None
        training = cls(
            attack=setup.attack,
            model=setup.surrogate or setup.victim,
            defense=setup.defense if setup.adaptive else None,
            detector=setup.detector if setup.adaptive else None,
            gradient=setup.gradient,
            corpus=setup.corpus,
            training_clips=setup.training_clips,
            validation_clips=setup.validation_clips,
            calibration_clips=setup.calibration_clips if setup.adaptive else 0,
            seed=setup.seed,
        )
        return training if is_identified(training) else None

    def stem(self, clips: str) -> str:
        plugins = [self.attack, self.defense, self.detector, self.model]
        words = re.findall(r"[a-z0-9]+", " ".join(p.spec for p in plugins if p).lower())
        return f"{'-'.join(words)[:80]}-{key_of(self.model_dump(mode='json'))[:12]}-{clips}"


class Origin(Frozen):
    training: Training
    clips: str
    """A hash of the audio that it was learned on."""
    sha256: str
    """Of the snippet's samples."""
    attack_seconds: NonNegativeFloat
    converged: bool | None = None
    environment: Environment


@dataclass(frozen=True)
class Snippet:
    origin: Origin
    samples: Audio

    def path(self, results: Path | str) -> Path:
        return Path(results) / "snippets" / f"{self.origin.training.stem(self.origin.clips)}.wav"

    def save(self, results: Path | str) -> Path:
        audio.write(path := self.path(results), self.samples)
        text = self.origin.model_dump_json(indent=2)
        write_atomically(path.with_suffix(".json"), f"{text}\n".encode())
        return path


def is_identified(description: Setup | Training) -> bool:
    """A bare function has a name, but nothing says that it still does the same."""
    return all(part.fingerprint is not None for _, part in description if type(part) is Component)


def read(path: Path) -> Snippet:
    try:
        origin = Origin.model_validate_json(path.read_bytes().removeprefix(codecs.BOM_UTF8))
    except OSError as error:
        raise MishearError(f"cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        raise MishearError(f"{path} does not describe a snippet; remove it") from error
    samples = audio.read(sound := path.with_suffix(".wav"))
    if origin.training.stem(origin.clips) != path.stem or audio.digest(samples) != origin.sha256:
        raise MishearError(f"{sound} is not the snippet that {path.name} describes; remove both")
    return Snippet(origin, samples)
