"""Tables laid out as DAS, Audition, DeepSqueak, DCASE and R write them."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from data_support import RAVEN, reasons, understood, write_rows
from support import RATE, song, write_song

CALLS = [(0.25, 0.75, "A"), (1.5, 2.5, "B")]
AUDITION = "Name\tStart\tDuration\tTime Format\tType\tDescription\n"
DEEPSQUEAK = "ID,Label,Accepted,Score,Begin Time (s),End Time (s)\n"
TABLES = {
    "dawn_annotations.csv": ",name,start_seconds,stop_seconds,channel\n"
    "0,A,0.25,0.75,0.0\n1,pulse,1,1,0.0\n2,B,1.5,2.5,-1.0\n3,unused,,,\n4,sine,,0.0,\n",
    "dawn.tsv": "onset\toffset\tevent_label\n0.25\t0.75\tA\n1.5\t2.5\tB\n",
    "dawn.csv": f"{AUDITION}A\t0:00.250\t0:00.500\tdecimal\tCue\t\n"
    "tick\t0:01.000\t0:00.000\tdecimal\tCue\t\nB\t0:01.500\t0:01.000\tdecimal\tCue\t\n",
    "dawn_markers.csv": f"{AUDITION}A\t2000\t4000\t8000 Hz\tCue\t\n"
    "B\t12000\t8000\t8000 Hz\tCue\t\n",
    "dawn_Stats.csv": f"{DEEPSQUEAK}1,A,1,.9,0.25,0.75\n2,A,0,.9,1,1.2\n3,B,TRUE,.9,1.5,2.5\n"
    "Total,,2,2.7,2.75,3.45\n",
    "batch.csv": f"File,{DEEPSQUEAK}C:\\Detections\\dawn 2024-05-01  3_04 PM.mat,1,A,1,1,.25,.75\n"
    "C:\\Detections\\dawn 2024-05-01  3_04 PM.mat,2,B,1,1,1.5,2.5\n",
    "shots.csv": "Audiofilename,Starttime,Endtime,A,B\n"
    "dawn.wav,0.25,0.75,POS,NEG\ndawn.wav,1,1.2,NEG,NEG\ndawn.wav,1.5,2.5,UNK,POS\n",
    "dawn.wav.csv": "Take,start,end,type,score,outcome\ndawn.wav,0.25,0.75,A,5,fledged\n"
    "dawn.wav,1,1,click,1,\ndawn.wav,1.5,2.5,B,4,failed\n",
    "dawn_results.csv": "input,start_time,end_time,species_name,confidence\n"
    "dawn.wav,0.25,0.75,Parus major_A,0.8\ndawn.wav,1.5,2.5,B_B,0.8\n",
}


@pytest.fixture(autouse=True)
def recording(in_a_folder_of_its_own):
    return write_song(Path("d/dawn.wav"), seconds=4)


def calls(source):
    return [(onset, offset, label) for _, onset, offset, _, label in understood(source)]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gives_its_calls_alone_or_in_its_folder(name):
    Path("d", name).write_text(TABLES[name])
    assert calls(Path("d", name)) == calls("d") == CALLS


def test_das_counts_channels_from_0():
    soundfile.write("d/dawn.wav", np.column_stack([song(2000, seconds=4)] * 2), RATE)
    rows = [("A", 0, 1, channel) for channel in (0, 1, -1)]
    write_rows("d/dawn.csv", [("name", "start_seconds", "stop_seconds", "channel"), *rows], ",")
    assert [clip.channel for clip in bioembed.load_data("d").clips] == [1, 2, None]


def test_points_and_rejected_calls_are_listed():
    for name, reason in (("dawn.csv", "a point at 1 s"), ("dawn_Stats.csv", "rejected in Deep")):
        Path("d", name).write_text(TABLES[name])
        said, *_ = reasons(bioembed.load_data(Path("d", name))).values()
        assert reason in said


def test_frames_of_video_are_refused():
    Path("d/dawn.csv").write_text(f"{AUDITION}A\t00:00:01:05\t00:00:00:10\t30 fps\tCue\t\n")
    with pytest.raises(bioembed.InputError, match=r"line 2: the time format is '30 fps'"):
        bioembed.load_data("d")


@pytest.mark.parametrize("delimiter", ",; \t")
def test_r_quotes_a_name_and_not_a_missing_value(delimiter, caplog):
    rows = ['"path" "bird" "type"', '"dawn.wav" NA "NA"', '"dawn.wav" "a|NA|b" NA']
    text = "\n".join(rows).replace(" ", delimiter).replace("|", delimiter)
    Path("d/m.csv").write_text(text)
    names = [clip[3:] for clip in understood("d/m.csv")]
    assert names == [(None, "NA"), (f"a{delimiter}NA{delimiter}b", None)]
    assert "NA is taken as a name (label)" in caplog.text


def test_namesakes_in_two_folders_get_their_own_ids():
    for seed, site in enumerate(("north", "south")):
        write_song(Path("sites", site, "0500.wav"), seed=seed)
        rows = [(*RAVEN, "Begin File"), (1, "S", 1, 0.1, 0.3, "0500.wav")]
        write_rows(f"sites/{site}/0500.selections.txt", rows)
    ids = [clip.id for clip in bioembed.load_data("sites").clips]
    assert ids == ["north/0500.wav#0.1-0.3", "south/0500.wav#0.1-0.3"]


def test_labels_that_differ_by_a_slip_are_named(cli):
    labels = ["TRILL", "trill.", "trill", "a", "A", "see-saw", "seesaw"]
    rows = [("dawn.wav", n / 2, n / 2 + 0.4, label) for n, label in enumerate(labels)]
    write_rows("d/m.csv", [("path", "start", "end", "label"), *rows], ",")
    said = cli("data", "check", "d/m.csv").stderr
    assert "'TRILL' and 'trill' and 'trill.'" in said
    assert "'see-saw' and 'seesaw'" in said
    assert "'a'" not in said


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        (("Min Freq (kHz)", "Max Freq (kHz)"), ("0.9", "3.2")),
        (("flow", "fhigh"), ("900", "3200")),
        (("Low Freq (Hz)", "High Freq (Hz)"), ("900", "3,200")),
        (("Low Freq (Hz)", "High Freq (Hz)"), ("900,0", "3200,0")),
    ],
)
def test_a_box_is_read_however_it_is_written(headings, cells):
    write_rows("d/m.tsv", [("path", "start", "end", *headings), ("dawn.wav", 0, 1, *cells)])
    assert bioembed.load_data("d/m.tsv", own_bands=True).clips[0].band_hz == (900, 3200)


@pytest.mark.parametrize(
    ("cell", "degrees"),
    [
        ("51°46'12\"N", 51.77),
        ("51d46m12sN", 51.77),
        ("1° 20\u2032 06\u2033 W", -1.335),
        ("S 33 51.6", -33.86),
        ("-0:30:00", -0.5),
        ("1,335 w", -1.335),
    ],
)
def test_an_angle_is_read_as_people_write_it(cell, degrees):
    clip = bioembed.Clip(path=Path("d/dawn.wav"), extra={"Long": cell})
    assert bioembed.load_data([clip]).table["longitude"][0] == pytest.approx(degrees)


@pytest.mark.parametrize(
    "name",
    [
        *("das-channel", "same-name-two-sites", "audition-label", "point-row-stops"),
        *("score-column", "file-heading", "birdnet-underscore-label"),
    ],
)
def test_a_reported_table_is_read(shared, monkeypatch, name):
    if not (folder := shared / "cases" / name).is_dir():
        pytest.skip(f"the test data holds no case {name}")
    monkeypatch.chdir(folder)
    (expected,) = json.loads(Path("expected.json").read_text())["reads"]
    data = bioembed.load_data(*expected["data"])
    assert len(data.skipped) == expected.get("skipped", 0)
    for clip, wanted in zip(data.clips, expected["clips"], strict=True):
        found = {"path": clip.path.as_posix(), "channel": clip.channel or ""}
        found |= {field: getattr(clip, field) for field in ("onset_s", "offset_s", "label")}
        assert wanted.items() <= found.items()


@pytest.mark.parametrize(
    "cells",
    [
        {"Low Freq (Hz)": "1500", "High Freq (Hz)": "2500,0"},
        {"bottom.freq": "1.5", "top.freq": "2.5"},
        {"Low Freq (kHz)": "1,500", "High Freq (kHz)": "2,5"},
        {"low_f": "1500", "high_f": "2500 Hz"},
        {"freq_lower_khz": "1.5", "freq_upper_khz": "2.5"},
    ],
)
def test_a_box_is_read_whichever_tool_drew_it(cells):
    clip = bioembed.Clip(path=Path("d/dawn.wav"), extra=cells)
    assert bioembed.load_data([clip], own_bands=True).clips[0].band_hz == (1500, 2500)


def test_a_box_that_may_be_in_kilohertz_is_not_taken_for_hertz():
    clip = bioembed.Clip(path=Path("d/dawn.wav"), extra={"low_freq": "1.5", "high_freq": "2.5"})
    with pytest.raises(bioembed.InputError, match="in Hz or in kHz"):
        bioembed.load_data([clip], own_bands=True)
