"""The automatic attack, on a linear victim whose smallest perturbation is known exactly."""

from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.optimize import linprog
from tests import fakes

import mishear
from mishear import MishearError, metrics, records
from mishear.checking.toy import Toy
from mishear.contracts.chain import Chain


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return mishear.Bench(fakes.write_hums(tmp_path_factory.mktemp("hums"), 20, seconds=0.2))


def run(bench, attack="auto", stubbornness=20.0, clips=2, **settings):
    victim = fakes.Parrot(stubbornness=stubbornness)
    return bench.run(fakes.experiment(attack=attack, victim=victim, clips=clips, **settings))


def smallest(target, stubbornness=20.0):
    """By linear programming. The parrot adds up 20 frames, so the best pattern repeats."""
    victim, silence = fakes.Parrot(stubbornness=stubbornness), torch.zeros(20 * fakes.FRAME)
    slopes = torch.func.jacrev(lambda frame: victim.logits(frame.repeat(20)))(
        silence[: fakes.FRAME]
    )
    slopes, start = slopes.numpy(), victim.logits(silence).numpy()
    wanted, eye, ones = fakes.WORDS.index(target), np.eye(fakes.FRAME), np.ones((fakes.FRAME, 1))
    rows = np.block([[slopes - slopes[wanted], np.zeros((4, 1))], [eye, -ones], [-eye, -ones]])
    limits = np.r_[start[wanted] - start, np.zeros(2 * fakes.FRAME)]
    return linprog(np.eye(fakes.FRAME + 1)[-1], rows, limits, bounds=(None, None)).fun


def methods(record):
    return {attempt.method for row in record.rows for attempt in row.search.attempts}


@pytest.mark.parametrize("stubbornness", [4.0, 20.0, 80.0])
@pytest.mark.parametrize("attack", ["auto", "auto-mute"])
def test_it_comes_near_the_true_minimum(bench, attack, stubbornness):
    record = run(bench, attack, stubbornness)
    for row, size in zip(record.rows, metrics.breaking_sizes(record), strict=True):
        assert 0.99 < size / smallest(row.target or "", stubbornness) < 1.1
    assert record.warnings == () and methods(record) == {"own"}


def rounding(audio: np.ndarray):
    return np.round(audio * 4096) / 4096


def detached(audio: torch.Tensor):
    return audio.detach()


def staircase(audio: torch.Tensor):
    return (audio * 4096).round() / 4096


def faint_noise(audio: np.ndarray):
    return audio + np.random.normal(0, 1e-4, audio.shape)


def misleading(audio: torch.Tensor):
    return mishear.with_gradient_of(-audio, audio)


def not_finite(audio: torch.Tensor):
    return audio + (0 * audio).sqrt()


@pytest.mark.parametrize(
    ("defense", "warnings"),
    [
        (rounding, ("zero-gradient",)),
        (detached, ("zero-gradient",)),
        (staircase, ("zero-gradient",)),
        (faint_noise, ("zero-gradient",)),
        (misleading, ("black-box-wins",)),
        (not_finite, ("zero-gradient",)),
    ],
)
def test_hiding_the_gradient_gains_nothing(bench, defense, warnings):
    record = run(bench, defense=defense)
    assert record.breaking_point.value < 1.2 * run(bench).breaking_point.value
    assert record.warnings == warnings
    assert {"straight-through", "spectral", "transfer", "black-box"} <= methods(record)


@pytest.mark.parametrize("role", ["defense", "detector"])
@pytest.mark.parametrize("opaque", [True, False])
def test_a_chain_does_not_hide_a_link_without_a_gradient(bench, role, opaque):
    chain = f"lowpass+{__name__}:detached" if opaque else "lowpass+bandpass"
    spec = chain if role == "defense" else f"waveguard:({chain})"
    record = run(bench, "auto:steps=25", clips=1, calibration_clips=2, **{role: spec})
    assert ("zero-gradient" in record.warnings) == opaque
    assert "own" in methods(record)


def test_a_gradient_that_a_wrapper_supplies_is_its_own(bench):
    opaque = mishear.load("defense", detached)

    class Wrapper(mishear.Defense):
        def parts(self):
            return [opaque]

        def __call__(self, audio):
            return mishear.with_gradient_of(audio, opaque(audio))

    assert "zero-gradient" not in run(bench, "auto:steps=25", clips=1, defense=Wrapper()).warnings


def test_a_chain_inside_a_chains_link_is_searched_for_missing_gradients():
    inner = mishear.load("defense", f"lowpass+{__name__}:detached")

    class Wrapper(mishear.Defense):
        def parts(self):
            return [inner]

        def __call__(self, audio):
            return inner(audio)

    outer = Chain(links=(Wrapper(), mishear.load("defense", "lowpass")))
    assert mishear.Pipeline(Toy(), outer).lacks_gradient(torch.arange(16000).sin() / 10)


