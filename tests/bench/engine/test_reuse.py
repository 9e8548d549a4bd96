"""An earlier record answers for the same experiment, on any machine, and for no other."""

import shutil
from dataclasses import replace

import pytest
from tests import fakes
from tests.fakes import Hiss, Hums, Hush, Nudge, Parrot, experiment, hum, outcome

import mishear
from mishear import Bench, MishearError, PastWork, audio, records, tables
from mishear.attacking.checkpoints import Progress
from mishear.cache import keys as identity
from mishear.pytest_plugin import timing

MUTED = experiment(attack=Hush())
IN_NOISE = replace(MUTED, defense=Hiss(level=0.2), adaptive=False)
NUDGED = experiment(attack=Nudge())


@pytest.fixture
def published(tmp_path):
    return tmp_path / "published"


@pytest.fixture
def publish(hums, published):
    def run(trial, corpus=hums, folder=published):
        bench = Bench(corpus)
        records.save(record := bench.run(trial), folder)
        bench.save_snippet(trial, record, folder)
        return record

    return run


@pytest.fixture
def elsewhere(hums, published, tmp_path_factory, monkeypatch, log):
    """A bench that continues with other code, an empty store and an empty log."""

    def move(corpus=hums, *later):
        folder = tmp_path_factory.mktemp("elsewhere")
        (folder / "log").touch()
        monkeypatch.setenv("MISHEAR_CACHE", str(folder))
        monkeypatch.setenv("FAKES_LOG", str(folder / "log"))
        monkeypatch.setattr(identity, "_engine_hash", lambda: folder.name)
        return Bench(corpus, past=PastWork(published, *later))

    return move


def copy_of(hums, tmp_path, changed):
    """The same corpus, but for the audio of one clip."""
    folder = shutil.copytree(hums.path, tmp_path / "copy" / hums.path.name)
    audio.write(folder / f"{changed}.wav", hum(0, peak=0.1))
    copy = Hums(path=folder)
    assert copy.label == hums.label
    return copy


def test_a_record_answers_without_any_work(publish, elsewhere, log):
    trials = [MUTED, NUDGED, experiment(detector=f"waveguard:({Hiss()})", calibration_clips=3)]
    made = list(map(publish, trials))
    bench = elsewhere()
    plan = bench.plan(trials)
    assert (plan.recorded, plan.lines) == (trials, {})
    assert list(map(bench.run, trials)) == made
    assert log("step") == log("transcribe") == []


@pytest.mark.parametrize(
    "change",
    [
        {"attack": Nudge(eps=0.01)},
        {"victim": Parrot(stubbornness=3)},
        {"defense": Hiss()},
        {"repeat": 1},
        {"clips": 5},
        {"split": "calibration"},
        {"targets": fakes.TARGETS[::-1]},
        {"rescale": 0.01},
    ],
    ids=lambda change: next(iter(change)),
)
def test_another_experiment_has_no_record(publish, elsewhere, change):
    publish(NUDGED)
    assert elsewhere().recorded(replace(NUDGED, **change)) is None


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (Hush, "version", 2),
        (Parrot, "version", 2),
        (Parrot, "fingerprint", lambda _: "other weights"),
    ],
)
def test_another_version_or_other_weights_start_afresh(
    publish, elsewhere, log, monkeypatch, owner, name, value
):
    publish(MUTED)
    monkeypatch.setattr(owner, name, value)
    elsewhere().run(MUTED)
    assert len(log("train")) == 1


@pytest.mark.parametrize(("clip", "matches"), [("0007", False), ("0001", False), ("0020", True)])
def test_only_the_audio_that_was_used_counts(publish, elsewhere, hums, tmp_path, clip, matches):
    """A judged clip, a training clip, and one that is neither."""
    publish(MUTED)
    assert bool(elsewhere(copy_of(hums, tmp_path, clip)).recorded(MUTED)) == matches


def test_a_threshold_from_other_audio_is_set_again(publish, elsewhere, hums, tmp_path):
    trial = experiment(detector=f"waveguard:({Hiss()})", calibration_clips=3)
    record, clip = publish(trial), hums.split("calibration", 3)[-1]
    assert clip.id not in {row.id for row in record.rows}
    assert elsewhere().recorded(trial) == record
    assert elsewhere(copy_of(hums, tmp_path, clip.id)).recorded(trial) is None


def test_a_corrected_reference_or_another_scorer_is_judged_again(publish, elsewhere, monkeypatch):
    publish(NUDGED)
    with monkeypatch.context() as patch:
        patch.setattr("mishear.engine.reuse.SCORER", "another")
        assert elsewhere().recorded(NUDGED) is None
    entries = Hums.entries
    monkeypatch.setattr(Hums, "entries", lambda c: (replace(e, reference="hi") for e in entries(c)))
    assert elsewhere(Hums(path=elsewhere().corpus.path)).recorded(NUDGED) is None


def test_a_bare_function_is_never_taken_as_done(publish, elsewhere, published):
    trial = replace(MUTED, defense=lambda clip: clip / 2)
    publish(trial)
    assert elsewhere().recorded(trial) is None
    assert not (published / "snippets").exists()


def test_the_later_folder_wins(publish, elsewhere, hums, tmp_path):
    later = publish(NUDGED).model_copy(update={"attack_seconds": 7.0})
    records.save(later, tmp_path / "results")
    assert elsewhere(hums, tmp_path / "results").run(NUDGED) == later


