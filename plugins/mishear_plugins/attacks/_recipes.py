"""What the papers' gradient attacks share."""

from typing import Literal

from mishear.audio import FULL_SCALE

Recipe = Literal["tuned", "paper"]
"""`paper` is the authors' optimiser and step counts on the exact model; `tuned` is ours."""

UNIT = 1 / FULL_SCALE
"""One step of 16-bit audio, in which WaveGuard's attacks state their sizes."""

PAPER_CHECK_EVERY = 10
"""The steps between the authors' transcriptions."""
