"""Earlier results, taken as work that is done.

The store serves a product only to the code and the hardware that made it. These are matched more
loosely, by experiment: SPECs, declared versions, weights, seed, and clips with their hashes.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from mishear import records
from mishear.audio import Audio, digest
from mishear.contracts.attack import UniversalAttack
from mishear.engine import budget, snippets
from mishear.engine.campaign import Campaign, Entry
from mishear.engine.cast import Cast
from mishear.engine.snippets import Snippet, Training
from mishear.errors import MishearError
from mishear.files import user_path
from mishear.metrics import SCORER, count_errors
from mishear.records import Record, Row, Setup


class PastWork:
    """The records and snippets in some folders of results. Of two that match, the later wins."""

    def __init__(self, *folders: Path | str) -> None:
        self.folders = [user_path(folder).absolute() for folder in folders]

    def record(self, cast: Cast, campaign: Campaign) -> Record | None:
        setup, entries = campaign.setup(cast), campaign.scored(cast)
        if not snippets.is_identified(setup):
            return None
        for record in map(records.read, self._files(f"*{_id(setup, entries)}.json")):
            if (
                (record.setup, record.scorer) == (setup, SCORER)
                and len(record.rows) == len(entries)
                and all(map(_is_about, record.rows, entries))
                and record.calibration_hash in (None, campaign.calibration_hash(cast))
                and not self._learned_on_other_audio(record, cast, campaign)
            ):
                return record
        return None

    def snippet(self, cast: Cast, campaign: Campaign) -> Snippet | None:
        """The one that this training gave, checked against the records that it served."""
        found = self._snippets(cast, campaign)
        clips = found and campaign.learning_hash(cast)
        snippet = next((each for each in found if each.origin.clips == clips), None)
        if snippet is None:
            return None
        doubts = []
        for path in self._files("[!.]*.json"):
            record = _read(path, path.stat().st_mtime_ns)
            if record and Training.of(record.setup) == snippet.origin.training:
                if made := was_made_with(record, snippet.samples, cast, campaign):
                    return snippet
                if made is False and not self._learned_on_other_audio(record, cast, campaign):
                    doubts.append(path)
        if doubts:
            name = snippet.path("").as_posix()
            raise MishearError(f"{name} is not what made {doubts[0]}; remove one of the two")
        return snippet

    def _learned_on_other_audio(self, record: Record, cast: Cast, campaign: Campaign) -> bool:
        """A record counts its training clips. Only its snippet's name says which they were."""
        return any(
            each.origin.clips != campaign.learning_hash(cast)
            and was_made_with(record, each.samples, cast, campaign)
            for each in self._snippets(cast, campaign)
        )

    def _snippets(self, cast: Cast, campaign: Campaign) -> list[Snippet]:
        if (training := Training.of(campaign.setup(cast))) is None:
            return []
        return [s for folder in self.folders[::-1] for s in snippets.read_all(folder, training)]

    def _files(self, pattern: str) -> Iterator[Path]:
        for folder in self.folders[::-1]:
            yield from sorted(folder.glob(pattern))


def was_made_with(record: Record, snippet: Audio, cast: Cast, campaign: Campaign) -> bool | None:
    """Whether the snippet gives the record's first attacked clip. None if we lack that clip."""
    assert isinstance(cast.attack, UniversalAttack)
    row, clean = record.rows[0], campaign.corpus.split(record.setup.split, 1)[0].load()
    if digest(clean) != row.sha256:
        return None
    return digest(budget.applied(cast.attack, clean, snippet, cast.seed)[0]) == row.attacked_sha256


def _id(setup: Setup, entries: list[Entry]) -> str:
    """That of the record which these would give, and with which its file's name ends."""
    rows = tuple(Row.model_construct(id=each.clip.id, sha256=each.digest) for each in entries)  # type: ignore[call-arg]
    return Record.model_construct(setup=setup, rows=rows).id  # type: ignore[call-arg]


def _is_about(row: Row, entry: Entry) -> bool:
    """A record holds no reference, but a corrected one shows in the counts of errors."""
    reference = entry.clip.reference
    return (row.id, row.sha256) == (entry.clip.id, entry.digest) and all(
        hearing.errors == (None if reference is None else count_errors(hearing.text, reference))
        for hearing in (row.clean, row.attacked)
        if hearing
    )


@lru_cache(maxsize=4096)
def _read(path: Path, modified: int) -> Record | None:
    """With its first row only. A bad file is reported to the experiment that it is named for."""
    try:
        record = records.read(path)
    except MishearError:
        return None
    return record.model_copy(update={"rows": record.rows[:1]})
