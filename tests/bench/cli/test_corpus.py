import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from mishear import MishearError, audio
from mishear.cli.corpus import corpus


def run(*arguments):
    app = typer.Typer()
    app.command()(corpus)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def manifest(tmp_path):
    for name in "abc":
        audio.write(tmp_path / f"{name}.wav", np.full(16000, 0.1))
    (tmp_path / "empty.wav").touch()
    rows = "path,text,speaker\na.wav,one,x\nb.wav,two,x\nc.wav,,x\nempty.wav,,x\ngone\a.wav,,x\n"
    (tmp_path / "m.csv").write_text(rows)
    return tmp_path / "m.csv"


def test_says_what_was_found_and_left_out(manifest):
    summary = json.loads(run(manifest, "--json"))
    assert [summary[key] for key in ("clips", "transcribed", "speakers")] == [3, 3, 1]
    assert summary["without_words"] == 1
    assert summary["left_out"] == [
        {"name": "m.csv:6 (gone\a.wav)", "cause": "its audio file is missing"},
        {"name": "empty.wav", "cause": "it is empty"},
    ]
    text = run(manifest)
    assert "1 × it is empty\n    empty.wav" in text
    assert "Too few speakers to keep apart" in text
    assert "\a" not in text


def test_empty_splits_are_named(manifest):
    assert "No clips for train, validation, calibration:" in run(
        f"manifest:{manifest},test_share=1"
    )
    assert "No clips for" not in run("starter")


def test_a_large_corpus_is_not_decoded_unless_asked(manifest):
    for n in range(2001):
        manifest.with_name(f"{n}.wav").touch()
    manifest.write_text("path\n" + "".join(f"{n}.wav\n" for n in range(2001)))
    assert "2001 clips" in run(manifest)
    assert "No audio was decoded" in run(manifest)
    with pytest.raises(MishearError, match="no usable clips"):
        run(manifest, "--check")


def test_the_starter_corpus_is_marked():
    assert "synthetic speech, never ranked" in run("starter", "--no-check")
