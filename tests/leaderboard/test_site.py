import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tests.synthetic import muted, record, searched, with_audio

from mishear import MishearError, records, tables
from mishear.metrics import successes
from mishear_leaderboard.rankings import boards
from mishear_leaderboard.rankings.trials import Trial
from mishear_leaderboard.remembered import Remembered
from mishear_leaderboard.site.curves import search_chart, sweep_key
from mishear_leaderboard.site.entries import badge_text, compare
from mishear_leaderboard.site.folder import MANIFEST, publish


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_site_builds_without_torch_and_is_the_same_each_time(results, site, tmp_path):
    code = (
        "import sys, pathlib; from mishear_leaderboard.commands import leaderboard; "
        "leaderboard([pathlib.Path(sys.argv[1])], pathlib.Path(sys.argv[2])); "
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, results, tmp_path], check=True)
    assert (tmp_path / MANIFEST).read_bytes() == (site / MANIFEST).read_bytes()


def test_private_speech_is_published_only_on_request(mishear, results, site, tmp_path):
    assert not any(b"a private remark" in content for content in contents(site).values())
    told = mishear("leaderboard", results, "-o", tmp_path, "--publish-speech", "--json")
    assert json.loads(told.stdout)["withheld"] == 0
    holders = [path for path, content in contents(tmp_path).items() if b"private remark" in content]
    assert {path.parent.name for path in holders} == {"entries", "records"}


def test_private_recordings_are_not_copied(mishear, tmp_path):
    records.save(with_audio(muted(1, 2, corpus="calls"), tmp_path), tmp_path)
    assert "--publish-speech" in mishear("leaderboard", tmp_path, "-o", tmp_path / "site").stdout
    assert not list(tmp_path.glob("site/audio/*"))


def test_audio_that_is_not_the_records_is_refused(mishear, tmp_path):
    result = with_audio(muted(1, 2, corpus="librispeech"), tmp_path)
    records.save(result, tmp_path)
    [row, _], folder = result.rows, tmp_path / "audio"
    shutil.copy(folder / f"{row.sha256[:16]}.wav", folder / f"{row.attacked_sha256[:16]}.wav")
    with pytest.raises(MishearError, match="not the audio"):
        mishear("leaderboard", tmp_path, "-o", tmp_path / "site")


def test_the_page_of_a_search_shows_its_methods_warnings_and_flags(mishear, tmp_path):
    result = searched([0.01, 0.02, None], detector="d", flagged=[1], zero_gradient=True)
    records.save(result, tmp_path)
    mishear("leaderboard", tmp_path, "-o", tmp_path / "site", "--publish-speech")
    page = (tmp_path / f"site/entries/{result.id}.html").read_text()
    for text in ["held up to 0.02", "missing or zero", ">300<", "2 of 3", "but was flagged"]:
        assert text in page


def test_two_versions_of_an_attack_are_two_curves():
    first, louder = muted(1, 2), muted(2, 2, attack="mute:eps=0.02", eps=0.02)
    attack = louder.setup.attack.model_copy(update={"version": 2})
    second = louder.model_copy(update={"setup": louder.setup.model_copy(update={"attack": attack})})
    assert sweep_key(Trial(first)) == sweep_key(Trial(louder)) != sweep_key(Trial(second))


def test_the_curve_of_a_search_steps_up_at_each_clips_size():
    chart = search_chart(Trial(searched([0.001, 0.01, 0.01, None])), None)
    [drawn], heights = chart.series, {y: float(label) for y, label in chart.y_ticks}
    top, bottom = min(heights), max(heights)
    shares = [(x, round((bottom - y) / (bottom - top), 2)) for x, y in drawn.curve]
    (first, _), (second, _), _ = chart.x_ticks
    assert [label for _, label in chart.x_ticks] == ["0.001", "0.01", "0.1"]
    assert shares[1:-1] == [(first, 0), (first, 0.25), (second, 0.25), (second, 0.75)]


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (searched([0.01] * 8, defense="x"), "adaptive auto: breaking point 0.01 [0.01, 0.01] n=8"),
        (
            searched([None], zero_gradient=True),
            "auto: held up to 0.125 [0, ∞] n=1, masking warning",
        ),
        (muted(1, 1, synthetic=True), "mute, ε = 0.005: success 100% [2.5, 100] n=1, synthetic"),
    ],
)
def test_a_badge_says_how_to_weigh_its_figure(result, text):
    assert badge_text(Trial(result)) == text


def test_changed_words_are_marked():
    result = record(["Open the door, now."], ["open a door now please"], corpus="librispeech")
    found = compare(Trial(result), result.rows[0])
    assert [words for words, differs in found.clean if differs] == ["the"]
    assert [words for words, differs in found.attacked if differs] == ["a", "please"]


def test_a_paper_opens_on_real_speech_and_says_what_was_not_run(site):
    [real] = site.glob("papers/*librispeech*.html")
    assert f'class="card" href="papers/{real.name}"' in (site / "index.html").read_text()
    page = real.read_text()
    for text in [
        "paper 0.70",
        "not run",
        "Finding: the recipe",
        "Erratum: a misprint",
        "tones for",
        "ten steps a clip",
    ]:
        assert text in page
    assert page.count("<circle") == 3
    assert page.count('class="printed"') == 4


