"""Nothing is lost to Ctrl-C, a full disk or a damaged entry. `kill -9` is in test_processes.py."""

import errno
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from threading import Event

import pytest
from tests.fakes import Hiss, Hush, Nudge, OneByOne, experiment, outcome

from mishear import Bench, MishearError
from mishear.attacking.checkpoints import Progress
from mishear.cache.pruning import stored_files
from mishear.cache.store import Store, key_of


@pytest.fixture(autouse=True)
def save_every_step(monkeypatch):
    monkeypatch.setattr("mishear.attacking.checkpoints.SAVE_EVERY_SECONDS", 0)


@pytest.fixture
def unbroken(hums, tmp_path, monkeypatch):
    """Runs in a store of its own, and gives the outcome and the names of what was stored."""

    def run(trial):
        with monkeypatch.context() as patch:
            patch.setenv("MISHEAR_CACHE", str(tmp_path / "unbroken"))
            return outcome(Bench(hums).run(trial)), stored()

    return run


def stored():
    return {file.path.name for file in stored_files(Store()) if file.kind != "locks"}


@pytest.mark.parametrize(
    "attack", [Hush(), Nudge(), OneByOne(steps=4), "carlini:steps=12", "mute:steps=12"], ids=str
)
def test_interrupted_again_and_again_it_gives_the_same_record(hums, unbroken, log, attack):
    trial = experiment(attack=attack, defense=Hiss(), clips=5)
    expected, steps = unbroken(trial), len(log("step"))

    def interrupt(*_):
        if len(log("step")) >= limit:
            raise KeyboardInterrupt

    for attempt in count():
        limit = len(log("step")) + 5
        try:
            record = Bench(hums, report=interrupt).run(trial)
            break
        except KeyboardInterrupt:
            assert attempt < steps
    assert attempt >= 2
    assert (outcome(record), stored()) == expected
    assert len(log("step")) == 2 * steps


def test_the_time_and_the_draws_before_an_interruption_count(monkeypatch):
    first, second = (Progress(key=key_of("product")) for _ in range(2))
    first.restore("stage", [])
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "seconds", 3600.0)
        first.note("stage", 1, 2, [])
    draw = random.random()
    assert second.restore("stage", []) == 1
    assert random.random() == draw
    assert second.seconds >= 3600


@pytest.mark.parametrize("writes", [0, 9, 16, 21, 23, 27])
def test_a_full_disk_is_one_line_and_loses_a_step_at_most(
    bench, unbroken, monkeypatch, log, writes
):
    trial, write, turns = experiment(attack=Hush(), clips=4), Path.write_bytes, count()
    (expected, _), steps = unbroken(trial), len(log("step"))

    def fill(path, content):
        if next(turns) >= writes:
            write(path, content[:9])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(MishearError, match="No space left"):
        patch.setattr(Path, "write_bytes", fill)
        bench.run(trial)
    assert not any(name.endswith("partial") for name in stored())
    assert outcome(bench.run(trial)) == expected
    assert len(log("step")) <= 2 * steps + 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, _: b"",
        lambda own, _: own[:-1],
        lambda own, _: own[:-1] + bytes([own[-1] ^ 1]),
        lambda _, another: another,
    ],
    ids=["empty", "cut short", "one bit", "swapped"],
)
def test_damaged_entries_are_made_again(bench, log, damage):
    trial = experiment(attack=Nudge(), defense=Hiss(), clips=2)
    record = bench.run(trial)
    paths = [file.path for file in stored_files(Store())]
    contents = [path.read_bytes() for path in paths]
    for place, path in enumerate(paths):
        path.write_bytes(damage(contents[place], contents[place - 1]))
    assert outcome(bench.run(trial)) == outcome(record)
    assert len(log("perturb")) == 2


def test_a_store_that_cannot_be_made_is_one_line(hums, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MISHEAR_CACHE", str(tmp_path / "file"))
    with pytest.raises(MishearError, match="cannot write to"):
        Bench(hums).run(experiment())


def test_the_second_to_ask_waits_for_the_first():
    key, begun, finish = key_of("shared"), Event(), Event()

    def make():
        begun.set()
        finish.wait()
        return b"first"

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(Store().once, key, make)
        first.add_done_callback(lambda _: begun.set())
        try:
            begun.wait()
            second = pool.submit(Store().once, key, lambda: b"second")
            assert Store().is_being_made(key)
        finally:
            finish.set()
        assert first.result() == second.result() == b"first"
    assert not Store().is_being_made(key)


def test_a_task_in_hand_elsewhere_is_left_until_last(bench, log, monkeypatch):
    bench.run(experiment(attack=Nudge(eps=0.01), clips=12))
    # The first task that the next run asks about is its first batch of attacks.
    answers = iter([True])
    monkeypatch.setattr(Store, "is_being_made", lambda *_: next(answers, False))
    bench.run(experiment(attack=Nudge(eps=0.02), clips=12))
    batches = [detail.split()[-1] for _, detail in log("perturb")]
    assert batches[3:] == [batches[1], batches[2], batches[0]]


def test_other_experiments_go_ahead_while_another_process_trains(bench, log, monkeypatch):
    waiting, other = experiment(attack=Hush()), experiment(attack=Nudge(), clips=8)
    training = bench._tasks(waiting).training.key
    monkeypatch.setattr(Store, "is_being_made", lambda _, key: key == training)
    bench.start([waiting, experiment(attack=Nudge(), targets=("hello",)), other])
    bench.run(waiting)
    assert len(log("perturb")) == 2
    before = log("step"), log("transcribe")
    bench.run(other)
    assert (log("step"), log("transcribe")) == before
