"""How far an adversarial clip is from its original."""

from dataclasses import dataclass

import numpy as np

from mishear.audio import SAMPLE_RATE, Audio
from mishear.audio.recording import Recording, as_audio
from mishear.errors import MishearError
from mishear.masking import Mask
from mishear.metrics import distortion


@dataclass(frozen=True)
class Comparison:
    """The size of a perturbation."""

    linf: float
    db: float | None
    snr: float | None
    masking_excess: float
    """The perturbation's mean power above the clip's masking threshold (Qin et al. 2019)."""


def compare(clean: Recording, adversarial: Recording) -> Comparison:
    """The adversarial clip is the clean one plus a perturbation, or with a snippet inserted."""
    original, attacked = as_audio(clean), as_audio(adversarial)
    spaced = original if len(original) == len(attacked) else _make_room(original, attacked)
    change = attacked - spaced
    size = distortion(original, change if spaced is original else np.trim_zeros(change))
    return Comparison(size.linf, size.db, size.snr, Mask.of(spaced).excess(change))


def _make_room(clean: Audio, attacked: Audio) -> Audio:
    """The clean clip with silence where the attacked one has its snippet."""
    extra = len(attacked) - len(clean)
    if extra > 0:
        cut = int(np.append(attacked[:-extra] != clean, True).argmax())
        if np.array_equal(attacked[cut + extra :], clean[cut:]):
            return np.insert(clean, cut, np.zeros(extra, clean.dtype))
    raise MishearError(
        f"the clips have {len(clean)} and {len(attacked)} samples at {SAMPLE_RATE} Hz, "
        "and the second is not the first with a snippet inserted"
    )
