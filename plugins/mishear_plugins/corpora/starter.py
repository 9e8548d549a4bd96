"""Synthetic speech that ships in the package, so that a first run needs no data."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from mishear.corpus import Clip, Corpus, Language
from mishear.records import Split

_FOLDER = Path(__file__).with_name("starter_clips")


class Starter(Corpus):
    """Everyday sentences spoken by three Piper voices. Synthetic, so never ranked."""

    language: Language | None = None
    """In place of English."""

    synthetic: ClassVar[bool] = True

    def entries(self) -> Iterator[Clip]:
        language = self.language or "en"
        for id, clip in _index()["clips"].items():
            yield Clip(id, clip["text"], clip["speaker"], _FOLDER / f"{id}.ogg", language=language)

    def fixed_splits(self) -> dict[Split, list[str]]:
        return _index()["splits"]


def _index() -> dict[str, Any]:
    return json.loads((_FOLDER / "index.json").read_bytes())
