import os
import struct

import av
import numpy as np
import pytest
import soundfile
import soxr
from tests.bench.audio.recordings import (
    SECONDS,
    cause_of,
    encode,
    relative_error,
    sweep,
)

from mishear import audio


def test_each_format_keeps_level_length_and_alignment(recording):
    heard = audio.read(recording)
    # AAC pads its last frame.
    assert 0 <= len(heard) - SECONDS * 16000 <= (400 if recording.suffix == ".m4a" else 0)
    assert relative_error(heard, sweep()) < 0.06
    assert np.array_equal(heard, audio.on_grid(heard))


@pytest.mark.parametrize("start", [0.5, 2.5])
def test_a_segment_is_that_part_of_the_whole(recording, start):
    segment, whole = audio.read(recording, start, start + 1), audio.read(recording)
    first = int(start * 16000)
    # WebM keeps time in milliseconds.
    shifts = range(-16, 17) if recording.suffix == ".webm" else [0]
    assert len(segment) == 16000
    assert min(relative_error(segment, whole[first + s :][:16000]) for s in shifts) < 0.05


@pytest.mark.parametrize("kept", [0.5, 0.85])
def test_each_format_cut_short_is_refused(recording, tmp_path, kept):
    content, cut = recording.read_bytes(), tmp_path / recording.name
    cut.write_bytes(content[: int(len(content) * kept)])
    assert "cut short" in cause_of(cut)


def test_each_format_is_refused_past_a_limit(recording):
    assert cause_of(recording, max_seconds=3) == "it is longer than the limit of 3 s"
    assert len(audio.read(recording, 2, 3, max_seconds=1)) == 16000


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_wav_of_any_depth(tmp_path, subtype, endian):
    soundfile.write(tmp_path / "a.wav", sweep(), 16000, subtype, endian)
    step = 2**-7 if subtype == "PCM_U8" else 2**-15
    assert np.abs(audio.read(tmp_path / "a.wav") - sweep()).max() <= step


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 96000])
def test_any_rate(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", sweep(rate), rate)
    assert relative_error(audio.read(tmp_path / "a.wav"), sweep()) < 0.005


@pytest.mark.parametrize("channels", [2, 3, 8])
@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_a_stereo_copy_reads_the_same_as_the_clip(tmp_path, name, channels):
    samples = audio.to_pcm16(sweep())
    soundfile.write(tmp_path / name, np.tile(samples, (channels, 1)).T, 16000)
    assert np.array_equal(audio.to_pcm16(audio.read(tmp_path / name)), samples)


def test_channels_are_averaged(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.tile([0.5, 0.25], (100, 1)), 16000)
    assert set(audio.read(tmp_path / "a.wav")) == {0.375}


def test_content_decides_the_format_whatever_the_name(tmp_path):
    path = encode(tmp_path / "a.flac", "flac", {}).rename(tmp_path / "note: 100%.mp3")
    assert relative_error(audio.read(path), sweep()) < 0.005


@pytest.mark.parametrize("size", [0, 10**9, 2 * 10**9, 0x3FFFFFFF, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_written_to_a_pipe_has_no_size_and_is_whole(tmp_path, size):
    audio.write(path := tmp_path / "a.wav", sweep())
    content = path.read_bytes()
    path.write_bytes(content[:40] + struct.pack("<I", size) + content[44:])
    assert np.array_equal(audio.read(path), audio.on_grid(sweep()))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("live.webm", "libopus", {"live": "1"}), ("bare.mp3", "libmp3lame", {"write_xing": "0"})],
)
def test_a_file_that_states_no_length_is_read_and_limited(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, options)
    assert len(audio.read(path)) / 16000 == pytest.approx(SECONDS, abs=0.1)
    assert "longer than the limit" in cause_of(path, max_seconds=3)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.wav", "pcm_s16le")]
)
def test_old_tags_do_no_harm(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, {}, title="cafe")
    before = audio.read(path)
    content = path.read_bytes().replace(b"cafe", "café".encode("latin-1"))
    path.write_bytes(content + b"TAG".ljust(128, b" "))
    assert np.array_equal(audio.read(path), before)


