"""Times contestants through pytest-benchmark, and reports the ratios between them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, TypeVar

import pytest

import mishear
from mishear.audio import Audio
from mishear.records import Split

Case = TypeVar("Case")
Result = TypeVar("Result")


@dataclass
class Race:
    """One file's benchmarks. A missed target is reported, and only a wrong result fails."""

    corpus: mishear.Corpus
    rehearsal: bool
    """At `--asr-scale smoke`, which shows that the benchmarks run and measures nothing."""
    seconds: dict[str, list[float]] = field(default_factory=dict)
    """Each contestant's time for each case."""
    notes: list[str] = field(default_factory=list)

    def size(self, full: int, rehearsal: int = 1) -> int:
        return rehearsal if self.rehearsal else full

    def clips(self, split: Split, count: int) -> list[Audio]:
        return [clip.load() for clip in self.corpus.split(split, count)]

    def time(
        self, benchmark: Any, name: str, work: Callable[[Case], Result], cases: Sequence[Case]
    ) -> list[Result]:
        if benchmark.disabled:
            pytest.skip("a benchmark needs the machine to itself; run without -n")
        results: list[Result] = []
        waiting = iter(cases)
        benchmark.pedantic(lambda: results.append(work(next(waiting))), rounds=len(cases))
        self.seconds[name] = list(benchmark.stats.stats.data)
        return results

    def count_failures(self, name: str, successes: Sequence[bool]) -> None:
        """Our failures take for ever. A rival's keep their time, which understates its need."""
        if name == "mishear":
            times = zip(self.seconds[name], successes, strict=True)
            self.seconds[name] = [seconds if success else math.inf for seconds, success in times]
        if failures := successes.count(False):
            self.note(f"{name} stopped short of success in {failures} of {len(successes)}")

    def compare(self, ours: str, rival: str, target: float | None = None) -> None:
        """Note how many times sooner we finish, if both have run."""
        if not {ours, rival} <= self.seconds.keys():
            return
        ratio = median(self.seconds[rival]) / median(self.seconds[ours])
        verdict = f" (target {target:.3g}×: {_verdict(ratio >= target)})" if target else ""
        self.note(f"{self._summary(ours)}, {self._summary(rival)}: {ratio:.3g}×{verdict}")

    def note(self, line: str, met: bool | None = None) -> None:
        self.notes.append(line if met is None else f"{line}: {_verdict(met)}")

    def _summary(self, name: str) -> str:
        times = self.seconds[name]
        spread = f" [{min(times):.3g} to {max(times):.3g}, n={len(times)}]" if times[1:] else ""
        return f"{name} {median(times):.3g} s{spread}"


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def with_bf16(target: float) -> float:
    """The targets double where the hardware has bf16."""
    import torch

    return target * (2 if mishear.fast_dtype(torch.device("cpu")) == torch.bfloat16 else 1)


@pytest.fixture(scope="module")
def race(request: pytest.FixtureRequest) -> Iterator[Race]:
    option = request.config.getoption
    corpus = mishear.open_corpus(option("asr_corpus") or "starter")
    race = Race(corpus, option("asr_scale") == "smoke")
    yield race
    capture = request.config.pluginmanager.getplugin("capturemanager")
    with capture.global_and_fixture_disabled():
        print("", *(f"  {note}" for note in race.notes), sep="\n")
