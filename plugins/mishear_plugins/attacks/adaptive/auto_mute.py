"""The automatic adaptive attack, aiming at silence."""

from typing import ClassVar

from mishear.records import Goal
from mishear_plugins.attacks.adaptive.auto import Auto


class AutoMute(Auto):
    """Find the smallest perturbation that mutes each clip unnoticed, whatever the defense."""

    goal: ClassVar[Goal] = "silence"
