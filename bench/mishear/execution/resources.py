"""What a task runs with: the device, the store and who is told of progress."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from mishear.attacking.checkpoints import Progress
from mishear.audio import Audio
from mishear.cache.keys import product_key
from mishear.cache.store import Store
from mishear.corpus import Report
from mishear.execution.hardware import choose_device, environment
from mishear.records import Environment

if TYPE_CHECKING:
    import torch
    from torch import Tensor


@dataclass
class Resources:
    device_name: str | None = None
    report: Report | None = None
    store: Store = field(default_factory=Store)
    remembers: bool = True
    """False for users' own recordings, and for a replay that must not trust the store."""
    workers: tuple[Environment, str] | None = None
    """A cluster's environment and type of device, which keys and records then describe."""

    @cached_property
    def device(self) -> torch.device:
        return choose_device(self.device_name)

    @property
    def environment(self) -> Environment:
        return self.workers[0] if self.workers else environment(self.device)

    @property
    def device_type(self) -> str:
        return self.workers[1] if self.workers else self.device.type

    @property
    def probed_on(self) -> torch.device | str:
        """The client of a cluster may lack the workers' device."""
        return "cpu" if self.workers else self.device

    def private(self) -> Resources:
        """On this machine, neither reading the store nor writing to it."""
        return replace(self, remembers=False, workers=None)

    def key(self, *parts: object) -> str | None:
        return product_key(self.environment, self.probed_on, *parts) if self.remembers else None

    def installed(self, *plugins: object) -> str | None:
        """A hash of the code, libraries and files behind them, on which machines can agree."""
        return product_key(self.environment, None, *plugins) if self.remembers else None

    def progress(self, label: str, key: str | None) -> Progress:
        return Progress(label, self.report, self.store, key, self.device)

    def tensor(self, audio: Audio) -> Tensor:
        import torch

        return torch.tensor(audio, device=self.device)

    def tell(self, label: str, done: int, total: int) -> None:
        if self.report:
            self.report(label, done, total)
