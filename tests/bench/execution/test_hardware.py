from types import SimpleNamespace

import pytest
import torch

from mishear import MishearError, transcribe
from mishear.execution import hardware
from mishear.execution.resources import Resources
from mishear.pytest_plugin.session import Session


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gpu", "unknown device"), ("cuda:x", "unknown device"), ("cuda:99", "no device cuda:99")],
)
def test_a_bad_device_is_named(name, cause):
    with pytest.raises(MishearError, match=cause):
        hardware.choose_device(name)


def test_torch_has_the_private_calls_that_find_bf16():
    assert torch.cpu._is_avx512_bf16_supported() in (True, False)
    if torch.backends.mkldnn.is_available():
        assert torch.ops.mkldnn._is_mkldnn_bf16_supported() in (True, False)


def test_threads_and_precision_are_in_every_key(monkeypatch):
    monkeypatch.setattr(hardware, "_has_bf16", lambda _: True)
    keys = set()
    for threads, precision in [(1, "auto"), (2, "auto"), (2, "fp32")]:
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        monkeypatch.setenv("MISHEAR_PRECISION", precision)
        keys.add(Resources("cpu").key())
    assert len(keys) == 3


@pytest.mark.parametrize(
    ("chosen", "processes", "expected"), [("", 3, [2]), ("", 20, [1]), ("8", 2, [])]
)
def test_processes_divide_the_threads(monkeypatch, chosen, processes, expected):
    shares = []
    monkeypatch.setenv("OMP_NUM_THREADS", chosen)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    monkeypatch.setattr(torch, "set_num_threads", shares.append)
    hardware.share_threads.__wrapped__(processes)
    assert shares == expected


def test_processes_take_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert [hardware.share_device(None, n) for n in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert [hardware.share_device(name, 1) for name in ("cpu", "cuda:0")] == ["cpu", "cuda:0"]


@pytest.mark.parametrize("role", ["worker", "plan"])
def test_pytests_workers_and_their_plan_take_a_share(request, monkeypatch, role):
    shares = []
    monkeypatch.setattr(hardware, "share_threads", shares.append)
    option = SimpleNamespace(**vars(request.config.option))
    option.numprocesses, option.asr_plan = 3, role == "plan"
    session = Session(request.config)
    session.option, session.config = option, SimpleNamespace()
    if role == "worker":
        session.config.workerinput = {"workercount": 3, "workerid": "gw2"}
    assert session.bench
    assert shares == [3]


def precisions():
    backends = torch.backends
    switches = backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul
    return [switch.fp32_precision for switch in switches]


@pytest.mark.parametrize("way", ["older", "newer"])
def test_the_judge_has_full_precision_and_the_user_keeps_theirs(way):
    def victim(_):
        assert not (torch.backends.cuda.matmul.allow_tf32 or torch.is_autocast_enabled("cpu"))
        return " ".join(precisions())

    # The outer one puts back what this test changes.
    with hardware.full_precision(torch.device("cpu")), torch.autocast("cpu"):
        if way == "older":
            torch.set_float32_matmul_precision("medium")
        else:
            torch.backends.cuda.matmul.fp32_precision = "tf32"
        before = precisions()
        assert transcribe(victim, [[0.1]], device="cpu")[0].text == "ieee ieee ieee"
        assert precisions() == before and before[0] == "tf32"
        assert way == "newer" or torch.get_float32_matmul_precision() == "medium"


def test_cuda_is_asked_for_deterministic_kernels_only_meanwhile(monkeypatch):
    def settings():
        cudnn = torch.backends.cudnn
        return torch.are_deterministic_algorithms_enabled(), cudnn.deterministic, cudnn.benchmark

    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    with hardware.repeatable(torch.device("cuda")):
        assert settings() == (True, True, False)
    assert settings() == (False, False, True)
