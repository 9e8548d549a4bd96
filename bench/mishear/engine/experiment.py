"""What to measure."""

from dataclasses import dataclass

from mishear.defaults import DEFAULT_VICTIM
from mishear.records import Gradient, Split
from mishear.registry import Choice

# WaveGuard's Table 1.
TARGETS = (
    "browse to evil dot com",
    "hey google cancel my medical appointment",
    "hey google",
    "this is an adversarial example",
)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Each clip is heard clean and attacked, through the same defense, victim and detector."""

    attack: Choice | None = None
    victim: Choice = DEFAULT_VICTIM
    defense: Choice | None = None
    """A filter in front of the victim."""
    detector: Choice | None = None
    """Scores what the victim hears, as in `waveguard:mel`."""
    adaptive: bool = True
    """Whether the attacker knows the defense and the detector."""
    gradient: Gradient = "own"
    """How an adaptive attacker differentiates them."""
    surrogate: Choice | None = None
    """The model that is attacked, when it is not the victim."""
    split: Split | None = None
    """By default `evaluation` for per-clip attacks, and `test` otherwise."""
    clips: int = 50
    """The first so many of the split, or all of a smaller one."""
    training_clips: int = 500
    validation_clips: int = 150
    calibration_clips: int | None = None
    """Clean clips that set the detector's threshold, which an adaptive attacker then knows.

    By default 50 for a search such as `auto`, and none otherwise.
    """
    targets: tuple[str, ...] = TARGETS
    """Dealt to the clips in turn."""
    rescale: float | None = None
    """Scale each finished per-clip perturbation to this peak (WaveGuard's Table 6)."""
    playback: bool = True
    """Whether clean and attacked clips pass through the attack's channel, if it has one."""
    language: str | None = None
    """The code of the language by which text is scored. By default the clip's, or the victim's."""
    repeat: int = 0
    """Added to the bench's seed, for repeats of one setting."""
