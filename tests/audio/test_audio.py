import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed import Clip, InputError
from data_support import reasons, write_rows
from support import RATE, rows_of, song, spec_of, spectrum, write_manifest, write_song

SPECTRUM = spec_of(spectrum)


def heard(data, rate=RATE, **reading):
    """The waveforms that an embedder is handed."""
    waveforms = []

    def listen(batch):
        waveforms.extend(batch)
        return np.ones((len(batch), 1))

    bioembed.embed(bioembed.load_data(data, **reading), spec_of(listen, rate))
    return waveforms


def tone(hertz, rate, seconds=0.5):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)


def test_every_encoding_and_rate_in_one_folder():
    kinds = [
        ("wav", "PCM_U8", 8_000),
        ("wav", "PCM_16", 384_000),
        ("wav", "PCM_24", 96_000),
        ("wav", "PCM_32", 22_050),
        ("wav", "FLOAT", 250_000),
        ("flac", "PCM_24", 48_000),
        ("ogg", "VORBIS", 32_000),
        ("mp3", "MPEG_LAYER_III", 44_100),
        ("aiff", "PCM_16", 11_025),
    ]
    for suffix, subtype, rate in kinds:
        soundfile.write(f"{rate}.{suffix}", tone(2000, rate), rate, subtype)
    waveforms = heard(".")
    assert len(waveforms) == len(kinds)
    for waveform in waveforms:
        assert np.abs(np.fft.rfft(waveform, RATE)).argmax() == 2000
        assert waveform.std() == pytest.approx(0.354, abs=0.02)


def test_real_recorder_files(shared, caplog):
    made = bioembed.embed(shared / "data/formats/audio", "mel-stats")
    assert made.ids == ("aru_1.wav", "audiomoth_gps.wav", "veryshort.wav")
    assert reasons(made) == {
        "empty_2c.wav": "the file holds no samples",
        "silence_10s.mp3": "silent",
        "stereo.wav": "silent",
    }
    assert "cut short" not in caplog.text


@pytest.mark.parametrize("name", ["flat.wav", "flat.aiff"])
def test_a_file_cut_short_is_read_with_a_warning(name, caplog):
    (whole,) = heard(write_song(Path(name)))
    assert "cut short" not in caplog.text
    Path(name).write_bytes(Path(name).read_bytes()[:-6001])
    (left,) = heard(name)
    np.testing.assert_array_equal(left, whole[:-3001])
    assert "cut short" in caplog.text
    assert name in caplog.text


def test_stereo_is_averaged_unless_a_channel_is_named():
    left, right = song(2000), song(3000, seed=1)
    soundfile.write("two.wav", np.column_stack([left, right]), RATE, "FLOAT")
    np.testing.assert_allclose(heard("two.wav")[0], (left + right) / 2, atol=1e-7)
    np.testing.assert_array_equal(heard("two.wav", channel=2)[0], right)
    table = write_rows("m.tsv", [("path", "Channel"), ("two.wav", "left")])
    np.testing.assert_array_equal(heard(table)[0], left)
    with pytest.raises(InputError, match="no channel 3"):
        heard("two.wav", channel=3)
    with pytest.raises(InputError, match="mono"):
        heard(write_song(Path("one.wav")), channel=2)


FAULTS = {
    "no samples": lambda path: soundfile.write(path, np.zeros(0), RATE),
    "cannot be decoded": lambda path: path.write_text("<html>Not found</html>"),
    "not found": lambda path: None,
    "silent": lambda path: soundfile.write(path, np.zeros(RATE), RATE),
    "NaN": lambda path: soundfile.write(path, np.append(song(2000), np.nan), RATE, "FLOAT"),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_an_unusable_clip_is_listed_and_stops_a_strict_run(cli, choir, reason):
    FAULTS[reason](Path("bad.wav"))
    rows = rows_of(choir)[::8]
    write_manifest(Path("m.csv"), [*rows, {**rows[0], "path": "bad.wav"}])
    embed = ("embed", "--data", "m.csv", "--embedder", "mel-stats", "--out", "e.npz")
    for command in (embed, ("bench", "--data", "m.csv"), ("data", "check", "m.csv")):
        message = cli(*command, "--strict", status=2).stderr
        assert "bad.wav" in message
        assert reason in message
    assert not Path("e.npz").exists()
    warning = cli(*embed).stderr
    assert "Skipped 1 clip" in warning
    assert reason in warning
    assert len(bioembed.load_embeddings("e.npz").vectors) == len(rows)


def test_dither_is_silence_and_a_song_as_faint_is_not():
    soundfile.write("dither.wav", np.random.default_rng(0).normal(0, 5e-5, RATE * 2), RATE, "FLOAT")
    soundfile.write("faint.wav", np.pad(song(2000), RATE // 4) * 2e-4, RATE, "FLOAT")
    made = bioembed.embed(".", "mel-stats")
    assert (made.ids, reasons(made)) == (("faint.wav",), {"dither.wav": "silent"})


@pytest.mark.parametrize("embedder", ["random", "mel-stats", "spectrogram", "lagcov"])
@pytest.mark.parametrize("species", ["generic", "great-tit", "zebra-finch", "bengalese-finch"])
def test_a_20_ms_clip_gives_a_finite_vector(embedder, species):
    data = bioembed.load_data(write_song(Path("tick.wav"), seconds=0.02), species=species)
    (vector,) = bioembed.embed(data, embedder).vectors
    assert np.isfinite(vector).all()
    assert vector.any()


def test_selections_in_an_hour_long_recording_are_read_by_seeking():
    rate, note = 8000, song(2000, rate=8000)
    with soundfile.SoundFile("hour.wav", "w", rate, 1, "PCM_16") as sound:
        for minute in range(60):
            sound.write(np.pad(note * (minute + 1) / 60, (0, 60 * rate - len(note))))
    write_rows("hour.txt", [(3540, 3540.5, "last")])
    heard(write_song(Path("imports.wav")))
    tracemalloc.start()
    (waveform,) = heard("hour.txt", rate)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(waveform, note, atol=1e-4)
    assert peak < Path("hour.wav").stat().st_size / 10
    Path("hour.wav").unlink()


@pytest.mark.parametrize(
    ("hertz", "species", "warned"),
    [
        (3_000, "great-tit", []),
        (9_000, "great-tit", ["custom"]),
        (40_000, "generic", ["custom"]),
        (40_000, "great-tit", ["species 'great-tit'", "custom"]),
    ],
)
def test_sound_above_a_band_gets_a_warning(caplog, hertz, species, warned):
    soundfile.write("call.wav", tone(hertz, 96_000), 96_000)
    bioembed.embed(bioembed.load_data("call.wav", species=species), SPECTRUM)
    messages = [message for message in caplog.messages if "Most of the energy" in message]
    assert len(messages) == len(warned)
    assert all(f"band of {name} " in text for name, text in zip(warned, messages, strict=True))


def test_a_clip_in_a_zip_archive_is_the_same_clip():
    write_song(Path("songs/a.wav"))
    archive = Path(shutil.make_archive("songs", "zip", "songs"))
    data = bioembed.load_data([Clip(path=archive, member=name) for name in ("a.wav", "b.wav")])
    assert [entry.reason for entry in data.skipped] == ["file not found"]
    np.testing.assert_array_equal(heard(data.clips)[0], heard("songs")[0])
