"""Kaldi data directories (Povey et al. 2011): wav.scp, with text, utt2spk and segments."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from mishear import MishearError
from mishear.corpus import Clip, LeftOut, LocalCorpus, Part
from mishear_plugins.corpora._channels import channel_named, channels_in
from mishear_plugins.corpora._listing import (
    BadEntry,
    Finder,
    check_span,
    keyed_lines,
    part_named,
    seconds,
    tidy,
    visible,
)

# <unk>, [noise] and the like are not words that a recogniser could be asked for.
_MARKUP = re.compile(r"(?<!\S)(<[^\s<>]*>|\[[^\s\[\]]*\])(?!\S)")


class Kaldi(LocalCorpus):
    """A Kaldi data directory, or a folder of them. Commands in wav.scp are never run."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return bool(_directories(path))

    def entries(self) -> Iterator[Clip | LeftOut]:
        directories = _directories(self.root)
        if not directories:
            raise MishearError(f"{self.root} holds no wav.scp")
        parts = [part_named(directory.name) for directory in directories]
        if len(directories) > 1 and not all(parts):
            choices = ", ".join(directory.name for directory in directories)
            raise MishearError(f"{self.root} holds several data directories; give one of {choices}")
        for directory, part in zip(directories, parts, strict=True):
            yield from _utterances(directory, part)


def _directories(path: Path) -> list[Path]:
    if path.name == "wav.scp":
        return [path.parent]
    if (path / "wav.scp").is_file():
        return [path]
    return visible(scp.parent for scp in path.glob("*/wav.scp"))


def _table(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    for key, value in keyed_lines(path) if path.is_file() else ():
        if table.setdefault(key, value) != value:
            raise MishearError(f"{path} has two different lines for {key}; remove one")
    return table


def _utterances(directory: Path, part: Part | None) -> Iterator[Clip | LeftOut]:
    tables = ("wav.scp", "text", "utt2spk", "segments", "reco2file_and_channel")
    recordings, texts, speakers, segments, sides = (_table(directory / name) for name in tables)
    if not segments and (directory / "segments").is_file():
        raise MishearError(f"{directory / 'segments'} is empty; remove it to use whole recordings")
    uses = Counter(recordings.values())
    sides = {recording: line.split()[-1] for recording, line in sides.items() if line}
    first_side = 0 if "0" in sides.values() else 1
    count_channels = cache(channels_in)
    # Paths usually start from the recipe's folder, two above data/train.
    bases = [directory, *islice(directory.parents, 3), Path.cwd()]
    find = Finder(bases, list(islice(recordings.values(), 100)))
    listed = segments or recordings
    for id in listed:
        try:
            recording, start, end, channel = (
                _segment(segments[id]) if segments else (id, None, None, None)
            )
            if recording not in recordings:
                raise BadEntry("its recording is not in wav.scp")
            source = recordings[recording]
            if source.endswith("|"):
                raise BadEntry("its audio comes from a command, which is never run; list the file")
            if re.search(r"\.ark:\d+$", source):
                raise BadEntry("its audio is inside a Kaldi archive; list a plain file")
            # Kaldi asks for each utterance to be its own speaker when speakers are unknown.
            speaker = speakers[id] if speakers.get(id) not in (None, "", id) else None
            path = find(source)
            if channel is None and recording in sides:
                channel = channel_named(sides[recording], first_side)
                # Each side of a call is often saved as a mono file of its own.
                if channel and uses[source] == 1 and count_channels(path) == 1:
                    channel = None
            yield Clip(id, _words(texts.get(id)), speaker, path, start, end, part, channel=channel)
        except BadEntry as fault:
            yield LeftOut(id, str(fault))
    for id in texts:
        if id not in listed:
            yield LeftOut(id, f"it is in text, but not in {'segments' if segments else 'wav.scp'}")


def _words(text: str | None) -> str | None:
    if text is None:
        return None
    words = tidy(_MARKUP.sub("", text))
    # Markup alone may stand for speech that nobody could make out.
    return words if words or not text else None


def _segment(text: str) -> tuple[str, float, float | None, int | None]:
    fields = text.split()
    channel = channel_named(fields[3], 0) if len(fields) == 4 else None
    if len(fields) != 3 and channel is None:
        raise BadEntry("its line in segments is not `utterance recording start end [channel]`")
    start, end = seconds(fields[1]), None if fields[2] in ("-1", "-1.0") else seconds(fields[2])
    check_span(start, end)
    return fields[0], start, end, channel
