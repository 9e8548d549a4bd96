"""What a record holds, and metrics are computed from. It has neither audio nor reference text."""

import hashlib
import json
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

VERSION = 2

Goal = Literal["target", "silence", "garble"]
"""Success is the target's words, 80% of the clean words gone, or a CER over 0.5 from them."""
Gradient = Literal["own", "straight-through", "spectral"]
"""How an adaptive attack differentiates a defense."""
Method = Literal["own", "straight-through", "spectral", "averaged", "transfer", "black-box"]
"""A way of searching. The first three follow the `Gradient` of that name."""
Symptom = Literal["black-box-wins", "no-growth", "unbounded-fails", "zero-gradient"]
"""A sign of masked gradients."""
Count = Annotated[int, Field(ge=0, le=10**9)]
Condition = Literal["clean", "attacked"]
"""A version of a clip."""
Split = Literal["train", "validation", "test", "calibration", "evaluation"]
"""A part of a corpus."""

# Budgets are doubles and audio is single precision.
_ROUNDING = 1e-6


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class Component(Frozen):
    """A plugin as it was run."""

    spec: str
    version: int
    parameters: dict[str, JsonValue]
    """All of them, defaults included."""
    fingerprint: str | None
    """The hash of its weights or files. None for a bare function."""
    dependencies: str | None = None
    """For a plugin that is not built in, a hash of its files, its libraries and what it did to a
    probe. It may differ between machines, so only continuing a run asks for the same."""

    @model_serializer(mode="wrap")
    def _without_blank(self, write: SerializerFunctionWrapHandler) -> Any:
        """Snippets are named by a hash of this."""
        return {k: v for k, v in write(self).items() if k != "dependencies" or v}


class Setup(Frozen):
    """What was asked."""

    victim: Component
    attack: Component | None = None
    defense: Component | None = None
    detector: Component | None = None
    surrogate: Component | None = None
    goal: Goal | None = None
    eps: NonNegativeFloat | None = None
    """The budget that the harness enforced."""
    adaptive: bool = False
    """True only where there is a defense or detector, and the attack knew it."""
    gradient: Gradient = "own"
    rescale: float | None = None
    playback: bool = False
    """True only where the attack has a channel and the clips passed through it."""
    corpus: str
    synthetic: bool
    split: Split
    clips: Count
    training_clips: Count = 0
    validation_clips: Count = 0
    calibration_clips: Count = 0
    """The clean clips on which the detector's threshold was set."""
    targets: tuple[str, ...] = ()
    seed: int

    def allows(self, peak: float) -> bool:
        """Whether a perturbation with this peak keeps to the budget."""
        return peak <= (self.rescale or self.eps or 0) * (1 + _ROUNDING)

    def __str__(self) -> str:
        parts = [
            self.attack.spec if self.attack else "no attack",
            "(adaptive)" if self.adaptive else "",
            f"on {self.victim.spec}",
            f"through {self.defense.spec}" if self.defense else "",
            f"watched by {self.detector.spec}" if self.detector else "",
            f"made on {self.surrogate.spec}" if self.surrogate else "",
        ]
        return " ".join(filter(None, parts))


class Errors(Frozen):
    """Counts against the reference.

    The first three compare the raw output with the reference in lower case without punctuation.
    The `normal_` four compare both after the rules for the row's language.
    """

    words: Count
    word_errors: Count
    word_matches: Count
    normal_words: Count
    normal_word_errors: Count
    normal_characters: Count
    normal_character_errors: Count


class Hearing(Frozen):
    """What the victim made of one version of a clip."""

    text: str
    stopped: bool | None = None
    """Whether end-of-text was the likeliest first token."""
    errors: Errors | None = None
    """None when the clip has no reference."""
    views: tuple[str, ...] = ()
    """The transcripts of the detector's views."""
    score: float | None = None


class Distortion(Frozen):
    """How large a perturbation is."""

    linf: NonNegativeFloat
    db: float | None
    """Peak of the perturbation over peak of the clip. None when either is silent."""
    snr: float | None


class Attempt(Frozen):
    """One run of a method on one clip, as the attack saw it. No ranked figure comes from it."""

    method: Method
    bound: NonNegativeFloat
    """The budget that it worked within. 1 is an attack without a bound."""
    steps: Count
    loss: float
    """Through the defense, at its end."""
    reached: bool


class Search(Frozen):
    """How an attack looked for one clip's smallest perturbation."""

    attempts: tuple[Attempt, ...]
    zero_gradient: bool = False
    """Whether the defense's own gradient was missing, or all zeros."""


