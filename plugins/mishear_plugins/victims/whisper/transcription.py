"""`whisper.transcribe` at temperature 0 without conditioning, for many clips at once."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import pairwise

import torch
from torch import Tensor
from whisper.audio import N_FRAMES, N_SAMPLES
from whisper.decoding import DecodingTask
from whisper.tokenizer import Tokenizer

from mishear import Transcript
from mishear_plugins.victims.whisper.encoder import Memory, log_mel, long_log_mel
from mishear_plugins.victims.whisper.network import Decoded, Network

_FRAMES_PER_TIMESTAMP = 2


@dataclass
class _Reading:
    """How far one clip has been read."""

    mel: Tensor
    prompt: Tensor
    frame: int = 0
    tokens: list[int] = field(default_factory=list)
    stopped: bool | None = None


@torch.no_grad()
def transcribe(
    network: Network,
    task: DecodingTask,
    audio: Sequence[Tensor],
    no_speech_threshold: float | None,
    logprob_threshold: float | None,
) -> list[Transcript]:
    readings = [_reading(network, task, clip) for clip in audio]
    while unread := [reading for reading in readings if reading.frame < len(reading.mel)]:
        mels = [reading.mel[reading.frame : reading.frame + N_FRAMES] for reading in unread]
        # One at a time: a full window already outgrows the processor's cache.
        memories = Memory.joined([network.encoder(mel[None]) for mel in mels])
        prompts = torch.stack([reading.prompt for reading in unread])
        results = network.greedy(task, prompts, memories, task.sample_len, task.logit_filters)
        if task.options.beam_size:
            results = [
                _beam_search(task, *window)
                for window in zip(prompts, memories.states, results, strict=True)
            ]
        for reading, mel, result in zip(unread, mels, results, strict=True):
            if reading.stopped is None:
                reading.stopped = result.stopped
            if _is_silence(result, no_speech_threshold, logprob_threshold):
                reading.frame += len(mel)
                continue
            segments, frames = _segments(result.tokens, task.tokenizer, len(mel))
            reading.tokens += [token for segment in segments for token in segment]
            reading.frame += frames
    return [Transcript(task.tokenizer.decode(r.tokens).strip(), bool(r.stopped)) for r in readings]


def _reading(network: Network, task: DecodingTask, clip: Tensor) -> _Reading:
    bins = network.model.dims.n_mels
    mel = long_log_mel(clip, bins)
    if task.options.language is not None:
        return _Reading(mel, torch.tensor(task.initial_tokens, device=clip.device))
    # Stock Whisper detects the language on audio padded with silence, not on a zero-padded mel.
    opening = mel if len(mel) >= N_FRAMES else log_mel(clip, bins, silence=N_SAMPLES)
    return _Reading(mel, network.prompts(task, network.encoder(opening[None, :N_FRAMES]))[0])


def _beam_search(task: DecodingTask, prompt: Tensor, states: Tensor, greedy: Decoded) -> Decoded:
    """Stock Whisper's search, on our encoding of the window."""
    task = copy(task)
    # The prompt has its language, so none is detected again.
    task.initial_tokens, task.options = prompt.tolist(), replace(task.options, language="en")
    (result,) = task.run(states[None])
    log_probability = result.avg_logprob * (len(result.tokens) + 1)
    return replace(greedy, tokens=result.tokens, log_probability=log_probability)


def _is_silence(result: Decoded, no_speech: float | None, confident: float | None) -> bool:
    if no_speech is None or result.no_speech <= no_speech:
        return False
    return confident is None or result.log_probability / (len(result.tokens) + 1) <= confident


def _segments(tokens: list[int], tokenizer: Tokenizer, frames: int) -> tuple[list[list[int]], int]:
    """The segments of a window that count, and how many of its frames they account for.

    Two timestamps in a row close a segment. Unless the window ends on a lone timestamp, what
    follows the last closed segment is read again with the next window.
    """
    # Words added to a vocabulary come after the timestamps.
    timed = [t >= tokenizer.timestamp_begin and not tokenizer.decode([t]) for t in tokens]
    cuts = [index for index in range(1, len(tokens)) if timed[index - 1] and timed[index]]
    segments = [tokens]
    if cuts:
        if timed[-2:] == [False, True]:
            cuts.append(len(tokens))
        else:
            # At least one step on: without timestamp rules, stock Whisper can loop here forever.
            closed = max(tokens[cuts[-1] - 1] - tokenizer.timestamp_begin, 1)
            frames = closed * _FRAMES_PER_TIMESTAMP
        segments = [tokens[a:b] for a, b in pairwise([0, *cuts]) if tokens[a] != tokens[b - 1]]
    words = [[t for t in s if not tokenizer.eot <= t < tokenizer.timestamp_begin] for s in segments]
    return [s for s, w in zip(segments, words, strict=True) if tokenizer.decode(w).strip()], frames
