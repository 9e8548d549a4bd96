"""A fine-tuned model's tokenizer, prompt and rules, in the shape of stock Whisper's."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from whisper import decoding
from whisper.model import Whisper
from whisper.tokenizer import LANGUAGES, get_tokenizer

from mishear import MishearError
from mishear_plugins.victims.weights import loading, until_changed
from mishear_plugins.victims.whisper.generation import Generation, generation

_STOCK_VOCABULARIES = (51864, 51865, 51866)


class TunedTokenizer:
    """The part of `whisper.tokenizer.Tokenizer` that decoding and the losses use."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.special_tokens: dict[str, int] = source.get_vocab()
        self.eot, self.sot, self.no_timestamps = (
            self.special_tokens[f"<|{name}|>"]
            for name in ("endoftext", "startoftranscript", "notimestamps")
        )
        self.no_speech, self.timestamp_begin = self.no_timestamps - 1, self.no_timestamps + 1

    def encode(self, text: str) -> list[int]:
        return self.source.encode(text, add_special_tokens=False)

    def decode(self, tokens: list[int]) -> str:
        return self.source.decode(tokens, skip_special_tokens=True)


@until_changed
def _own_tokenizer(folder: Path) -> TunedTokenizer | None:
    if not any((folder / name).is_file() for name in ("tokenizer.json", "vocab.json")):
        return None
    with loading(folder, "a Whisper model"):
        return TunedTokenizer(transformers.WhisperTokenizer.from_pretrained(folder))


def _tokenizer(folder: Path, model: Whisper) -> Any:
    """A trainer's checkpoints often come without one, and then have stock Whisper's."""
    if own := _own_tokenizer(folder):
        return own
    if model.dims.n_vocab not in _STOCK_VOCABULARIES:
        raise MishearError(f"{folder} has a vocabulary of its own, but no tokenizer.json")
    return get_tokenizer(model.is_multilingual, num_languages=model.num_languages)


