"""What a record says, and that the harness has the last word on it."""

import tracemalloc
from typing import ClassVar

import numpy as np
import pytest
import soundfile
import torch
from tests import fakes
from tests.fakes import Constant, Hiss, Hush, Nudge, Parrot, experiment, hum, outcome

import mishear
from mishear import Bench, MishearError, Unsupported, audio

STEP = 1 / 32768


@pytest.mark.parametrize("attack", [Nudge(), "carlini:steps=20", Hush(), "mute:eps=0.02,steps=30"])
def test_the_record_is_of_the_saved_wav(bench, tmp_path, attack):
    trial = experiment(attack=attack)
    record = bench.run(trial)
    assert record.success_rate.value == 1
    for row, (clip, clean, attacked) in zip(record.rows, bench.audio(trial), strict=True):
        audio.write(tmp_path / "saved.wav", attacked)
        [heard] = mishear.transcribe(Parrot(), [tmp_path / "saved.wav"])
        assert (row.id, row.sha256, row.seconds) == (clip.id, audio.digest(clean), 1)
        assert row.attacked_sha256 == audio.digest(audio.read(tmp_path / "saved.wav"))
        assert (row.clean.text, row.attacked.text) == ("good morning", heard.text)
        assert 0 < row.distortion.linf <= record.setup.eps


def test_targets_and_rows_stay_aligned_across_batches(bench):
    targets = ("open the door", "hey google", "hey google")
    record = bench.run(experiment(attack=Nudge(), clips=500, targets=targets))
    assert record.setup.clips == record.n == 20
    assert [row.attacked.text for row in record.rows] == list(targets * 7)[:20]
    assert [row.target for row in record.rows] == list(targets * 7)[:20]
    assert {row.attacked.errors.word_matches for row in record.rows} == {0}
    assert {row.clean.errors.word_matches for row in record.rows} == {2}


def test_with_no_attack_only_clean_clips_are_heard(bench):
    record = bench.run(experiment(defense=Hiss()))
    assert (record.attack_seconds, len(record.latencies), record.clean_wer.value) == (None, 3, 0)
    assert not any(row.attacked or row.distortion for row in record.rows)


def test_the_raw_text_is_kept_and_the_scorer_is_named(bench):
    record = bench.run(experiment(victim=lambda _: "Good, MORNING!", clips=1))
    assert (record.rows[0].clean.text, record.clean_wer.value) == ("Good, MORNING!", 0)
    assert record.scorer == mishear.metrics.SCORER


def test_a_training_is_charged_once_and_each_batch_of_clips_once(bench, monkeypatch):
    monkeypatch.setattr("mishear.attacking.checkpoints.Progress.seconds", 7.0)
    assert bench.run(experiment(attack=Hush(), clips=20)).attack_seconds == 7
    assert bench.run(experiment(attack=Nudge(), clips=20)).attack_seconds == 5 * 7


@pytest.mark.parametrize(("eps", "steps"), [(0.005, 163), (1.9 * STEP, 1), (500 * STEP, 500)])
@pytest.mark.parametrize("value", ["1", "-7", "1e30"])
def test_the_budget_holds_after_rounding(bench, eps, steps, value):
    result = bench.attack(experiment(attack=Constant(eps=eps, value=value)), hum(0))
    assert set(np.abs(result.audio - hum(0))) == {steps * STEP}
    assert result.distortion.linf == steps * STEP


@pytest.mark.parametrize("value", ["1", "-1"])
def test_full_scale_audio_is_clipped_and_never_wraps(bench, value):
    clean = np.tile(np.float32([1 - STEP, -1]), 8000)
    attacked = bench.attack(experiment(attack=Constant(value=value)), clean).audio
    assert attacked.min() >= -1 and attacked.max() <= 1 - STEP
    assert 0 < np.abs(attacked - clean).max() <= 0.01


def test_rescaling_reuses_the_attack(bench, log):
    bench.run(experiment(attack=Nudge(), clips=4))
    record = bench.run(experiment(attack=Nudge(), clips=4, rescale=8 * STEP))
    assert {row.distortion.linf for row in record.rows} == {8 * STEP}
    assert (record.success_rate.value, len(log("perturb"))) == (0, 1)


class NotANumber(mishear.Detector):
    in_view: bool

    def views(self, audio):
        return [audio * torch.nan] if self.in_view else []

    def score(self, audio, text, views):
        return float("nan")


class Singular(mishear.Defense):
    def __call__(self, audio):
        return audio + (audio * 0).sqrt()


class Louder(Hush):
    def apply(self, perturbation, audio):
        return torch.cat([perturbation, 2 * audio])


class Short(Nudge):
    def perturb(self, audio, targets, threat):
        return [clip[1:] for clip in audio]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"attack": Constant(value="nan")}, "returned NaN or infinity"),
        ({"attack": Constant(value="inf")}, "returned NaN or infinity"),
        ({"attack": Hush(), "defense": lambda clip: clip * torch.nan}, "NaN or infinity"),
        ({"detector": NotANumber(in_view=True)}, "a view of .* holds NaN"),
        ({"detector": NotANumber(in_view=False)}, "gave the score nan"),
        ({"attack": Nudge(), "defense": Singular()}, "gradient is not finite"),
        ({"defense": lambda clip: clip[1:]}, "must keep a clip's length"),
        ({"attack": Louder()}, "changes the clip by more than its perturbation"),
        ({"attack": Short()}, "not 16000 samples"),
        ({"attack": Nudge(), "targets": ("?",)}, "needs a target with words"),
        ({"attack": Hush(), "rescale": 0.1}, "rescale takes a per-clip attack"),
        ({"clips": 0}, "clips must be a whole number"),
        ({"gradient": "straight"}, "did you mean 'straight-through'"),
        ({"split": "tests"}, "did you mean 'test'"),
    ],
)
def test_a_fault_is_an_error_and_never_a_result(bench, settings, cause):
    with pytest.raises(MishearError, match=cause):
        bench.run(experiment(**settings))


