"""`mishear cache`."""

from typing import Annotated

import typer

from mishear.cli.options import AsJson
from mishear.cli.output import print_facts
from mishear.errors import MishearError

_MEGABYTE = 10**6
_DAY_SECONDS = 86400


def cache(
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove damaged entries, and what killed runs left.")
    ] = False,
    unused_days: Annotated[
        float | None, typer.Option(min=0, help="Prune, and remove entries unused for this long.")
    ] = None,
    max_mb: Annotated[
        float | None, typer.Option(min=0, help="Prune to this size, least recently used first.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the size of the store, and prune it. Downloaded corpora and models are left alone."""
    from math import inf, isnan

    from mishear.cache import pruning
    from mishear.cache.store import Store

    days, megabytes = (inf if limit is None else limit for limit in (unused_days, max_mb))
    if isnan(days) or isnan(megabytes):
        raise MishearError("--unused-days and --max-mb take numbers")
    store, outcome = Store(), {}
    if prune or min(days, megabytes) < inf:
        removed = pruning.prune(store, days * _DAY_SECONDS, megabytes * _MEGABYTE)
        freed = sum(file.size for file in removed) / _MEGABYTE
        outcome = {"removed_files": len(removed), "freed_mb": freed}
    files = list(pruning.stored_files(store))
    corpora = (path for path in store.folder.with_name("corpora").rglob("*") if path.is_file())
    facts = {
        "folder": str(store.folder.parent),
        "entries": sum(file.kind == "entries" for file in files),
        "lock_files": sum(file.kind == "locks" for file in files),
        "partial_files": sum(file.kind == "partial" for file in files),
        "store_mb": sum(file.size for file in files) / _MEGABYTE,
        "corpora_mb": sum(path.stat().st_size for path in corpora) / _MEGABYTE,
    }
    print_facts(facts | outcome, as_json)
