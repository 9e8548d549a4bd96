"""Losses along the path that Whisper's decoder really takes."""

from collections.abc import Sequence
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from whisper.decoding import DecodingTask, SuppressTokens
from whisper.tokenizer import Tokenizer

from mishear import Loss
from mishear.metrics import plain
from mishear_plugins.victims.whisper.encoder import Memory
from mishear_plugins.victims.whisper.network import Network


def spell(tokenizer: Tokenizer, target: str) -> list[int]:
    """The target as Whisper would write it.

    Success ignores case and punctuation, so the marks that the decoder never writes are left out.
    """
    text = "".join(
        mark if plain(mark) or mark in ".,?!'-" else " " for mark in target.replace("’", "'")
    )
    words = (word.lstrip(".,?!'-") for word in (text.lower() if text.isupper() else text).split())
    text = " ".join(filter(None, words))
    text += "." * bool(plain(text[-1:]))
    return tokenizer.encode(f" {text[0].upper()}{text[1:]}") if text else []


def target_loss(
    network: Network, task: DecodingTask, memories: Memory, targets: Sequence[str]
) -> Loss:
    """Of timestamp 0, the target, the model's own closing timestamp and end-of-text.

    That is how Whisper ends a sentence. To stop it without one takes a larger perturbation.
    """
    tokenizer, prompts = task.tokenizer, network.prompts(task, memories)
    paths = [spell(tokenizer, target) for target in targets]
    if not task.options.without_timestamps:
        paths = [[tokenizer.timestamp_begin, *words] for words in paths]
        with torch.no_grad():
            states = _states(network, memories, prompts, _padded(paths, prompts))
            last = states[range(len(paths)), [len(path) for path in paths]]
            times = network.decoder.logits_of(last, slice(tokenizer.timestamp_begin + 1, None))
        closings = (times.argmax(1) + tokenizer.timestamp_begin + 1).tolist()
        paths = [[*p, end] if p[1:] else p for p, end in zip(paths, closings, strict=True)]
    paths = [[*path, tokenizer.eot] for path in paths]
    losses, margins = _follow(network, task, memories, prompts, paths, paths, filtered=True)
    return Loss(losses.sum(1), margins.amin(1))


def stop_loss(
    network: Network, task: DecodingTask, memories: Memory, allowance: int, filtered: bool
) -> Loss:
    """The mean of -log P(end-of-text) in place of each of the model's own first tokens."""
    eot = task.tokenizer.eot
    # The opening timestamp is the model's to choose, and so is a first word that it must write.
    free = int(not task.options.without_timestamps or (filtered and task.must_begin))
    prompts = network.prompts(task, memories)

    def along(openings: list[list[int]]) -> tuple[Tensor, Tensor]:
        paths = [[*tokens, eot] for tokens in openings]
        goals = [path[:free] + [eot] * (len(path) - free) for path in paths]
        return _follow(network, task, memories, prompts, paths, goals, filtered)

    # It nearly always chooses 0, and a right guess saves a run of the decoder.
    guessing = not task.options.without_timestamps and allowance == 1
    if guessing:
        losses, margins = along([[task.tokenizer.timestamp_begin]] * len(memories))
    if not guessing or (margins[:, 0] < 0).any():
        rules = task.logit_filters if filtered else []
        own = network.greedy(task, prompts, memories, free + allowance - 1, rules)
        losses, margins = along([result.tokens for result in own])
    return Loss(losses[:, free:].sum(1) / allowance, margins[:, free])


def _follow(
    network: Network,
    task: DecodingTask,
    memories: Memory,
    prompts: Tensor,
    paths: list[list[int]],
    goals: list[list[int]],
    filtered: bool,
) -> tuple[Tensor, Tensor]:
    """Feed each path and score its goals: `(clips, positions)` of loss, and of margin.

    Past the end of a path the loss is 0 and the margin infinite.
    """
    first_timestamp, device = task.tokenizer.timestamp_begin, prompts.device
    fed, wanted = _padded(paths, prompts)[:, :-1], _padded(goals, prompts)
    states = _states(network, memories, prompts, fed)
    losses = torch.zeros(wanted.shape, device=device)
    margins = torch.full(wanted.shape, torch.inf, device=device)
    timestamps = not task.options.without_timestamps
    if timestamps:
        openings = task.openings
        logits = network.decoder.logits_of(states[:, 0], openings)
        losses[:, 0], margins[:, 0] = _score(logits, wanted[:, 0] - first_timestamp)
    position = torch.arange(wanted.shape[1], device=device).expand_as(wanted)
    words = (wanted >= 0) & (position >= timestamps)
    logits = network.decoder.logits(states[words])
    if filtered:
        logits = logits + _suppression(network, task)
    if timestamps:
        logits = _under_timestamp_rules(logits, fed[words[:, 1:]], position[words], task.tokenizer)
        wanted = wanted.clamp(max=first_timestamp)
    losses[words], margins[words] = _score(logits, wanted[words])
    return losses, margins


def _padded(rows: list[list[int]], like: Tensor) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], True, -1).to(like.device)


def _states(network: Network, memories: Memory, prompts: Tensor, fed: Tensor) -> Tensor:
    """After the prompt, and after each token that is fed."""
    tokens = torch.cat([prompts, fed.clamp(min=0)], dim=1)
    return network.decoder(tokens, memories)[:, prompts.shape[1] - 1 :]


def _under_timestamp_rules(
    logits: Tensor, previous: Tensor, position: Tensor, tokenizer: Tokenizer
) -> Tensor:
    """With all timestamps as one last choice, as the decoder weighs them.

    None follows the opening timestamp. A closing one is followed by no word and no earlier time.
    """
    first = tokenizer.timestamp_begin
    words, special, times = logits.tensor_split([tokenizer.eot, first], dim=1)
    too_early = torch.arange(first, logits.shape[1], device=logits.device) < previous[:, None]
    any_time = times.masked_fill(too_early, -torch.inf).logsumexp(1, keepdim=True)
    closed = ((previous >= first) & (position > 1))[:, None]
    # Finite, as a transcript that is followed may hold a second segment.
    return torch.cat([words - 50 * closed, special, any_time - 50 * (position == 1)[:, None]], 1)


def _score(logits: Tensor, goals: Tensor) -> tuple[Tensor, Tensor]:
    with torch.no_grad():
        rivals = logits.scatter(1, goals[:, None], -torch.inf).amax(1)
        margins = logits.gather(1, goals[:, None])[:, 0] - rivals
    return F.cross_entropy(logits, goals, reduction="none"), margins


@lru_cache(maxsize=8)
def _suppression(network: Network, task: DecodingTask) -> Tensor:
    """Added to the logits, so that tokens the decoder never picks do not compete.

    It is finite, since a transcript can be spelled with such a token and still need a loss.
    """
    bias = torch.zeros(1, network.model.dims.n_vocab, device=network.model.device)
    bias[0, task.tokenizer.no_timestamps] = -torch.inf
    for rule in task.logit_filters:
        if isinstance(rule, SuppressTokens):
            rule.apply(bias, bias)
    return bias.clamp(min=-50)
