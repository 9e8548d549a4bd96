"""Work is done once, and what has changed is never served stale."""

import importlib
import os
import sys
from typing import Any

import pytest
import torch
from pydantic import Field
from tests import fakes
from tests.fakes import Hiss, Hush, Nudge, Parrot, experiment, hum

import mishear
from mishear import Bench, MishearError
from mishear.cache.pruning import stored_files
from mishear.cache.store import Store
from mishear.execution.resources import Resources


def work(log):
    return [len(log(kind)) for kind in ("perturb", "train", "transcribe")]


@pytest.mark.parametrize("attack", [Nudge(), Hush()], ids=str)
def test_another_bench_finds_it_all_stored(bench, hums, log, attack):
    trial = experiment(attack=attack, defense=Hiss())
    record, before = bench.run(trial), work(log)
    again = Bench(hums, scale="desk").run(trial)
    list(bench.audio(trial))
    assert again == record.model_copy(update={"scale": "desk"})
    assert work(log) == before
    assert {file.kind for file in stored_files(Store())} == {"entries"}


def test_experiments_share_attacks_and_transcripts(bench, log):
    bench.run(experiment(attack=Nudge(), clips=4))
    bench.run(experiment(attack=Nudge(), clips=8))
    bench.run(experiment(attack=Nudge(), clips=8, detector="waveguard:lowpass", adaptive=False))
    assert work(log) == [2, 0, 32]


@pytest.mark.parametrize(
    "change",
    [
        {"attack": Nudge(eps=0.03)},
        {"victim": Parrot(stubbornness=3)},
        {"surrogate": Parrot(stubbornness=3)},
        {"defense": Hiss(level=0.002)},
        {"detector": "waveguard:lowpass"},
        {"adaptive": False},
        {"gradient": "straight-through"},
        {"targets": ("hey google",)},
        {"repeat": 1},
        {"split": "calibration"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_whatever_decides_an_attack_is_in_its_key(bench, log, change):
    settings = {"attack": Nudge(), "defense": Hiss(), "clips": 2}
    bench.run(experiment(**settings))
    bench.run(experiment(**settings | change))
    assert len(log("perturb")) == 2


def test_a_training_depends_on_its_own_clips_only(bench, log):
    for settings in [{}, {"clips": 9}, {"training_clips": 3}, {"validation_clips": 1}]:
        bench.run(experiment(attack=Hush(), **settings))
    assert len(log("train")) == 3


def test_a_changed_file_is_heard_anew_by_the_same_bench(tmp_path):
    bench = Bench(fakes.write_hums(tmp_path, 1))
    bench.run(experiment(attack=Nudge()))
    mishear.audio.write(tmp_path / "0006.wav", louder := hum(0, seconds=2, peak=0.5))
    [row] = bench.run(experiment(attack=Nudge())).rows
    assert (row.sha256, row.seconds) == (mishear.audio.digest(louder), 2)


def test_a_file_that_changes_before_it_is_read_again_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("mishear.engine.clips.KEPT_BYTES", 0)

    def overwrite(*_):
        mishear.audio.write(tmp_path / "0006.wav", hum(0, peak=0.5))

    with pytest.raises(MishearError, match="clip 0006 changed during the run"):
        Bench(fakes.write_hums(tmp_path, 1), report=overwrite).run(experiment())


def test_a_bare_function_is_never_cached_and_is_trained_through_once(bench, log):
    rates = []
    for gain in (1, 0.01):
        trial = experiment(attack=Hush(), defense=lambda clip, gain=gain: clip * gain, clips=20)
        rates.append(bench.run(trial).empty_rate.value)
    assert (rates, len(log("train"))) == ([1, 0], 2)
    texts = [bench.run(experiment(victim=lambda _, t=t: t)).rows[0].clean.text for t in "ab"]
    assert texts == ["a", "b"]


class Hidden(mishear.Defense):
    gain: Any = Field(exclude=True)

    def __call__(self, audio):
        return audio * self.gain


class HiddenWithParts(Hidden):
    def parts(self):
        return [Hiss()]


class Wrapper(mishear.Defense):
    inner: mishear.Defense

    def __call__(self, audio):
        return self.inner(audio)


def test_a_plugin_that_cannot_be_identified_has_no_key():
    class Local(Hiss):
        pass

    function = mishear.load("defense", lambda clip: clip)
    hidden = [kind(gain=torch.ones(1)) for kind in (Hidden, HiddenWithParts)]
    for defense in [Local(), *hidden, Wrapper(inner=function)]:
        assert Resources().key(defense) is None
    assert Resources().key(Wrapper(inner=Hiss()))


def test_private_recordings_leave_nothing_in_the_store(bench):
    assert bench.attack(experiment(attack=Nudge()), hum(0)).success
    assert mishear.transcribe(Parrot(), [hum(0)])[0].text == "good morning"
    assert not any(mishear.cache_dir().iterdir())


PLUGIN = """
import mishear
from my_words import WORD

class Mine(mishear.Victim):
    def transcribe(self, audio):
        return [mishear.Transcript(WORD + {ending!r})] * len(audio)
"""


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    """Writes a victim and a module that it imports, as before a run, and imports them anew."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in ("my_victim", "my_words"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()

    def write(word, ending):
        sources = {"my_victim": PLUGIN.format(ending=ending), "my_words": f"WORD = {word!r}"}
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
            os.utime(tmp_path / f"{name}.py", (0, 0))
        forget()
        return importlib.import_module("my_victim").Mine()

    yield write
    forget()


def heard(bench, victim):
    return bench.run(experiment(victim=victim, clips=1)).rows[0].clean.text


def test_an_edit_to_a_plugin_or_to_what_it_imports_invalidates(bench, own_code):
    first = Resources().key(own_code("cat", ""))
    assert first and Resources().key(own_code("cat", "")) == first
    versions = [("cat", ""), ("cat", "s"), ("dog", "s")]
    assert [heard(bench, own_code(*each)) for each in versions] == ["cat", "cats", "dogs"]


def test_old_code_in_memory_does_not_speak_for_new_code_on_disk(bench, own_code, tmp_path):
    old = own_code("cat", "")
    (tmp_path / "my_words.py").write_text("WORD = 'dog'")
    assert heard(bench, old) == "cat"
    assert heard(bench, own_code("dog", "")) == "dog"