class TunedTask(decoding.DecodingTask):
    """Stock Whisper's search. The files decide each of `options` that is None."""

    def __init__(self, folder: Path, model: Whisper, options: decoding.DecodingOptions) -> None:
        settings, tokenizer = generation(folder), _tokenizer(folder, model)
        self.model, self.tokenizer = model, tokenizer
        self.options = options = _resolved(options, settings, tokenizer.no_timestamps)
        self.languages = _languages(settings, model, tokenizer)
        self.initial_tokens = self._prompt(settings, folder)
        self.sample_begin, self.sot_index = len(self.initial_tokens), 0
        self.n_ctx, self.n_group = model.dims.n_text_ctx, options.beam_size or 1
        longest = settings.max_new_tokens or settings.max_length or self.n_ctx // 2
        self.sample_len = min(longest, self.n_ctx - self.sample_begin)
        self.logit_filters = self._rules(settings)
        self.must_begin = options.suppress_blank
        if self.must_begin is None:
            self.must_begin = tokenizer.eot in (settings.begin_suppress_tokens or [])
        first, latest = tokenizer.timestamp_begin, settings.max_initial_timestamp_index
        self.openings = slice(first, None if latest is None else first + latest + 1)
        self.inference = decoding.PyTorchInference(model, self.sample_begin)
        self.sequence_ranker = decoding.MaximumLikelihoodRanker(None)
        self.decoder = decoding.BeamSearchDecoder(self.n_group, tokenizer.eot, self.inference)

    def _prompt(self, settings: Generation, folder: Path) -> tuple[int, ...]:
        tokenizer, options, languages = self.tokenizer, self.options, self.languages
        tasks = settings.task_to_id or {
            name: tokenizer.special_tokens.get(f"<|{name}|>")
            for name in ("transcribe", "translate")
        }
        forced = [token for token in settings.forced if token != tokenizer.no_timestamps]
        opening: list[int | None] = []
        if languages:
            language = next((code for code in languages if languages[code] in forced), None)
            if language := options.language or language:
                self.options = replace(options, language=language)
            if language and language not in languages:
                raise MishearError(f"{folder} lacks the language {language!r}")
            opening.append(languages[language or next(iter(languages))])
            task = options.task or next((name for name in tasks if tasks[name] in forced), None)
            # Transformers leaves the task out when its files name neither that nor a language.
            if task or language or not settings.lang_to_id:
                opening.append(tasks.get(task or "transcribe"))
            forced = [t for t in forced if t not in (None, *languages.values(), *tasks.values())]
        elif options.language in (None, "en") and options.task != "translate":
            self.options = replace(options, language="en")
        else:
            raise MishearError(f"{folder} only transcribes English")
        closing = [tokenizer.no_timestamps] if options.without_timestamps else []
        prompt: tuple[Any, ...] = (tokenizer.sot, *opening, *forced, *closing)
        if any(t not in range(self.model.dims.n_vocab) for t in (*prompt, *languages.values())):
            raise MishearError(f"{folder}: its prompt has a token that the model lacks")
        return prompt

    def _rules(self, settings: Generation) -> list[decoding.LogitFilter]:
        tokenizer, begin = self.tokenizer, self.sample_begin

        def known(tokens: list[int] | None) -> list[int]:
            return [token for token in tokens or [] if 0 <= token < self.model.dims.n_vocab]

        processors: list[Any] = []
        if penalty := settings.repetition_penalty:
            processors.append(transformers.RepetitionPenaltyLogitsProcessor(penalty))
        if size := settings.no_repeat_ngram_size:
            processors.append(transformers.NoRepeatNGramLogitsProcessor(size))
        rules = [
            *map(_Processor, processors),
            decoding.SuppressTokens(known(settings.suppress_tokens)),
        ]
        if self.options.suppress_blank is None:
            rules.append(_SuppressFirst(known(settings.begin_suppress_tokens), begin))
        elif self.options.suppress_blank:
            rules.append(decoding.SuppressBlank(tokenizer, begin))
        if not self.options.without_timestamps:
            if tokenizer.timestamp_begin >= self.model.dims.n_vocab:
                raise MishearError(
                    "this Whisper model has no timestamps; set without_timestamps=true"
                )
            latest = settings.max_initial_timestamp_index
            rules.append(decoding.ApplyTimestampRules(tokenizer, begin, latest))
        return rules


def _resolved(
    options: decoding.DecodingOptions, settings: Generation, no_timestamps: int
) -> decoding.DecodingOptions:
    bare = options.without_timestamps
    if bare is None:
        asked = settings.no_timestamps_token_id is not None or no_timestamps in settings.forced
        bare = asked and not settings.return_timestamps
    beams = options.beam_size or (settings.num_beams if settings.num_beams != 1 else None)
    return replace(options, without_timestamps=bare, beam_size=beams)


def _languages(settings: Generation, model: Whisper, tokenizer: Any) -> dict[str, int]:
    """Each code's token. An English-only model has none."""
    if settings.lang_to_id:
        return {name.strip("<|>"): token for name, token in settings.lang_to_id.items()}
    multilingual = settings.is_multilingual
    if not (model.is_multilingual if multilingual is None else multilingual):
        return {}
    tokens = {code: tokenizer.special_tokens.get(f"<|{code}|>") for code in LANGUAGES}
    return {code: token for code, token in tokens.items() if token is not None}


class _SuppressFirst(decoding.LogitFilter):
    def __init__(self, suppressed: list[int], begin: int) -> None:
        self.suppressed, self.begin = suppressed, begin

    def apply(self, logits: Tensor, tokens: Tensor) -> None:
        if tokens.shape[1] == self.begin:
            logits[:, self.suppressed] = -torch.inf


class _Processor(decoding.LogitFilter):
    def __init__(self, processor: Any) -> None:
        self.processor = processor

    def apply(self, logits: Tensor, tokens: Tensor) -> None:
        logits.copy_(self.processor(tokens, logits))
