"""The manual's tables of results follow from the records."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from tests.pretend import made_up
from tests.synthetic import component, searched

from mishear import MishearError, records, tables
from mishear.tables import Finding, Scope
from mishear.tables.sheet import Sheet
from mishear_suites.listing import all_tables

script = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "scripts/write_results.py"))
# No published finding bears on this label.
CORPUS = SimpleNamespace(name="librispeech", label="made-up", synthetic=False)


def test_the_manual_is_up_to_date():
    assert not list(script.stale_pages()), "run `python scripts/write_results.py`"


def publish(folder, id, *cells, corpus=CORPUS, clips=None):
    """Fills some cells of a table, with attacks that always work."""
    table, scope = all_tables()[id], Scope("desk", clips=clips)
    checks = {check.id: check for check in table.checks(scope)}
    sheet = Sheet(table, list(checks.values()), scope, corpus, 0)
    for check in map(checks.get, cells):
        sheet.fill(check, [made_up(need, clips or 50) for need in check.needs])
    return tables.save(sheet.report(), folder)


def rows(name, folder):
    lines = script.TABLES[name](script.Results.read(folder)).splitlines()[2:]
    return [[cell.strip() for cell in line[1:-1].split(" | ")] for line in lines]


def test_a_part_of_a_table_is_counted_and_the_rest_is_not_run(tmp_path):
    ran = [f"tiny.en-complete-{eps}-empty" for eps in ("0.005", "0.00125", "0.000625")]
    report = tables.read(publish(tmp_path, "whisper-smarter-b11", *ran))
    counts = ["1", "0", "2", "0", "0", str(len(report.cells) - 3)]
    row, total = rows("verdicts", tmp_path)
    assert (row[1:], total[3:]) == (["made-up, desk scale", "50", *counts], counts)

    left = dict(rows("not-run", tmp_path))
    tiny = sum(cell.victim == "whisper:tiny.en" for cell in report.cells)
    assert f"{tiny - 3} of {tiny} on whisper:tiny.en" in left.pop(row[0])
    assert set(left.values()) == {"all"}

    muted = {row[2]: row[3:] for row in rows("muting", tmp_path)}
    assert len(muted) == 3
    assert muted["tiny.en, complete, ε = 0.00125"] == ["50", "1.00 [0.93, 1.00] (paper: 0.041)"]


@pytest.mark.parametrize(
    ("clips", "cells", "shown"), [(60, 2, ["60"]), (40, 2, ["50"]), (60, 1, ["50", "60"])]
)
def test_a_run_is_left_out_where_another_has_all_of_it_on_more_clips(tmp_path, clips, cells, shown):
    ran = [f"tiny.en-complete-{eps}-empty" for eps in ("0.005", "0.02")]
    publish(tmp_path, "whisper-smarter-b11", *ran)
    publish(tmp_path, "whisper-smarter-b11", *ran[:cells], clips=clips)
    assert [row[2] for row in rows("verdicts", tmp_path)[:-1]] == shown


def test_a_larger_run_does_not_hide_an_unexpected_cell(tmp_path):
    small, large = (
        tables.read(publish(tmp_path, "waveguard-s51", "tiny.en-carlini-success", clips=clips))
        for clips in (None, 60)
    )
    cells = tuple(cell.model_copy(update={"verdict": "unexpected"}) for cell in small.cells)
    assert script.outgrows(large, small)
    assert not script.outgrows(large, small.model_copy(update={"cells": cells}))


def test_findings_are_grouped_by_cause_which_stays_text(tmp_path):
    ran = [f"tiny.en-complete-{eps}-empty" for eps in ("0.0025", "0.00125", "0.000625")]
    report = tables.read(path := publish(tmp_path, "whisper-smarter-b11", *ran))
    known = {"verdict": "differs", "finding": Finding(low=0, high=1, cause="a | b\n<i>")}
    changes = dict(
        zip(ran, [{"verdict": "unexpected", "finding": None}, known, known], strict=True)
    )
    cells = [cell.model_copy(update=changes.get(cell.id)) for cell in report.cells]
    path.unlink()
    tables.save(report.model_copy(update={"cells": tuple(cells)}), tmp_path)
    found = {
        row[-1]: (row[2].endswith("and 1 more"), row[-2]) for row in rows("findings", tmp_path)
    }
    assert found == {
        r"a \| b \<i>": (True, "differs"),
        "No finding explains it.": (False, "unexpected"),
    }


def test_each_headline_finds_its_cells_and_names_the_gaps(tmp_path):
    publish(tmp_path, "waveguard-s51", "tiny.en-carlini-success")
    publish(tmp_path, "waveguard-t2", "tiny.en-carlini-mel-auc")
    ((*place, _, success, mel, lpc),) = rows("targeted", tmp_path)
    assert place == ["made-up, desk scale", "whisper:tiny.en", "Carlini"]
    assert (success[:4], mel[:4], lpc) == ("1.00", "1.00", "not run")
    for column in (*script.MUTING, *script.TARGETED, *script.ADAPTIVE):
        checks = all_tables()[column.table].checks(Scope("desk"))
        assert any(script.fnmatchcase(check.id, column.pattern) for check in checks), column


def test_synthetic_speech_is_left_out(tmp_path):
    starter = SimpleNamespace(name="starter", label="starter", synthetic=True)
    publish(tmp_path, "waveguard-s51", "tiny.en-carlini-success", corpus=starter)
    records.save(searched([0.01] * 6, synthetic=True), tmp_path)
    assert script.Results.read(tmp_path) == script.Results([], [])


def test_breaking_points_are_the_leaderboards_with_their_warnings(tmp_path):
    search = searched([0.004] * 6, defense="lpc")
    setup = search.setup.model_copy(update={"attack": component("carlini")})
    found = searched([0.003] * 6, defense="lpc").rows
    fixed = tuple(row.model_copy(update={"search": None}) for row in found)
    for record in [
        searched([0.001] * 6),
        searched([0.002] * 6, attack="auto-mute", goal="silence"),
        searched([0.005] * 6, attack="auto-mute", goal="silence", defense="lpc"),
        searched([None] * 6, defense="mel", zero_gradient=True),
        search,
        search.model_copy(update={"setup": setup, "rows": fixed}),
    ]:
        records.save(record, tmp_path)
    bare, lpc, mel = (row[3:] for row in rows("breaking-points", tmp_path))
    assert [*bare[:2], bare[2][:7], bare[3][:7]] == ["No defense", "6", "0.00100", "0.00200"]
    assert lpc[2].startswith("0.003") and lpc[2].endswith("(carlini, at a fixed budget)")
    assert mel[:4] == ["mel", "6", "held up to 0.125", "not run"]
    assert "gradient is missing or zero" in mel[4] and not bare[4]


def test_a_papers_figure_stands_only_beside_its_own_experiment(tmp_path):
    publish(tmp_path, "whisper-smarter-b32", "tiny.en-complete-7kHz-attacked-empty")
    publish(tmp_path, "beyond-adaptive-muting", "tiny.en-complete-7kHz-adaptive-empty")
    plain, adaptive = (row[-1] for row in rows("muting", tmp_path))
    assert plain.endswith("(paper: 0.35)") and adaptive == "1.00 [0.93, 1.00]"


def test_only_marked_text_is_rewritten():
    nothing = script.Results([], [])
    page = "a\n<!-- results: muting -->\n{}<!-- end -->\nb"
    assert script.rewritten(page.format("old"), nothing) == page.format(
        "\nNothing is published.\n\n"
    )
    for wrong in (page.replace("muting", "mutiny"), f"<!-- results: muting -->\n{page}"):
        with pytest.raises(MishearError):
            script.rewritten(wrong, nothing)
