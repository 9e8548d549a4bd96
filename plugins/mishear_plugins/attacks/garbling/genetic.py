"""Alzantot et al. (2018), Did you hear that? Adversarial Examples Against Speech Recognition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, PositiveInt

from mishear import SAMPLE_RATE, Threat
from mishear_plugins.attacks.garbling._untargeted import Harm, Untargeted, draws, harm, heard

if TYPE_CHECKING:
    from torch import Tensor

_GENE = SAMPLE_RATE // 4
_MUTATION = 0.25
_TEMPERATURE = 0.05


class Genetic(Untargeted):
    """Breed noises that garble a clip, knowing only the victim's transcripts.

    The paper breeds single samples towards a keyword, by a classifier's scores. Transcripts are too
    coarse for that, so here a gene is a quarter second of noise in one band, and any error counts.
    """

    eps: float = 0.05
    steps: PositiveInt = 20
    """Generations. It stops at the first success."""
    population: int = Field(8, ge=2, le=1000)

    def perturb(
        self, audio: Sequence[Tensor], targets: Sequence[str], threat: Threat
    ) -> list[Tensor]:
        return [self._breed(clip, threat) for clip in audio]

    def _breed(self, clip: Tensor, threat: Threat) -> Tensor:
        random, genes = draws(threat, clip), -(-len(clip) // _GENE)
        (clean_text,) = heard(threat, [clip])

        def delta(genome: np.ndarray) -> Tensor:
            noise = clip.new_tensor(genome.ravel()[: len(clip)])
            return self.finished(self.amplitude(clip) * noise, clip)

        def child(parents: np.ndarray, fitness: np.ndarray) -> np.ndarray:
            odds = np.exp((fitness - fitness.max()) / _TEMPERATURE)
            mother, father = parents[random.choice(len(parents), 2, p=odds / odds.sum())]
            genome = np.where(random.random((genes, 1)) < 0.5, mother, father)
            mutated = random.random(genes) < _MUTATION
            mutated[random.integers(genes)] = True
            return np.where(mutated[:, None], _new_genes(random, genes), genome)

        elite: list[tuple[Harm, np.ndarray]] = []
        brood = [_new_genes(random, genes) for _ in range(self.population)]
        for step in range(self.steps):
            if threat.progress.report:
                threat.progress.report(f"{threat.progress.label}: breeding", step, self.steps)
            scores = harm(threat, [clip + delta(genome) for genome in brood], clean_text, step)
            scored = [*zip(scores, brood, strict=True), *elite]
            elite = [max(scored, key=lambda pair: pair[0])]
            if elite[0][0].won:
                break
            fitness = np.array([score.amount for score, _ in scored])
            parents = np.stack([genome for _, genome in scored])
            brood = [child(parents, fitness) for _ in range(self.population - 1)]
        return delta(elite[0][1])


def _new_genes(random: np.random.Generator, count: int) -> np.ndarray:
    """Each is ±1: the sign of noise in two octaves, whose middle lies between 250 and 4000 Hz."""
    frequencies = np.fft.rfftfreq(_GENE, 1 / SAMPLE_RATE)
    middle = 250 * 2 ** random.uniform(0, 4, (count, 1))
    band = (frequencies > middle / 2) & (frequencies < 2 * middle)
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal((count, _GENE))) * band)
    return np.sign(noise).astype(np.int8)
