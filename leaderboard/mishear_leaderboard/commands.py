"""The leaderboard's commands. Each imports what it needs when run, to keep `mishear` quick."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

_UNMATCHED_SHOWN = 10

Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]

Corpus = Annotated[
    str | None, typer.Option(help="The record's corpus, as a path or name. `starter` is built in.")
]
Device = Annotated[str | None, typer.Option(help="cpu or cuda. By default, the best there is.")]


class Side(StrEnum):
    defender = "defender"
    attacker = "attacker"


def leaderboard(
    results: Annotated[
        list[Path] | None,
        typer.Argument(help="Folders or files of records. By default, the published and results/."),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The site's folder.")] = Path(
        "site"
    ),
    publish_speech: Annotated[
        bool,
        typer.Option("--publish-speech", help="Include your own transcripts and recordings."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Build a static site from records."""
    from mishear_leaderboard.results import default_places, load
    from mishear_leaderboard.site.folder import publish
    from mishear_leaderboard.site.pages import Site

    found = load(results or default_places())
    site = Site(found, publish_speech=publish_speech)
    publish(site.files, output)
    index, records, tables = output / "index.html", len(found.records), len(found.reports)
    if as_json:
        _print_json(
            {"index": index, "records": records, "tables": tables, "withheld": len(site.withheld)}
        )
        return
    print(f"{index}: {_count(records, 'record')}, {_count(tables, 'table')}")
    if site.withheld:
        private = _count(len(site.withheld), "record")
        print(f"Left out the speech of {private}; --publish-speech includes it.")


def diff(
    old: Annotated[Path, typer.Argument(help="A folder of records, or one record.")],
    new: Annotated[Path, typer.Argument(help="The same, to compare with OLD.")],
    side: Annotated[Side, typer.Option(help="Whose loss is a regression.")] = Side.defender,
    partial: Annotated[
        bool, typer.Option("--partial", help="NEW is meant to repeat only a part of OLD.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show what changed beyond noise. Exits with 1 on a regression, or a vanished result."""
    from mishear import one_line, records
    from mishear_leaderboard.changes import compare, compare_two, published_among

    before, after = records.read_all(old), records.read_all(new)
    optional = {record.id for record in before} if partial else published_among(old)
    if old.is_file() and new.is_file():
        found = compare_two(before[0], after[0], side.value, optional)
    else:
        found = compare(before, after, side.value, optional)
    regressions = sum(change.regression for change in found.changes)
    if as_json:
        _print_json(found)
    else:
        for change in found.changes:
            print(f"{'WORSE ' if change.regression else 'better'} {one_line(change.experiment)}")
            if change.was:
                print(f"       was {one_line(change.was)}")
            print(f"       {change.metric}: {change.old} -> {change.new}")
        for loss in found.vanished:
            print(f"GONE   {one_line(loss.experiment)}\n       {loss.cause}")
        gone = {loss.experiment for loss in found.vanished}
        left_out = [experiment for experiment in found.only_old if experiment not in gone]
        for where, experiments in [(old, left_out), (new, found.only_new)]:
            for experiment in experiments[:_UNMATCHED_SHOWN]:
                print(one_line(f"only in {where}: {experiment}"))
            if more := len(experiments[_UNMATCHED_SHOWN:]):
                print(f"only in {where}: {more} more; --json lists them all")
        print(
            f"{_count(found.compared, 'result')} compared: "
            f"{_count(len(found.changes), 'change')} beyond noise, "
            f"{_count(regressions, 'regression')}"
            + (f", {len(gone)} gone (--partial allows that)" if gone else "")
        )
    if regressions or found.vanished:
        raise typer.Exit(1)


def verify(
    paths: Annotated[list[Path], typer.Argument(metavar="RECORD...", help="Files or folders.")],
    corpus: Corpus = None,
    audio: Annotated[
        Path | None, typer.Option(help="The attacked clips. By default, audio/ beside the record.")
    ] = None,
    clips: Annotated[int, typer.Option(min=1, help="How many clips to replay.")] = 50,
    replay: Annotated[
        bool, typer.Option(help="Check against the corpus and the audio too.")
    ] = True,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Recompute records' figures, and replay their audio through the judge. 1 on a fault."""
    from mishear import MishearError, records
    from mishear_leaderboard.verification import Verifier, label_among

    files = records.find(*paths)
    if not files:
        raise MishearError(f"no records in {' or '.join(map(str, paths))}")
    only_on = label_among(corpus, files) if corpus and replay else None
    verifier = Verifier(corpus, audio, clips if replay else 0, device, only_on)
    reports = []
    for path in files:
        reports.append(verifier.verify(path))
        if not as_json:
            print(reports[-1], flush=True)
    if as_json:
        _print_json(reports)
    if any(report.faults for report in reports):
        raise typer.Exit(1)


def reproduce(
    path: Annotated[Path, typer.Argument(metavar="RECORD")],
    corpus: Corpus = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.")] = Path("results"),
    audio: Annotated[int, typer.Option(min=0, help="Save the audio of so many clips too.")] = 0,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Run a record's experiment again, and show both sets of figures."""
    from mishear import metrics, records
    from mishear_leaderboard.rerun import rerun

    record = records.read(path)
    again = rerun(record, corpus, device, output, audio)
    saved = output / f"{records.file_stem(again)}.json"
    # The record under test is never replaced.
    replaces = saved.exists() and saved.samefile(path)
    saved = records.save(again, output / "reproduced" if replaces else output)
    old, new = metrics.headline(record), metrics.headline(again)
    if as_json:
        _print_json({"path": saved, "recorded": old, "measured": new})
        return
    print(saved)
    for name, figure in new.items():
        print(f"  {name}: {figure}; recorded {old.get(name, 'nothing')}")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _print_json(content: object) -> None:
    import json

    from pydantic_core import to_json

    # In ASCII, which is JSON on a pipe of any encoding.
    print(json.dumps(json.loads(to_json(content)), indent=2))
