"""The same jobs through the API, the CLI and pytest, each in a new process with an empty store."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from mishear import SAMPLE_RATE
from mishear.audio import Audio, write
from mishear_suites.scales import SMALL, TINY
from mishear_suites.speed.race import Race, race  # noqa: F401

pytestmark = pytest.mark.benchmark(group="interfaces")

ATTACK, TARGET = "carlini:steps=4,shrink=1", "hey google"
"""So few steps that the interfaces do about equal work."""
MISSED = 3
"""The exit status of `mishear attack` when it does not reach its target."""
EXPERIMENTS: dict[str, dict[str, object]] = {
    "transcribe": {},
    "detect": {"detector": "waveguard"},
    "attack": {"attack": ATTACK, "targets": (TARGET,)},
}
CORPUS = "folder:clips,test_share=1"


def api(job: str, victim: str, files: list[str]) -> list[list[str]]:
    fields = {**EXPERIMENTS[job], "victim": victim}
    count = {
        "transcribe": f"len(mishear.transcribe({victim!r}, {files}))",
        "detect": f"len(mishear.Guard('waveguard', {victim!r}, threshold=0.5).decide({files}))",
        "attack": f"mishear.Bench({CORPUS!r}).run(mishear.Experiment(**{fields})).n",
    }[job]
    return [["-c", f"import mishear; print('clips:', {count})"]]


def cli(job: str, victim: str, files: list[str]) -> list[list[str]]:
    calls = {
        "transcribe": [files],
        "detect": [[*files, "--detector", "waveguard", "--threshold", "0.5"]],
        "attack": [[ATTACK, file, "--target", TARGET, "-o", Path(file).name] for file in files],
    }[job]
    return [["-m", "mishear", job, *call, "--victim", victim, "--json"] for call in calls]


def gate(job: str, victim: str, files: list[str]) -> list[list[str]]:
    fields = {**EXPERIMENTS[job], "victim": victim, "corpus": CORPUS}
    test = f"def test(robustness): print('clips:', robustness(**{fields}).n)"
    Path("test_gate.py").write_text(test)
    return [["-m", "pytest", "-s", "test_gate.py"]]


INTERFACES = {"API": api, "CLI": cli, "pytest": gate}


@pytest.fixture(scope="module")
def speech(race: Race) -> Audio:
    return np.concatenate(race.clips("test", 100)[::-1])


def cut_clips(speech: Audio, seconds: int, count: int) -> list[str]:
    files = [f"clips/{index}.wav" for index in range(count)]
    Path("clips").mkdir()
    size = seconds * SAMPLE_RATE
    for index, file in enumerate(files):
        write(file, speech[index * size : (index + 1) * size])
    return files


def run(calls: list[list[str]]) -> str:
    output = ""
    for call in calls:
        done = subprocess.run([sys.executable, *call], capture_output=True, text=True)
        assert done.returncode in (0, MISSED), done.stdout + done.stderr
        output += done.stdout
    return output


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("job", EXPERIMENTS)
@pytest.mark.parametrize("seconds", [2, 25])
@pytest.mark.parametrize(("victim", "count"), [(TINY, 1), (TINY, 8), (SMALL, 1), (SMALL, 4)])
def test_job(
    benchmark: Any,
    race: Race,
    speech: Audio,
    monkeypatch: pytest.MonkeyPatch,
    tmp_path: Path,
    victim: str,
    count: int,
    seconds: int,
    job: str,
    interface: str,
) -> None:
    if race.rehearsal and (victim, count, seconds) != (TINY, 1, 2):
        pytest.skip("a rehearsal takes the smallest case")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MISHEAR_CACHE", str(tmp_path / "store"))
    calls = INTERFACES[interface](job, victim, cut_clips(speech, seconds, count))
    case = f"{job}, {victim}, {count} × {seconds} s"
    (output,) = race.time(benchmark, f"{case}, {interface}", run, [calls])
    assert output.count('"text":') == count if interface == "CLI" else f"clips: {count}\n" in output
    if interface != "API":
        race.compare(f"{case}, API", f"{case}, {interface}")
