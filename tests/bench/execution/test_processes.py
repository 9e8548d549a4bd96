"""However a suite is spread over processes, and whichever of them is killed, its results agree."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from tests import fakes

import mishear
from mishear import MishearError, records, tables
from mishear.cache import keys as identity
from mishear.execution import cluster

SUITE = """
from tests.fakes import Hiss, Hush, Nudge, Parrot, experiment

from mishear.attacking import checkpoints
from mishear.tables import Check, Paper, Slice, Suite
from mishear_suites.bands import rate_band

checkpoints.SAVE_EVERY_SECONDS = 0
SUITE = Suite(id="toy", name="Toy", slices={"quick": [Slice("*")]})
SETTINGS = {
    "muted": dict(attack=Hush().spec),
    "muted-in-noise": dict(attack=Hush().spec, defense=Hiss(level=0.2).spec, adaptive=False),
    "nudged": dict(attack=Nudge().spec),
    "adaptive": dict(attack=Nudge().spec, detector=f"waveguard:({Hiss(level=0.05).spec})"),
    "rescaled": dict(attack=Nudge().spec, rescale=0.001),
}

@SUITE.table("t1", "Table 1")
def table(scope):
    for name, settings in SETTINGS.items():
        for copy in "ab":
            yield Check(
                keys={"name": name, "copy": copy},
                row=name,
                needs=[experiment(victim=Parrot().spec, clips=18, **settings)],
                measure=lambda record: record.success_rate,
                paper=Paper("1.0", 1.0, rate_band(1.0, 20)),
            )
