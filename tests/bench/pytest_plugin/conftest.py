from pathlib import Path

import pytest
from tests import pretend

TOY = """
from mishear import Experiment
from mishear.tables import *
from mishear_suites.bands import rate_band

TINY = "whisper:tiny.en"
SUITE = Suite(
    id="toy",
    name="Toy",
    slices={"quick": [Slice("toy-t1", size="small")], "paper": [Slice("*")]},
    findings=Findings(published=[{"scale": "paper", "corpus": "starter", "victim": TINY}]),
)

@SUITE.table("t1", "Table 1")
def table(scope):
    for name, size, clips, printed, victim in CELLS:
        yield Check(
            keys={"name": name, "size": size},
            row=name,
            needs=[Experiment(attack="mute", victim=victim, clips=scope.clips or clips)],
            measure=lambda record: record.empty_rate,
            paper=Paper(printed, float(printed), rate_band(float(printed), 200)),
        )

CELLS = [
    ("agrees", "small", 50, "1.0", TINY),
    ("few", "small", 4, "1.0", TINY),
    ("off", "small", 50, "0.1", TINY),
    ("big", "large", 250, "1.0", TINY),
]
"""


@pytest.fixture
def toy(pytester):
    """Writes a one-table suite, with any more cells."""

    def write(*cells):
        pytester.makepyfile(test_toy=f"{TOY}\nCELLS += {list(cells)!r}\n")

    write()
    return write


@pytest.fixture
def run(pytester, monkeypatch):
    """Runs pytest on a bench that makes up its records."""
    monkeypatch.setenv("PYTHONPATH", str(Path(pretend.__file__).parents[1]))
    monkeypatch.setattr(pretend.Bench, "runs", [])

    def pytest_with(*args, apart=False):
        runner = pytester.runpytest_subprocess if apart else pytester.runpytest_inprocess
        return runner("-p", "tests.pretend", "-p", "no:hypothesispytest", *args)

    return pytest_with