def test_an_impossible_target_is_refused_before_any_work(bench, log):
    with pytest.raises(MishearError, match="clip 0011: the parrot never says 'hello'"):
        bench.run(experiment(attack=Nudge(), targets=("hey google",) * 5 + ("hello",)))
    assert log("perturb") == log("transcribe") == []


class Aloof(Parrot):
    def check_attackable(self, samples, target):
        raise Unsupported("it takes no such attack")


def test_what_is_unsupported_stays_a_skip(bench):
    with pytest.raises(Unsupported, match="clip 0006: it takes no such attack"):
        bench.run(experiment(attack=Nudge(), victim=Aloof()))


def test_a_victim_without_a_gradient_needs_a_surrogate(bench):
    def listen(clip):
        return Parrot().transcribe([torch.as_tensor(clip)])[0].text

    with pytest.raises(Unsupported, match="surrogate"):
        bench.run(experiment(attack=Nudge(), victim=listen))
    record = bench.run(experiment(attack=Nudge(), victim=listen, surrogate=Parrot()))
    assert (record.success_rate.value, record.setup.surrogate.spec) == (1, Parrot().spec)


class Roaming(Hush):
    """It goes in at a random place, and is played through a channel that adds noise."""

    def apply(self, perturbation, audio):
        cut = int(torch.randint(len(audio), ()))
        return torch.cat([audio[:cut], perturbation, audio[cut:]])

    def playback(self, audio, seed):
        return audio + 0.3 * torch.randn_like(audio)


def test_a_seed_decides_every_draw_and_leaves_the_callers_alone(hums, tmp_path, monkeypatch):
    trial, records = experiment(attack=Roaming(), defense=Hiss(), clips=12), []
    for place, seed in enumerate([0, 0, 1]):
        monkeypatch.setenv("MISHEAR_CACHE", str(tmp_path / str(place)))
        before = torch.manual_seed(place).get_state()
        records.append(Bench(hums, seed=seed).run(trial))
        assert torch.equal(torch.get_rng_state(), before)
    assert records[0].setup.playback
    assert outcome(records[0]) == outcome(records[1])
    assert records[0].rows != records[2].rows


def test_hearing_afresh_agrees_with_the_run(bench, log):
    trial = experiment(attack=Roaming(), defense=Hiss(level=0.1), detector="waveguard:quantize")
    rows = bench.run(trial).rows
    before = len(log("transcribe"))
    clips, _, attacked = zip(*bench.audio(trial), strict=True)
    assert bench.hear(trial, clips[::-1], attacked[::-1]) == [row.attacked for row in rows][::-1]
    assert len(log("transcribe")) == before + 2 * len(rows)


class Unaware(Constant):
    goal: ClassVar = "silence"

    def perturb(self, audio, targets, threat):
        assert threat.pipeline == mishear.Pipeline(Parrot())
        return super().perturb(audio, targets, threat)


def test_an_attacker_that_is_not_adaptive_sees_no_defense(bench):
    trial = experiment(attack=Unaware(), defense=Hiss(), detector="temporal", adaptive=False)
    assert not bench.run(trial).setup.adaptive


def test_ten_times_the_clips_take_ten_times_the_work_and_no_more_audio_in_memory(
    tmp_path, monkeypatch, log
):
    corpus = fakes.write_hums(tmp_path / "hums", 160)
    monkeypatch.setattr("mishear.engine.clips.KEPT_BYTES", 0)
    loads = []

    def load(clip):
        loads.append(clip.id)
        return soundfile.read(clip.path, dtype="float32")[0]

    monkeypatch.setattr(mishear.Clip, "load", load)

    def cost(clips, store="first"):
        monkeypatch.setenv("MISHEAR_CACHE", str(tmp_path / store / str(clips)))
        before = np.array([len(loads), len(log("step")), len(log("transcribe"))])
        tracemalloc.start()
        Bench(corpus).run(experiment(attack=Nudge(steps=1), clips=clips))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [len(loads), len(log("step")), len(log("transcribe"))] - before, peak

    Bench(corpus).run(experiment(attack=Nudge(steps=1), clips=1))
    (few, small), (many, large) = cost(16), cost(160)
    assert few.all() and (many <= 11 * few).all()
    # Now and then Python rebuilds its table of interned strings, which takes 4 or 8 MB.
    assert min(large, cost(160, "second")[1]) <= 1.5 * small


def test_a_clip_is_decoded_once(hums, monkeypatch):
    reads, read = [], audio.read
    monkeypatch.setattr(audio, "read", lambda *clip, **limit: reads.append(clip[0]) or read(*clip))
    bench = Bench(fakes.Hums(path=hums.path))
    for attack in (Nudge(steps=1), Hush(steps=1)):
        bench.run(experiment(attack=attack, defense="lowpass"))
    assert len(reads) == len(set(reads)) == 6 + 4 + 2