def test_a_snippet_serves_new_experiments_and_keeps_its_seconds(
    publish, elsewhere, bench, log, monkeypatch, published
):
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "seconds", 123.0)
        publish(MUTED)
    expected, snippet = outcome(bench.run(IN_NOISE)), bench.perturbation(MUTED)
    (file,) = published.glob("snippets/*.wav")
    assert (audio.read(file) == snippet).all()
    bench = elsewhere()
    assert not any(name.startswith("training") for name in bench.plan([IN_NOISE]).lines)
    record = bench.run(IN_NOISE)
    assert (outcome(record), record.attack_seconds) == (expected, 123)
    assert (bench.perturbation(MUTED) == snippet).all()
    assert log("train") == []
    bench.run(replace(IN_NOISE, adaptive=True))
    assert len(log("train")) == 1


@pytest.fixture
def retrain(publish, elsewhere, monkeypatch):
    """Publishes as an edited attack would, which learns another snippet under the same version."""

    def run(trial, **place):
        elsewhere()
        with monkeypatch.context() as patch:
            patch.setattr(Hush, "train", lambda self, clips, *_: clips[0][:800] / 20)
            return publish(trial, **place)

    return run


def test_a_snippet_that_did_not_make_the_records_is_refused(
    publish, retrain, elsewhere, published, tmp_path
):
    publish(MUTED)
    retrain(MUTED, folder=tmp_path / "other")
    shutil.copytree(tmp_path / "other/snippets", published / "snippets", dirs_exist_ok=True)
    with pytest.raises(MishearError, match=r"snippets/.*\.wav is not what made .*\.json"):
        elsewhere().run(IN_NOISE)


def test_the_stores_own_snippet_is_neither_used_nor_published(
    publish, retrain, hums, published, tmp_path
):
    first, other = publish(MUTED), retrain(MUTED, folder=tmp_path / "other")
    bench = Bench(hums, past=PastWork(published))
    record = bench.run(IN_NOISE)
    made = [each.rows[0].attacked_sha256 for each in (record, first, other)]
    assert made[0] == made[1] != made[2]
    assert bench.save_snippet(IN_NOISE, record, tmp_path / "results") is None


@pytest.mark.parametrize(
    ("pattern", "damage", "trial", "cause"),
    [
        ("*.json", lambda path: path.write_text("{"), MUTED, "is not valid JSON"),
        ("snippets/*.json", lambda path: path.write_text("{}"), IN_NOISE, "does not describe"),
        ("snippets/*.wav", lambda path: audio.write(path, hum(0)), IN_NOISE, "is not the snippet"),
        ("snippets/*.wav", lambda path: path.unlink(), IN_NOISE, "no such file"),
    ],
)
def test_a_damaged_file_is_named(publish, elsewhere, published, pattern, damage, trial, cause):
    publish(MUTED)
    (path,) = published.glob(pattern)
    damage(path)
    with pytest.raises(MishearError, match=cause) as error:
        elsewhere().run(trial)
    assert path.name in str(error.value)


SUITE = """
from tests.fakes import Hiss, Hush, Parrot, experiment

from mishear.metrics import mean
from mishear.tables import *
from mishear_suites.bands import rate_band

@Suite(id="toy", name="Toy", slices={"quick": [Slice("*")]}).table("t1", "Table 1")
def table(scope):
    for name, defense in [("plain", None), ("noisy", Hiss().spec)]:
        settings = dict(victim=Parrot().spec, defense=defense, adaptive=False, clips=18)
        yield Check(
            keys={"name": name},
            row=name,
            needs=[experiment(attack=Hush().spec, **settings)],
            measure=lambda record: record.success_rate,
            paper=Paper("", PRINTED, rate_band(PRINTED, 20)),
        )
    needs = [Timing("defense", "quantize", 3)]
    yield Check(keys={"name": "timed"}, row="", needs=needs, measure=mean)

def test_gate(robustness):
    robustness(attack=Hush(), victim=Parrot(), clips=18)
"""


def test_the_option_fills_tables_from_what_is_published(
    pytester, hums, published, elsewhere, log, monkeypatch
):
    def run(*arguments, printed=1.0):
        pytester.makepyfile(test_toy=f"PRINTED = {printed}\n{SUITE}")
        corpus = f"--asr-corpus=tests.fakes:Hums,path={hums.path}"
        result = pytester.runpytest_inprocess("-pno:hypothesispytest", corpus, *arguments)
        assert result.ret == 0
        return result

    def cells(folder):
        return {cell.id: cell for report in tables.read_all(folder) for cell in report.cells}

    monkeypatch.setattr(mishear, "published_results", lambda: published)
    run("-kplain or timed", f"--asr-results={published}")
    before = cells(published)
    assert before["plain"].verdict == "reproduced"

    elsewhere()
    monkeypatch.setattr(timing, "load", None)
    run("--asr-continue", "-kplain or timed", printed=0.1)
    after = cells(pytester.path / "results")
    assert (after["plain"].verdict, after["plain"].measured) == (
        "differs",
        before["plain"].measured,
    )
    assert after["timed"] == before["timed"]
    assert log("transcribe") == []

    plan = run("--asr-continue", "--asr-plan", "--asr-results=planned").stdout
    assert not (pytester.path / "planned").exists()
    plan.fnmatch_lines(["1 of the experiments have records*", "Not counted: 1 timing*"])
    run("--asr-continue", "-knoisy")
    assert log("train") == []

    for arguments in (["--asr-continue", "-kgate"], ["-kplain"]):
        elsewhere()
        run(*arguments)
        assert len(log("train")) == 1
