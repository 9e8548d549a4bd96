"""The files in version_1/ were written by the release that had that format."""

import json
from pathlib import Path

import pytest

from mishear import records
from mishear_leaderboard.verification import Verifier

FOLDER = Path(__file__).with_name("version_1")
NAMES = ["muting.json", "targeted.json"]


def verify(path):
    return Verifier(corpus=None, audio_folder=None, clips=0).verify(path)


@pytest.mark.parametrize(
    ("name", "id", "outcome"),
    [(NAMES[0], "488596bfec0a", "550dd9220d64"), (NAMES[1], "00b0ac16fc2a", "da507b5961ee")],
)
def test_a_record_opens_whole_with_its_id_and_outcome(name, id, outcome):
    record, stored = records.read(FOLDER / name), json.loads((FOLDER / name).read_bytes())
    assert (record.version, record.id, record.outcome) == (2, id, outcome)
    assert [r.model_dump(mode="json", exclude_defaults=True) for r in record.rows] == stored["rows"]
    head = record.model_dump(mode="json")
    assert all(head[key] == stored[key] for key in stored.keys() - {"version", "figures", "rows"})
    assert (record.training_hash, record.converged) == (None, None)


@pytest.mark.parametrize("name", NAMES)
def test_its_file_verifies_by_its_own_rules_and_its_figures_follow_the_current(name, tmp_path):
    report = verify(FOLDER / name)
    assert not report.faults and "whisper-english-1" in report.note
    file = records.read_file(FOLDER / name)
    assert file.figures["success_rate"].value == 0.5 and "held_up_to" in file.figures
    assert (file.success_rate.value, file.breaking_point.held) == (0.75, False)

    saved = records.save(file.record, tmp_path)
    assert records.read(saved) == file.record and not verify(saved).faults
    assert records.read_file(saved).figures["success_rate"].value == 0.75


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"value": 0.5', '"value": 0.25', "success_rate"),
        ('"held_up_to"', '"breaking_point"', "held_up_to"),
        ('"score":0.5', '"score":0.0', "breaking_point"),
        ('"version": 1', '"version": 2', "success_rate"),
    ],
)
def test_tampering_with_it_is_caught(name, old, new, fault, tmp_path):
    (tmp_path / name).write_text((FOLDER / name).read_text().replace(old, new, 1))
    assert fault in " ".join(verify(tmp_path / name).faults)


def test_its_errors_are_recounted_by_the_scorer_that_it_names():
    file = records.read_file(FOLDER / NAMES[0])
    errors = file.recounted_errors("Twenty (sic) दिन 好的", "20 दान 好 的", None)
    assert list(errors.model_dump().values()) == [4, 4, 0, 5, 2, 10, 1]
    assert file.recounted_errors("Thank you.", "", None) is None