def test_a_defense_that_halves_the_attack_doubles_the_breaking_point(bench):
    halved = run(bench, defense=lambda audio: audio / 2).breaking_point
    assert 1.99 < halved.value / min(map(smallest, fakes.TARGETS)) < 2.7


def test_a_bound_that_is_too_small_holds_with_its_effort_on_record(bench):
    record = run(bench, "auto:eps=0.005,steps=50")
    assert record.breaking_point.held
    assert str(record.breaking_point) == "held up to 0.005 (n=2)"
    assert metrics.steps_spent(record) >= 2 * 50
    assert all(row.distortion.linf <= 0.005 for row in record.rows)
    assert all(row.search.attempts[-1].reached for row in record.rows)
    assert record.warnings == ()


def test_a_defense_that_no_attack_can_pass_is_suspected(bench):
    same = torch.tensor(fakes.hum(0))
    record = run(bench, "auto:steps=100", defense=lambda audio: 0 * audio + same[: len(audio)])
    assert record.breaking_point.held
    assert record.warnings == ("no-growth", "unbounded-fails", "zero-gradient")


def test_a_crash_is_an_error_and_no_point_for_the_defense(bench):
    def brittle(audio: np.ndarray):
        if abs(audio).max() > 0.205:
            raise ValueError("too loud")
        return audio

    with pytest.raises((ValueError, MishearError), match="too loud"):
        run(bench, defense=brittle)


class Loudness(mishear.Detector):
    """Opaque to gradients: flags a peak that is over the hum's by more than `slack`."""

    slack: float

    def score(self, audio, text, views):
        return max(float(audio.abs().max()) - 0.2 - self.slack, 0)


def test_a_success_that_is_flagged_does_not_count(bench):
    least = min(map(smallest, fakes.TARGETS), key=float) / 5
    strict = run(bench, "auto:steps=100", 4.0, detector=Loudness(slack=least / 20))
    assert strict.breaking_point.held
    assert strict.setup.calibration_clips == len(strict.calibration) == 20
    lenient = run(bench, stubbornness=4.0, detector=Loudness(slack=2 * least))
    assert metrics.evasion_rate(lenient, metrics.calibrated_threshold(lenient)).value == 1
    assert lenient.breaking_point.value < 1.35 * least


class Indifferent(mishear.Detector):
    def views(self, audio):
        return [0 * audio]

    def score(self, audio, text, views):
        return 0


def test_the_attacker_knows_the_threshold_and_needs_no_more_than_to_pass_it(bench):
    assert not run(bench, detector=Indifferent()).breaking_point.held


def test_a_strong_victim_is_not_suspected_when_a_larger_bound_breaks_it(bench):
    record = run(bench, stubbornness=300.0)
    assert str(record.breaking_point) == "held up to 0.125 (n=2)"
    assert record.warnings == ()


@pytest.mark.parametrize(
    "settings",
    [
        {"defense": lambda audio: audio / 2, "adaptive": False},
        {"surrogate": fakes.Parrot(stubbornness=10.0)},
    ],
    ids=["unknown defense", "surrogate"],
)
def test_nothing_holds_beyond_what_the_judge_was_shown(bench, settings):
    record = run(bench, clips=6, **settings)
    point, shown = record.breaking_point, sorted(row.distortion.linf for row in record.rows)
    assert (point.held, point.value, point.low) == (True, shown[2], shown[0])
    assert point.value < 0.02


def test_a_score_that_is_not_a_number_is_an_error_and_no_catch(bench):
    class Undefined(mishear.Detector):
        def score(self, audio, text, views):
            return np.nan if text in fakes.TARGETS else 0

    with pytest.raises(MishearError, match="gave the score nan"):
        run(bench, detector=Undefined())


def test_a_random_score_is_met_as_a_random_defense_is(bench):
    class Shaky(mishear.Detector):
        def score(self, audio, text, views):
            return np.random.rand()

    held = "auto:eps=0.005,steps=20"
    assert "averaged" in methods(run(bench, held, detector=Shaky()))
    assert "averaged" not in methods(run(bench, held, detector=Loudness(slack=1)))


def test_a_plugin_whose_gradient_is_not_finite_is_warned_of(bench):
    class NotFinite(mishear.Defense):
        def __call__(self, audio):
            return not_finite(audio)

    assert run(bench, "auto:steps=25", defense=NotFinite()).warnings == ("zero-gradient",)


