"""`mishear transcribe` and `mishear detect`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mishear
from mishear.cli import options
from mishear.cli.output import complain, print_json
from mishear.defaults import DEFAULT_DETECTOR, DEFAULT_VICTIM
from mishear.errors import MishearError
from mishear.terminal import one_line

if TYPE_CHECKING:
    from mishear.audio.recording import Recording

_FILES_AT_ONCE = 16
_BATCHED_SECONDS = 30
_CALIBRATION_CLIPS = 200


def transcribe(
    files: options.AudioFiles,
    victim: options.Victim = DEFAULT_VICTIM,
    defense: Annotated[str | None, typer.Option(metavar="SPEC", help="Applied first.")] = None,
    device: options.Device = None,
    as_json: options.AsJson = False,
) -> None:
    """Transcribe audio files as the judge does."""
    model = mishear.load("victim", victim)
    transform = None if defense is None else mishear.load("defense", defense)

    def hear(clips: list[Recording]) -> list[dict[str, Any]]:
        return [{"text": t.text} for t in mishear.transcribe(model, clips, transform, device)]

    _each_file(files, hear, "{path}: {text}".format_map, as_json)


def detect(
    files: options.AudioFiles,
    detector: Annotated[str, typer.Option(metavar="SPEC")] = DEFAULT_DETECTOR,
    victim: options.Victim = DEFAULT_VICTIM,
    threshold: Annotated[float | None, typer.Option(help="Flag scores above this.")] = None,
    calibrate: Annotated[
        str | None, typer.Option(metavar="CORPUS", help="Set the threshold on these clean clips.")
    ] = None,
    false_alarms: Annotated[
        float | None, typer.Option(help="The rate to calibrate for. By default 0.05.")
    ] = None,
    device: options.Device = None,
    as_json: options.AsJson = False,
) -> None:
    """Say whether each audio file is adversarial."""
    if calibrate and threshold is not None:
        raise MishearError("give --threshold or --calibrate, not both")
    if false_alarms is not None and not calibrate:
        raise MishearError("--false-alarms needs clean clips to --calibrate on")
    guard = mishear.Guard(detector, victim, threshold, device)
    if calibrate:
        clips = mishear.open_corpus(calibrate).sample(_CALIBRATION_CLIPS)
        rate = () if false_alarms is None else (false_alarms,)
        guard.calibrate(clips, *rate)
        typer.echo(f"threshold {guard.threshold!r}, from {len(clips)} clips", err=True)

    def line(result: dict[str, Any]) -> str:
        verdict = "ADVERSARIAL" if result["adversarial"] else "clean"
        if spans := ", ".join(f"{start:.1f}-{end:.1f} s" for start, end in result["spans"]):
            spans = f", at {spans}"
        return f"{result['path']}: {verdict}, score {result['score']:.2f}{spans}: {result['text']}"

    _each_file(files, lambda clips: list(map(asdict, guard.decide(clips))), line, as_json)


def _each_file(
    files: Sequence[Path],
    hear: Callable[[list[Recording]], list[dict[str, Any]]],
    line: Callable[[dict[str, Any]], str],
    as_json: bool,
) -> None:
    """A file that cannot be read is named, the others are handled, and the exit status is 1."""
    results: list[dict[str, Any]] = []
    for start in range(0, len(files), _FILES_AT_ONCE):
        batch = [{"path": str(file)} for file in files[start : start + _FILES_AT_ONCE]]
        clips: dict[int, Recording] = {}
        for place, result in enumerate(batch):
            try:
                try:
                    clips[place] = mishear.audio.read(result["path"], max_seconds=_BATCHED_SECONDS)
                except mishear.audio.TooLong:
                    # Alone, so that one long call is in memory at a time.
                    result.update(hear([result["path"]])[0])
            except mishear.audio.UnreadableAudio as error:
                complain(error)
                result["error"] = error.cause
        for place, heard in zip(clips, hear(list(clips.values())) if clips else [], strict=True):
            batch[place].update(heard)
        for result in batch:
            if not (as_json or "error" in result):
                typer.echo(one_line(line(result)))
        results += batch
    if as_json:
        print_json(results)
    if any("error" in result for result in results):
        raise typer.Exit(1)
