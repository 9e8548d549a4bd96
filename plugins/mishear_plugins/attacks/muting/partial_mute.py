"""Partial suppression, from Whisper Smarter, not Harder."""

from pydantic import Field

from mishear_plugins.attacks.muting.mute import Mute


class PartialMute(Mute):
    """Learn one snippet that makes the victim stop within its first few tokens."""

    tokens: int = Field(5, ge=1, le=100)
    """The paper's δ, which it leaves unstated. Its code has 5."""

    @property
    def allowance(self) -> int:
        return self.tokens