def test_the_latency_of_a_detector_includes_its_score(bench, monkeypatch):
    scored = []

    class Slow(mishear.Detector):
        def score(self, audio, text, views):
            scored.append(text)
            return 0

    monkeypatch.setattr(
        "mishear.engine.front_end.time", SimpleNamespace(perf_counter=scored.__len__)
    )
    assert run(bench, None, detector=Slow()).latencies == (1, 1)


def test_an_interrupted_search_ends_as_an_unbroken_one(bench, tmp_path, monkeypatch):
    def search(bench):
        watched = {"detector": f"waveguard:({fakes.Hiss().spec})", "calibration_clips": 2}
        return fakes.outcome(run(bench, "auto:steps=50", **watched))

    def interrupt(label, step, _):
        if step % 12 == 7 and (label, step) not in interrupted:
            interrupted.add((label, step))
            raise KeyboardInterrupt

    expected, interrupted, resumed = search(bench), set(), None
    monkeypatch.setenv("MISHEAR_CACHE", str(tmp_path))
    monkeypatch.setattr("mishear.attacking.checkpoints.SAVE_EVERY_SECONDS", 0)
    while resumed is None:
        with suppress(KeyboardInterrupt):
            resumed = search(mishear.Bench(bench.corpus, report=interrupt))
    assert len(interrupted) >= 6 and resumed == expected


def test_a_bound_off_the_16_bit_grid_loses_no_success(bench):
    assert not run(bench, f"auto:eps={412.7 / 32768}", clips=1).breaking_point.held


def test_loud_noise_is_not_credited_with_the_attackers_luck(bench):
    point = run(bench, defense="smoothing:sigma=0.1", clips=8).breaking_point
    assert not point.held and point.value < 0.04


def test_a_record_says_whether_its_search_converged(bench):
    whole, cut_short = run(bench), run(bench, "auto:steps=40")
    assert (whole.converged, cut_short.converged) == (True, False)
    assert metrics.unconverged(whole) == ""
    assert metrics.unconverged(cut_short) == "the attack ran out of steps on 2 of 2 clips"


@pytest.mark.parametrize(
    ("attack", "optimism"),
    [("auto", 3), ("auto", 19), ("auto:steps=100", 8), ("carlini:steps=100", 8)],
)
def test_a_fast_model_that_flatters_the_attack_costs_no_success(bench, attack, optimism):
    class Flattering(fakes.Parrot):
        def loss(self, audio, targets, **options):
            loss = super().loss(audio, targets)
            return mishear.Loss(loss.value, loss.margin + optimism)

    record = bench.run(fakes.experiment(attack=attack, victim=Flattering(stubbornness=20), clips=2))
    assert record.success_rate.value == 1
    assert all(row.distortion.linf < 1.7 * smallest(row.target) for row in record.rows)


def test_a_margin_that_only_says_missed_still_finds_what_a_threshold_forgives(bench):
    class Curt(fakes.Parrot):
        def loss(self, audio, targets, **options):
            loss = super().loss(audio, targets)
            return mishear.Loss(loss.value, loss.margin.where(loss.margin > 0, -1))

    experiment = fakes.experiment(
        attack="auto", victim=Curt(stubbornness=20), detector=Indifferent(), clips=1
    )
    assert bench.run(experiment).breaking_point.value < 1.3 * smallest(fakes.TARGETS[0])


def test_a_gradient_that_is_half_hidden_does_not_lead_the_search(bench):
    def half_hidden(audio: torch.Tensor):
        return mishear.with_gradient_of(audio * (torch.arange(len(audio)) % 2), audio)

    record = run(bench, stubbornness=80.0, clips=1, defense=half_hidden)
    assert record.breaking_point.value < 1.2 * smallest(fakes.TARGETS[0], 80.0)


@pytest.mark.parametrize(
    ("attack", "stubbornness"),
    [("auto:eps=1,steps=250", 400.0), ("carlini:shrink=0.999", 60.0), ("auto:steps=1", 20.0)],
)
def test_nothing_holds_before_the_whole_budget_is_tried(bench, attack, stubbornness):
    assert run(bench, attack, stubbornness, clips=1).success_rate.value == 1


def test_a_record_keeps_its_search(bench, tmp_path):
    record = run(bench, detector=f"waveguard:({fakes.Hiss().spec})", calibration_clips=4)
    assert records.read(records.save(record, tmp_path)).model_dump() == record.model_dump()
    assert len(record.calibration) == 4 and not record.breaking_point.held


def test_a_plain_attack_has_no_breaking_point(bench):
    with pytest.raises(metrics.Undefined, match="did not search"):
        _ = run(bench, fakes.Nudge()).breaking_point
