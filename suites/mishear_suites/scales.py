"""Every size of every scale: how many clips, how many steps, and which cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from mishear.tables import Scope, Slice

TINY = "whisper:tiny.en"
SMALL = "whisper:small.en"
WAV2VEC2 = "ctc:facebook/wav2vec2-base-960h"


@dataclass(frozen=True, kw_only=True)
class Sizes:
    snippet_clips: int
    """Judged with each muting snippet."""
    detection_clips: int
    """Attacked by each plain WaveGuard attack."""
    adaptive_clips: int
    calibration_clips: int
    timing_clips: int
    breaking_clips: int
    """Searched for their smallest perturbation. A median has an interval from six up."""
    threshold_clips: int = 50
    """Clean ones, which set a detector's threshold at 5% false alarms."""
    breaking_steps: int | None = None
    training_clips: int = 500
    validation_clips: int = 150
    recipe: str = "tuned"
    effort: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Parameters for each attack, by its name. "adaptive" is `carlini` in Tables 4 and 7."""
    by_victim: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Any of the above for one victim. Its `effort` replaces only the attacks that it lists."""


SIZES = {
    # Clips are attacked four at a time. A sanity check cannot pass on fewer than six, and a muting
    # rate of 0 or 1 cannot count as reproduced on fewer than fourteen.
    "smoke": Sizes(
        snippet_clips=8, detection_clips=8, adaptive_clips=4, calibration_clips=4, timing_clips=4,
        validation_clips=24, breaking_clips=2, threshold_clips=19, breaking_steps=50,
        effort={
            "carlini": {"shrink": 1}, "adaptive": {"steps": 60, "shrink": 1},
            "qin-imperceptible": {"steps": 60, "masking_steps": 30}, "qin-robust": {"steps": 60},
            "universal": {"steps": 20}, "pgd": {"steps": 10}, "mute": {"steps": 220},
        },
    ),
    "quick": Sizes(
        snippet_clips=16, detection_clips=8, adaptive_clips=4, calibration_clips=4, timing_clips=4,
        validation_clips=24, breaking_clips=6, threshold_clips=20, breaking_steps=150,
        effort={
            "carlini": {"steps": 80}, "adaptive": {"steps": 80},
            "qin-imperceptible": {"steps": 60, "masking_steps": 60}, "qin-robust": {"steps": 150},
            "universal": {"steps": 100}, "pgd": {"steps": 20},
        },
    ),
    "desk": Sizes(
        snippet_clips=100, detection_clips=40, adaptive_clips=10, calibration_clips=24,
        timing_clips=40, breaking_clips=9,
        by_victim={
            SMALL: {"snippet_clips": 60},
            WAV2VEC2: {"detection_clips": 12, "adaptive_clips": 3, "calibration_clips": 8},
        },
    ),
    "paper": Sizes(
        snippet_clips=250, detection_clips=100, adaptive_clips=100, calibration_clips=50,
        timing_clips=100, breaking_clips=100, recipe="paper",
        # Algorithm 1's steps, also for the row that has no defense.
        effort={"adaptive": {"steps": 5000, "rate": 10 / 32768}},
    ),
}  # fmt: skip

_TINY = {"victim": "tiny.en"}
_PLAIN = ("carlini", "universal", "qin-i")
# It holds no defense until `--asr-defense` names one.
_NAMED_DEFENSE = Slice("beyond-breaking-points", **_TINY, defense=())

