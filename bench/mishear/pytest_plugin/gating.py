"""The `robustness` fixture, with which users test their own pipeline."""

import warnings
from itertools import count
from pathlib import Path
from typing import Any

import pytest

from mishear import records
from mishear.contracts.naming import named_after
from mishear.corpus import Corpus
from mishear.engine.experiment import Experiment
from mishear.errors import MishearError, unknown_name
from mishear.metrics import headline, unconverged
from mishear.pytest_plugin.session import Session
from mishear.records import Record, Row
from mishear.registry import Choice

WORST_CLIPS = 5


class Robustness:
    def __init__(self, session: Session, item: pytest.Item) -> None:
        self._session, self._item = session, item
        self._calls = count()

    def __call__(
        self,
        attack: Choice | None = None,
        *,
        corpus: str | Path | Corpus | None = None,
        **setup: Any,
    ) -> Record:
        """Run one experiment. `setup` takes any field of `mishear.Experiment`."""
        __tracebackhide__ = True
        session = self._session
        try:
            if unknown := setup.keys() - Experiment.__dataclass_fields__:
                known = ["corpus", *Experiment.__dataclass_fields__]
                raise unknown_name("argument of robustness", min(unknown), known)
            with (
                session.progress.showing(),
                named_after(f"{self._item.nodeid} {next(self._calls)}"),
            ):
                bench = session.gate_bench if corpus is None else session.bench_on(corpus)
                record = bench.run(Experiment(attack=attack, **setup), strict=True)
            if session.option.asr_results:
                records.save(record, session.results)
        except MishearError as error:
            # Unsupported too: a gate that skips would let anything through.
            cause = str(error)
        else:
            self._item.add_report_section("call", "robustness", describe(record))
            if doubt := unconverged(record):
                warnings.warn(f"{doubt}, so it may understate the risk", stacklevel=2)
            return record
        pytest.fail(cause, pytrace=False)


def describe(record: Record) -> str:
    """What pytest shows under a failed test."""
    setup = record.setup
    corpus = f"{setup.corpus}{' (synthetic speech)' if setup.synthetic else ''}"
    lines = [str(setup), f"n = {record.n}, from the {setup.split} split of {corpus}"]
    lines += [f"  {name}: {figure}" for name, figure in headline(record).items()]
    lines += ["Worst clips:", *map(_clip, record.worst(WORST_CLIPS))]
    return "\n".join(lines)


def _clip(row: Row) -> str:
    attacked = f" -> {_quoted(row.attacked.text)}" if row.attacked else ""
    return f"  {row.id}: {_quoted(row.clean.text)}{attacked}"


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")
