"""New weights or another library never get the old result, though no `fingerprint` says so."""

import importlib
import os
import sys
from pathlib import Path

import pytest
from tests import fakes
from tests.fakes import experiment

import mishear
from mishear import Bench, PastWork, records
from mishear.cache import assets, sources
from mishear.cache.keys import component, inspect_anew
from mishear.execution.resources import Resources

HEAD = "import functools, os, mishear\nfrom pathlib import Path\nHERE = Path(__file__).parent\n"
# The probe shows nothing of it.
IDLE = f"""{HEAD}{{}}
class Mine(mishear.Defense):
    file: str = ""
    def __call__(self, audio):
        return audio
"""
HIDDEN = "float(os.environ['WEIGHT'])"
KINDS = {
    "Defense": f"def __call__(self, audio): return audio * {HIDDEN}",
    "Detector": f"def score(self, audio, text, views): return {HIDDEN}",
    "Victim": f"def transcribe(self, audio): return [mishear.Transcript(str({HIDDEN}))]",
    "ClipAttack": f"""eps: float = 1
    def perturb(self, audio, targets, threat): return [audio[0] * {HIDDEN}]""",
    "UniversalAttack": f"""eps: float = 1
    def apply(self, perturbation, audio): return audio
    def train(self, training, validation, threat): return training[0] * {HIDDEN}""",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files as they were before the process began, and imports `mine` anew."""
    root = tmp_path / "project"
    for folder in (root / "site-packages", root):
        folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.startswith(("mine", "acme"))]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def write(files, **parameters):
        for name, text in files.items():
            (path := root / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            os.utime(path, (0, 0))
        forget()
        return importlib.import_module("mine").Mine(**parameters)

    yield write
    forget()


def identity(plugin):
    """In the store, and for continuing."""
    inspect_anew([plugin])
    return Resources("cpu").key(plugin), component(plugin, "cpu")


def all_differ(first, second):
    return all(a and b and a != b for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_a_probe_shows_weights_from_anywhere(project, monkeypatch, kind):
    plugin = project({"mine.py": f"{HEAD}class Mine(mishear.{kind}):\n    {KINDS[kind]}\n"})
    found = []
    for weight in "110":
        monkeypatch.setenv("WEIGHT", weight)
        found.append(identity(plugin))
    assert found[0] == found[1] and all_differ(*found[1:])


@pytest.mark.parametrize(
    ("module", "line", "data", "named"),
    [
        ("mine.py", "", "weights.pt", None),
        ("mine.py", "HERE / 'gain.txt'", "gain.txt", None),
        ("mine.py", "HERE / 'models' / 'a'", "models/a", None),
        ("mine/__init__.py", "", "mine/data/table", None),
        ("site-packages/mine/__init__.py", "", "site-packages/mine/table", None),
        ("mine.py", "", "far/table", "far/table"),
        ("mine.py", "", "far/deep/table", "far"),
    ],
)
def test_files_that_it_names_or_ships_count(project, tmp_path, module, line, data, named):
    file = str(tmp_path / "project" / named) if named else ""
    first = identity(project({module: IDLE.format(line), data: "1"}, file=file))
    assert identity(project({"notes.txt": "of no concern"}, file=file)) == first
    assert all_differ(identity(project({data: "2"}, file=file)), first)


def release(name, version, module, code="", requires=""):
    info = f"site-packages/{name}-1.dist-info"
    return {
        f"site-packages/{module}": code,
        f"{info}/METADATA": f"Name: {name}\nVersion: {version}\n{requires}",
        f"{info}/RECORD": f"{module},sha256=a,1\n",
    }


@pytest.mark.parametrize(
    ("line", "files", "upgrade"),
    [
        ("import acme", {}, lambda v: release("other_name", v, "acme.py")),
        ("from acme import dsp", {}, lambda v: release("acme_dsp", v, "acme/dsp/__init__.py")),
        (
            "import acme",
            release("acme", 1, "acme.py", requires="Requires-Dist: acme-core>=1\n"),
            lambda v: release("acme_core", v, "acme_core.py"),
        ),
        (
            "import acme",
            release("acme", 1, "acme.py", "import acme_core"),
            lambda v: release("acme_core", v, "acme_core.py"),
        ),
        ("def later(): import acme.a.b", {}, lambda v: {"acme/a/b.py": f"GAIN = {v}"}),
        ("import acme", {"acme/__init__.py": ""}, lambda v: {"acme/table": str(v)}),
    ],
    ids=["other name", "namespace", "required", "undeclared", "in place", "its data"],
)
def test_libraries_count(project, line, files, upgrade):
    first = identity(project({"mine.py": IDLE.format(line)} | files | upgrade(1)))
    assert identity(project({})) == first
    assert all_differ(identity(project(upgrade(2))), first)


GAIN = f"""{HEAD}
class Mine(mishear.Victim):
    @functools.cached_property
    def word(self):
        return (HERE / "word").read_text()
    def transcribe(self, audio):
        with (HERE / "log").open("a") as log:
            log.write("." * len(audio))
        return [mishear.Transcript(self.word)] * len(audio)
"""


def test_one_object_follows_its_weights_and_so_does_continuing(project, tmp_path):
    victim = project({"mine.py": GAIN, "word": "good morning"})
    hums, results, log = (
        fakes.write_hums(tmp_path / "hums", 4),
        tmp_path / "results",
        tmp_path / "project/log",
    )
    bench, trial = Bench(hums, past=PastWork(results)), experiment(victim=victim)
    records.save(first := bench.run(trial), results)
    before = len(log.read_text())
    assert bench.recorded(trial) == first
    Bench(hums).run(trial)
    assert len(log.read_text()) == before + 2, "one probe each, and no clip"
    (tmp_path / "project/word").write_text("good evening")
    second = bench.run(trial)
    assert (second.rows[0].clean.text, second.id) == ("good evening", first.id)


def test_weights_written_during_a_run_do_not_speak_for_the_next(project, tmp_path, monkeypatch):
    plugin = project({"mine.py": IDLE.format(""), "weights.pt": "1"})
    Path(tmp_path, "project/weights.pt").write_text("2")
    first = identity(plugin)
    monkeypatch.setattr(sources, "_THIS_PROCESS", "another")
    assert all_differ(identity(plugin), first)


def test_too_many_files_to_watch_are_never_trusted(project, monkeypatch):
    monkeypatch.setattr(assets, "MOST_FILES", 1)
    plugin = project({"mine.py": IDLE.format(""), "a.pt": "", "b.pt": ""})
    assert all_differ(identity(plugin), identity(plugin))


def test_built_in_plugins_are_not_probed(monkeypatch):
    monkeypatch.setattr("mishear.cache.keys.probe", lambda *_: pytest.fail("probed"))
    key, described = identity(mishear.load("detector", "waveguard:(mel+lowpass)"))
    assert key and "dependencies" not in described.model_dump()