"""
PATIENCE_SECONDS = 600
"""Only so that a hang ends."""


class Machine:
    """A folder with a store, a log and results of its own."""

    def __init__(self, folder, corpus):
        self.folder, self.corpus = folder, corpus
        (folder / "test_toy.py").write_text(SUITE)
        (folder / "log").touch()

    def start(self, *arguments, **variables):
        roots = [str(Path(fakes.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
        environment = {
            "PYTHONPATH": os.pathsep.join(filter(None, roots)),
            "OMP_NUM_THREADS": "1",
            "MISHEAR_CACHE": str(self.folder / "cache"),
            "FAKES_LOG": str(self.folder / "log"),
        }
        with (self.folder / "output").open("w") as output:
            return subprocess.Popen(
                [sys.executable, "-m", *arguments],
                cwd=self.folder,
                env=os.environ | environment | variables,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def pytest(self, *arguments, status=0, **variables):
        corpus = f"--asr-corpus=tests.fakes:Hums,path={self.corpus.path}"
        process = self.start("pytest", "-pno:hypothesispytest", corpus, *arguments, **variables)
        try:
            process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
        output = (self.folder / "output").read_text()
        assert process.returncode == status, output
        return output

    def events(self, kind):
        return fakes.events(kind, self.folder / "log")

    def work(self):
        kinds = "train", "perturb", "transcribe"
        return {kind: sorted(detail for _, detail in self.events(kind)) for kind in kinds}

    def results(self):
        found = {r.id: fakes.outcome(r) for r in records.read_all(self.folder / "results")}
        return found, tables.read_all(self.folder / "results")


@pytest.fixture(scope="module")
def machine(tmp_path_factory, hums):
    return lambda: Machine(tmp_path_factory.mktemp("machine"), hums)


@pytest.fixture(scope="module")
def serial(machine):
    one = machine()
    one.pytest()
    found, [table] = one.results()
    assert len(found) == 5
    assert {"reproduced", "differs"} <= {cell.verdict for cell in table.cells}
    return one


def test_two_workers_agree_with_one_and_share_the_work(machine, serial):
    two = machine()
    output = two.pytest("-n2")
    assert two.results() == serial.results()
    assert two.work() == serial.work()
    # xdist deals each worker a setting at the start, and each setting has audio of its own to hear.
    assert len({process for process, _ in two.events("transcribe")}) == 2
    assert "rescaled-b" in output and "not run" not in output


def test_a_run_killed_three_times_agrees_and_repeats_only_those_steps(machine, serial):
    unlucky = machine()
    # In the middle of the training, of a batch of clips, and of judging.
    for moment in ("step:7", "step:20", "transcribe:3"):
        unlucky.pytest(status=-signal.SIGKILL, FAKES_KILL=moment)
    unlucky.pytest()
    assert unlucky.results() == serial.results()
    assert len(unlucky.events("step")) == len(serial.events("step")) + 2


def test_two_workers_continue_from_another_machines_records(machine, serial):
    later = machine()
    shutil.copytree(serial.folder / "results", later.folder / "results")
    shutil.rmtree(later.folder / "results/tables")
    (muted_in_noise,) = later.folder.glob("results/*hush*hiss*.json")
    muted_in_noise.unlink()
    later.pytest("--asr-continue", "-n2")
    assert later.results() == serial.results()
    assert later.events("transcribe") and not later.events("step")


def test_the_plan_knows_what_is_stored_and_runs_nothing(serial):
    before = serial.work()["train"], serial.results()
    output = serial.pytest("--asr-plan", "-n2", "--asr-seed=0")
    assert "plan for 5 experiments" in output
    assert "0 of 29 tasks to do: about 0:00:00" in output
    assert (serial.work()["train"], serial.results()) == before


@pytest.fixture(scope="module")
def dask(machine):
    """A scheduler and two workers on loopback, each with its own store.

    Whichever is first to take three steps of an attack dies there, in the middle of its first.
    """
    pytest.importorskip("distributed")
    hub, workers, processes = machine(), [machine(), machine()], []
    (token := hub.folder / "token").touch()
    fate = {"FAKES_KILL": "step:3", "FAKES_KILL_ONE": str(token)}
    local = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"

    def await_text(file, text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (file.exists() and text in file.read_text()):
            assert time.monotonic() < deadline and processes[-1].poll() is None
            time.sleep(0.1)

    try:
        processes.append(hub.start("dask", "scheduler", *local, "--port=0", "--scheduler-file=at"))
        await_text(hub.folder / "at", "\n}")
        address = json.loads((hub.folder / "at").read_text())["address"]
        for worker in workers:
            options = "--no-nanny", "--nthreads=2", "--local-directory=."
            processes.append(worker.start("dask", "worker", address, *local, *options, **fate))
            await_text(worker.folder / "output", "Registered to")
        yield SimpleNamespace(
            address=address, workers=dict(zip(processes[1:], workers, strict=True))
        )
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_agrees(machine, serial, dask):
    client = machine()
    client.pytest(f"--asr-scheduler={dask.address}")
    by_steps = sorted(dask.workers.items(), key=lambda item: len(item[1].events("step")))
    (lost_process, lost), (survivor_process, survivor) = by_steps
    assert (lost_process.wait(PATIENCE_SECONDS), len(lost.events("step"))) == (-signal.SIGKILL, 3)
    assert survivor_process.poll() is None
    assert client.results() == serial.results()
    assert not any(client.work().values())
    for kind in ("train", "perturb"):
        assert survivor.work()[kind] == serial.work()[kind]


def test_a_worker_may_share_the_clients_store(machine, dask):
    worker = next(each for process, each in dask.workers.items() if process.poll() is None)
    client, options = machine(), ("--asr-seed=1", "--asr-cells=nudged-a")
    client.pytest(
        f"--asr-scheduler={dask.address}", *options, MISHEAR_CACHE=str(worker.folder / "cache")
    )
    assert len(client.results()[0]) == 1


def test_a_workers_errors_arrive_as_they_are_and_other_code_is_refused(hums, dask, monkeypatch):
    bench = mishear.Bench(hums, scheduler=dask.address)
    try:
        with pytest.raises(MishearError, match="NaN or infinity"):
            bench.run(fakes.experiment(victim=lambda _: "", defense=lambda clip: clip / 0, clips=1))
        assert bench.plan([fakes.experiment(victim=lambda _: "hello")]).seconds > 0
        monkeypatch.setattr(identity, "_engine_hash", lambda: "edited")
        with pytest.raises(MishearError, match="worker has other code, libraries or weights"):
            bench.run(fakes.experiment())
    finally:
        bench.close()


def test_a_scheduler_that_is_not_there_is_one_line(hums, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    # The port is this test's own, and nothing listens on it.
    with socket.socket() as held, pytest.raises(MishearError, match="no Dask scheduler at"):
        held.bind(("127.0.0.1", 0))
        mishear.Bench(hums, scheduler=f"tcp://127.0.0.1:{held.getsockname()[1]}")
