"""Tells a copy of one of OpenAI's models from a model that someone has tuned."""

from pathlib import Path

from pydantic import BaseModel

from mishear_plugins.victims.weights import until_changed
from mishear_plugins.victims.whisper.generation import (
    Generation,
    generation,
    read_settings,
    stock_tokenizer,
)

# The builds of transformers that saved OpenAI's models: up to large-v2, large-v3, and turbo.
# Whoever saves a model after training writes their own in its place.
_SAVED_BY = ("4.27.0.dev0", "4.36.0.dev0", "4.46.0.dev0")
_ENGLISH_VOCABULARY = 51864


class _Config(BaseModel):
    transformers_version: str | None = None
    tie_word_embeddings: bool | None = True
    vocab_size: int | None = None


@until_changed
def is_stock_copy(folder: Path) -> bool:
    """Whether it was never saved again, and nobody has edited its settings or its tokenizer."""
    config = read_settings(_Config, folder / "config.json")
    if config.transformers_version not in _SAVED_BY or not config.tie_word_embeddings:
        return False
    stock = stock_tokenizer(multilingual=config.vocab_size != _ENGLISH_VOCABULARY)
    return _asks_nothing_else(generation(folder), stock.eot, stock.non_speech_tokens) and (
        _spelling(folder, stock.eot) == stock.decode(list(range(stock.eot)))
    )


def _asks_nothing_else(own: Generation, eot: int, non_speech: tuple[int, ...]) -> bool:
    searches = own.num_beams, own.repetition_penalty, own.no_repeat_ngram_size, own.max_new_tokens
    return (
        all(value is None for value in searches)
        and (own.chosen_language, own.task, own.max_length) == (None, None, 448)
        and own.chosen_task != "translate"
        and own.begin_suppress_tokens == [220, eot]
        and {token for token in own.suppress_tokens or [] if token <= eot} == set(non_speech)
    )


def _spelling(folder: Path, count: int) -> str | None:
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_file(str(folder / "tokenizer.json")).decode(list(range(count)))
    except Exception:  # It raises nothing narrower. Loading a tuned model names the fault.
        return None
