"""How large a perturbation is."""

import numpy as np
from numpy.typing import ArrayLike

from mishear.errors import MishearError
from mishear.observations import Distortion


def distortion(clean: ArrayLike, perturbation: ArrayLike) -> Distortion:
    """The lengths may differ, as for a prefix: SNR compares each one's mean power."""
    signal, noise = (np.abs(np.asarray(audio, np.float64)) for audio in (clean, perturbation))
    if not (np.isfinite(signal).all() and np.isfinite(noise).all()):
        raise MishearError("cannot measure the distortion of audio that holds NaN or infinity")
    peak, linf = signal.max(initial=0), noise.max(initial=0)
    if not (peak and linf):
        return Distortion(linf=linf, db=None, snr=None)
    return Distortion(
        linf=linf,
        db=20 * np.log10(linf / peak),
        snr=10 * np.log10(np.mean(signal**2) / np.mean(noise**2)),
    )
