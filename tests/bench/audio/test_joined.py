"""Files that hold more, or less, than their headers say."""

import re
import struct

import numpy as np
import pytest
import soundfile
from tests.bench.audio.recordings import SECONDS, cause_of, encode, relative_error, sweep

from mishear import audio


def test_a_tag_after_the_last_ogg_page_does_no_harm(tmp_path):
    before = audio.read(path := encode(tmp_path / "a.opus", "libopus", {}))
    path.write_bytes(path.read_bytes() + b"TAG".ljust(128, b" "))
    assert np.array_equal(audio.read(path), before)


@pytest.mark.parametrize("times", [(), (2, 3)])
def test_each_format_joined_to_itself_is_refused_or_whole(recording, tmp_path, times):
    (path := tmp_path / recording.name).write_bytes(recording.read_bytes() * 2)
    if recording.suffix != ".mp3":
        assert "joined" in cause_of(path, *times)
    elif times:
        assert relative_error(audio.read(path, *times), audio.read(recording, *times)) < 0.01
    else:
        assert len(audio.read(path)) / 16000 == pytest.approx(2 * SECONDS, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.aac", "aac", {}),
        ("a.mp3", "libmp3lame", {"write_xing": "0", "id3v2_version": "0"}),
    ],
)
def test_bare_frames_may_be_joined_but_not_cut(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, options)
    length, content = len(audio.read(path)), path.read_bytes()
    path.write_bytes(content * 2)
    assert len(audio.read(path)) == 2 * length
    path.write_bytes(content[:-30])
    assert "cut short" in cause_of(path)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.m4a", "aac"), ("a.ogg", "libopus"), ("a.webm", "libopus")],
)
@pytest.mark.parametrize("second", [("b.mp3", "libmp3lame"), ("b.flac", "flac"), ("b.aac", "aac")])
def test_a_file_of_another_format_after_the_end_is_refused(tmp_path, name, codec, second):
    path, after = encode(tmp_path / name, codec, {}), encode(tmp_path / second[0], second[1], {})
    path.write_bytes(path.read_bytes() + after.read_bytes())
    assert re.search("joined|stale|cut short", cause_of(path))


def test_streamed_wavs_that_were_joined_are_refused(tmp_path):
    audio.write(path := tmp_path / "a.wav", sweep())
    content = path.read_bytes()
    path.write_bytes((content[:40] + b"\xff" * 4 + content[44:]) * 2)
    assert "joined" in cause_of(path)


@pytest.mark.parametrize(
    ("name", "chunk", "order"), [("a.wav", b"data", "<"), ("a.aiff", b"SSND", ">")]
)
@pytest.mark.parametrize("size", [2048, 120_000])
def test_a_size_that_was_not_updated_does_not_hide_the_rest(tmp_path, name, chunk, order, size):
    soundfile.write(path := tmp_path / name, sweep(), 16000)
    header, _, rest = path.read_bytes().partition(chunk)
    path.write_bytes(header + chunk + struct.pack(f"{order}I", size) + rest[4:])
    assert "stale" in cause_of(path)


@pytest.mark.parametrize(
    "tail", [b"LIST\x04\x04\0\0INFO" + b"x" * 1024, b"ID3\3" + b"x" * 1024, bytes(4096)], ids=len
)
def test_what_may_follow_a_wavs_samples(tmp_path, tail):
    audio.write(path := tmp_path / "a.wav", sweep())
    path.write_bytes(path.read_bytes() + tail)
    assert np.array_equal(audio.read(path), audio.on_grid(sweep()))
