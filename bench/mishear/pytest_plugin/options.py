"""The `--asr-` options and the markers."""

from argparse import ArgumentTypeError
from collections.abc import Callable

import pytest

SCALES = ("smoke", "quick", "desk", "paper")

MARKERS = {
    "asr_cell": "a cell of a table",
    "asr_printed": "a cell that a paper prints",
    "asr_claim": "a claim from a paper's prose",
    "asr_sanity": "a check that fails when the harness is broken",
    "asr_timing": "a check that times something, and needs the machine to itself",
    "asr_speed": "mishear's own speed suite, which runs only when asked for",
}


def add_options(add: Callable[..., object]) -> None:
    add("--asr-scale", choices=SCALES, default="quick", help="how much to run (default: quick)")
    add("--asr-corpus", metavar="CORPUS", help="starter (default), librispeech, or a path")
    for kind in ("victim", "attack", "defense"):
        add(
            f"--asr-{kind}",
            metavar="SPEC",
            help=f"run only this {kind}'s cells; one that a paper lacks gets rows of its own",
        )
    add(
        "--asr-cells",
        metavar="PATTERN",
        action="append",
        default=[],
        help="run the checks whose ids match, in place of the scale's slice; '*' is all",
    )
    add("--asr-clips", metavar="N", type=_whole(1), help="judge N clips, whatever the scale")
    add("--asr-results", metavar="DIR", help="where records and tables go (default: results)")
    add("--asr-device", metavar="DEVICE", help="cpu, cuda or cuda:N (default: the best present)")
    add(
        "--asr-seed", metavar="N", type=_whole(0), default=0, help="seeds every attack (default: 0)"
    )
    add("--asr-scheduler", metavar="ADDRESS", help="send the work to this Dask scheduler")
    add("--asr-plan", action="store_true", help="show the work and its time, and run nothing")
    add(
        "--asr-continue",
        action="store_true",
        help="count the published records, and those in the results folder, as work that is done",
    )


def needs_checking(config: pytest.Config) -> bool:
    """Whether the user named something that may not exist."""
    names = ("corpus", "victim", "attack", "defense", "device", "scheduler")
    return any(config.getoption(f"asr_{name}") is not None for name in names)


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def _whole(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"{text!r} is not a whole number of at least {least}")
        return int(text)

    return parse
