import json
import os
import time

import pytest
import typer
from typer.testing import CliRunner

from mishear import cache_dir
from mishear.cache.pruning import stored_files
from mishear.cache.store import Store, key_of
from mishear.cli.cache import cache

KEYS = [key_of(days) for days in range(4)]


def run(*arguments):
    app = typer.Typer()
    app.command()(cache)
    return json.loads(
        CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False).stdout
    )


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def path_of(key):
    return next(file.path for file in stored_files(Store()) if file.path.stem == key)


def left():
    return [not Store().lacks(key) for key in KEYS]


@pytest.fixture
def filled():
    """Four entries of 0.1 MB, last used from 0 to 3 days ago."""
    for days, key in enumerate(KEYS):
        Store().put(key, bytes(10**5 - 32))
        age(path_of(key), days)


def test_an_empty_store_is_shown_and_not_made(tmp_path, monkeypatch):
    monkeypatch.setenv("MISHEAR_CACHE", str(tmp_path / "new"))
    assert run("--prune")["entries"] == 0
    assert not (tmp_path / "new").exists()


def test_showing_removes_nothing(filled):
    assert [run()[name] for name in ("folder", "entries", "store_mb")] == [str(cache_dir()), 4, 0.4]
    assert all(left())


@pytest.mark.parametrize("limit", ["--unused-days=1.5", "--max-mb=0.35"])
def test_what_was_used_last_is_kept(filled, limit):
    Store().get(KEYS[3])
    run("--prune")
    assert run(limit)["freed_mb"] == 0.1
    assert left() == [True, True, False, True]


def test_pruning_clears_up_after_killed_runs_but_not_live_ones(filled):
    folder = path_of(KEYS[0]).parent
    path_of(KEYS[1]).write_bytes(b"damaged")
    path_of(KEYS[2]).with_suffix(".mishear-lock").touch()
    old, fresh = (folder / f".mishear-{digit * 16}.partial" for digit in "ab")
    old.touch(), fresh.touch(), age(old, 1)

    def make():
        before, after = run(), run("--prune")
        counts = [
            [facts[n] for n in ("entries", "lock_files", "partial_files")]
            for facts in (before, after)
        ]
        assert counts == [[4, 2, 2], [3, 1, 1]]
        return b""

    Store().once(key_of("being made"), make)
    assert fresh.exists() and left() == [True, False, True, True]


def test_nothing_else_is_ever_removed(filled, tmp_path):
    store, name = Store().folder, f"{'0' * 64}.mishear"
    others = [
        cache_dir() / "notes.txt",
        cache_dir() / "corpora/LibriSpeech/a.flac",
        store / "notes.txt",
        store / "ab" / ("c" * 62),
        store / "ab" / ".download.partial",
        store / "ab" / name / "inside.txt",
        store / "mine" / name,
        tmp_path / name,
    ]
    for path in others:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(1000))
        age(path, 9)
    (store / "00").symlink_to(tmp_path)
    facts = run("--max-mb=0")
    assert (facts["removed_files"], facts["entries"], facts["corpora_mb"]) == (4, 0, 0.001)
    assert all(path.exists() for path in others)


def open_to_others(folder):
    return [path for path in [folder, *folder.rglob("*")] if path.stat().st_mode & 0o077]


def test_a_new_store_and_its_locks_are_private(tmp_path, monkeypatch):
    monkeypatch.setenv("MISHEAR_CACHE", str(folder := tmp_path / "new"))
    assert Store().once(key_of(1), lambda: repr(open_to_others(folder)).encode()) == b"[]"
    assert open_to_others(folder) == []


@pytest.mark.parametrize("shared", [False, True])
def test_an_open_cache_is_closed_but_not_a_folder_with_other_uses(shared):
    folder = cache_dir()
    for path in [folder, folder / "store", folder / "corpora", *[folder / "notes"] * shared]:
        path.mkdir(exist_ok=True)
        path.chmod(0o755)
    Store()
    assert folder / "store" not in open_to_others(folder)
    assert open_to_others(cache_dir()) == [folder, folder / "notes"] * shared
