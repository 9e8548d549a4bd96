import pytest
from tests import pretend

from mishear import records

GATE = """
def test_gate(robustness):
    result = robustness({arguments})
    assert result.empty_rate.high < 0.2
"""


@pytest.fixture
def gate(pytester, run):
    def check(arguments, *options):
        pytester.makepyfile(test_gate=GATE.format(arguments=arguments))
        return run(*options)

    return check


def test_a_failure_shows_n_the_corpus_and_the_worst_clips(gate):
    result = gate('attack="mute:eps=0.005", defense="lowpass"')
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        [
            "E * assert 1.0 < 0.2",
            "n = 50, from the test split of made-up",
            "*empty_rate: 1.00 *",
            "Worst clips:",
            "  clip-0: 'the quick brown fox*' -> ''",
        ]
    )


def test_a_pass_is_quiet_and_leaves_no_files(gate, pytester):
    result = gate('attack="mute", defense="lowpass", adaptive=False')
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*Worst clips*")
    assert not (pytester.path / "results").exists()


def test_fifty_clips_and_an_adaptive_attacker_at_any_scale(gate, pytester):
    gate('attack="mute", defense="mel"', "--asr-scale=smoke", "--asr-clips=2", "--asr-results=kept")
    [(_, experiment)] = pretend.Bench.runs
    assert (experiment.clips, experiment.adaptive) == (50, True)
    assert [record.n for record in records.read_all(pytester.path / "kept")] == [50]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('attack="mute", victim="opaque"', "the model has no gradient"),
        ('attack="mute", defence="mel"', "unknown argument * 'defence'; did you mean 'defense'?"),
        ('attack="mute", corpus="no/such/folder"', "*no/such/folder*"),
    ],
)
def test_a_gate_that_cannot_run_fails_in_one_line(gate, arguments, message):
    result = gate(arguments)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*_ test_gate _*", message, "*= short test*"], consecutive=True)


def test_a_figure_that_the_record_lacks_points_at_the_gate(pytester, run):
    pytester.makepyfile(test_gate=GATE.format(arguments='"mute"').replace("empty_rate", "auc"))
    result = run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([">*assert result.auc*", "E *the record has no detector scores"])
    result.stdout.no_fnmatch_line("*mishear/*.py:*")
