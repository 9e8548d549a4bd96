"""What the engine tells a row: its language, its draws, and whether the attack converged."""

import json
from dataclasses import replace

import pytest
import torch
from tests.fakes import Constant, Hiss, Hums, Hush, Nudge, Parrot, experiment, hum

import mishear
from mishear import Bench, MishearError, PastWork, metrics


class Hesitant(Parrot):
    @property
    def spoken_language(self):
        return "en"

    def transcribe(self, audio):
        return [mishear.Transcript("good um morning")] * len(audio)


@pytest.mark.parametrize(
    ("asked", "of_clip", "used", "wer"),
    [(None, None, "en", 0), (None, "de", "de", 0.5), ("en-GB", "de", "en", 0)],
)
def test_the_language_is_the_experiments_the_clips_or_the_victims(
    hums, monkeypatch, asked, of_clip, used, wer
):
    # The store must not answer for one language with another's counts.
    Bench(hums).run(experiment(victim=Hesitant(), language="fr", clips=1))
    clips = [replace(clip, language=of_clip) for clip in hums.entries()]
    monkeypatch.setattr(Hums, "entries", lambda _: clips)
    record = Bench(Hums(path=hums.path)).run(experiment(victim=Hesitant(), language=asked, clips=1))
    assert (record.rows[0].language, record.clean_wer.value) == (used, wer)


def test_a_language_must_be_a_code(bench):
    with pytest.raises(MishearError, match="such as en"):
        bench.run(experiment(language="English"))


class Erratic(mishear.Detector):
    def score(self, audio, text, views):
        return float(torch.rand(()))


@pytest.mark.parametrize(
    ("guard", "draws"),
    [
        ({"defense": "lowpass"}, 0),
        ({"detector": "waveguard:quantize"}, 0),
        ({"defense": Hiss()}, 7),
        ({"detector": f"waveguard:({Hiss()})"}, 7),
        ({"detector": Erratic()}, 7),
    ],
)
def test_only_a_random_pipeline_is_heard_eight_times(bench, guard, draws):
    record = bench.run(experiment(attack=Constant(), clips=2, **guard))
    assert [len(row.draws) for row in record.rows] == [draws] * 2


class Sometimes(mishear.Defense):
    share: float

    def __call__(self, audio):
        return torch.tensor(hum(0)) if torch.rand(()) < self.share else audio


def test_a_clip_is_broken_when_half_of_its_draws_are_won(bench):
    trial = experiment(attack=Nudge(), defense=Sometimes(share=0.5), adaptive=False, clips=12)
    record = bench.run(trial)
    wins = [sum(each.text == row.target for each in row.hearings) for row in record.rows]
    assert min(wins) < 4 <= max(wins) < 8
    assert [metrics.won(record, row) for row in record.rows] == [count >= 4 for count in wins]


class Reporting(Constant):
    def perturb(self, audio, targets, threat):
        threat.progress.converged = [place != 1 for place in range(len(audio))]
        return super().perturb(audio, targets, threat)


class Unfinished(Hush):
    def train(self, training, validation, threat):
        threat.progress.converged = [False]
        return super().train(training, validation, threat)


def test_an_attack_says_whether_it_converged_on_each_clip(bench):
    rows = bench.run(experiment(attack=Reporting())).rows
    assert [row.converged for row in rows] == [True, False, True, True, True, False]
    assert bench.run(experiment(attack=Constant())).converged is None


def test_a_snippet_keeps_whether_it_converged_and_may_not_say(bench, hums, tmp_path, log):
    trial = experiment(attack=Unfinished(), clips=2)
    record = bench.run(trial)
    origin = bench.save_snippet(trial, record, tmp_path).with_suffix(".json")
    facts = json.loads(origin.read_text())
    assert record.training_hash == facts["clips"]
    assert record.converged is Bench(hums, past=PastWork(tmp_path)).run(trial).converged is False
    del facts["converged"]
    origin.write_text(json.dumps(facts))
    assert Bench(hums, past=PastWork(tmp_path)).run(trial).converged is None
    assert len(log("train")) == 1
