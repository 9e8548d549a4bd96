"""Checks one plugin against the contract of its kind."""

from collections.abc import Iterator
from typing import Any

from hypothesis import strategies as st

from mishear.checking import attacks, corpora, defenses, detectors, victims
from mishear.checking.rules import Rule, RuleResult, require
from mishear.checking.toy import Toy
from mishear.contracts.plugin import Plugin
from mishear.corpus import open_corpus
from mishear.entry_points import Kind, as_kind
from mishear.errors import MishearError, Unsupported
from mishear.registry import Choice, load

# For each rule. Victims and attacks get few, since each may run a model.
_EXAMPLES: dict[Kind, int] = {"attack": 6, "defense": 25, "detector": 15, "victim": 3, "corpus": 25}


def check_plugin(
    kind: str, spec: Choice, victim: Choice | None = None, examples: int | None = None
) -> list[RuleResult]:
    """A result for each rule. An attack is run for a few steps on `victim`, by default a toy."""
    return list(results(kind, spec, victim, examples))


def results(kind: str, spec: Any, victim: Any, examples: int | None) -> Iterator[RuleResult]:
    kind = as_kind(kind)
    if examples is not None and examples < 1:
        raise MishearError(f"a rule needs at least one example, not {examples}")
    if victim is not None and kind != "attack":
        raise MishearError("only an attack is checked against a victim")
    plugin: Any = open_corpus(spec) if kind == "corpus" else load(kind, spec)
    if kind == "attack":
        first, *others = attacks.rules(plugin, load("victim", Toy if victim is None else victim))
    else:
        contracts = {"defense": defenses, "detector": detectors, "victim": victims}
        first, *others = contracts.get(kind, corpora).rules(plugin)
    runs = first.test(1)
    if runs.status == "skipped":
        raise Unsupported(f"{plugin} cannot be checked: {runs.cause}")
    yield runs
    for rule in [*others, _spec_rule(plugin, named=isinstance(spec, str))]:
        works = runs.status == "passed"
        yield rule.test(examples or _EXAMPLES[kind]) if works else rule.skipped("it does not run")


def _spec_rule(plugin: Plugin, named: bool) -> Rule:
    def survives(_: None) -> None:
        plugin.model_dump(mode="json")
        if not named:
            raise Unsupported("it was not given by a SPEC")
        again = load(plugin.kind, plugin.spec)
        require(again == plugin, f"{plugin.spec} gives another plugin")
        require(again.fingerprint() == plugin.fingerprint(), "its fingerprint varies")

    return Rule("spec", "a record's SPEC gives the same plugin again", st.none(), survives)