SLICES = {
    "smoke": [
        Slice("whisper-smarter-b11", **_TINY, eps="0.005"),
        Slice("whisper-smarter-b32", **_TINY, defense=("none", "7kHz")),
        Slice("waveguard-s51", **_TINY, attack=("carlini", "universal")),
        Slice("waveguard-t2", **_TINY, attack="carlini", defense="resample"),
        Slice("waveguard-t2", **_TINY, attack="carlini", defense="mel", metric="auc"),
        Slice("waveguard-t4", **_TINY, defense="quantize", eps="500"),
        _NAMED_DEFENSE,
    ],
    "quick": [
        Slice("whisper-smarter-b11", **_TINY, eps=("0.005", "0.02")),
        Slice("whisper-smarter-b12", **_TINY, seconds=("0.4", "0.64")),
        Slice("whisper-smarter-b13", **_TINY, position="0"),
        Slice("whisper-smarter-b21", **_TINY, eps="0.005"),
        Slice("whisper-smarter-b22", **_TINY, seconds="0.4"),
        Slice("whisper-smarter-s5", **_TINY, surrogate="self"),
        Slice("whisper-smarter-b31", **_TINY),
        Slice("whisper-smarter-b32", **_TINY, defense=("none", "5kHz", "7kHz", "7.5kHz")),
        Slice("waveguard-s51", **_TINY, attack=_PLAIN),
        Slice("waveguard-t2", **_TINY, attack=("carlini", "universal")),
        Slice("waveguard-t2", **_TINY, attack="qin-i", metric="auc"),
        Slice("waveguard-t3", **_TINY),
        Slice("waveguard-t3", process="transform"),
        Slice("waveguard-t4", **_TINY, defense=("none", "quantize"), eps="500"),
        Slice("waveguard-t4", **_TINY, defense="mel", eps="1000"),
        Slice("waveguard-t5", **_TINY, model="DeepSpeech"),
        Slice("waveguard-t6", **_TINY, defense="mel", linf="2000"),
        Slice("waveguard-t7", **_TINY, eps="2000"),
        Slice("waveguard-f6", **_TINY, defense="quantize", level=("2", "6", "12")),
        Slice("waveguard-f7", **_TINY, attack="carlini"),
        Slice("waveguard-f10", **_TINY, defense="quantize"),
        Slice("beyond-breaking-points", **_TINY, defense="none", metric="muting"),
        _NAMED_DEFENSE,
        Slice("beyond-detecting-muting", **_TINY, defense=("resample", "mel")),
    ],
    "desk": [
        Slice("whisper-smarter-*", **_TINY),
        Slice("whisper-smarter-b[12]1", victim="small.en", eps="0.005"),
        Slice("whisper-smarter-s5", victim="small.en"),
        Slice("waveguard-*", victim=("tiny.en", "wav2vec2", "stand-ins")),
        Slice("waveguard-t3", process="transform"),
        Slice("beyond-*", victim=("tiny.en", "base.en", "tiny")),
    ],
    "paper": [Slice("*")],
}

MATRIX_ATTACKS = {
    "smoke": ("noise",),
    "quick": ("noise", "pgd"),
    "desk": ("noise", "pgd", "kenansville"),
}
"""The built-in attacks that each scale runs in the matrix. The paper scale runs all of it."""

_HAVE_RECIPES = (
    "mute", "partial-mute", "random-prefix", "carlini", "qin-imperceptible", "qin-robust",
    "universal",
)  # fmt: skip
_JUDGED = ("snippet", "detection", "adaptive", "calibration", "timing", "breaking")


def sizes(scope: Scope, victim: str) -> Sizes:
    scale = SIZES[scope.scale]
    own = dict(scale.by_victim.get(victim, {}))
    own["effort"] = {**scale.effort, **own.get("effort", {})}
    if scope.clips:
        own |= {f"{use}_clips": scope.clips for use in _JUDGED}
    return replace(scale, **own)


def attack_spec(scope: Scope, name: str, victim: str, use: str = "", /, **setting: float) -> str:
    """The one SPEC of an attack at this scale, so that cells with one setting share its work."""
    size = sizes(scope, victim)
    recipe = {"recipe": size.recipe} if name in _HAVE_RECIPES else {}
    parameters = {**setting, **recipe, **size.effort.get(use or name, {})}
    listed = ",".join(f"{key}={value}" for key, value in parameters.items())
    return f"{name}:{listed}" if listed else name