def test_damage_inside_a_flac_is_noticed(tmp_path):
    content = bytearray(encode(path := tmp_path / "a.flac", "flac", {}).read_bytes())
    content[len(content) // 2] ^= 0x10
    path.write_bytes(content)
    assert "damaged" in cause_of(path)


@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".flac", ".ogg", ".m4a", ".webm", ".sph"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"<html>Not found</html>" * 200, "not audio"),
        (np.random.default_rng(0).bytes(20000), "not audio"),
    ],
    ids=["empty", "text", "random"],
)
def test_what_is_not_audio_is_named(tmp_path, suffix, content, cause):
    (path := tmp_path / f"a{suffix}").write_bytes(content)
    assert cause in cause_of(path)


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    audio.write("a.wav", sweep())
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile a.wav\n")
    assert "not audio" in cause_of("list.wav")


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ([0, np.nan], "not finite"),
        ([np.inf, 0], "not finite"),
        ([0, 12000.0], "full scale is 1"),
        ([], "no samples"),
    ],
)
def test_bad_samples_are_named(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", np.array(samples), 44100, "FLOAT")
    assert cause in cause_of(tmp_path / "a.wav")


def test_what_is_not_a_file_is_named(tmp_path):
    assert cause_of(tmp_path / "absent.wav") == "there is no such file"
    assert cause_of(tmp_path) == "it is a folder"


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ((2, 1), "no audio from"),
        ((-1, 1), "no audio from"),
        ((np.nan, 1), "no audio from"),
        ((1e300, None), "no audio from"),
        ((3, 5), "ends before 5 s"),
        ((50, 51), "ends before 51 s"),
        ((50, None), "no samples after 50 s"),
    ],
)
def test_a_segment_outside_its_file_is_refused(tmp_path, times, cause):
    audio.write(tmp_path / "a.wav", sweep())
    assert cause in cause_of(tmp_path / "a.wav", *times)


def test_no_format_gives_other_audio_for_a_segment_past_its_end(recording):
    assert "ends before" in cause_of(recording, 50, 51)


def test_limits_are_held_before_decoding(tmp_path):
    """The first sample is NaN, so decoding would give another cause."""
    soundfile.write(path := tmp_path / "a.wav", np.array([np.nan]), 1000, "FLOAT")
    header, _, _ = path.read_bytes().partition(b"data")
    size = 4 * 1000 * (audio.MAX_SECONDS + 1)
    path.write_bytes(header + b"data" + struct.pack("<If", size, np.nan))
    os.truncate(path, len(header) + 8 + size)
    assert cause_of(path) == "it is longer than the limit of 7200 s"
    assert len(audio.read(path, 7000, 7001)) == 16000
    os.truncate(path, audio.MAX_BYTES + 1)
    assert cause_of(path) == "it is larger than the limit of 8 GiB"
    path.unlink()


def test_other_projects_files_read_as_libsndfile_reads_them(data):
    paths = [path for path in data.glob("audio-formats/*/*") if "LICENSE" not in path.name]
    assert len(paths) == 13
    for path in paths:
        samples, rate = soundfile.read(path, always_2d=True)
        expected = soxr.resample(samples.mean(axis=1), rate, 16000)
        assert np.abs(audio.read(path) - expected).max() <= 2**-15, path.name


def test_blocks_are_short_and_add_up_to_the_file(tmp_path):
    samples = audio.on_grid(np.tile(sweep(), 10))
    audio.write(tmp_path / "a.wav", samples)
    pieces = list(audio.blocks(tmp_path / "a.wav"))
    assert max(map(len, pieces)) < 10 * 16000
    assert np.array_equal(np.concatenate(pieces), samples)


def film(path, codec, tracks=1):
    with av.open(path, "w") as file:
        picture = file.add_stream("mpeg4", 10)
        picture.codec_context.width = picture.codec_context.height = 16
        sounds = [file.add_stream(codec, 16000, layout="mono") for _ in range(tracks)]
        for sound in sounds:
            sound.codec_context.bit_rate = 48000
        still = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
        file.mux([*picture.encode(still), *picture.encode()])
        for sound in sounds:
            frame = av.AudioFrame.from_ndarray(sweep()[None], "fltp", "mono")
            frame.sample_rate, frame.pts = 16000, 0
            file.mux([*sound.encode(frame), *sound.encode()])
    return path


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mov", "aac"), ("a.mkv", "flac"), ("a.avi", "pcm_s16le"), ("a.wmv", "wmav2")],
)
def test_a_video_gives_its_one_sound_track(tmp_path, name, codec):
    path = film(tmp_path / name, codec)
    assert path.suffix in audio.SUFFIXES
    assert np.std(heard := audio.read(path)) == pytest.approx(np.std(sweep()), rel=0.05)
    assert len(heard) / 16000 == pytest.approx(SECONDS, abs=0.1)
    os.truncate(path, path.stat().st_size // 2)
    assert "cut short" in cause_of(path)
    assert "2 audio tracks" in cause_of(film(path, codec, tracks=2))
    assert "without an audio track" in cause_of(film(path, codec, tracks=0))


@pytest.mark.parametrize(("gain", "start"), [(-1, 0), (-0.7, 0), (-1, 48000)])
def test_channels_that_cancel_are_refused_but_each_can_be_read(tmp_path, gain, start):
    right = np.where(np.arange(len(sweep())) < start, 1, gain) * sweep()
    soundfile.write(path := tmp_path / "a.wav", np.stack([sweep(), right], 1), 16000)
    assert "opposite phase" in cause_of(path)
    assert audio.count_channels(path) == 2
    assert relative_error(audio.read(path, channel=1), right) < 0.001
    assert "no channel 2" in cause_of(path, channel=2)


def test_one_live_channel_of_many_is_not_taken_for_cancelling(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.outer(sweep(), np.eye(8)[0]), 16000)
    assert relative_error(8 * audio.read(tmp_path / "a.wav"), sweep()) < 0.01
