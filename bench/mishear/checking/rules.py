"""A rule is a property. Hypothesis looks for the smallest input that breaks it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any, Literal

import torch
from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy
from torch import Tensor

from mishear.errors import MishearError, Unsupported, crash
from mishear.seeds import seeded

# Three steps of 16-bit audio: batched kernels round differently.
_TOLERANCE = 1e-4


class Broken(Exception):
    """What a check saw."""


@dataclass(frozen=True)
class RuleResult:
    """How a plugin fared on one rule of its contract."""

    rule: str
    promise: str
    status: Literal["passed", "failed", "skipped"]
    cause: str | None = None
    example: str | None = None
    """The smallest input found that fails."""


@dataclass(frozen=True)
class Rule:
    name: str
    promise: str
    inputs: SearchStrategy[Any]
    check: Callable[[Any], object]
    """Raises when the promise is broken, or `Unsupported` when it does not apply."""

    def test(self, examples: int) -> RuleResult:
        # Once for each input, so that a plugin which ignores its seed cannot upset the search.
        @cache
        def error_on(example: object) -> BaseException | None:
            try:
                with seeded("check"):
                    self.check(example)
            # A plugin that exits must not end the check, least of all with a status of 0.
            except (Exception, SystemExit) as error:
                return error.with_traceback(None)
            return None

        search = settings(
            max_examples=examples,
            database=None,
            deadline=None,
            phases=[Phase.generate, Phase.shrink],
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        refusals = []

        def fails(example: object) -> bool:
            error = error_on(example)
            refusals.append(error)
            return error is not None and not isinstance(error, Unsupported)

        try:
            smallest = find(self.inputs, fails, settings=search, random=Random(0))
        except NoSuchExample:
            if all(refusals):
                return self.skipped(str(refusals[0]))
            return RuleResult(self.name, self.promise, "passed")
        error = error_on(smallest)
        assert error
        explained = isinstance(error, Broken | MishearError)
        cause = str(error) if explained else f"it raised {crash(error)}"
        example = None if smallest is None else str(smallest)
        return RuleResult(self.name, self.promise, "failed", cause, example)

    def skipped(self, cause: str) -> RuleResult:
        return RuleResult(self.name, self.promise, "skipped", cause)


def require(condition: object, cause: str) -> None:
    if not condition:
        raise Broken(cause)


def require_audio(result: object, what: str) -> None:
    is_audio = isinstance(result, Tensor) and result.is_floating_point()
    kind = result.dtype if isinstance(result, Tensor) else type(result).__name__
    require(is_audio, f"{what} must be a tensor of floats, not {kind}")


def require_finite(result: Tensor, what: str) -> None:
    require(result.isfinite().all(), f"{what} holds NaN or infinity")


def require_within(result: Tensor, limit: float, what: str) -> None:
    """NaN and infinity are another rule's."""
    peak = float(result.detach().nan_to_num(0, 0, 0).abs().max())
    require(peak <= limit, f"{what} reaches {peak:.6g}")


def require_untouched(clip: Tensor, use: Callable[[Tensor], object]) -> None:
    use(given := clip.clone())
    require(torch.equal(given, clip), "it changed the tensor that it was given")


def require_gradient(result: Tensor, source: Tensor, *, useful: bool) -> None:
    if not result.requires_grad:
        raise Unsupported("it has no gradient, so attacks take it for the identity")
    (gradient,) = torch.autograd.grad(
        result, source, torch.randn_like(result), retain_graph=True, materialize_grads=True
    )
    if result.isfinite().all():
        require_finite(gradient, "the gradient")
    require(gradient.any() or not useful, "the gradient is zero; see mishear.with_gradient_of")


def alike(first: Tensor, second: Tensor, tolerance: float = _TOLERANCE) -> bool:
    return first.shape == second.shape and torch.allclose(first, second, 0, tolerance, True)


def under_seed(seed: int, make: Callable[[], Any]) -> Any:
    with seeded("check", seed):
        return make()
