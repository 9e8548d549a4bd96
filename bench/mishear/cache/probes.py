"""What a plugin does to one fixed clip. It shows weights that no file is known to hold."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from mishear.audio import Audio
from mishear.cache.store import key_of
from mishear.contracts.attack import Attack, ClipAttack, UniversalAttack
from mishear.contracts.defense import Defense
from mishear.contracts.detector import Detector
from mishear.contracts.plugin import Plugin
from mishear.contracts.victim import Victim
from mishear.corpus import open_corpus
from mishear.seeds import seeded

if TYPE_CHECKING:
    import torch
    from torch import Tensor

_TEXTS = "open the door", "open a drawer"


def probe(plugin: Plugin, device: torch.device | str) -> str:
    import torch

    seen = []
    clip = torch.tensor(_speech(), device=device)
    with seeded("probe"):
        try:
            for response in _responses(plugin, clip):
                seen.append(_plain(response))
        except Exception as error:  # A real fault shows in the real work, with its cause.
            seen.append(type(error).__name__)
    return key_of(seen)


@cache
def _speech() -> Audio:
    return open_corpus("starter").split("train", 1)[0].load()


def _responses(plugin: Plugin, clip: Tensor) -> Iterator[object]:
    if isinstance(plugin, Defense):
        yield plugin(clip.clone())
    elif isinstance(plugin, Detector):
        yield (views := plugin.views(clip.clone()))
        yield float(plugin.score(clip.clone(), _TEXTS[0], [_TEXTS[1]] * len(views)))
    elif isinstance(plugin, Victim):
        yield [transcript.text for transcript in plugin.transcribe([clip.clone()])]
        # It moves with weights that leave this transcript as it is.
        yield plugin.loss([clip.clone()], [""]).value
    elif isinstance(plugin, Attack):
        yield plugin.playback(clip.clone(), 0)
        # An attack that works on a model stops at once for lack of one.
        threat: Any = None
        if isinstance(plugin, ClipAttack):
            yield plugin.perturb([clip.clone()], [_TEXTS[0] * (plugin.goal == "target")], threat)
        elif isinstance(plugin, UniversalAttack):
            yield plugin.train([clip.clone()], [clip.clone()], threat)


def _plain(response: Any) -> object:
    if isinstance(response, list | tuple):
        return list(map(_plain, response))
    if isinstance(response, str | float):
        return response
    return hashlib.sha256(response.detach().float().cpu().numpy().tobytes()).hexdigest()
