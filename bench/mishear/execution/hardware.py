"""The device, and the precision and the kernels that are used on it."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from mishear.cache.sources import LIBRARIES
from mishear.errors import MishearError
from mishear.records import Environment

if TYPE_CHECKING:
    import torch


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or the best one present."""
    import torch

    name = str(name or ("cuda" if torch.cuda.is_available() else "cpu")).lower()
    kind, _, index = name.partition(":")
    if name == "cpu":
        return torch.device(name)
    if kind != "cuda" or not (index or "0").isdecimal():
        raise MishearError(f"unknown device {name!r}; choose cpu, cuda or cuda:N")
    if int(index or 0) >= (count := torch.cuda.device_count()):
        raise MishearError(f"no device {name}: torch finds {count} CUDA devices")
    return torch.device(kind, int(index or 0))


def fast_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has it, unless `MISHEAR_PRECISION=fp32`. The judge never uses it."""
    import torch

    wanted = os.environ.get("MISHEAR_PRECISION", "").lower() or "auto"
    if wanted not in ("auto", "fp32"):
        raise MishearError(f"MISHEAR_PRECISION is {wanted!r}; choose auto or fp32")
    return torch.bfloat16 if wanted == "auto" and _has_bf16(device) else torch.float32


@cache
def _has_bf16(device: torch.device) -> bool:
    import torch

    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # oneDNN can be missing, or be told to leave these instructions alone.
    library = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return library and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Ask CUDA for deterministic kernels. An operation that has none warns, and still runs."""
    import torch

    if device.type != "cuda":
        yield
        return
    # cuBLAS reads this once, so there is nothing to put back.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    cudnn, asked = torch.backends.cudnn, torch.are_deterministic_algorithms_enabled()
    warns = torch.is_deterministic_algorithms_warn_only_enabled()
    with ExitStack() as undo:
        undo.callback(torch.use_deterministic_algorithms, asked, warn_only=warns)
        torch.use_deterministic_algorithms(True, warn_only=warns or not asked)
        _set(undo, cudnn, "deterministic", True)
        _set(undo, cudnn, "benchmark", False)
        yield


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """Neither TF32 nor autocast, whatever the program around us has chosen."""
    import torch

    cudnn, mkldnn = torch.backends.cudnn, torch.backends.mkldnn
    switches: list[Any] = [torch.backends.cuda.matmul, cudnn.conv, cudnn.rnn]  # type: ignore[attr-defined]
    switches += [mkldnn.matmul, mkldnn.conv, mkldnn.rnn]  # type: ignore[attr-defined]
    with ExitStack() as undo, torch.autocast(device.type, enabled=False):
        for switch in switches:
            undo.callback(setattr, switch, "fp32_precision", switch.fp32_precision)
        # torch has older switches too, and refuses to read one that disagrees with the newer.
        with suppress(RuntimeError):
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("highest")
        with suppress(RuntimeError):
            _set(undo, cudnn, "allow_tf32", False)
        for switch in switches:
            switch.fp32_precision = "ieee"
        yield


def _set(undo: ExitStack, owner: object, name: str, value: object) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def environment(device: torch.device) -> Environment:
    import torch

    if device.type == "cuda":
        hardware = torch.cuda.get_device_name(device)
    else:
        instructions = torch.backends.cpu.get_cpu_capability()
        hardware = f"{platform.machine()} {instructions}, {torch.get_num_threads()} threads"
    precision = "bf16" if fast_dtype(device) == torch.bfloat16 else "fp32"
    return Environment(versions=_versions(), hardware=hardware, precision=precision)


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


@cache
def share_threads(processes: int) -> None:
    """Keep to one process's share of the cores, unless `OMP_NUM_THREADS` has chosen."""
    import torch

    if not os.environ.get("OMP_NUM_THREADS"):
        torch.set_num_threads(max(1, torch.get_num_threads() // processes))


def share_device(name: str | None, process: int) -> str | None:
    """The GPUs are dealt to the processes in turn, unless one is named."""
    import torch

    count = torch.cuda.device_count()
    return f"cuda:{process % count}" if count and name in (None, "cuda") else name
