"""Files whose headers mislead, formats that libsndfile lacks, and exact intervals of each."""

import shutil
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

import bioembed
from bioembed import Clip
from bioembed._util.files import digest, file_digest
from bioembed.audio.decoding import ffmpeg
from bioembed.audio.files import blocks, decode
from data_support import reasons
from support import RATE, song


def chirps(seconds, rate=RATE, channels=1):
    time = np.arange(int(seconds * rate)) / rate
    noise = np.random.default_rng(0).normal(0, 0.005, (len(time), channels))
    notes = 0.4 * np.sin(2 * np.pi * (1500 + 900 * (time % 1)) * time) * (time % 1 < 0.4)
    return (notes[:, None] + noise).astype(np.float32)


def encode(name, codec, samples, rate=RATE, muxer=None, **options):
    layout = ["mono", "stereo"][samples.shape[1] - 1]
    with av.open(name, "w", options=muxer or {}) as file:
        stream = file.add_stream(codec, rate, options, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return Path(name)


def audio_of(path, onset_s=None, offset_s=None):
    (item,) = bioembed.load_data([Clip(path=Path(path), onset_s=onset_s, offset_s=offset_s)]).items
    return item.audio


def patch(path, place, content):
    whole = Path(path).read_bytes()
    Path(path).write_bytes(whole[:place] + content + whole[place + len(content) :])


def claim_flac(path, frames):
    fields = int.from_bytes(Path(path).read_bytes()[18:26])
    patch(path, 18, (fields >> 36 << 36 | frames).to_bytes(8))


def sndfile(name, subtype=None, **options):
    with soundfile.SoundFile(name, "w", RATE, 1, subtype, **options) as sound:
        for second in np.split(chirps(12), 12):
            sound.write(second)
    return Path(name)


def joined(path):
    path.write_bytes(path.read_bytes() * 2)
    return path


def streamed_flac():
    claim_flac(sndfile("a.flac"), 0)
    return Path("a.flac")


def stale_wav():
    patch(sndfile("a.wav"), 40, (2 * RATE).to_bytes(4, "little"))
    return Path("a.wav")


NO_INDEX = {"write_xing": "0"}
FILES = {
    "mp3": (12, lambda: sndfile("a.mp3")),
    "thin mp3": (12, lambda: sndfile("a.mp3", compression_level=0.99, bitrate_mode="CONSTANT")),
    "mp3 without index": (12, lambda: encode("a.mp3", "mp3", chirps(12), muxer=NO_INDEX, abr="1")),
    "joined mp3": (24, lambda: joined(encode("a.mp3", "mp3", chirps(12)))),
    "vorbis": (12, lambda: sndfile("a.ogg")),
    "joined vorbis": (24, lambda: joined(sndfile("a.ogg"))),
    "opus": (12, lambda: encode("a.opus", "libopus", chirps(12, 48_000), 48_000)),
    "webm": (12, lambda: encode("a.webm", "libopus", chirps(12, 48_000), 48_000)),
    "m4a": (12, lambda: encode("a.m4a", "aac", chirps(12, channels=2), aac_pns="0")),
    "aac": (12, lambda: encode("a.aac", "aac", chirps(12), aac_pns="0")),
    "wavpack": (12, lambda: encode("a.wv", "wavpack", chirps(12))),
    "streamed flac": (12, streamed_flac),
    "stale wav": (12, stale_wav),
}


@pytest.mark.parametrize("kind", FILES)
def test_intervals_and_blocks_hold_the_samples_of_a_whole_decode(kind, monkeypatch):
    monkeypatch.setattr(ffmpeg, "_LEAST_SEEK", 0)
    seconds, make = FILES[kind]
    audio = audio_of(path := make())
    whole, rate = decode(audio), audio.sample_rate
    assert len(whole) == audio.stop
    assert audio.duration_s == pytest.approx(seconds, abs=0.25)
    streamed = list(blocks(audio, 7001))
    assert {len(block) for block in streamed[:-1]} == {7001}
    np.testing.assert_array_equal(np.concatenate(streamed), whole)
    starts = np.random.default_rng(1).integers(1, len(whole) - 900, 8)
    for start in (1, *starts, len(whole) - 5000, len(whole) - 900):
        part = decode(audio_of(path, start / rate, (start + 900) / rate))
        np.testing.assert_allclose(part, whole[start : start + 900], atol=1e-6)


def test_blocks_of_a_long_recording_take_little_memory():
    claim_flac(encode("a.flac", "flac", chirps(240, 8000), 8000), 0)
    audio = audio_of("a.flac")
    tracemalloc.start()
    assert sum(map(len, blocks(audio, 8000))) == 240 * 8000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 240 * 8000 * 4 / 10


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.aiff", "a.rf64"])
def test_a_sound_file_keeps_its_digest_and_samples_and_gets_no_warning(name, caplog):
    audio = audio_of(sndfile(name))
    assert audio.key == digest(file_digest(Path(name)), 0, 12 * RATE, None)
    np.testing.assert_array_equal(decode(audio), soundfile.read(name, dtype="float32")[0])
    assert not caplog.messages


@pytest.mark.parametrize("share", [0, 0.4])
@pytest.mark.parametrize(
    ("name", "subtype", "chunk", "order"),
    [
        ("a.wav", "PCM_16", b"data", "little"),
        ("a.wav", "PCM_24", b"data", "little"),
        ("a.wav", "FLOAT", b"data", "little"),
        ("a.aiff", "PCM_16", b"SSND", "big"),
    ],
)
def test_samples_past_a_stale_header_are_read(name, subtype, chunk, order, share, caplog):
    soundfile.write(name, chirps(1, channels=2), RATE, subtype)
    whole = decode(audio_of(name))
    place = Path(name).read_bytes().index(chunk) + 4
    size = int(share * int.from_bytes(Path(name).read_bytes()[place : place + 4], order))
    size += 8 * (chunk == b"SSND")
    patch(name, place, size.to_bytes(4, order))
    patch(name, 4, (place + size - 4).to_bytes(4, order))
    np.testing.assert_array_equal(decode(audio_of(name)), whole)
    assert f"longer than the header says, and read to the end: {name}" in caplog.text


@pytest.mark.parametrize(
    "trailer",
    [b"LIST" + (2000).to_bytes(4, "little") + b"ab" * 1000, bytes(9000), b"ID3" + b"ab" * 900],
    ids=["chunk", "padding", "tag"],
)
def test_what_follows_the_samples_is_not_sound(trailer, caplog):
    path = sndfile("a.wav")
    path.write_bytes(path.read_bytes() + trailer)
    assert audio_of(path).duration_s == 12
    assert not caplog.messages


def test_a_wav_joined_to_another_gets_a_warning(caplog):
    assert audio_of(joined(sndfile("a.wav"))).duration_s == 12
    assert "read only that far" in caplog.text


@pytest.mark.parametrize(("claimed", "warning"), [(5, "longer than"), (24, "cut short")])
def test_a_flac_is_as_long_as_its_blocks(claimed, warning, caplog):
    whole = decode(audio_of(sndfile("a.flac")))
    claim_flac("a.flac", claimed * RATE)
    np.testing.assert_array_equal(decode(audio_of("a.flac")), whole)
    assert warning in caplog.text


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.ogg"])
def test_what_is_left_of_a_cut_file_is_read(name, caplog):
    whole = decode(audio_of(path := sndfile(name)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    left = decode(audio := audio_of(path))
    assert 7 < audio.duration_s < 9.5
    assert audio.stop - len(left) <= 1152
    np.testing.assert_allclose(left[:-1152], whole[: len(left) - 1152], atol=1e-6)
    assert "cut short" in caplog.text


def test_a_table_that_believed_the_header_still_opens():
    claim_flac(sndfile("a.flac"), 24 * RATE)
    assert audio_of("a.flac", 0, 24) == audio_of("a.flac", 0, 12) == audio_of("a.flac")


def test_an_m4a_in_an_archive_or_under_another_suffix_is_read():
    Path("d").mkdir()
    whole = decode(audio_of(encode("d/a.m4a", "aac", chirps(3))))
    assert len(whole) == 3 * RATE
    np.testing.assert_array_equal(decode(audio_of(shutil.copy("d/a.m4a", "a.wav"))), whole)
    archive = Path(shutil.make_archive("d", "zip", "d"))
    (item,) = bioembed.load_data([Clip(path=archive, member="a.m4a")]).items
    np.testing.assert_array_equal(decode(item.audio), whole)


def test_a_tag_that_is_not_utf8_does_not_stop_the_sound():
    whole = decode(audio_of(path := encode("a.m4a", "aac", chirps(3))))
    patch(path, path.read_bytes().rindex(b"Lavf"), "Mésa".encode("latin-1"))
    np.testing.assert_array_equal(decode(audio_of(path)), whole)


def test_a_playlist_is_not_followed():
    sndfile("a.wav")
    Path("list.mp3").write_text("ffconcat version 1.0\nfile a.wav\n")
    assert "cannot be decoded" in reasons(bioembed.load_data("."))["list.mp3"]


def with_guano(name, rate, text):
    soundfile.write(name, song(2000), rate, "FLOAT")
    tags = f"GUANO|Version: 1.0\nnot a field\nTimestamp: never\n{text}\n".encode()
    with Path(name).open("ab") as file:
        file.write(b"guan" + len(tags).to_bytes(4, "little") + tags)


@pytest.mark.parametrize(
    ("rate", "tags"),
    [
        (25_000, "TE: 10"),
        (25_000, "Samplerate: 250000\nTE: 10.0"),
        (250_000, "Samplerate: 250000\nTE: 10"),
        (250_000, "TE: 1"),
    ],
)
def test_time_expansion_is_undone(rate, tags):
    with_guano("a.wav", rate, tags)
    assert audio_of("a.wav").sample_rate == 250_000


def test_times_in_a_time_expanded_file_survive_our_own_tables(cli):
    soundfile.write("a.wav", chirps(4)[RATE // 2 :], RATE)
    with Path("a.wav").open("ab") as file:
        file.write(b"guan\x08\0\0\0TE: 10\n\n")
    found = bioembed.segment("a.wav", out="o", gap_s=0.02, min_duration_s=0.01)
    assert [clip.onset_s for clip in found.clips] == pytest.approx([0.5, 1.5, 2.5], abs=0.15)
    for table in ("o/manifest.csv", "o/raven"):
        lengths = [item.audio.duration_s for item in bioembed.load_data(table).items]
        assert lengths == pytest.approx([0.05] * 3, abs=0.015)


def test_averaging_is_told_and_cancelling_gets_a_warning(cli):
    rng = np.random.default_rng(0)
    call = np.pad(song(3000), 2 * RATE)
    hum = 0.3 * np.sin(2 * np.pi * 50 * np.arange(len(call)) / RATE)
    for name, other in {"opposed": -0.9, "usual": 1, "one-sided": 0}.items():
        sides = np.column_stack([call + hum, other * call + hum]) / 2
        soundfile.write(f"{name}.wav", sides + rng.normal(0, 0.01, sides.shape), RATE)
    for _ in range(2):
        told = cli("data", "check", ".").stderr
        assert "channels of 3 files are averaged" in told
        assert told.count("cancels") == 1
        assert "opposed.wav oppose" in told
    assert "channels" not in cli("data", "check", ".", "--channel", "1").stderr
