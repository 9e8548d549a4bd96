import subprocess
import sys
from importlib import invalidate_caches

import pytest

from mishear import MishearError, installed, load
from mishear.entry_points import GROUPS

SOURCE = """
from functools import cached_property
import mishear

class Gain(mishear.Defense):
    factor: float = 0.5
    def __call__(self, audio):
        return self.factor * audio

class Unfinished(mishear.Defense):
    pass

class Lazy(mishear.Detector):
    inner: str = "mel"
    @cached_property
    def defense(self):
        return mishear.load("defense", self.inner)
    def parts(self):
        return [self.defense]
    def score(self, audio, text, views):
        return 0.0

class Unrelated:
    pass

def halve(audio):
    return audio / 2
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Installs a distribution. Its modules are `theirs` and whatever the test writes."""

    def install(distribution, group="defenses", **entries):
        info = tmp_path / f"{distribution}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1\n")
        lines = [f"[mishear.{group}]", *(f"{name} = {to}" for name, to in entries.items())]
        (info / "entry_points.txt").write_text("\n".join(lines))
        invalidate_caches()
        installed.cache_clear()

    (tmp_path / "theirs.py").write_text(SOURCE)
    (tmp_path / "trap.py").write_text("open('sprung', 'w').close()\ndef f(audio): return audio")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield install
    installed.cache_clear()
    for module in ("theirs", "trap"):
        sys.modules.pop(module, None)


def refusal(kind, spec, **options):
    with pytest.raises(MishearError) as caught:
        load(kind, spec, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, entry.name) for kind in GROUPS for entry in installed(kind)]
)
def test_every_built_in_loads_from_its_own_spec(kind, name):
    plugin = load(kind, name)
    assert plugin.name == name
    assert load(kind, plugin.spec, trusted=False) == plugin


@pytest.mark.parametrize(
    ("kind", "spec", "message"),
    [
        ("defense", "lowpas", "unknown defense 'lowpas'; did you mean 'lowpass'?"),
        ("defense", "mel+lowpas", "did you mean 'lowpass'?"),
        ("detector", "waveguard:lowpas", "did you mean 'lowpass'?"),
        ("defense", "lowpass:cutof=1", "parameter of lowpass 'cutof'; did you mean 'cutoff'?"),
        ("victim", "wisper:tiny.en", "did you mean 'whisper'? (nor is there such a module)"),
        ("attack", "mute:epsilon=0.1", "did you mean 'eps'?"),
        ("attack", "random:0.1", "did you mean 'random-prefix'?"),
        ("defense", "waveguard:mel", "it is one of the detectors"),
        ("defence", "mel", "unknown kind 'defence'; did you mean 'defense'?"),
        ("defense", "lowpass:1,cutoff=2", "cutoff is given twice"),
        ("defense", "lowpass:nan", "lowpass: cutoff=nan: "),
        ("defense", "theirs:Gian", "did you mean 'Gain'?"),
        ("defense", "code/theirs.py:halve", "write theirs:halve"),
        ("defense", "theirs:halve,factor=2", "takes no parameters"),
        ("defense", "theirs:Unfinished", "it must define __call__"),
        ("defense", "theirs:Unrelated", "it must subclass mishear.Defense"),
        ("detector", "theirs:halve", "it must subclass mishear.Detector"),
        ("attack", "theirs:Gain", "its kind is defense"),
        ("defense", "mishear:Plugin", "its kind is none"),
        ("defense", [], "at least one defense"),
        ("defense", "", "no name"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(site, kind, spec, message):
    assert message in refusal(kind, spec)


@pytest.mark.parametrize("spec", ["theirs:Gain,factor=2", "theirs:halve", "theirs:halve+mulaw"])
def test_a_typed_module_and_object_is_a_spec(site, spec):
    plugin = load("defense", spec)
    assert plugin.spec.startswith(spec)
    assert load("defense", plugin.spec) == plugin


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("defense", "trap:f"),
        ("defense", "mel+trap:f"),
        ("detector", "waveguard:trap:f"),
        ("detector", "waveguard:(mel+trap:f)"),
        ("detector", "lazy:trap:f"),
    ],
)
def test_a_record_cannot_import_a_module_at_any_depth(site, tmp_path, kind, spec):
    site("lazy", "detectors", lazy="theirs:Lazy")
    assert "installed plugins only" in refusal(kind, spec, trusted=False)
    assert not (tmp_path / "sprung").exists()
    load(kind, spec).parts()
    assert (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent_library", "ModuleNotFoundError: No module named 'absent_library'"),
        ("{}['key']", "KeyError: 'key'"),
        ("raise SystemExit(2)", "SystemExit: 2"),
    ],
)
def test_a_broken_plugin_is_named_and_the_others_work(site, tmp_path, source, cause):
    (tmp_path / "wreck.py").write_text(source)
    site("acme", wreck="wreck:Wreck", gain="theirs:Gain", unfinished="theirs:Unfinished")
    assert refusal("defense", "wreck") == f"defense 'wreck' from acme is broken: {cause}"
    assert refusal("defense", "wreck:Wreck2").endswith(cause)
    assert refusal("defense", "unfinished").startswith("unfinished from acme ")
    assert load("defense", "gain:2").spec == "gain:factor=2"


def test_a_duplicate_names_both_distributions_and_the_others_work(site):
    site("acme", Mel="theirs:Gain", halve="theirs:halve")
    assert "is registered by acme and mishear" in refusal("defense", "mel")
    assert load("defense", "lowpass+halve").name == "lowpass+halve"


def test_case_does_not_matter_and_the_registered_name_is_recorded(site):
    site("acme", MyGain="theirs:Gain", halve="theirs:halve")
    assert load("defense", "mygain").name == "MyGain"
    assert load("defense", "HALVE").spec == "halve"


def test_loading_one_plugin_imports_no_other_nor_torch():
    code = "import sys, mishear; mishear.load('victim', 'whisper'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "mishear_plugins.victims.ctc"} & set(modules)
