"""`mishear attack` and `mishear train`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

import mishear
from mishear.cli import options
from mishear.cli.output import complain, print_facts, progress
from mishear.defaults import DEFAULT_VICTIM
from mishear.errors import MishearError

MISSED = 3
"""The exit status when the attack ran and was saved, but did not reach its goal."""

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]


def attack(
    spec: options.AttackSpec,
    file: Annotated[Path, typer.Argument(metavar="AUDIO", help="The clip to attack.")],
    output: options.Output,
    target: Annotated[str | None, typer.Option(help="What the victim should write.")] = None,
    victim: options.Victim = DEFAULT_VICTIM,
    defense: Annotated[
        str | None, typer.Option(metavar="SPEC", help="A filter in front of the victim.")
    ] = None,
    detector: Annotated[
        str | None, typer.Option(metavar="SPEC", help="A detector to evade, as in waveguard:mel.")
    ] = None,
    corpus: options.Corpus = "starter",
    device: options.Device = None,
    seed: options.Seed = 0,
    overwrite: Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Attack one clip. The exit status is 3 if the judge finds that the attack missed."""
    method = mishear.load("attack", spec)
    if (method.goal == "target") != (target is not None):
        raise MishearError(f"{method.name} {'needs a' if target is None else 'takes no'} --target")
    clean = mishear.audio.read(file)
    if output.exists() and output.samefile(file):
        raise MishearError(f"{output} is the clip itself; choose another output")
    _check_writable(output, overwrite)
    experiment = mishear.Experiment(
        attack=method, victim=victim, defense=defense, detector=detector, targets=(target or "",)
    )
    with progress() as report:
        outcome = mishear.Bench(corpus, device, seed, report=report).attack(experiment, clean)
    _write(output, outcome.audio, overwrite)
    facts: dict[str, object] = {"path": str(output), "target": target, "text": outcome.hearing.text}
    if detector:
        facts |= {"views": list(outcome.hearing.views), "score": outcome.hearing.score}
    print_facts(facts | {"success": outcome.success} | outcome.distortion.model_dump(), as_json)
    if not outcome.success:
        complain("the attack missed; a larger eps or more steps may reach the goal", "warning")
        raise typer.Exit(MISSED)


def train(
    spec: options.AttackSpec,
    output: options.Output,
    corpus: options.Corpus = "starter",
    victim: options.Victim = DEFAULT_VICTIM,
    defense: Annotated[str | None, typer.Option(metavar="SPEC", help="Train through this.")] = None,
    clips: Annotated[int, typer.Option(min=0, help="How many test clips to score it on.")] = 20,
    device: options.Device = None,
    seed: options.Seed = 0,
    overwrite: Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Learn a universal perturbation, save it, and score it on unseen clips."""
    _check_writable(output, overwrite)
    experiment = mishear.Experiment(attack=spec, victim=victim, defense=defense, clips=clips or 1)
    with progress() as report:
        bench = mishear.Bench(corpus, device, seed, report=report)
        perturbation = bench.perturbation(experiment)
        _write(output, perturbation, overwrite)
        record = bench.run(experiment) if clips else None
    success = record and record.success_rate
    facts = {
        "path": str(output),
        "seconds": len(perturbation) / mishear.SAMPLE_RATE,
        "linf": float(abs(perturbation).max()),
        "corpus": bench.corpus.label,
        "synthetic": bench.corpus.synthetic,
        "success_rate": success.model_dump() if success and as_json else success,
        "converged": record and record.converged,
    }
    print_facts(facts, as_json)


def _write(output: Path, samples: Any, overwrite: bool) -> None:
    # Again, since another run may have taken the name meanwhile.
    _check_writable(output, overwrite)
    mishear.audio.write(output, samples)


def _check_writable(output: Path, overwrite: bool) -> None:
    """Before the work, so that none is lost."""
    if output.suffix.lower() != ".wav" or output.is_dir():
        raise MishearError(f"the output is a 16-bit WAV file, so it cannot be {output}")
    if not overwrite and output.exists() and output.stat().st_size:
        raise MishearError(f"{output} exists; choose another output, or pass --overwrite")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise MishearError(f"cannot write {output}: {folder} is not a writable folder")
