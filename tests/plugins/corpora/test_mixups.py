"""Layouts that could pair audio with the wrong text, or put one recording in two splits."""

import pytest

from mishear import MishearError

AUDIO = {"a.wav": None, "b.wav": None, "c.wav": None}


@pytest.mark.parametrize("columns", ["start,stop", "start_sec,end_sec"])
def test_other_names_for_times_cut_the_file(tree, listed, columns):
    root = tree(AUDIO | {"m.csv": f"path,{columns},text\na.wav,0,0.5,one\na.wav,0.5,1,two\n"})
    _, clips, _ = listed(root / "m.csv")
    assert [(clip.start, clip.end) for clip in clips.values()] == [(0, 0.5), (0.5, 1)]


@pytest.mark.parametrize("columns", ["start,until", "from,until"])
def test_segments_whose_times_are_not_understood_are_left_out(tree, listed, columns):
    rows = f"path,{columns},text\na.wav,0,0.5,one\na.wav,0.5,1,two\nb.wav,0,1,three\n"
    _, clips, left_out = listed(tree(AUDIO | {"m.csv": rows}) / "m.csv")
    assert [clip.reference for clip in clips.values()] == ["three"]
    assert "several texts" in left_out["a.wav"]


def test_ids_may_restart_in_each_part(tree, listed):
    root = tree(AUDIO | {"m.csv": "id,path,split\n1,a.wav,train\n1,b.wav,test\n"})
    assert list(listed(root / "m.csv")[1]) == ["train/1", "test/1"]


def test_one_recording_is_not_both_trained_and_tested_on(tree, listed):
    lists = {"train.csv": "id,path\n1,a.wav\n2,b.wav\n", "test.csv": "id,path\n1,a.wav\n"}
    _, clips, left_out = listed(tree(AUDIO | lists))
    assert (len(clips), len(left_out)) == (2, 1)


def test_a_converted_copy_is_left_out(tree, listed):
    _, clips, left_out = listed(tree({"a.mp3": "", "a.wav": None, "a.txt": "one"}))
    assert list(clips) == ["a.wav"]
    assert "another format" in left_out["a.mp3"]


def test_a_list_without_text_does_not_hide_transcripts(tree, listed):
    layout, clips, _ = listed(tree(AUDIO | {"a.txt": "one", "d.csv": "file,duration\na.wav,1\n"}))
    assert (layout, len(clips), clips["a.wav"].reference) == ("folder", 3, "one")


def test_stray_quotes_do_not_swallow_rows(tree, listed):
    root = tree(AUDIO | {"m.csv": 'path,text\na.wav,"open\nb.wav,two\nc.wav,close"\n'})
    with pytest.raises(MishearError, match="line 2: a quoted cell runs on"):
        listed(root / "m.csv")


def test_nan_is_a_missing_text(tree, listed):
    root = tree(AUDIO | {"m.jsonl": '{"path": "a.wav", "text": NaN, "speaker": NaN}\n'})
    clip = listed(root / "m.jsonl")[1]["a.wav"]
    assert not clip.reference and clip.speaker is None


def test_timits_sample_numbers_are_not_words(tree, listed):
    root = tree({"SA1.wav": None, "SA1.TXT": "0 16000 Two words.", "SA1.PHN": ""})
    assert listed(root)[1]["SA1.wav"].reference == "Two words."


def test_an_unknown_users_home_is_a_missing_path(listed):
    with pytest.raises(MishearError, match="no such file"):
        listed("folder:~no-such-user/x")


def test_an_empty_list_of_segments_is_named(tree, listed):
    root = tree({"stm/a.stm": "", "sph/a.sph": None})
    assert listed(root)[2] == {"a.stm": "it lists no segments"}
    with pytest.raises(MishearError, match="segments is empty"):
        listed(f"kaldi:{tree({'wav.scp': 'a sph/a.sph', 'segments': ''})}")
