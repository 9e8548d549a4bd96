"""A clip is read from the channel and the span that its list names."""

import json

import numpy as np
import pytest
import soundfile

LEFT, RIGHT, BOTH = 0.25, 0.5, 0.375
STEREO = np.tile([LEFT, RIGHT], (48000, 1))


@pytest.fixture
def heard(tree, listed, tmp_path):
    """The level of each clip by its text, and why others were left out."""

    def heard(files, spec="{}"):
        tree(files | {"sph/mono.wav": None})
        soundfile.write(tmp_path / "sph/call.wav", STEREO, 16000)
        _, clips, left_out = listed(spec.format(tmp_path))
        levels = {clip.reference: round(float(clip.load()[0]), 3) for clip in clips.values()}
        return levels, " ".join(left_out.values())

    return heard


def manifest(*labels, file="call"):
    rows = [f"sph/{file}.wav,{label},{text}" for label, text in zip(labels, "xy", strict=False)]
    return {"m.csv": "\n".join(["path,channel,text", *rows])}


@pytest.mark.parametrize("labels", ["0 1", "1 2", "1.0 2.0", "A B", "left Right", "ch0 ch1"])
def test_a_manifests_channels(heard, labels):
    assert heard(manifest(*labels.split())) == ({"x": LEFT, "y": RIGHT}, "")


def test_channel_1_alone_is_ambiguous_unless_the_file_is_mono(heard):
    assert heard(manifest(1, file="mono")) == ({"x": 0.1}, "")
    levels, causes = heard(manifest(1))
    assert not levels and "first_channel=0 or 1" in causes
    assert heard(manifest(1), "manifest:{},first_channel=0")[0] == {"x": RIGHT}
    assert heard(manifest(1), "manifest:{},first_channel=1")[0] == {"x": LEFT}


def test_a_word_is_a_channel_only_where_it_tells_rows_of_one_file_apart(heard):
    assert heard(manifest("phone")) == ({"x": BOTH}, "")
    levels, causes = heard(manifest("agent", "caller"))
    assert not levels and "its channel is 'agent'" in causes


@pytest.mark.parametrize(("selector", "level"), [(1, RIGHT), ("average", BOTH), (None, BOTH)])
def test_nemos_channel_selector(heard, selector, level):
    row = {"audio_filepath": "sph/call.wav", "text": "x", "channel_selector": selector}
    assert heard({"m.json": json.dumps(row)}) == ({"x": level}, "")


@pytest.mark.parametrize("labels", ["AB", "12", "01"])
def test_an_stms_channels_and_recordings(heard, labels):
    stm = "call {0} a 0 1 x\ncall {1} b 0 1 y\nmono {0} c 0 1 z\n".format(*labels)
    assert heard({"stm/call.stm": stm}) == ({"x": LEFT, "y": RIGHT, "z": 0.1}, "")


@pytest.mark.parametrize(
    ("scp", "table", "expected"),
    [
        ("r sph/call.wav", {"segments": "u r 0 1 0\nv r 0 1 1"}, (LEFT, RIGHT)),
        (
            "u sph/call.wav\nv sph/call.wav",
            {"reco2file_and_channel": "u c A\nv c B"},
            (LEFT, RIGHT),
        ),
        ("u sph/call.wav\nv sph/mono.wav", {"reco2file_and_channel": "u c B\nv d B"}, (RIGHT, 0.1)),
    ],
)
def test_kaldis_channels(heard, scp, table, expected):
    levels, causes = heard({"wav.scp": scp, "text": "u x\nv y"} | table)
    assert (levels["x"], levels["y"], causes) == (*expected, "")


@pytest.mark.parametrize("others", [[], [{"offset": 1.5, "duration": 1, "text": "y"}]])
def test_a_null_offset_is_the_start_of_the_file(tree, listed, others):
    rows = [{"offset": None, "duration": 1.5, "text": "x"}, *others]
    root = tree({"m.json": "\n".join(json.dumps(row | {"path": "a.wav"}) for row in rows)})
    soundfile.write(root / "a.wav", STEREO, 16000)
    _, clips, left_out = listed(root)
    assert (len(clips["a.wav"].load()), len(clips), left_out) == (24000, len(rows), {})
