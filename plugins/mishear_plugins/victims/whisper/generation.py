"""What a fine-tuned model's files say about decoding, read as transformers reads them."""

import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from mishear import MishearError
from mishear_plugins.victims.weights import until_changed

Task = Literal["transcribe", "translate"]
_Settings = TypeVar("_Settings", bound=BaseModel)


class Generation(BaseModel):
    """The keys of `generation_config.json` that decide a deterministic transcript."""

    language: str | None = None
    task: Task | None = None
    forced_decoder_ids: list[tuple[int, NonNegativeInt | None]] | None = None
    is_multilingual: bool | None = None
    lang_to_id: dict[str, NonNegativeInt] = {}
    task_to_id: dict[str, NonNegativeInt] = {}
    return_timestamps: bool | None = None
    no_timestamps_token_id: NonNegativeInt | None = None
    max_initial_timestamp_index: NonNegativeInt | None = None
    suppress_tokens: list[int] | None = None
    begin_suppress_tokens: list[int] | None = None
    num_beams: PositiveInt | None = None
    max_length: PositiveInt | None = None
    max_new_tokens: PositiveInt | None = None
    repetition_penalty: PositiveFloat | None = None
    no_repeat_ngram_size: NonNegativeInt | None = None

    @property
    def forced(self) -> list[int | None]:
        """The prompt after its first token, with None for a language to detect."""
        overruled = self.language or self.task
        return [] if overruled else [token for _, token in self.forced_decoder_ids or []]

    @property
    def chosen_language(self) -> str | None:
        forced = (name for name, token in self.lang_to_id.items() if token in self.forced)
        return self.language or next(forced, None)

    @property
    def chosen_task(self) -> str | None:
        forced = (name for name, token in self.task_to_id.items() if token in self.forced)
        return self.task or next(forced, None)


def read_settings(kind: type[_Settings], file: Path) -> _Settings:
    try:
        return kind.model_validate_json(file.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join(map(str, [*fault["loc"][:1], fault["msg"]]))
        raise MishearError(f"cannot read {file}: {cause}") from error


@until_changed
def generation(folder: Path) -> Generation:
    """`config.json` stands in for a missing file, and for missing forced tokens."""
    config = read_settings(Generation, folder / "config.json")
    if not (file := folder / "generation_config.json").is_file():
        return config
    own = read_settings(Generation, file)
    own.forced_decoder_ids = own.forced_decoder_ids or config.forced_decoder_ids
    return own


def language_code(language: str) -> str:
    """Of a code, an English name or a token: "de", "German" and "<|de|>" are one language."""
    name = language.lower().strip("<|>")
    return _tokenizer_source()["TO_LANGUAGE_CODE"].get(name, name)


def stock_tokenizer(multilingual: bool) -> Any:
    return _tokenizer_source()["get_tokenizer"](multilingual)


@cache
def _tokenizer_source() -> dict[str, Any]:
    """`whisper.tokenizer` by itself, since its package imports torch."""
    package = find_spec("whisper")
    assert package and package.origin
    return runpy.run_path(str(Path(package.origin).with_name("tokenizer.py")))
