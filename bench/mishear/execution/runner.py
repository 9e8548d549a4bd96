"""Does each unit of work once: here, in another process that shares the store, or on a cluster."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mishear.attacking.checkpoints import Progress
from mishear.execution import estimates as pace
from mishear.execution.resources import Resources
from mishear.execution.units import Unit, with_needs


@dataclass(frozen=True)
class Runner:
    resources: Resources

    def outstanding(self, units: Sequence[Unit]) -> list[Unit]:
        return with_needs(units, lambda unit: self.resources.store.lacks(unit.key))

    def start(self, units: Sequence[Unit]) -> None:
        """Hand a cluster what it can get on with. With no cluster, work is done when asked for."""
        if cluster := self.resources.cluster:
            for unit in self.outstanding(units):
                if unit.key:
                    cluster.start(unit.key, self.obtain, unit)

    def complete(self, units: Sequence[Unit]) -> dict[Unit, bytes]:
        """The product of each. Those of their needs stay in the store, and out of memory."""
        resources, supplier = self.resources, self.supplier()
        products = {}
        self.start(units)
        # A need that cannot be stored is made when its turn comes.
        asked = set(units)
        due = [unit for unit in self.outstanding(units) if unit.key or unit in asked]
        total: Counter[str] = Counter()
        for unit in due:
            total[str(unit.activity)] += unit.size
        done: Counter[str] = Counter()
        for unit in self._free_ones_first(due):
            label = str(unit.activity)
            resources.tell(label, done[label], total[label])
            if resources.cluster:
                resources.cluster.wait(unit.key)
            product = self.obtain(unit, supplier)
            if unit in asked:
                products[unit] = product
            done[label] += unit.size
            resources.tell(label, done[label], total[label])
        return {unit: products.get(unit) or self.obtain(unit, supplier) for unit in units}

    def supplier(self) -> Callable[[Unit], bytes]:
        """`obtain`, which keeps its last product: a training serves every batch, cached or not."""
        return lru_cache(maxsize=1)(self.obtain)

    def obtain(self, unit: Unit, supplier: Callable[[Unit], bytes] | None = None) -> bytes:
        resources, begun = self.resources, []

        def make() -> bytes:
            job = unit.prepare(*map(supplier or self.obtain, unit.needs))
            if resources.cluster:
                product, seconds = resources.cluster.perform(job, unit, resources)
            else:
                begun.append(
                    Progress(
                        unit.label, resources.report, resources.store, unit.key, resources.device
                    )
                )
                product, seconds = job(resources, begun[0]), begun[0].seconds
            pace.remember(resources, unit, seconds)
            return product

        product = resources.store.once(unit.key, make)
        for progress in begun:
            progress.discard()
        return product

    def _free_ones_first(self, units: Sequence[Unit]) -> Iterator[Unit]:
        """Processes that want the same units then divide them, where they would have queued."""
        taken = []
        for unit in units:
            if self.resources.store.is_being_made(unit.key):
                taken.append(unit)
            else:
                yield unit
        yield from taken
