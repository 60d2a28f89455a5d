"""`assign --add` never adds a song twice."""

from dataclasses import replace
from pathlib import Path

import pytest
import soundfile
import soxr

import bioembed
from project_support import write_season
from support import RATE

RED = Path("study/audio/red/dawn.wav")


def songs(path, shift=0.0, **more):
    times = [(n / 2 + shift, n / 2 + 0.5 - shift) for n in range(12)]
    return [bioembed.Clip(path=Path(path), onset_s=a, offset_s=b, **more) for a, b in times]


def converted(source, name, rate=RATE):
    samples = soundfile.read(source, dtype="int16")[0]
    soundfile.write(name, samples if rate == RATE else soxr.resample(samples, RATE, rate), rate)
    return name


@pytest.mark.parametrize("shift", [0, 0.03])
@pytest.mark.parametrize(
    ("name", "rate", "original_stays"),
    [
        ("other.flac", RATE, True),
        ("other.flac", RATE, False),
        ("other.wav", 44_100, True),
        ("dawn.mp3", RATE, True),
    ],
)
def test_a_converted_recording_adds_nothing(folder, name, rate, original_stays, shift):
    converted(RED, name, rate)
    if not original_stays:
        RED.unlink()
    assert bioembed.assign(folder, songs(name, shift), add=True).added == 0


def test_nor_does_a_trimmed_recording_or_a_song_saved_on_its_own(folder):
    samples = soundfile.read(RED, dtype="int16")[0]
    soundfile.write("trimmed.wav", samples[RATE:], RATE)
    soundfile.write("song.flac", samples[RATE // 2 : RATE], RATE)
    copies = [*songs("trimmed.wav")[:10], bioembed.Clip(path=Path("song.flac"))]
    assert bioembed.assign(folder, copies, add=True).added == 0


def test_nor_does_one_from_a_recorder_with_a_constant_offset():
    write_season("audio")
    soundfile.write("offset.wav", soundfile.read("audio/red/dawn.wav")[0] + 0.4, RATE)
    labelled = [replace(c, label=str(n % 3)) for n, c in enumerate(songs("offset.wav"))]
    bioembed.cluster(labelled, "mel-stats", keep_labels=True, out="p", report=False)
    assert bioembed.assign("p", songs(converted("offset.wav", "x.flac")), add=True).added == 0


def test_nor_does_a_box_that_moved_or_one_that_a_person_took_out(folder):
    with bioembed.open_project(folder) as project:
        ids = project.ids_in(RED.absolute())
        project.delete(ids[:1])
        project.resize(ids[1], 0.55, 0.7)
        assert bioembed.assign(project, songs(RED, 0.02), add=True).added == 0


def test_other_songs_at_the_same_times_under_the_same_name_are_added_once(folder):
    write_season("next", seed=100)
    twice = [*songs("next/red/dawn.wav"), *songs(converted("next/red/dawn.wav", "dawn.flac"))]
    assert bioembed.assign(folder, [*twice, twice[0]], add=True).added == 12
    Path("next/blue/dawn.wav").replace(RED)
    assert bioembed.assign(folder, songs(RED), add=True).added == 12


def test_new_clips_are_heard_as_the_projects_were(folder):
    box = {"Low Freq (Hz)": "1500", "High Freq (Hz)": "6000"}
    labelled = [replace(c, label="AB"[n % 3 > 0]) for n, c in enumerate(songs(RED, extra=box))]
    data = bioembed.load_data(labelled, own_bands=True, species="generic")
    bioembed.cluster(data, "lagcov", keep_labels=True, out="banded", report=False)
    assert bioembed.assign("banded", songs(RED, extra=box)).clips[0].band_hz == (1500, 6000)
    assert bioembed.assign(folder, data).clips[0].band_hz is None
    lower = songs(RED, extra={"Low Freq (Hz)": "200", "High Freq (Hz)": "1400"})
    assert bioembed.assign("banded", lower, add=True).added == 12
