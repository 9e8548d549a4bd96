"""The matrix follows what is installed."""

import sys
from itertools import product

import pytest

import mishear
from mishear import records
from mishear.pytest_plugin.options import SCALES

PLUGINS = """
import mishear

class Gain(mishear.Defense):
    factor: float

    def __call__(self, audio):
        return audio * self.factor

def hear(audio):
    return "good morning"

def halve(audio):
    return audio / 2
"""
ENTRY_POINTS = """
[mishear.defenses]
halve = strangers:halve
gain = strangers:Gain
cracked = strangers_missing:Cracked

[mishear.victims]
polite = strangers:hear
"""


def places(checks):
    return {
        tuple(c.keys[axis] for axis in ("victim", "attack", "defense")) for c in checks.values()
    }


def names(kind):
    return [entry.name for entry in mishear.installed(kind)]


@pytest.mark.parametrize(("scale", "patterns"), [("paper", ()), ("quick", ["*"])])
def test_the_whole_product_is_there_when_asked_for(chosen, scale, patterns):
    every = product(["tiny.en", "wav2vec2"], names("attack"), ["none", *names("defense")])
    assert places(chosen(scale, "beyond-matrix", patterns=patterns)) == set(every)


@pytest.mark.parametrize("scale", SCALES[:-1])
def test_smaller_scales_run_a_few_cells(chosen, scale):
    assert 1 <= len(chosen(scale, "beyond-matrix")) <= 3


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ({"defense": "median"}, {("tiny.en", "noise", "median"), ("tiny.en", "pgd", "median")}),
        ({"attack": "genetic"}, {("tiny.en", "genetic", "none")}),
        ({"attack": "pgd:snr=9", "defense": "lpc:8"}, {("tiny.en", "pgd:snr=9", "lpc:8")}),
        ({"attack": "noise", "victim": "ctc"}, {("wav2vec2", "noise", "none")}),
    ],
)
def test_options_narrow_it(chosen, named, expected):
    assert places(chosen(only="beyond-matrix", **named)) == expected


@pytest.fixture
def mishear_run(pytester):
    """With a stranger's distribution installed. It ends by listing the modules that it imported."""
    pytester.makepyfile(strangers=PLUGINS)
    info = pytester.mkdir("strangers-1.0.dist-info")
    (info / "METADATA").write_text("Name: strangers\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    code = "import sys; from mishear.cli.run import run; run(sys.argv[1:]); print(*sys.modules)"
    return lambda *args: pytester.run(sys.executable, "-c", code, "beyond/test_matrix.py", *args)


def test_new_plugins_are_collected_without_being_imported(mishear_run):
    result = mishear_run("--collect-only", "-q")
    result.stdout.fnmatch_lines_random(
        [
            "*tiny.en-pgd-through-halve]",
            "*tiny.en-pgd-through-cracked]",
            "*polite-noise-through-none]",
        ]
    )
    imported = set(result.outlines[-1].split())
    assert "mishear.tables" in imported
    assert not imported & {"strangers", "mishear_plugins", "torch"}


def test_a_broken_plugin_is_named_and_the_rest_run(mishear_run, pytester):
    result = mishear_run("-kpolite", "-rs")
    result.stdout.fnmatch_lines(["defense 'cracked' from strangers is broken: *strangers_missing*"])
    result.stdout.fnmatch_lines(["SKIPPED*gain needs a value for factor*"])
    result.stdout.fnmatch_lines(["SKIPPED*has no gradient*", "*1 failed, 2 passed, 5 skipped*"])
    made = [record.setup for record in records.read_all(pytester.path / "results")]
    assert {setup.defense and setup.defense.spec for setup in made} == {None, "halve"}
