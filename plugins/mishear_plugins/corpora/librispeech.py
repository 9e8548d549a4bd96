"""LibriSpeech (Panayotov et al. 2015, CC BY 4.0), with mishear's standard splits."""

from collections.abc import Iterator
from pathlib import Path

from mishear import MishearError, cache_dir
from mishear.corpus import SPLITS, Archive, Clip, LeftOut, LocalCorpus, Report
from mishear.records import Split
from mishear_plugins.corpora._listing import keyed_lines, part_named, tidy, visible

# The size and SHA-256 of each archive that the standard splits draw on.
SUBSETS = {
    "dev-clean": (337926286, "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"),
    "test-clean": (346663984, "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"),
}
_LISTS = Path(__file__).with_name("librispeech_splits")
# From the whole corpus, a subset, a speaker and a chapter.
_TRANSCRIPTS = ["*/" * depth + "[0-9]*-[0-9]*.trans.txt" for depth in (3, 2, 1, 0)]


class LibriSpeech(LocalCorpus):
    """Read audiobooks. Given no path, dev-clean and test-clean are downloaded (685 MB)."""

    mirror: str = "https://www.openslr.org/resources/12"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any(any(path.glob(pattern)) for pattern in _TRANSCRIPTS)

    @property
    def root(self) -> Path:
        return super().root if self.path else cache_dir().absolute() / "corpora" / "LibriSpeech"

    def fetch(self, report: Report | None = None) -> None:
        for name, (size, sha256) in ({} if self.path else SUBSETS).items():
            url = f"{self.mirror.rstrip('/')}/{name}.tar.gz"
            try:
                Archive(url, size, sha256, f"LibriSpeech/{name}").fetch(self.root / name, report)
            except MishearError as error:
                raise MishearError(f"{error}; give a local copy's path, or mirror=URL") from error

    def entries(self) -> Iterator[Clip | LeftOut]:
        found = (visible(self.root.glob(pattern)) for pattern in _TRANSCRIPTS)
        transcripts = next(filter(None, found), None)
        if not transcripts:
            raise MishearError(f"{self.root} holds no SPEAKER-CHAPTER.trans.txt files")
        for transcript in transcripts:
            chapter = transcript.parent
            part = part_named(chapter.parent.parent.name)
            files = {path.name for path in chapter.iterdir()}
            for id, words in keyed_lines(transcript):
                converted = f"{id}.flac" not in files and f"{id}.wav" in files
                path = f"{chapter}/{id}.{'wav' if converted else 'flac'}"
                yield Clip(id, tidy(words), id.partition("-")[0], path, part=part, language="en")

    def fixed_splits(self) -> dict[Split, list[str]] | None:
        """Other settings give other clips, which must not pass for the standard ones."""
        if self._rules() != LibriSpeech()._rules():
            return None
        return {name: (_LISTS / f"{name}.txt").read_text().split() for name in SPLITS}
