"""A model's prompt, tokenizer and rules for decoding.

Each task has, beside stock Whisper's attributes, `languages`, the token of each code,
`openings`, the timestamps that may come first, and `must_begin`, whether end-of-text may not.
"""

from dataclasses import replace
from pathlib import Path

import torch
from whisper.decoding import DecodingOptions, DecodingTask
from whisper.model import Whisper
from whisper.tokenizer import LANGUAGES

from mishear import MishearError
from mishear_plugins.victims.weights import until_changed
from mishear_plugins.victims.whisper.checkpoint import load_model


class StockTask(DecodingTask):
    """As openai-whisper decodes."""

    def __init__(self, name: str, model: Whisper, options: DecodingOptions) -> None:
        language, task = options.language, options.task or "transcribe"
        codes = list(LANGUAGES)[: model.num_languages]
        if not model.is_multilingual:
            if language not in (None, "en") or task != "transcribe":
                raise MishearError(f"{name} only transcribes English")
            language = "en"
        elif language and language not in codes:
            raise MishearError(f"{name} lacks the language {language!r}")
        super().__init__(model, replace(options, language=language, task=task))
        self.languages = {code: self.tokenizer.to_language_token(code) for code in codes}
        self.must_begin = options.suppress_blank
        # The first timestamp lies within one second.
        self.openings = slice(self.tokenizer.timestamp_begin, self.tokenizer.timestamp_begin + 51)


@until_changed
def decoding_task(
    path: Path, device: torch.device, name: str, tuned: bool, options: DecodingOptions
) -> DecodingTask:
    model = load_model(path, device)
    if not tuned:
        return StockTask(name, model, options)
    from mishear_plugins.victims.whisper.tuned import TunedTask

    return TunedTask(path, model, options)
