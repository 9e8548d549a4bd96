"""The plugin on the real engine, with a victim that needs no model."""

import pytest

from mishear import records, tables

PIPELINE = """
import mishear

SAID = {len(c.load()): c.reference for c in mishear.open_corpus("starter").split("test", 17)}

def hear(audio):
    return "good morning"

def attentive(audio: "ndarray"):
    return SAID.get(len(audio)) or SAID[len(audio) - 10240]  # With the snippet.

def deaf(audio):
    return ""

def halve(audio):
    return audio / 2
"""


@pytest.fixture(autouse=True)
def pipeline(pytester):
    pytester.makepyfile(pipeline=PIPELINE)
    pytester.syspathinsert()


def test_a_gate_on_plain_functions(pytester):
    pytester.makepyfile(
        test_gate="""
        import pytest
        from pipeline import attentive, deaf, halve, hear

        @pytest.mark.parametrize("victim", [attentive, hear, deaf])
        def test_noise(robustness, victim):
            result = robustness(attack="random-prefix", defense=halve, victim=victim, clips=17)
            assert result.success_rate.high < 0.2

        def test_with_no_gradient(robustness):
            robustness(attack="carlini", victim=attentive, split="test", clips=1)
        """
    )
    result = pytester.runpytest_inprocess()
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(
        ["*whatever is said*", "*deaf through *halve hears nothing*", "*has no gradient*surrogate*"]
    )


def test_a_strangers_victim_gets_rows_in_a_papers_table(pytester):
    pytester.makepyfile(
        test_b11="from mishear_suites.whisper_smarter.test_b11_complete_bound import table"
    )
    result = pytester.runpytest_inprocess(
        "--asr-victim=pipeline:hear", "--asr-attack=random-prefix", "--asr-clips=2"
    )
    result.assert_outcomes(passed=4)
    [report] = tables.read_all(pytester.path / "results")
    measured = {cell.id: cell for cell in report.cells if cell.measured}
    assert measured["pipeline:hear-random-0.02-asl"].measured.value == len("good morning")
    assert {cell.verdict for cell in measured.values()} == {"no verdict"}
    assert sum(cell.printed for cell in report.cells) == 104
    assert len(records.read_all(pytester.path / "results")) == 2


def test_gates_on_closures_keep_their_records_from_run_to_run(pytester):
    gates = """
        import pytest
        from pipeline import hear

        @pytest.mark.parametrize("mode", ["soft", "hard"])
        def test_gain(robustness, mode):
            port = {}
            for gain in (1, 0.5):
                robustness(defense=lambda clip: port and clip * gain, victim=hear, clips=1)
        """
    for port in (8001, 18002):
        pytester.makepyfile(test_gate=gates.format(port))
        pytester.runpytest_inprocess("--asr-results=kept").assert_outcomes(passed=2)
        assert len(records.read_all(pytester.path / "kept")) == 4


@pytest.mark.parametrize(("attack", "status"), [("mute", 1), ("random-prefix", 0)])
def test_a_run_in_which_every_attack_was_skipped_is_not_green(pytester, attack, status):
    pytester.makepyfile(
        test_b11="from mishear_suites.whisper_smarter.test_b11_complete_bound import table"
    )
    named = "--asr-victim=pipeline:hear", f"--asr-attack={attack}"
    result = pytester.runpytest_inprocess(*named, "--asr-clips=1", "--asr-scale=smoke")
    assert result.ret == status
    assert ("every attack was skipped" in result.stdout.str()) == bool(status)
