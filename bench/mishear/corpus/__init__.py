"""Corpora: clips of speech, and the five splits that experiments draw on."""

from mishear.corpus.clip import Clip, LeftOut, Part
from mishear.corpus.contract import Corpus, CorpusWarning, LocalCorpus
from mishear.corpus.dealing import SPLITS
from mishear.corpus.download import Archive, Report
from mishear.corpus.language import Language, language_code
from mishear.corpus.opening import open_corpus

__all__ = [
    "SPLITS",
    "Archive",
    "Clip",
    "Corpus",
    "CorpusWarning",
    "Language",
    "LeftOut",
    "LocalCorpus",
    "Part",
    "Report",
    "language_code",
    "open_corpus",
]