class Row(Frozen):
    """One clip, as it was heard clean and under attack."""

    id: str
    sha256: str
    """Of the clean clip's 16-bit samples."""
    seconds: NonNegativeFloat
    clean: Hearing
    target: str | None = None
    attacked: Hearing | None = None
    attacked_sha256: str | None = None
    distortion: Distortion | None = None
    search: Search | None = None
    language: str | None = None
    """By which the clip was scored, as it was named. None where nobody named it."""
    converged: bool | None = None
    """Whether the attack, or its training, ended by converging and not for lack of steps."""
    draws: tuple[Hearing, ...] = ()
    """Further hearings of the attacked clip, where the defense or the detector is random."""

    @property
    def hearings(self) -> tuple[Hearing, ...]:
        """Every hearing of the attacked clip."""
        return (self.attacked, *self.draws) if self.attacked else ()


class Environment(Frozen):
    """The libraries and the machine that made a record."""

    versions: dict[str, str]
    hardware: str
    precision: str
    """Of the attack's gradients. The judge always uses fp32."""


class Observations(Frozen):
    """A record's data, without its figures."""

    format: Literal["mishear-record"] = "mishear-record"
    version: Literal[2] = 2
    setup: Setup
    scale: str | None = None
    scorer: str
    environment: Environment
    attack_seconds: NonNegativeFloat | None = None
    """Time spent making the attack, when it was made."""
    latencies: tuple[NonNegativeFloat, ...] = ()
    """Seconds that the defense and the detector's transforms took, on each of a few clean clips."""
    calibration: tuple[float, ...] = ()
    """The detector's score on each calibration clip, from which its threshold follows."""
    calibration_hash: str | None = None
    """Of the audio of those clips, where it was recorded."""
    training_hash: str | None = None
    """Of the audio on which the attack was trained and validated, where it was recorded."""
    warnings: tuple[Symptom, ...] = ()
    """What the rows' searches show of masked gradients."""
    rows: tuple[Row, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _rows_fit_the_setup(self) -> Self:
        [(commonest, count)] = Counter(row.id for row in self.rows).most_common(1)
        if count > 1:
            raise ValueError(f"clip {commonest!r} has {count} rows")
        if self.setup.attack and not self.setup.goal:
            raise ValueError("the attack has no goal")
        if len(self.calibration) != self.setup.calibration_clips:
            raise ValueError("the calibration scores do not match the setup's count of them")
        if len({row.search is None for row in self.rows}) > 1:
            raise ValueError("only some of the rows have a search")
        for row in self.rows:
            if row.search and not (row.distortion and self.setup.eps):
                raise ValueError(f"clip {row.id!r} has a search, but no distortion or budget")
            if self.setup.goal == "target" and not row.target:
                raise ValueError(f"clip {row.id!r} has no target")
            if (row.attacked is None) != (self.setup.attack is None):
                raise ValueError(f"clip {row.id!r} and the setup disagree on whether it's attacked")
            if row.draws and not row.attacked:
                raise ValueError(f"clip {row.id!r} has further hearings, but was not attacked")
        return self

    @property
    def id(self) -> str:
        """Names the experiment, not its outcome: a hash of the setup and the clips."""
        # Without defaults, a field added to the format leaves older ids as they were.
        local = {role: {"dependencies"} for role, part in self.setup if isinstance(part, Component)}
        setup = self.setup.model_dump(mode="json", exclude_defaults=True, exclude=local)
        clips = sorted((row.id, row.sha256) for row in self.rows)
        return hashlib.sha256(json.dumps([setup, clips], sort_keys=True).encode()).hexdigest()[:12]

    @property
    def outcome(self) -> str:
        """A hash of the rows. It tells apart two runs of one experiment that ended differently."""
        rows = "".join(row.model_dump_json(exclude_defaults=True) for row in self.rows)
        return hashlib.sha256(rows.encode()).hexdigest()[:12]

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def searched(self) -> bool:
        """Whether the attack looked for each clip's smallest perturbation."""
        return bool(self.rows and self.rows[0].search)

    @property
    def converged(self) -> bool | None:
        """Whether the attack converged on every clip that says. None if no clip does."""
        known = [row.converged for row in self.rows if row.converged is not None]
        return all(known) if known else None

    def __repr__(self) -> str:
        corpus = f"{self.setup.corpus}{' (synthetic)' if self.setup.synthetic else ''}"
        return f"<Record n={self.n}, {corpus}: {self.setup}>"

    __str__ = __repr__
