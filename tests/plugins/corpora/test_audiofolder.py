"""Hugging Face's AudioFolder, and what else a folder may hold."""

import warnings

import pytest

from mishear.corpus import CorpusWarning, open_corpus

PARTS = ("train", "test")


def sounds(above):
    return {f"{above}{part}/0.wav": None for part in PARTS} | {"README.md": "A data set"}


def summary(clips):
    return {id: (clip.part, clip.reference) for id, clip in clips.items()}


@pytest.mark.parametrize("above", ["", "data/"])
@pytest.mark.parametrize("inside", [False, True], ids=["one list", "a list in each split"])
def test_splits_and_texts_are_kept(tree, listed, above, inside):
    header = "path,file_name,transcription\n"
    if inside:
        lists = {f"{above}{p}/metadata.csv": f"{header}/old/0.wav,0.wav,{p}" for p in PARTS}
    else:
        lists = {"metadata.csv": header + "".join(f"0.wav,{above}{p}/0.wav,{p}\n" for p in PARTS)}
    _, clips, left_out = listed(tree(sounds(above) | lists))
    assert summary(clips) == {f"{above}{part}/0.wav": (part, part) for part in PARTS}
    assert not left_out


def test_splits_are_kept_without_metadata(tree, listed):
    _, clips, _ = listed(tree(sounds("data/")))
    assert summary(clips) == {f"data/{part}/0.wav": (part, None) for part in PARTS}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train/metadata.csv": "file_name,text\n0.wav,one"}, "test: it has no metadata file"),
        ({"train/metadata.parquet": "PAR1"}, "metadata.parquet: its texts are not used"),
        ({"test/talk.mpg": "video"}, "talk.mpg: its format is not read"),
    ],
)
def test_what_is_passed_over_is_warned_of(tree, files, message):
    with pytest.warns(CorpusWarning, match=message):
        assert open_corpus(tree(sounds("") | files)).survey.clips


def test_a_video_is_a_clip(tree):
    with warnings.catch_warnings(action="error"):
        survey = open_corpus(tree({"a.MOV": None, "a.txt": "one", "b.mkv": None})).survey
    assert summary(survey.clips) == {"a.MOV": (None, "one"), "b.mkv": (None, None)}


@pytest.mark.parametrize(
    "files",
    [
        {"a.wav.txt": "one", "b.wav.txt": "\n"},
        {"m.csv": "path,text\na.wav,one\nb.wav,\nc.wav"},
        {"m.json": '[{"path": "a.wav", "text": "one"}, {"path": "b.wav", "text": ""}, '
         '{"path": "c.wav", "text": null}]'},
        {"wav.scp": "a a.wav\nb b.wav\nc c.wav", "text": "a one\nb\nc <unk>"},
    ],
    ids=["folder", "csv", "json", "kaldi"],
)  # fmt: skip
def test_an_empty_text_means_that_nothing_is_said(tree, listed, files):
    _, clips, _ = listed(tree(dict.fromkeys(["a.wav", "b.wav", "c.wav"]) | files))
    assert [clip.reference for clip in clips.values()] == ["one", "", None]


def test_a_table_with_some_empty_texts_warns_until_it_is_told_what_they_mean(tree):
    table = tree({"a.wav": None, "b.wav": None, "m.csv": "path,text\na.wav,one\nb.wav,"}) / "m.csv"

    def second(option=""):
        return open_corpus(f"manifest:{table}{option}").survey.clips["b.wav"].reference

    with pytest.warns(CorpusWarning, match="empty in 1 of 2 rows, such as b.wav"):
        assert second() == ""
    with warnings.catch_warnings(action="error"):
        assert (second(",empty_text=silence"), second(",empty_text=untranscribed")) == ("", None)


def test_a_part_without_any_words_is_untranscribed(tree, listed):
    lists = {"train.csv": "path,text\na.wav,one", "test.csv": "path,text\nb.wav,"}
    _, clips, _ = listed(tree({"a.wav": None, "b.wav": None} | lists))
    assert (clips["a.wav"].reference, clips["b.wav"].reference) == ("one", None)


def test_an_empty_text_keeps_the_label_that_version_1_records_have(tree):
    folder = tree({"a.wav": None, "b.wav": None, "a.txt": "one", "b.txt": ""})
    assert open_corpus(folder).label == "folder-94e4da7c"
