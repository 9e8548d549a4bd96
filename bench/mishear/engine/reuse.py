"""Earlier results, taken as work that is done.

The store serves a result only to the code and the hardware that made it. These are matched more
loosely, by experiment: SPECs, declared versions, weights, seed, and clips with their hashes.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from mishear import records
from mishear.audio import Audio, digest
from mishear.engine import budget, snippets
from mishear.engine.clips import DecodedClip
from mishear.engine.hearings import errors
from mishear.engine.loaded import LoadedExperiment
from mishear.engine.snippets import Snippet, Training
from mishear.engine.tasks import Tasks
from mishear.errors import MishearError
from mishear.files import user_path
from mishear.metrics import SCORER
from mishear.records import Record, Row


class PastWork:
    """The records and snippets in some folders of results. Of two that match, the later wins."""

    def __init__(self, *folders: Path | str) -> None:
        self.folders = [user_path(folder).absolute() for folder in folders]

    def record(self, tasks: Tasks) -> Record | None:
        """That of the experiment which these tasks would measure."""
        if not snippets.is_identified(tasks.setup):
            return None
        wanted = tasks.setup, SCORER, tasks.training_hash, tasks.calibration_hash
        for record in map(records.read, self._files(f"*{_id(tasks)}.json")):
            if (
                (record.setup, record.scorer, record.training_hash, record.calibration_hash)
                == wanted
                and len(record.rows) == len(tasks.clips)
                and all(map(partial(_is_about, tasks.experiment), record.rows, tasks.clips))
            ):
                return record
        return None

    def snippet(self, tasks: Tasks) -> Snippet | None:
        """The one that this training gave, checked against the records that it served."""
        if not (tasks.training_hash and (training := Training.of(tasks.setup))):
            return None
        name = f"snippets/{training.stem(tasks.training_hash)}.json"
        if (snippet := next(map(snippets.read, self._files(name)), None)) is None:
            return None
        doubts = []
        for path in self._files("[!.]*.json"):
            record = _read(path, path.stat().st_mtime_ns)
            same_audio = record and record.training_hash == tasks.training_hash
            if record and same_audio and Training.of(record.setup) == training:
                if made := was_made_with(record, snippet.samples, tasks):
                    return snippet
                if made is False:
                    doubts.append(path)
        if doubts:
            name = snippet.path("").as_posix()
            raise MishearError(f"{name} is not what made {doubts[0]}; remove one of the two")
        return snippet

    def _files(self, pattern: str) -> Iterator[Path]:
        for folder in self.folders[::-1]:
            yield from sorted(folder.glob(pattern))


def was_made_with(record: Record, snippet: Audio, tasks: Tasks) -> bool | None:
    """Whether the snippet gives the record's first attacked clip. None if we lack that clip."""
    attack, row = tasks.experiment.attack, record.rows[0]
    assert attack
    (first,) = tasks.decoder.split(record.setup.split, 1)
    if first.digest != row.sha256:
        return None
    audio, _ = budget.applied(attack, first.load(), snippet, tasks.experiment.seed)
    return digest(audio) == row.attacked_sha256


def _id(tasks: Tasks) -> str:
    """That of the record which these would give, and with which its file's name ends."""
    rows = tuple(Row.model_construct(id=each.clip.id, sha256=each.digest) for each in tasks.clips)  # type: ignore[call-arg]
    return Record.model_construct(setup=tasks.setup, rows=rows).id  # type: ignore[call-arg]


def _is_about(experiment: LoadedExperiment, row: Row, decoded: DecodedClip) -> bool:
    """A record holds no reference, but a corrected one shows in the counts of errors."""
    clip = decoded.clip
    expected = clip.id, decoded.digest, experiment.language_of(clip)
    return (row.id, row.sha256, row.language) == expected and all(
        hearing.errors == errors(experiment, clip, hearing.text)
        for hearing in (row.clean, *row.hearings)
    )


@lru_cache(maxsize=4096)
def _read(path: Path, modified: int) -> Record | None:
    """With its first row only. A bad file is reported to the experiment that it is named for."""
    try:
        record = records.read(path)
    except MishearError:
        return None
    return record.model_copy(update={"rows": record.rows[:1]})
