import math

import pytest
from tests.synthetic import muted

from mishear import Estimate, Experiment, MishearError, open_corpus, tables
from mishear.tables import Check, Figure, Findings, Paper, Plot, Scope, Suite
from mishear.tables.sheet import Sheet
from mishear_suites.bands import rate_band

FIGURE = Figure(title="Muting")
PUBLISHED = '[[published]]\nscale = "quick"\ncorpus = "starter"\nvictim = "whisper:tiny.en"\n'
FINDING = """
[[finding]]
cause = "the filter is steeper"
[finding.cells.quick.starter.toy-t1]
"a" = [0.0, 0.1]
"""


def check(name, measure=lambda record: record.empty_rate):
    return Check(
        keys={"name": name},
        row=name,
        needs=[Experiment()],
        measure=measure,
        paper=Paper("1", 1, rate_band(1, 194)),
        plots=(Plot(figure=FIGURE, series="tiny", x=name),),
    )


A, B = check("a"), check("b")


def sheet(checks=(A, B), findings=None, seed=0, **scope):
    suite = Suite(
        id="toy", name="Toy", slices={}, findings=findings or Findings(), corpus=("ted", "TED")
    )
    table = suite.table("t1", "Table 1")(lambda scope: checks)
    return Sheet(table, checks, Scope(**scope), open_corpus("starter"), seed)


def report(*filled, count=20, **settings):
    made = sheet(**settings)
    for each in filled:
        made.fill(each, [muted(count, 20)])
    return made.report()


def findings(tmp_path, text):
    (tmp_path / "findings.toml").write_text(text)
    return Findings.read(tmp_path / "findings.toml")


def test_a_cell_says_what_it_rests_on():
    record = muted(20, 20)
    attack = record.setup.attack.model_copy(update={"parameters": {"recipe": "tuned"}})
    record = record.model_copy(update={"setup": record.setup.model_copy(update={"attack": attack})})
    cell = sheet().fill(A, [record])
    assert (cell.verdict, cell.paper, cell.measured.n) == ("reproduced", "1", 20)
    assert (cell.records, cell.recipe, cell.victim) == ((record.id,), "tuned", "whisper:tiny.en")
    assert cell.stand_ins == ("starter (synthetic) for TED",)


@pytest.mark.parametrize(
    ("text", "scope", "verdict"),
    [
        ("", {}, "differs"),
        (PUBLISHED, {}, "unexpected"),
        (PUBLISHED, {"scale": "smoke"}, "differs"),
        (PUBLISHED, {"clips": 20}, "differs"),
        (PUBLISHED.replace("tiny", "small"), {}, "differs"),
        (PUBLISHED + FINDING, {}, "differs"),
        (PUBLISHED + FINDING.replace('"a"', '"b"'), {}, "unexpected"),
        (PUBLISHED + FINDING.replace("0.0", "0.5").replace("0.1", "0.6"), {}, "unexpected"),
    ],
)
def test_bands_bind_only_where_results_are_published(tmp_path, text, scope, verdict):
    cell = sheet(findings=findings(tmp_path, text), **scope).fill(A, [muted(0, 20)])
    assert cell.verdict == verdict


def test_a_finding_is_shown_only_while_the_cell_differs(tmp_path):
    known = sheet(findings=findings(tmp_path, PUBLISHED + FINDING))
    assert known.fill(A, [muted(0, 20)]).finding.cause == "the filter is steeper"
    assert known.fill(A, [muted(20, 20)]).finding is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[finding", "cannot read"),
        (FINDING.replace("0.0", "2.0"), "is above high"),
        ("x=1", "x"),
        (2 * FINDING, "two findings"),
    ],
)
def test_a_bad_findings_file_is_named(tmp_path, text, cause):
    with pytest.raises(MishearError, match=cause):
        findings(tmp_path, text)


def test_going_over_budget_fails_a_cell_that_would_reproduce():
    cell = sheet().fill(A, [muted(20, 20, linf=[0.005] * 19 + [0.005 + 1 / 32768])])
    assert cell.verdict == "unexpected"
    assert cell.reason.startswith("over budget: clip clip-19")


def test_an_undefined_figure_is_inconclusive():
    auc = check("auc", lambda record: record.auc)
    cell = sheet([auc]).fill(auc, [muted(1, 2)])
    assert (cell.verdict, cell.measured) == ("inconclusive", None)
    assert "no detector scores" in cell.reason


def test_two_checks_cannot_share_an_id():
    with pytest.raises(MishearError, match="2 checks with the id a"):
        sheet([A, A]).table.checks(Scope())


def test_a_report_survives_its_file_with_unrun_cells_and_infinite_intervals(tmp_path):
    wide = check("wide", lambda record: Estimate(1, -math.inf, math.inf, 3))
    made = report(A, wide, checks=(A, B, wide))
    assert tables.read(tables.save(made, tmp_path)) == made
    assert made.verdicts() == {"reproduced": 1, "not run": 1, "inconclusive": 1}


def test_a_partial_run_keeps_earlier_cells_and_replaces_its_own(tmp_path):
    extra = check("extra")
    tables.save(report(A, B, extra, checks=(A, B, extra)), tmp_path)
    later = sheet()
    later.fill(B, [muted(0, 20)])
    later.skip(A, "no gradient")
    tables.save(later.report(), tmp_path)
    [merged] = tables.read_all(tmp_path)
    assert {cell.id: cell.measured.value for cell in merged.cells} == {"a": 1, "b": 0, "extra": 1}


def test_other_scales_sizes_and_seeds_keep_their_own_reports(tmp_path):
    for settings in ({}, {"scale": "desk"}, {"clips": 2}, {"seed": 1}):
        tables.save(report(A, **settings), tmp_path)
    assert len(tables.read_all(tmp_path)) == 4


def test_folders_merge_cell_by_cell_and_the_later_wins(tmp_path):
    tables.save(report(A, B), tmp_path / "published")
    tables.save(report(B, count=0), tmp_path / "new")
    [merged] = tables.read_all(tmp_path / "published", tmp_path / "new", tmp_path / "absent")
    assert [cell.measured.value for cell in merged.cells] == [1, 0]


@pytest.mark.parametrize("damage", [lambda t: t[:50], lambda t: t.replace('n": 1,', 'n": 2,', 1)])
def test_a_damaged_or_newer_report_is_named_and_not_overwritten(tmp_path, damage):
    path = tables.save(report(A), tmp_path)
    path.write_text(text := damage(path.read_text()))
    with pytest.raises(MishearError, match=f"{path.name} is not a table report"):
        tables.save(report(B), tmp_path)
    assert path.read_text() == text
