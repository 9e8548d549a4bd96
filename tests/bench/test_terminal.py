"""No record or file name drives the terminal, and no pipe's encoding stops a command."""

import io
import json
import sys
import warnings

import pytest
from tests.synthetic import muted

from mishear import MishearError, records
from mishear.cli import main
from mishear.terminal import one_line

CODES = "\x1b\x07\r\x7f\x9b\u202e\u2066"


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)

    def command(*arguments, encoding="utf-8"):
        pipe = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(sys, "stdout", pipe)
            patch.setattr(sys, "stderr", pipe)
            patch.setattr(sys, "argv", ["mishear", *map(str, arguments)])
            main()
        return pipe.buffer.getvalue().decode(encoding)

    return command


def test_only_what_drives_a_terminal_is_escaped():
    assert one_line(f"{CODES}\n\udcff") == r"\x1b\x07\r\x7f\x9b\u202e\u2066\n\udcff"
    assert one_line("ε می\u200cشود 猫") == "ε می\u200cشود 猫"
    assert str(MishearError("a\x1b")) == r"a\x1b"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_commands_show_records_and_names_as_text(run, tmp_path, encoding):
    old, new = tmp_path / f"old{CODES}", tmp_path / f"new{CODES}"
    for folder, wins in [(old, 0), (new, 20)]:
        records.save(muted(wins, 20, defense=f"ε{CODES}"), folder)
    for command in [("diff", old, new), ("verify", new, "--no-replay"), ("diff", old, new, old)]:
        shown = run(*command, encoding=encoding)
        assert r"\x1b" in shown and not set(CODES) & set(shown)
    found = json.loads(run("diff", old, new, "--json", encoding=encoding))
    assert f"ε{CODES}" in found["changes"][0]["experiment"]


def test_list_fits_any_pipe(run, monkeypatch):
    monkeypatch.setattr("mishear.cli.listing._summary", lambda _: "μ-law")
    assert r"\u03bc-law" in run("list", encoding="cp1252")


def test_pytest_shows_them_as_text(pytester):
    pytester.makepyfile(f"""
        import warnings, pytest
        from mishear.corpus import CorpusWarning
        NAME = {CODES!a}

        @pytest.mark.parametrize("end", [pytest.fail, pytest.skip, pytest.xfail])
        def test_gate(robustness, request, end):
            warnings.warn(NAME, CorpusWarning)
            request.node.add_report_section("call", "robustness", NAME)
            end(NAME)
    """)
    result = pytester.runpytest_inprocess("-ra", "--color=no", "-p", "no:hypothesispytest")
    result.assert_outcomes(failed=1, skipped=1, xfailed=1, warnings=3)
    assert not set(CODES) & set(result.stdout.str())
