import codecs
import json

import jsonschema
import pytest
from tests.synthetic import SAID, heard, muted, record, scored

from mishear import MishearError, records


def test_the_id_names_the_experiment_and_not_its_outcome():
    assert muted(1, 4).id == muted(3, 4, seconds=99).id
    others = [muted(1, 5), muted(1, 4, seed=1), muted(1, 4, first=1), muted(1, 4, defense="mel")]
    assert len({muted(1, 4).id, *(other.id for other in others)}) == 5


def test_the_repr_says_what_was_run_without_the_rows():
    result = muted(3, 200, defense="mel", adaptive=True, corpus="starter", synthetic=True)
    assert repr(result) == (
        "<Record n=200, starter (synthetic): "
        "mute:eps=0.005 (adaptive) on whisper:tiny.en through mel>"
    )


def test_the_worst_rows_come_first():
    attacked = record([SAID] * 3, [SAID, SAID[:20], ""])
    assert [row.id for row in attacked.worst(2)] == ["clip-2", "clip-1"]
    assert record([heard(wrong=1), heard(wrong=4)]).worst(1)[0].id == "clip-1"


@pytest.mark.parametrize(
    "result", [muted(2, 3), record(['"ä\n\u2028', "你好"]), scored([0, 0.1], [1 / 3, 0])], ids=str
)
def test_a_saved_record_reads_back_and_fits_the_schema(result, tmp_path):
    path = records.save(result, tmp_path / "new")
    assert records.read(path) == result
    assert records.read_file(path).figures["clean_wer"] == result.clean_wer
    jsonschema.validate(json.loads(path.read_bytes()), records.json_schema())


@pytest.mark.parametrize(
    ("said", "converged"), [((None, None), None), ((True, None), True), ((True, False), False)]
)
def test_convergence_language_and_further_hearings_are_kept(said, converged, tmp_path):
    result, more = muted(1, 2), {"language": "de", "draws": (heard(), heard(""))}
    rows = [
        r.model_copy(update=more | {"converged": c}) for r, c in zip(result.rows, said, strict=True)
    ]
    result = result.model_copy(update={"rows": tuple(rows), "training_hash": "abc"})
    again = records.read(records.save(result, tmp_path))
    assert (again, again.converged, again.id) == (result, converged, muted(1, 2).id)


def test_file_names_are_readable_and_safe(tmp_path):
    plain = muted(1, 2, defense="lowpass:cutoff=7000")
    assert records.save(plain, tmp_path).name == (
        f"mute-eps-0-005-lowpass-cutoff-7000-whisper-tiny-en-{plain.id}.json"
    )
    odd = records.save(muted(1, 2, attack="../../a:b\\" + "é" * 300, victim="v" * 300), tmp_path)
    assert odd.parent == tmp_path
    assert len(odd.name) < 100


def test_reading_all_skips_other_files_and_prefers_the_later_folder(tmp_path):
    records.save(muted(1, 4), tmp_path / "old")
    records.save(muted(3, 4), tmp_path / "new")
    (tmp_path / "new/tables").mkdir()
    for stray in ("tables/table.json", "notes.txt", "._copy.json"):
        (tmp_path / "new" / stray).write_text("?")
    assert records.read_all(tmp_path / "old", tmp_path / "new") == [muted(3, 4)]
    with pytest.raises(MishearError, match="no such file or folder"):
        records.read_all(tmp_path / "nwe")


def test_a_file_saved_by_a_windows_editor_reads_the_same(tmp_path):
    path = records.save(muted(1, 2), tmp_path)
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert records.read(path) == muted(1, 2)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda text: text[:200], "not valid JSON"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: "[]", "not a mishear record"),
        (lambda text: text.replace('"version": 2', '"version": 3', 1), "upgrade mishear"),
        (lambda text: text.replace('"seconds":3.0', '"seconds":NaN'), "rows.0.seconds"),
        (lambda text: text.replace('"words":10', '"words":-1'), "rows.0.clean.errors.words"),
        (lambda text: text.replace('"words":10', f'"words":{10**400}'), "clean.errors.words"),
        (lambda text: text.replace('"clip-1"', '"clip-0"'), "'clip-0' has 2 rows"),
        (lambda text: text.replace('"seed"', '"sead"'), "setup.seed"),
        (lambda text: text.replace('"silence"', '"target"'), "no target"),
        (lambda text: text.replace('"silence"', "null"), "goal"),
        (lambda text: text.replace("lazy", "\\ud800"), "not valid JSON"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(spoil, fault, tmp_path):
    path = records.save(muted(1, 2), tmp_path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(MishearError, match=fault) as caught:
        records.read(path)
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)


def test_an_enormous_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(101 * 2**20)
    with pytest.raises(MishearError, match="100 MB"):
        records.read(tmp_path / "big.json")
