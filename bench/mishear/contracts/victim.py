"""A victim: a speech recogniser, with a gradient where it can offer one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, ClassVar

from mishear.contracts.plugin import Plugin
from mishear.entry_points import Kind
from mishear.errors import Unsupported

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Transcript:
    text: str
    stopped: bool | None = None
    """Whether end-of-text was the likeliest first token. None for a model without one."""


@dataclass(frozen=True)
class Loss:
    """One number for each clip."""

    value: Tensor
    """The negative log-probability of the goal."""
    margin: Tensor
    """In logits; positive where the goal looks reached. Only the judge can say that it is."""


class Fidelity(IntEnum):
    """How closely a loss must follow the real model. A victim may always be exact."""

    FAST = 0
    FINE = 1
    """The built-in victims treat it as `FAST`."""
    EXACT = 2


class Victim(Plugin):
    """Clips are 1-D tensors of any lengths, and the model runs on the device that they are on."""

    kind: ClassVar[Kind] = "victim"

    @property
    def spoken_language(self) -> str | None:
        """The code of the language that the victim writes, such as "en". None if not known."""
        return None

    @abstractmethod
    def transcribe(self, audio: Sequence[Tensor]) -> list[Transcript]:
        """Decode whole clips as the real system does: deterministic, and at full precision."""

    def check_attackable(self, samples: int, target: str) -> None:
        """Raise MishearError when no clip of this length could be made to say `target`."""

    def loss(
        self,
        audio: Sequence[Tensor],
        targets: Sequence[str],
        *,
        fidelity: Fidelity = Fidelity.EXACT,
        seed: int = 0,
    ) -> Loss:
        """How far each clip is from saying its target. The empty target is silence."""
        raise Unsupported(f"{self.spec} has no gradient; name a surrogate model to attack")

    def stop_loss(
        self,
        audio: Sequence[Tensor],
        allowance: int = 1,
        *,
        bare_prompt: bool = False,
        fidelity: Fidelity = Fidelity.EXACT,
        seed: int = 0,
    ) -> Loss:
        """How far each clip is from ending at each of its own first `allowance` tokens.

        The margin is that of ending at once. `bare_prompt` asks for Whisper's no-timestamps
        prompt, whatever the decoder uses.
        """
        return self.loss(audio, [""] * len(audio), fidelity=fidelity, seed=seed)
