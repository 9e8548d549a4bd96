"""`mishear corpus`: what a corpus holds, what was left out, and why."""

from __future__ import annotations

import warnings
from typing import Annotated, Any

import typer

import mishear
from mishear.cli.options import AsJson
from mishear.cli.output import print_json, progress
from mishear.errors import MishearError
from mishear.terminal import one_line

_MOST_CHECKED_UNASKED = 2000
_NAMED_PER_CAUSE = 10


def corpus(
    path: Annotated[str, typer.Argument(help="A folder, a manifest, or a corpus's name or SPEC.")],
    check: Annotated[
        bool | None,
        typer.Option(help=f"Decode every clip. On for up to {_MOST_CHECKED_UNASKED} clips."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a corpus holds, what was left out, and why."""
    opened = mishear.open_corpus(path)
    summary = _summarise(opened, check)
    if as_json:
        print_json(summary)
    else:
        typer.echo(_as_text(summary))
    if not summary["clips"]:
        raise MishearError(f"{path} holds no usable clips")


def _summarise(opened: mishear.Corpus, check: bool | None) -> dict[str, Any]:
    with progress() as report:
        opened.fetch(report)
        with warnings.catch_warnings(action="ignore", category=mishear.corpus.CorpusWarning):
            survey = opened.survey
        if check is None:
            check = len(survey.clips) <= _MOST_CHECKED_UNASKED
        faults = {}
        for done, clip in enumerate(survey.clips.values() if check else ()):
            report("decoding", done, len(survey.clips))
            if fault := survey.check(clip):
                faults[clip.id] = fault
    usable = [clip for clip in survey.clips.values() if clip.id not in faults]
    splits = {
        name: [clip for clip in clips if clip.id not in faults]
        for name, clips in survey.splits.items()
    }
    speakers = {name: {clip.speaker for clip in clips} - {None} for name, clips in splits.items()}
    train, validation, test = speakers["train"], speakers["validation"], speakers["test"]
    return {
        "layout": opened.name,
        "label": opened.label,
        "synthetic": opened.synthetic,
        "clips": len(usable),
        "transcribed": sum(clip.reference is not None for clip in usable),
        "without_words": sum(clip.reference == "" for clip in usable),
        "speakers": len({clip.speaker for clip in usable} - {None}),
        "speakers_in_several_splits": len(train & validation | train & test | validation & test),
        "audio_checked": check,
        "splits": {
            name: {"clips": len(clips), "speakers": len(speakers[name])}
            for name, clips in splits.items()
        },
        "left_out": [
            {"name": entry.name, "cause": entry.cause}
            for entry in [*survey.left_out, *faults.values()]
        ],
    }


def _as_text(summary: dict[str, Any]) -> str:
    from tabulate import tabulate

    speakers = f"{summary['speakers']} speakers" if summary["speakers"] else "speakers unknown"
    counts = [(name, *split.values()) for name, split in summary["splits"].items()]
    lines = [
        f"{summary['layout']}, recorded as {summary['label']}"
        + (" (synthetic speech, never ranked)" if summary["synthetic"] else ""),
        f"{summary['clips']} clips, {summary['transcribed']} with transcripts, {speakers}",
        "",
        *tabulate(counts, ["split", "clips", "speakers"]).splitlines(),
        "",
    ]
    if empty := [name for name, split in summary["splits"].items() if not split["clips"]]:
        lines.append(f"No clips for {', '.join(empty)}: experiments that need them are refused.")
    if blank := summary["without_words"]:
        lines.append(f"Empty transcripts: {blank}. Any word heard in those clips is an error.")
    if shared := summary["speakers_in_several_splits"]:
        lines.append(f"Too few speakers to keep apart: {shared} are in more than one split.")
    if not summary["audio_checked"]:
        lines.append("No audio was decoded. Add --check to find files that cannot be used.")
    lines.append(f"Left out: {len(summary['left_out']) or 'nothing'}")
    by_cause: dict[str, list[str]] = {}
    for entry in summary["left_out"]:
        by_cause.setdefault(entry["cause"], []).append(entry["name"])
    for cause, names in by_cause.items():
        lines += [f"  {len(names)} × {cause}", *(f"    {n}" for n in names[:_NAMED_PER_CAUSE])]
        if len(names) > _NAMED_PER_CAUSE:
            lines.append("    … and more; --json lists them all")
    return "\n".join(map(one_line, lines))
