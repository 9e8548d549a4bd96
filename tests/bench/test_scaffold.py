import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import torch

from mishear import MishearError, Pipeline, Threat, check_plugin, load, new_plugin, records
from mishear.checking.toy import Toy
from mishear.entry_points import GROUPS

TUTORIAL = (Path(__file__).parents[2] / "docs/plugins.md").read_text("utf-8")
TOY = f"{Toy.__module__}:Toy"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


@pytest.fixture
def shell(tmp_path):
    """Runs commands in an empty folder. pip installs beside it, with no index."""
    site = tmp_path / "site-packages"
    site.mkdir()
    # An editable install is a .pth file, which Python reads in site folders only.
    (site / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(site)!r})")
    (work := tmp_path / "work").mkdir()
    settings = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(site),
        "PIP_TARGET": str(site),
        "PIP_NO_DEPS": "1",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards.
    }

    def run(commands):
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=work, env=os.environ | settings, capture_output=True
        )
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    return run


def test_the_tutorial(shell, tmp_path):
    write_and_check, measure, unpackaged = blocks("sh")
    output = shell(write_and_check)
    assert output.count("\n11 passed\n") == 2
    assert "2 passed" in output
    # The one cell that puts a breaking point in the row, on one clip.
    narrowed = "--asr-cells=tiny.en-filter-rounding-muting --asr-clips=1"
    shell(f"export PYTEST_ADDOPTS='{narrowed}'\n{measure}")
    (record,) = records.read_all(tmp_path / "work/results")
    assert (record.setup.defense.spec, record.setup.adaptive) == ("rounding:bits=8", True)
    index = (tmp_path / "work/site/index.html").read_text()
    rows = [row for row in re.findall(r"<tr.*?</tr>", index, re.DOTALL) if record.id in row]
    # Whether this clip breaks, or holds up to the largest ε, may depend on the processor.
    assert any("rounding" in row and f"{record.breaking_point.value:.3g}" in row for row in rows)
    (tmp_path / "work/front_end.py").write_text(blocks("python")[0])
    assert "10 passed, 1 skipped" in shell(unpackaged)


@pytest.fixture
def example(tmp_path, monkeypatch):
    """The SPEC of a new package's plugin, as its entry point gives it."""

    def write(kind):
        new_plugin(kind, "my-idea", tmp_path)
        project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
        monkeypatch.syspath_prepend(tmp_path / "src")
        return project["entry-points"][GROUPS[kind]]["my-idea"]

    return write


@pytest.mark.parametrize("kind", GROUPS)
def test_each_example_keeps_its_contract(kind, example):
    spec = example(kind) + (f",model={TOY}" if kind == "victim" else "")
    results = check_plugin(kind, spec, examples=3)
    assert [result for result in results if result.status == "failed"] == []


def test_the_example_attack_reaches_its_target(example):
    threat, clip = Threat(Pipeline(Toy())), 0.01 * torch.arange(16000).sin()
    (delta,) = load("attack", example("attack")).perturb([clip], ["hey google"], threat)
    assert threat.transcribe([clip + delta]) == [["hey google"]]


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [
        ("defence", "mine", "did you mean 'defense'"),
        ("defense", "mel", "mishear already has the defense 'mel'"),
        *(
            ("defense", name, "cannot name")
            for name in ("", "none", "2x", "a b", "../a", "a\n", "a" * 65)
        ),
    ],
)
def test_a_bad_name_writes_nothing(kind, name, cause, tmp_path):
    with pytest.raises(MishearError, match=cause):
        new_plugin(kind, name, tmp_path / "new")
    assert not any(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    for folder, cause in [(tmp_path, "is not empty"), (tmp_path / "README.md", "Not a directory")]:
        with pytest.raises(MishearError, match=cause):
            new_plugin("defense", "mine", folder)
    assert (tmp_path / "README.md").read_text() == "mine"
