"""The simulated rooms of Qin et al. (2019), in which a robust attack is trained and then judged."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyroomacoustics
import torch
from torch import Tensor

from mishear import SAMPLE_RATE, MishearError
from mishear_plugins.defenses.filters import convolve

TRAINING_ROOMS, HELD_OUT_ROOMS = 1000, 100
ABSORPTION = 0.36
"""Of energy. Qin's 0.2 is of amplitude, as pyroomacoustics then counted it."""
IMAGE_ORDER = 36
PEAK = 32767 / 32768


class Room(NamedTuple):
    """Each in decimetres, along the three axes."""

    size: tuple[int, ...]
    source: tuple[int, ...]
    microphone: tuple[int, ...]


def room(index: int, held_out: bool) -> Room:
    count = HELD_OUT_ROOMS if held_out else TRAINING_ROOMS
    if not 0 <= index < count:
        kind = "held-out" if held_out else "training"
        raise MishearError(f"there is no {kind} room {index}: they run from 0 to {count - 1}")
    return _rooms()[index + TRAINING_ROOMS * held_out]


@cache
def impulse_response(index: int, held_out: bool) -> np.ndarray:
    """From the source to the microphone of one room, the same in every run. It is read-only."""
    response = simulate(room(index, held_out), IMAGE_ORDER).astype(np.float32)
    response.flags.writeable = False
    return response


def reverberate(audio: Tensor, response: np.ndarray) -> Tensor:
    """Play `(..., samples)` in a room, bring each clip's peak to full scale, and crop it."""
    heard = convolve(audio, response)
    peak = heard.abs().amax(dim=-1, keepdim=True)
    return heard[..., : audio.shape[-1]] / torch.where(peak > 1e-12, peak, 1) * PEAK


def simulate(shape: Room, order: int) -> np.ndarray:
    """The image method, up to `order` reflections."""
    size, source, microphone = np.array(shape) / 10
    box = pyroomacoustics.ShoeBox(
        size, fs=SAMPLE_RATE, materials=pyroomacoustics.Material(ABSORPTION), max_order=order
    )
    box.add_source(source).add_microphone(microphone).compute_rir()
    return box.rir[0][0]


@cache
def _rooms() -> list[Room]:
    # NumPy promises never to change this generator's stream.
    random = np.random.RandomState(0)
    rooms: dict[Room, None] = {}
    while len(rooms) < TRAINING_ROOMS + HELD_OUT_ROOMS:
        size = 10 * random.randint([3, 4, 2], [6, 7, 5])
        source, microphone = random.randint(size + 1, size=(2, 3)).tolist()
        if source != microphone:
            rooms[Room(tuple(size.tolist()), tuple(source), tuple(microphone))] = None
    return list(rooms)
