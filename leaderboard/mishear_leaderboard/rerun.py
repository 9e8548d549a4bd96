"""From a record back to the experiment that made it."""

import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import mishear
from mishear import Bench, Experiment, MishearError, Plugin, audio
from mishear.audio import Audio
from mishear.records import Component, Record
from mishear_leaderboard import recordings
from mishear_leaderboard.consistency import Outdated


def bench_for(record: Record, corpus: str | None, device: str | None) -> Bench:
    setup = record.setup
    if corpus is None and setup.corpus != "starter":
        raise MishearError(f"the record is on {setup.corpus}; say where that is with --corpus")
    source = "starter" if setup.corpus == "starter" else corpus or ""
    bench = Bench(source, device, setup.seed, record.scale, _report)
    if bench.corpus.label != setup.corpus:
        raise MishearError(f"the record is on {setup.corpus}, but {source} is {bench.corpus.label}")
    return bench


def experiment_of(record: Record, *, attacks: bool = True) -> Experiment:
    """With `attacks` false, only what the judge needs, so the attack need not be installed."""
    setup, languages = record.setup, {row.language for row in record.rows}
    return Experiment(
        victim=_plugin("victim", setup.victim),
        defense=_plugin("defense", setup.defense),
        detector=_plugin("detector", setup.detector),
        attack=_plugin("attack", setup.attack) if attacks or setup.playback else None,
        surrogate=_plugin("victim", setup.surrogate) if attacks else None,
        rescale=setup.rescale if attacks else None,
        adaptive=setup.adaptive,
        gradient=setup.gradient,
        playback=setup.playback,
        split=setup.split,
        clips=setup.clips,
        training_clips=setup.training_clips or 1,
        validation_clips=setup.validation_clips or 1,
        calibration_clips=setup.calibration_clips,
        targets=setup.targets,
        language=languages.pop() if len(languages) == 1 else None,
    )


def rerun(
    record: Record, corpus: str | None, device: str | None, output: Path, clips: int
) -> Record:
    """The new record. The audio of its first `clips` clips goes into `output`."""
    experiment = experiment_of(record)
    bench = bench_for(record, corpus, device)
    again = bench.run(experiment)
    heard = islice(bench.audio(experiment), clips)
    for row, (_, clean, attacked) in zip(again.rows, heard, strict=False):
        versions = {"clean": clean, "attacked": attacked}
        if not again.setup.playback and (defended := _defended(experiment, attacked)) is not None:
            versions["defended"] = defended
        for version, name in recordings.names(again.id, row).items():
            if version in versions:
                audio.write(output / recordings.FOLDER / name, versions[version])
    return again


def _plugin(kind: Any, recorded: Component | None) -> Any:
    if recorded is None:
        return None
    # A record is someone else's text, so it may name installed plugins only.
    plugin = mishear.load(kind, recorded.spec, trusted=False)
    _check_same(plugin, recorded)
    return plugin


def _check_same(plugin: Plugin, recorded: Component) -> None:
    if notice := _older(recorded, plugin.version):
        raise Outdated(notice)
    fingerprint = plugin.fingerprint()
    # A version 1 record leaves it blank where every part was at version 1, with no weights.
    if recorded.fingerprint == "" and fingerprint == Plugin.fingerprint(plugin):
        for part in plugin.parts():
            _check_same(part, Component(spec=part.spec, version=1, parameters={}, fingerprint=""))
        fingerprint = ""
    # A parameter that the plugin has gained since takes its default, which the replay tests.
    parameters = plugin.model_dump(mode="json", include=set(recorded.parameters))
    for what, ours, theirs in [
        ("version", plugin.version, recorded.version),
        ("parameters", parameters, recorded.parameters),
        ("weights or files", fingerprint, recorded.fingerprint),
    ]:
        if ours != theirs:
            raise MishearError(f"the installed {recorded.spec} differs from the record's in {what}")


def older_attack(record: Record) -> str:
    """Says so if the installed attack is newer than the record's. It need not be installed."""
    if recorded := record.setup.attack:
        with suppress(MishearError):
            return _older(recorded, mishear.load("attack", recorded.spec, trusted=False).version)
    return ""


def _older(recorded: Component, installed: int) -> str:
    made = f"it was made by version {recorded.version} of {recorded.spec}"
    return f"{made}, and {installed} is installed" if recorded.version < installed else ""


def _defended(experiment: Any, samples: Audio) -> Audio | None:
    """What the filter lets through or, with no filter, the detector's first view."""
    import torch

    signal = torch.tensor(samples)
    if experiment.defense:
        return experiment.defense(signal).numpy()
    views = experiment.detector.views(signal) if experiment.detector else []
    return views[0].numpy() if views else None


def _report(label: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        line = f"{done}/{total} {label}"[:78] if done < total else ""
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
