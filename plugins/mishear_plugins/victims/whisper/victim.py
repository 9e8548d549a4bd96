"""The `whisper` victim. Torch and the model load on first use, so that cached runs start fast."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import FieldSerializationInfo, PositiveInt, field_serializer

from mishear import SAMPLE_RATE, Fidelity, Loss, MishearError, Transcript, Victim, fast_dtype
from mishear_plugins.victims.weights import weights_hash
from mishear_plugins.victims.whisper.checkpoint import is_tuned, load_model, locate
from mishear_plugins.victims.whisper.generation import Generation, Task, generation, language_code

if TYPE_CHECKING:
    import torch
    import whisper
    from torch import Tensor
    from whisper.decoding import DecodingTask

    from mishear_plugins.victims.whisper.encoder import Memory
    from mishear_plugins.victims.whisper.network import Network

WINDOW_SECONDS = 30
_STOCK = {"task": "transcribe", "without_timestamps": False, "suppress_blank": True}
# The encoder has 50 states a second, and no attack gets a token out of each.
_MOST_TOKENS_A_SECOND = 25


class Whisper(Victim):
    """OpenAI's Whisper (Radford et al. 2022), decoded at temperature 0 without conditioning."""

    model: str = "tiny.en"
    """A size, a Hugging Face name, a folder of such files, or an OpenAI `.pt` checkpoint."""
    language: str | None = None
    """For multilingual models. This and the next four default to what the model's files say."""
    task: Task | None = None
    without_timestamps: bool | None = None
    suppress_blank: bool | None = None
    beam_size: PositiveInt | None = None
    no_speech_threshold: float | None = 0.6
    logprob_threshold: float | None = -1.0

    @field_serializer(*_STOCK)
    def _in_effect(self, value: object, info: FieldSerializationInfo) -> object:
        return _STOCK[info.field_name] if value is None and not is_tuned(self.model) else value

    @property
    def spoken_language(self) -> str | None:
        language, task = self._language_and_task()
        return "en" if task == "translate" else language

    def fingerprint(self) -> str:
        return weights_hash(locate(self.model))

    def stock_model(self, device: str = "cpu") -> whisper.Whisper:
        """openai-whisper's own model with these weights, to check results against."""
        import torch

        return load_model(locate(self.model), torch.device(device))

    def transcribe(self, audio: Sequence[Tensor]) -> list[Transcript]:
        from mishear_plugins.victims.whisper.transcription import transcribe

        network = self._network(audio[0].device, Fidelity.EXACT)
        thresholds = self.no_speech_threshold, self.logprob_threshold
        return transcribe(network, self._task(audio[0].device), audio, *thresholds)

    def check_attackable(self, samples: int, target: str) -> None:
        seconds = samples / SAMPLE_RATE
        if seconds > WINDOW_SECONDS:
            raise MishearError(
                f"an attack on Whisper covers {WINDOW_SECONDS} s at most, not {seconds:.1f} s"
            )
        if not target:
            return
        import torch

        from mishear_plugins.victims.whisper.losses import spell

        task = self._task(torch.device("meta"))
        tokens = spell(task.tokenizer, target)
        bare = task.options.without_timestamps
        end = task.model.dims.n_vocab if bare else task.tokenizer.timestamp_begin
        if unwritten := task.tokenizer.decode([token for token in tokens if token >= end]):
            raise MishearError(f"{self.spec} cannot write the added token {unwritten!r}")
        needed = len(tokens)
        room = min(task.sample_len - 2, int(seconds * _MOST_TOKENS_A_SECOND))
        if needed > room:
            raise MishearError(
                f"the target is too long: it has {needed} tokens, and {seconds:.2f} s holds {room}"
            )

    def loss(
        self,
        audio: Sequence[Tensor],
        targets: Sequence[str],
        *,
        fidelity: Fidelity = Fidelity.EXACT,
        seed: int = 0,
    ) -> Loss:
        from mishear_plugins.victims.whisper.losses import target_loss

        if not any(targets):
            return self.stop_loss(audio, fidelity=fidelity, seed=seed)
        network, memories = self._encode(audio, fidelity, seed)
        return target_loss(network, self._task(audio[0].device), memories, targets)

    def stop_loss(
        self,
        audio: Sequence[Tensor],
        allowance: int = 1,
        *,
        bare_prompt: bool = False,
        fidelity: Fidelity = Fidelity.EXACT,
        seed: int = 0,
    ) -> Loss:
        from mishear_plugins.victims.whisper.losses import stop_loss

        network, memories = self._encode(audio, fidelity, seed)
        task = self._task(audio[0].device, bare_prompt)
        return stop_loss(network, task, memories, allowance, filtered=not bare_prompt)

    def _encode(
        self, audio: Sequence[Tensor], fidelity: Fidelity, seed: int
    ) -> tuple[Network, Memory]:
        self.check_attackable(max(map(len, audio)), "")
        network = self._network(audio[0].device, fidelity)
        return network, network.encode(audio, None if fidelity == Fidelity.EXACT else seed)

    def _network(self, device: torch.device, fidelity: Fidelity) -> Network:
        import torch

        from mishear_plugins.victims.whisper.network import network

        dtype = torch.float32 if fidelity == Fidelity.EXACT else fast_dtype(device)
        return network(locate(self.model), device, dtype)

    def _task(self, device: torch.device, bare_prompt: bool = False) -> DecodingTask:
        from whisper.decoding import DecodingOptions

        from mishear_plugins.victims.whisper.tasks import decoding_task

        language, task = self._language_and_task()
        options = DecodingOptions(
            **self.model_dump(include={"without_timestamps", "suppress_blank", "beam_size"}),
            language=language,
            task=task,
            fp16=False,
        )
        if bare_prompt:
            options = replace(options, without_timestamps=True)
        return decoding_task(locate(self.model), device, self.model, is_tuned(self.model), options)

    def _language_and_task(self) -> tuple[str | None, str | None]:
        own = generation(locate(self.model)) if is_tuned(self.model) else Generation()
        language = self.language or own.chosen_language
        if own.is_multilingual is False or self.model.lower().endswith(".en"):
            language = language or "en"
        return language and language_code(language), self.task or own.chosen_task
