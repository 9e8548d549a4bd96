"""The plan lists the tasks that a run then does."""

import time

import pytest
from tests.fakes import Hiss, Hush, Nudge, Parrot, experiment

from mishear import load
from mishear.attacking.checkpoints import Progress
from mishear.execution.estimates import estimate
from mishear.execution.resources import Resources
from mishear.execution.task import Task

JUDGING = f"judging {Parrot()}"


def counts(plan):
    return {name.split()[0]: (line.tasks, line.to_do) for name, line in plan.lines.items()}


def test_shared_and_stored_work_is_counted_once(bench, log):
    trials = [experiment(attack=Nudge(), clips=20, rescale=peak) for peak in (None, 0.01)]
    trials += [experiment(attack=Hush(), clips=20)] * 2
    assert counts(bench.plan(trials)) == {
        "judging": (8, 8),
        "attacking": (5, 5),
        "training": (1, 1),
    }
    bench.run(experiment(attack=Nudge(), clips=16))
    assert counts(bench.plan(trials)) == {
        "judging": (8, 6),
        "attacking": (5, 1),
        "training": (1, 1),
    }
    for trial in trials:
        bench.run(trial)
    before = log("step"), log("transcribe")
    plan = bench.plan(trials)
    assert (plan.seconds, {to_do for _, to_do in counts(plan).values()}) == (0, {0})
    assert (log("step"), log("transcribe")) == before


def test_unknown_work_is_timed_for_a_few_steps_and_only_once(bench, log, monkeypatch):
    monkeypatch.setattr(time, "perf_counter", lambda: 2.0 * len(log("step")))
    trials = [experiment(attack=Hush(eps=eps, steps=1000)) for eps in (0.01, 0.02)]
    for _ in range(2):
        line = bench.plan(trials).lines[f"training tests.fakes:Hush:steps=1000 / {Parrot()}"]
        assert (line.seconds, line.bases) == (2 * 1000 * 2, {"a brief trial"})
    assert len(log("step")) == 4


def test_earlier_runs_give_the_speed(bench, monkeypatch):
    monkeypatch.setattr(Progress, "seconds", 8.0)
    bench.run(experiment(attack=Nudge(), clips=4))
    plan = bench.plan([experiment(attack=Nudge(eps=0.01), clips=10, repeat=1)])
    assert plan.lines[JUDGING].seconds == pytest.approx(2 * 10 * 2)
    assert plan.seconds == pytest.approx(3 * 10 * 2)
    assert {basis for line in plan.lines.values() for basis in line.bases} == {"earlier runs"}


def test_what_cannot_run_is_named_and_what_cannot_be_stored_is_always_to_do(bench):
    impossible = experiment(attack=Nudge(), defense=Hiss(), targets=("hello",))
    bare = experiment(attack=Hush(), defense=lambda clip: clip, clips=20)
    bench.run(bare)
    plan = bench.plan([impossible, bare])
    assert plan.refused == {impossible: "clip 0006: the parrot never says 'hello'"}
    assert counts(plan) == {"judging": (4, 4), "timing": (1, 1), "training": (1, 1)}


def test_one_trial_of_a_victim_serves_every_pipeline(bench, log):
    guards = [{}, {"defense": Hiss()}, {"detector": "waveguard:quantize"}]
    plan = bench.plan([experiment(**guard) for guard in guards])
    alone, filtered, watched = (v.seconds for k, v in plan.lines.items() if JUDGING in k)
    assert alone == filtered == watched / 2 > 0
    # Once to warm up, and once for the time.
    assert len(log("transcribe")) == 2


def test_a_published_attack_needs_no_trial():
    plugins = load("attack", "mute"), load("victim", "whisper:tiny.en")
    task = Task(None, "training", plugins, 1, prepare=None)
    seconds, basis = estimate(Resources("cpu"), task, perform=None)
    assert seconds > 1 and basis == "published runs"
