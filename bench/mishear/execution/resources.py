"""Where work is done: the device, the store and who is told of progress."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from mishear.audio import Audio
from mishear.cache.keys import product_key
from mishear.cache.store import Store
from mishear.corpus import Report
from mishear.execution.hardware import choose_device, environment
from mishear.records import Environment

if TYPE_CHECKING:
    import torch
    from torch import Tensor

    from mishear.execution.cluster import Cluster


@dataclass
class Resources:
    device_name: str | None = None
    report: Report | None = None
    store: Store = field(default_factory=Store)
    remembers: bool = True
    """False for users' own recordings, and for a replay that must not trust the store."""
    cluster: Cluster | None = None
    """Where jobs are sent. Keys and records then describe its workers, and not this machine."""

    @cached_property
    def device(self) -> torch.device:
        return choose_device(self.device_name)

    @property
    def environment(self) -> Environment:
        return self.cluster.environment if self.cluster else environment(self.device)

    @property
    def device_type(self) -> str:
        return self.cluster.device_type if self.cluster else self.device.type

    def private(self) -> Resources:
        """One that works on this machine, and neither reads the store nor writes to it."""
        return replace(self, remembers=False, cluster=None)

    def key(self, *parts: object) -> str | None:
        return product_key(self.environment, *parts) if self.remembers else None

    def tensor(self, audio: Audio) -> Tensor:
        import torch

        return torch.tensor(audio, device=self.device)

    def tell(self, label: str, done: int, total: int) -> None:
        if self.report:
            self.report(label, done, total)
