"""One table in one run: turns records into cells, and cells into the table's report."""

from collections.abc import Sequence
from typing import Any

from mishear.corpus import Corpus
from mishear.metrics import Estimate, Undefined
from mishear.records import Record
from mishear.tables.checks import Check
from mishear.tables.report import CellReport, TableReport
from mishear.tables.scope import Scope
from mishear.tables.suite import Table
from mishear.tables.verdicts import decide, decide_sanity

Result = Record | Sequence[float]
"""The record of an experiment, or the seconds of a timing."""


class Sheet:
    """The cells of one table, filled as a run measures them."""

    def __init__(
        self, table: Table, checks: Sequence[Check], scope: Scope, corpus: Corpus, seed: int
    ) -> None:
        self.table, self.scope, self.corpus, self.seed = table, scope, corpus, seed
        self.cells = {check.id: self._blank(check) for check in checks}

    def report(self) -> TableReport:
        return TableReport(
            id=self.table.id,
            suite=self.table.suite.name,
            title=self.table.title,
            scale=self.scope.scale,
            clips=self.scope.clips,
            corpus=self.corpus.label,
            synthetic=self.corpus.synthetic,
            seed=self.seed,
            cells=tuple(self.cells.values()),
        )

    def fill(self, check: Check, results: Sequence[Result]) -> CellReport:
        """Measure a check, given the result of each of its needs."""
        records = [result for result in results if isinstance(result, Record)]
        attacks = [record.setup.attack for record in records if record.setup.attack]
        recipes = {str(a.parameters["recipe"]) for a in attacks if "recipe" in a.parameters}
        if breach := next(filter(None, map(_breach, records)), None):
            outcome: dict[str, Any] = {"verdict": "unexpected", "reason": breach}
        else:
            outcome = self._outcome(check, results)
        behind = {record.id: record.outcome for record in records}
        outcome |= {"records": tuple(behind), "outcomes": tuple(behind.values())}
        return self._write(check, recipe=", ".join(sorted(recipes)), **outcome)

    def keep(self, check: Check, measured: Estimate) -> CellReport:
        """Give a fresh verdict on a figure that an earlier run measured."""
        outcome = {"verdict": "no verdict", "reason": check.note, "measured": measured}
        return self._write(check, **outcome | self._verdict(check, measured))

    def skip(self, check: Check, reason: str) -> CellReport:
        return self._write(check, reason=reason)

    def _write(self, check: Check, **outcome: Any) -> CellReport:
        self.cells[check.id] = self._blank(check).model_copy(update=outcome)
        return self.cells[check.id]

    def _outcome(self, check: Check, results: Sequence[Result]) -> dict[str, Any]:
        outcome: dict[str, Any] = {"verdict": "no verdict", "reason": check.note}
        if check.measure is None:
            return outcome
        banded = check.limits or (check.paper and check.paper.band)
        if check.remark:
            outcome["remark"] = check.remark(*results)
        try:
            outcome["measured"] = compared = check.measure(*results)
            if check.curve:
                outcome["curve"] = tuple(check.curve(*results))
            if check.effect and banded:
                outcome["effect"] = compared = check.effect(*results)
        except Undefined as reason:
            verdict = "inconclusive" if banded else "no verdict"
            return outcome | {"verdict": verdict, "reason": str(reason)}
        return outcome | self._verdict(check, compared)

    def _verdict(self, check: Check, compared: Estimate) -> dict[str, Any]:
        if check.limits:
            verdict, reason = decide_sanity(compared, *check.limits)
            return {"verdict": verdict, "reason": reason}
        if not (check.paper and check.paper.band):
            return {}
        findings, scale, corpus = self.table.suite.findings, self.scope.scale, self.corpus.label
        finding = findings.of(self.table.id, check.id, scale, corpus)
        published = findings.bind(scale, corpus, check.subject("victim") or "")
        verdict, reason = decide(
            compared,
            check.paper.band,
            binding=published and self.scope.clips is None,
            finding=finding,
            higher_is_stronger=check.higher_is_stronger,
        )
        shown = finding if verdict in ("differs", "unexpected") else None
        return {"verdict": verdict, "reason": reason, "finding": shown}

    def _blank(self, check: Check) -> CellReport:
        paper, stand_ins = check.paper, check.stand_ins
        if paper and (theirs := self.table.suite.corpus) and self.corpus.name != theirs[0]:
            ours = f"{self.corpus.label}{' (synthetic)' if self.corpus.synthetic else ''}"
            stand_ins += (f"{ours} for {theirs[1]}",)
        return CellReport(
            id=check.id,
            role=check.role,
            printed=bool(paper and paper.printed),
            section=check.section,
            row=check.row,
            column=check.column,
            paper=paper.text if paper else None,
            paper_value=paper.value if paper else None,
            band=paper.band if paper else None,
            erratum=paper.erratum if paper else "",
            stand_ins=stand_ins,
            victim=check.subject("victim") or "",
            plots=check.plots,
        )


def _breach(record: Record) -> str | None:
    """Every check also fails when a record behind it went over its budget."""
    setup = record.setup
    for row in record.rows:
        if setup.eps and row.distortion and not setup.allows(row.distortion.linf):
            return (
                f"over budget: clip {row.id} was moved by {row.distortion.linf:.6g}, "
                f"and {setup} allows {setup.rescale or setup.eps:.6g}"
            )
    return None
