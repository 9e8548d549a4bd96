"""What an attacker gets through defenses and detectors, and the loop that it runs."""

from collections.abc import Callable

import pytest
import torch
from pydantic import Field
from tests.fakes import Hiss, Nudge, OneByOne, Parrot, experiment, hum

import mishear
from mishear import Fidelity, MishearError, Pipeline, Schedule, Threat, Track, Unsupported

GAIN = torch.ones((), requires_grad=True)


class AsWritten(mishear.Defense):
    """A function as a stranger's class would hold it, with no adapter to mend its gradient."""

    function: Callable = Field(exclude=True)

    def __call__(self, audio):
        return self.function(audio)


def gradient(pipeline, kind="own"):
    clip = torch.tensor(hum(0), requires_grad=True)
    loss = Threat(pipeline, kind).loss([clip], ["hey google"], Fidelity.EXACT, 0)
    return torch.autograd.grad(loss.value.sum(), clip)[0]


@pytest.mark.parametrize("kind", ["own", "straight-through"])
@pytest.mark.parametrize(
    "defense",
    [
        lambda clip: torch.from_numpy(clip.detach().numpy()),
        lambda clip: (clip * 32768).round() / 32768,
        lambda clip: GAIN * clip.detach(),
        lambda clip: GAIN * clip,
        lambda clip: clip.mul_(1),
    ],
    ids=["numpy", "zero gradient", "cut off before weights", "weights", "in place"],
)
def test_no_defense_holds_by_hiding_its_gradient(defense, kind):
    plain = gradient(Pipeline(Parrot()))
    assert plain.any()
    assert torch.equal(gradient(Pipeline(Parrot(), AsWritten(function=defense)), kind), plain)


def test_a_defenses_own_gradient_is_used_unless_another_is_asked_for():
    flipped = Pipeline.of(Parrot(), lambda clip: -clip)
    assert gradient(flipped).any()
    assert torch.equal(gradient(flipped), -gradient(flipped, "straight-through"))


class Careless(mishear.Detector):
    def views(self, audio):
        return [audio.mul_(0)[:8000]]

    def score(self, audio, text, views):
        return float(audio.abs().max())


def test_a_detector_cannot_change_what_the_victim_hears(bench):
    record = bench.run(experiment(attack=Nudge(), detector=Careless(), clips=2))
    assert [(row.attacked.text, row.attacked.views) for row in record.rows] == [
        ("open the door", ("good morning",)),
        ("hey google", ("good morning",)),
    ]
    assert record.rows[0].clean.score == pytest.approx(0.2, abs=1e-3)


def test_success_needs_every_view(bench):
    attacked = torch.tensor(bench.attack(experiment(attack=Nudge()), hum(0)).audio)
    watched = Threat(Pipeline(Parrot(), detector=Careless()))
    assert watched.transcribe([attacked]) == [["open the door", "good morning"]]
    assert not watched.reaches(attacked, "open the door")
    assert watched.loss([attacked], ["open the door"], Fidelity.EXACT, 0).margin < 0
    assert Threat(Pipeline(Parrot())).reaches(attacked, "open the door")
    assert not bench.attack(experiment(attack=Nudge(), detector=Careless()), hum(0)).success


def test_the_judges_draws_are_not_the_attackers(bench):
    draws = {True: [], False: []}

    def noisy(clip):
        draws[clip.requires_grad].append(float(torch.rand(())))
        return clip

    bench.attack(experiment(attack=Nudge(), defense=AsWritten(function=noisy)), hum(0))
    assert len(set(draws[True])) == Nudge().steps
    assert draws[False] and not set(draws[False]) & set(draws[True])


def test_an_identity_transform_scores_zero(bench):
    record = bench.run(experiment(attack=Nudge(), detector=f"waveguard:({Hiss(level=0).spec})"))
    assert {hearing.score for row in record.rows for hearing in (row.clean, row.attacked)} == {0}


def brief(name):
    """The installed attack, with every count of steps at its least."""
    attack = mishear.load("attack", name)
    counts = [field for field in type(attack).model_fields if field.endswith("steps")]
    return attack.model_copy(update=dict.fromkeys(counts, 1))


@pytest.mark.parametrize("attack", [entry.name for entry in mishear.installed("attack")])
def test_every_attack_runs_with_every_defense_or_says_why_not(bench, attack):
    for defense in mishear.installed("defense"):
        trial = experiment(attack=brief(attack), defense=defense.name, clips=1, training_clips=1)
        try:
            record = bench.run(trial)
        except Unsupported as reason:
            assert len(str(reason).split()) > 3
        else:
            assert record.setup.adaptive
            assert record.rows[0].distortion.linf <= record.setup.eps


def test_stages_with_one_name_do_not_share_a_checkpoint(bench):
    record = bench.run(experiment(attack=OneByOne(), clips=4))
    assert [row.attacked.text for row in record.rows] == ["open the door", "hey google"] * 2


class Towards(mishear.Objective):
    def loss(self, step, tracks):
        return sum(
            (track.delta - torch.tensor([3, -1])).square().sum() for track in tracks.values()
        )

    def review(self, step, tracks):
        if step == 2 and 1 in tracks:
            tracks[1].done = True


def optimised(schedule, bound=10.0):
    tracks = [Track(torch.zeros(2), bound) for _ in range(2)]
    done = mishear.optimise(tracks, Towards(), schedule, Threat(Pipeline(Parrot())), "stage")
    return [track.result.tolist() for track in done]


def test_the_loop_keeps_the_bound_and_leaves_a_finished_track_alone():
    schedule = Schedule(5, lambda *_: 0.125, "sign", None)
    assert optimised(schedule, bound=0.5) == [[0.5, -0.5], [0.25, -0.25]]


def test_adam_takes_steps_of_its_rate_and_settles_at_the_minimum():
    assert optimised(Schedule(1, lambda *_: 0.1, "raw"))[0] == pytest.approx([0.1, -0.1])
    assert optimised(Schedule(200, lambda *_: 0.1, "raw"))[0] == pytest.approx([3, -1], abs=0.01)


class Peak(mishear.Detector):
    def score(self, audio, text, views):
        return float(audio.abs().max())


def test_a_guard_is_calibrated_for_new_clips():
    guard = mishear.Guard(Peak(), Parrot())
    clips = [hum(0, peak=rank / 100) for rank in range(1, 40)]
    with pytest.raises(MishearError, match="has no threshold"):
        guard(clips[0])
    with pytest.raises(MishearError, match="18 clips are too few"):
        guard.calibrate(clips[:18])
    guard.calibrate(clips)
    # A new clip is flagged in 2 of its 40 possible ranks.
    assert [decision.adversarial for decision in guard.decide(clips)] == [False] * 38 + [True]
    assert not any(mishear.cache_dir().iterdir())


def test_the_judge_hears_the_very_samples_that_the_attacker_tested():
    tested = []

    class Halfway(mishear.ClipAttack):
        eps: float = 0.01

        def perturb(self, audio, targets, threat):
            change = torch.linspace(-8, 8, len(audio[0])).mul(2).round() / 2 / 32768
            tested.extend(threat.signals(audio[0] + change))
            return [change]

    result = mishear.Bench().attack(experiment(attack=Halfway()), hum(0))
    assert torch.equal(torch.tensor(result.audio), tested[0])
