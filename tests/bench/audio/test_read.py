import os
import pickle
import re
import struct

import av
import numpy as np
import pytest
import soundfile
import soxr

from mishear import audio

SECONDS = 4
FFMPEG = {
    "a.flac": ("flac", {}),
    "a.opus": ("libopus", {}),
    "a.m4a": ("aac", {}),
    "streamable.m4a": ("aac", {"movflags": "faststart"}),
    "fragments.m4a": ("aac", {"movflags": "delay_moov", "frag_duration": "500000"}),
    "a.webm": ("libopus", {}),
    "live.webm": ("libopus", {"live": "1"}),
}
LIBSNDFILE = {
    "a.wav": {},
    # PyAV 19 misstates the delay in the MP3 files that it writes.
    "a.mp3": {},
    "long.wav": {"format": "RF64"},
    "big-endian.wav": {"endian": "BIG", "subtype": "PCM_24"},
    "a.ogg": {},
    "a.sph": {"format": "NIST"},
    "a.aiff": {},
}


def sweep(rate=16000):
    """Slow enough that a shift of a millisecond is small, and nowhere the same twice."""
    time = np.arange(SECONDS * rate) / rate
    return (0.2 * time * np.sin(2 * np.pi * (200 + 40 * time) * time)).astype(np.float32)


def encode(path, codec, options, rate=48000, channels=1, title="a"):
    layout = "mono" if channels == 1 else "stereo"
    with av.open(path, "w", options=options) as file:
        file.metadata["title"] = title
        stream = file.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.tile(sweep(rate), (channels, 1)), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.fixture(scope="module", params=[*FFMPEG, *LIBSNDFILE])
def recording(request, tmp_path_factory):
    """The sweep in stereo at 48 kHz, in each format."""
    path = tmp_path_factory.mktemp("formats") / request.param
    if request.param in FFMPEG:
        return encode(path, *FFMPEG[request.param], channels=2)
    soundfile.write(path, np.tile(sweep(48000), (2, 1)).T, 48000, **LIBSNDFILE[request.param])
    return path


def relative_error(heard, expected):
    return np.linalg.norm(heard[: len(expected)] - expected) / np.linalg.norm(expected)


def cause_of(path, *times, **limits):
    with pytest.raises(audio.UnreadableAudio) as caught:
        audio.read(path, *times, **limits)
    assert str(path) in str(pickle.loads(pickle.dumps(caught.value)))
    return caught.value.cause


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