def test_a_run_names_the_tables_that_only_other_runs_have(mishear, results, tmp_path):
    first = next(each for each in tables.read_all(results) if not each.synthetic)
    other = {"id": "made-up-2", "title": "Table 2", "clips": 9}
    tables.save(first.model_copy(update=other), tmp_path / "more")
    mishear("leaderboard", results, tmp_path / "more", "-o", tmp_path / "site")
    whole, part = sorted(tmp_path.glob("site/papers/*librispeech*"), key=lambda p: len(p.name))
    assert "Not in this run: Table 2." in whole.read_text()
    assert "Not in this run: Table 1." in part.read_text()


def test_with_no_arguments_the_results_folder_is_read(mishear, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mishear_leaderboard.results.PUBLISHED", tmp_path / "published")
    with pytest.raises(MishearError, match="no records"):
        mishear("leaderboard")
    records.save(muted(1, 2), "results")
    records.save(muted(1, 3), "published")
    told = json.loads(mishear("leaderboard", "--json").stdout)
    assert (told["records"], told["withheld"]) == (2, 1)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [(lambda text: text[:99], "JSON"), (lambda text: text.replace("0.5,", "0.6,", 1), "rows give")],
)
def test_a_bad_record_is_named_and_the_site_stays_whole(mishear, tmp_path, spoil, fault):
    path = records.save(muted(1, 2), tmp_path)
    mishear("leaderboard", tmp_path, "-o", tmp_path / "site")
    before = contents(tmp_path / "site")
    path.write_text(spoil(path.read_text()))
    with pytest.raises(MishearError, match=f"{path.name}.*{fault}"):
        mishear("leaderboard", tmp_path, "-o", tmp_path / "site")
    assert contents(tmp_path / "site") == before


def test_only_its_own_untouched_files_are_deleted(tmp_path):
    publish({"a/stale": b"1", "a/edited": b"1", "b/stale": b"1", "kept": b"1"}, tmp_path)
    for name in ("a/edited", "a/mine", "CNAME"):
        (tmp_path / name).write_text("mine")
    publish({"kept": b"2"}, tmp_path)
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    assert left == {"a", "a/edited", "a/mine", "CNAME", "kept", MANIFEST}
    assert (tmp_path / "kept").read_bytes() == b"2"


def test_a_foreign_file_is_never_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(MishearError, match="not written by mishear"):
        publish({"other": b"", "index.html": b""}, tmp_path)
    assert contents(tmp_path) == {tmp_path / "index.html": b"mine"}


def test_a_manifest_reaches_nothing_outside_the_site(tmp_path):
    site, outside = tmp_path / "site", tmp_path / "outside"
    outside.write_bytes(b"1")
    publish({"a": b"1"}, site)
    digest = json.loads((site / MANIFEST).read_bytes())["a"]
    (site / MANIFEST).write_text(json.dumps({"../outside": digest, str(outside): digest}))
    publish({}, site)
    assert outside.exists()


def test_a_failure_while_swapping_files_is_rolled_back(tmp_path, monkeypatch):
    publish({"a": b"old", "c": b"old"}, tmp_path)
    before, rename = contents(tmp_path), Path.rename

    def failing(source, target):
        if target.name == "c":
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(MishearError, match="No space left"):
        publish({"a": b"new", "b": b"new", "c": b"new"}, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("renames", range(6))
@pytest.mark.parametrize("speech_first", [True, False])
def test_nothing_of_a_killed_build_outlives_the_next(tmp_path, monkeypatch, renames, speech_first):
    builds = [{"page": b"plain", "a/b": b"plain"}, {"page": b"speech", "audio/c": b"speech"}]
    site, killed, rename, done = tmp_path / "site", tmp_path / "killed", Path.rename, []
    publish(builds[speech_first], site)

    def watched(source, target):
        # What the folder holds at this moment is what a kill would leave.
        if len(done) == renames:
            shutil.copytree(site, killed)
        done.append(source)
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", watched)
    publish(builds[not speech_first], site)
    publish(builds[0], killed)
    assert {p.relative_to(killed).as_posix() for p in contents(killed)} == {*builds[0], MANIFEST}
    assert b"speech" not in b"".join(contents(killed).values())


def test_a_remembered_figure_never_outlives_its_rows():
    result = Remembered.of(muted(1, 4))
    assert (result.empty_rate.value, result.id) == (0.25, muted(1, 4).id)
    assert successes(result).empty_rate.value == 1
    assert successes(result).id != result.id


@pytest.mark.parametrize("attacked", [muted(8, 8), searched([0.01] * 8, goal="silence")], ids=str)
def test_a_record_with_nothing_to_mute_gets_a_page_but_no_rank(mishear, tmp_path, attacked):
    rows = tuple(row.model_copy(update={"clean": row.attacked}) for row in attacked.rows)
    deaf = attacked.model_copy(update={"rows": rows})
    mishear("leaderboard", records.save(deaf, tmp_path), "-o", tmp_path / "site")
    assert "nothing to mute" in (tmp_path / f"site/badges/{deaf.id}.svg").read_text("utf-8")
    assert boards([attacked]) and not boards([deaf])
