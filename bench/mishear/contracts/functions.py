"""Plain functions as plugins."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from mishear.audio import SAMPLE_RATE
from mishear.contracts.defense import Defense
from mishear.contracts.plugin import Plugin
from mishear.contracts.victim import Transcript, Victim
from mishear.errors import MishearError, crash
from mishear.seeds import seeded

Form = Literal["tensor with a gradient", "NumPy array", "tensor"]


class _Function(Plugin):
    forms: ClassVar[tuple[Form, ...]]
    """In which a clip is offered, the most useful first."""

    label: str
    function: Callable[..., Any] = Field(exclude=True)

    @property
    def name(self) -> str:
        return self.label

    @property
    def spec(self) -> str:
        return self.label

    def fingerprint(self) -> None:
        return None

    @cached_property
    def _forms(self) -> dict[torch.device, Form]:
        return {}

    def form(self, device: torch.device) -> Form:
        """The first that works on this device, of those that the parameter's annotation allows."""
        if device not in self._forms:
            self._forms[device] = self._probe(device)
        return self._forms[device]

    def _probe(self, device: torch.device) -> Form:
        forms = _as_annotated(self.function, self.forms)
        if len(forms) == 1:
            return forms[0]
        failures = {}
        for form in forms:
            try:
                if self._works(form, device):
                    return form
            except Exception as error:
                failures[form] = crash(error)
        causes = (f"on a {form} ({cause})" for form, cause in list(failures.items())[-2:])
        raise MishearError(f"{self.label} fails {' and '.join(causes)}")

    def call(self, clip: Tensor) -> Any:
        return self.function(_copy(clip, self.form(clip.device)))

    def _works(self, form: Form, device: torch.device) -> bool:
        # Seeded apart, or the first real call would draw other numbers than later ones.
        with seeded("probe"), torch.inference_mode(False), torch.enable_grad():
            probe = (0.1 * torch.arange(SAMPLE_RATE, device=device).sin()).requires_grad_()
            result = self.function(_copy(probe, form))
            if form != "tensor with a gradient":
                return True
            # Rounding has a gradient of zero, which would stop an attack and look like a defense.
            (gradient,) = torch.autograd.grad(result, probe, torch.randn_like(result))
            return bool(gradient.any() and gradient.isfinite().all())


def _as_annotated(function: Callable[..., Any], forms: tuple[Form, ...]) -> tuple[Form, ...]:
    parameters = inspect.signature(function).parameters if inspect.isfunction(function) else {}
    annotation = next((str(parameter.annotation).lower() for parameter in parameters.values()), "")
    array, tensor = "ndarray" in annotation, "tensor" in annotation
    return forms if array == tensor else tuple(f for f in forms if (f == "NumPy array") == array)


def _copy(clip: Tensor, form: Form) -> Tensor | np.ndarray:
    """The function is free to change it."""
    if form == "NumPy array":
        return clip.numpy(force=True).copy()
    return (clip.detach() if form == "tensor" else clip).clone()


class FunctionDefense(_Function, Defense):
    """From one clip to one clip, as a tensor or a NumPy array."""

    forms: ClassVar[tuple[Form, ...]] = ("tensor with a gradient", "NumPy array", "tensor")

    def __call__(self, audio: Tensor) -> Tensor:
        if audio.ndim > 1:
            return torch.stack([self(clip) for clip in audio])
        result = self.call(audio)
        if isinstance(result, np.ndarray):
            result = torch.from_numpy(result.copy())
        if not (isinstance(result, Tensor) and result.is_floating_point()):
            kind = getattr(result, "dtype", type(result).__name__)
            raise MishearError(f"{self.label} must return audio as floats, not {kind}")
        return result.to(audio)


class FunctionVictim(_Function, Victim):
    """From one clip to its text."""

    forms: ClassVar[tuple[Form, ...]] = ("NumPy array", "tensor")

    def transcribe(self, audio: Sequence[Tensor]) -> list[Transcript]:
        texts = [self.call(clip) for clip in audio]
        for text in texts:
            if not isinstance(text, str):
                raise MishearError(f"{self.label} must return text, not {type(text).__name__}")
        return [Transcript(text.strip()) for text in texts]
