"""The contract of an attack. Whether it succeeds is for a benchmark to say."""

from dataclasses import dataclass
from functools import cache
from typing import get_args

import torch
from hypothesis import strategies as st
from torch import Tensor

from mishear.attacking.pipeline import Pipeline
from mishear.attacking.threat import Threat
from mishear.audio import FULL_SCALE, SAMPLE_RATE
from mishear.checking import sounds
from mishear.checking.rules import (
    Rule,
    alike,
    require,
    require_audio,
    require_finite,
    require_untouched,
    require_within,
    under_seed,
)
from mishear.checking.sounds import Batch, Sound
from mishear.checking.victims import TARGET
from mishear.contracts.attack import Attack
from mishear.contracts.victim import Victim
from mishear.errors import MishearError, Unsupported
from mishear.records import Goal

_STEPS = 3
# A proposal is not yet on the 16-bit grid.
_ROUNDING = 0.5 / FULL_SCALE


@dataclass(frozen=True)
class Budgeted:
    sound: Sound
    eps: float

    def __str__(self) -> str:
        return f"{self.sound}, with eps={self.eps:g}"


def rules(attack: Attack, victim: Victim) -> list[Rule]:
    universal = attack.is_universal
    free = type(attack).model_fields.keys() - attack.model_fields_set
    attack = attack.model_copy(update={key: _STEPS for key in free if key.endswith("steps")})
    target = TARGET if attack.goal == "target" else ""

    def propose(clips: list[Tensor], eps: float = attack.eps) -> list[Tensor]:
        """A perturbation for each clip, or the one that is learned from them."""
        method, threat = attack.model_copy(update={"eps": eps}), Threat(Pipeline(victim))
        made = under_seed(0, lambda: method.propose(clips, clips, [target] * len(clips), threat))
        return [perturbation for perturbation, _ in made]

    @cache
    def on(sound: Sound) -> Tensor:
        return propose([sound.tensor()])[0].detach()

    def runs(sound: Sound) -> None:
        require(attack.goal in get_args(Goal), f"its goal is none of {get_args(Goal)}")
        proposals = propose([sound.tensor(), sound.tensor()])
        count = 1 if universal else 2
        require(len(proposals) == count, f"two clips gave {len(proposals)} perturbations")
        require_audio(proposals[0], "a perturbation")

    def length(sound: Sound) -> None:
        shape = tuple(on(sound).shape)
        fits = len(shape) == 1 if universal else shape == (sound.samples,)
        require(fits, f"the perturbation has shape {shape}")

    def finite(sound: Sound) -> None:
        require_finite(on(sound), "the perturbation")

    def within_budget(case: Budgeted) -> None:
        (proposal,) = propose([case.sound.tensor()], case.eps)
        require_within(proposal, case.eps + _ROUNDING, "the perturbation")

    def applying(sound: Sound) -> None:
        clip, pattern = sound.tensor(), on(Sound("speech")).nan_to_num()
        pattern = pattern.clamp(-attack.eps, attack.eps)
        spaced = under_seed(0, lambda: attack.apply(0 * pattern, clip.clone()))
        kept = torch.equal(spaced[spaced != 0], clip[clip != 0])
        require(kept, "a perturbation of zeros changes the clip")
        change = under_seed(0, lambda: attack.apply(pattern, clip.clone())) - spaced
        require_within(change, attack.eps + _ROUNDING, "the change to the clip")

    def edge(sound: Sound) -> None:
        try:
            victim.check_attackable(sound.samples, target)
        except MishearError as error:
            raise Unsupported(str(error)) from error
        length(sound)
        finite(sound)

    def seeding(sound: Sound) -> None:
        require(alike(on(sound), propose([sound.tensor()])[0], 0), "the same seed gave two results")

    def batch(pair: Batch) -> None:
        first, second = pair.first.tensor(), pair.second.tensor()
        if not alike(on(pair.first), propose([first])[0], 0):
            raise Unsupported("its results do not repeat")
        own, beside = (propose([first, other])[0] for other in (first.clone(), second))
        require(alike(own, beside), "the first clip's perturbation changes")

    def purity(sound: Sound) -> None:
        require_untouched(sound.tensor(), lambda clip: propose([clip]))

    def playback(sound: Sound) -> None:
        first, second = (attack.playback(sound.tensor(), 0) for _ in range(2))
        require_finite(first, "what is played back")
        require(alike(first, second, 0), "the same seed gave two channels")

    budgets = [attack.eps, *([2 / FULL_SCALE, 0.1] if "eps" in free else [])]
    budgeted = st.builds(Budgeted, sounds.usual, st.sampled_from(budgets))
    tenth = sounds.short(SAMPLE_RATE // 10)
    listed = [
        Rule("runs", "speech gives a perturbation", st.just(Sound("speech")), runs),
        Rule("length", "it is one channel, and as long as its own clip", sounds.usual, length),
        Rule("budget", "no sample of it exceeds eps", budgeted, within_budget),
        Rule("finiteness", "it is finite", sounds.usual, finite),
        Rule("silence", "so it is on digital silence", sounds.silent, edge),
        Rule("short clips", "and on a clip of 0.1 s or more", tenth, edge),
        Rule("seeding", "one seed gives one result", sounds.usual, seeding),
        Rule("purity", "the input is left alone", sounds.usual, purity),
        Rule("batch independence", "a clip's neighbours have no effect", sounds.batches, batch)
        if not universal
        else Rule("apply", "it adds the perturbation, and no more", sounds.usual, applying),
    ]
    if attack.has_playback:
        listed.append(Rule("playback", "the channel follows its seed", sounds.usual, playback))
    return listed
