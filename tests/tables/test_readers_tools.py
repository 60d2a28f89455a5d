"""Tables as BirdNET-Analyzer, Kaleidoscope, R and Praat write them, and what is passed over."""

import json
import re
import shutil
from datetime import time
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import bioembed
from bioembed import InputError
from bioembed.audio.files import decode
from data_support import RAVEN, reasons, understood, write_rows
from support import RATE, song, write_song

CALLS = [(0.25, 0.75, "A"), (1.5, 2.5, "B")]
BIRDNET = (*RAVEN, "Common Name", "Species Code", "Confidence", "Begin Path", "File Offset (s)")


@pytest.fixture(autouse=True)
def recording(in_a_folder_of_its_own):
    return write_song(Path("d/dawn.wav"), seconds=4)


def calls(source="d", **reading):
    return [(onset, offset, label) for _, onset, offset, _, label in understood(source, **reading)]


def textgrid(**tiers):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", "xmax = 4"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, entries) in enumerate(tiers.items(), 1):
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{name}"']
        lines += ["xmin = 0", "xmax = 4", f"intervals: size = {len(entries)}"]
        for index, (onset, offset, text) in enumerate(entries, 1):
            lines += [f"intervals [{index}]:", f"xmin = {onset}", f"xmax = {offset}"]
            lines.append('text = "{}"'.format(text.replace('"', '""')))
    return "\n".join(lines) + "\n"


def short_textgrid(rows):
    head = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n4\n<exists>\n1\n'
    body = "\n".join(f'{onset}\n{offset}\n"{text}"' for onset, offset, text in rows)
    return f'{head}"IntervalTier"\n"calls"\n0\n4\n{len(rows)}\n{body}'


def lines(header, row):
    def write(rows):
        body = (
            row.format(n=n, a=a, b=b, length=round(b - a, 6), label=label)
            for n, (a, b, label) in enumerate(rows, 1)
        )
        return "\n".join(filter(None, [header, *body])) + "\n"

    return write


WRITERS = {
    "dawn.csv": lines("onset_s,offset_s,label", "{a},{b},{label}"),
    "dawn.wav.tsv": lines("Start\tDuration\tType", "{a}\t{length}\t{label}"),
    "dawn_labels.csv": lines("file,offset,duration,label", "dawn.wav,{a},{length},{label}"),
    "dawn.ends.csv": lines("end,duration,label", "{b},{length},{label}"),
    "dawn.clock.csv": lines("start,end,label", "00:{a:07.4f},0:00:{b:07.4f},{label}"),
    "dawn.Table.txt": lines("tmin\ttier\ttext\ttmax", "{a}\tcalls\t{label}\t{b}"),
    "dawn.txt": lines("", "{a}\t{b}\t{label}"),
    "dawn.selections.csv": lines(",".join([*RAVEN, "Annotation"]), "{n},S,1,{a},{b},{label}"),
    "dawn.BirdNET.results.txt": lines("", "{a}\t{b}\tParus major, {label}\t0.{n}000"),
    "dawn.BirdNET.results.csv": lines(
        "Start (s),End (s),Scientific name,Common name,Confidence", "{a},{b},P m,{label},0.{n}"
    ),
    "BirdNET_CombinedTable.csv": lines(
        "Start (s),End (s),Scientific name,Common name,Confidence,File",
        "{a},{b},P m,{label},0.{n},/mnt/card/dawn.wav",
    ),
    "BirdNET_RTable.csv": lines(
        "filepath,start,end,scientific_name,common_name,confidence",
        "dawn.wav,{a},{b},P m,{label},0.{n}",
    ),
    "BirdNET_Kaleidoscope.csv": lines(
        "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence",
        "/mnt,d,dawn.wav,{a},{length},P m,{label},0.{n}",
    ),
    "cluster.csv": lines(
        "INDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,TOP1MATCH*,TOP1DIST,MANUAL ID",
        "D:\\field,,dawn.wav,0,{a},{length},cluster0,0.5,{label}",
    ),
    "write_csv.csv": lines(
        '"","sound.files","selec","start","end","label"', '"{n}","dawn.wav",{n},{a},{b},"{label}"'
    ),
    "write_table.txt": lines(
        '"sound.files" "selec" "start" "end" "label"', '"{n}" "dawn.wav" {n} {a} {b} "{label}"'
    ),
    "unquoted.txt": lines(
        "sound.files\tselec\tstart\tend\tlabel", "{n}\tdawn.wav\t{n}\t{a}\t{b}\t{label}"
    ),
    "imp_raven.csv": lines(
        '"Selection","View","Begin.Time..s.","End.Time..s.","Species","selec.file"',
        '{n},"S",{a},{b},"{label}","dawn.Table.1.selections.txt"',
    ),
    "dawn.TextGrid": lambda rows: textgrid(calls=[(0, 0.001, ""), *rows]),
    "dawn.short.TextGrid": short_textgrid,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_reads_alone_and_in_its_folder(name, caplog):
    Path("d", name).write_text(WRITERS[name](CALLS))
    assert calls(f"d/{name}") == calls("d") == CALLS
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    name=st.sampled_from(sorted(WRITERS)),
    edges=st.lists(st.integers(1, 3999), min_size=2, max_size=7, unique=True).map(sorted),
    label=st.sampled_from(["A", "007", "NA", "é", "Müller", "two words"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    european=st.booleans(),
)
def test_any_table_survives_respelling(name, edges, label, encoding, line_end, european):
    rows = [(a / 1000, b / 1000, label) for a, b in zip(edges[::2], edges[1::2], strict=False)]
    text = WRITERS[name](rows)
    if european and name.endswith(".csv"):
        text = re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";"))
    (table := Path("d", name)).write_bytes(text.replace("\n", line_end).encode(encoding))
    try:
        assert calls("d") == rows
    finally:
        table.unlink()


def test_an_interval_in_every_table_is_one_clip(caplog):
    for name, write in WRITERS.items():
        Path("d", name).write_text(write(CALLS))
    assert calls() == CALLS
    write_rows("d/dawn.zoe.txt", [(0.2504, 0.7496, "C"), (3, 3.5, "C")])
    assert calls() == [*CALLS, (3, 3.5, "C")]
    assert "disagree on the label of 1 interval" in caplog.text


def test_minutes_and_hours_in_text_and_in_a_workbook():
    soundfile.write("long.wav", np.resize(song(30, rate=200), 3700 * 200), 200)
    write_rows("long.tsv", [("start", "end"), ("01:30", "1:31,5"), ("1:00:00", "61:00")])
    assert calls("long.tsv") == [(90, 91.5, None), (3600, 3660, None)]
    book = openpyxl.Workbook()
    for row in (["start", "end"], [time(1, 30), time(0, 1, 32)]):
        book.active.append(row)
    book.active["A2"].number_format, book.active["B2"].number_format = "h:mm", "mm:ss"
    book.save("long.xlsx")
    assert calls("long.xlsx") == [(90, 92, None)]


def test_birdnet_placeholders_last_windows_and_least_confidence(cli, caplog):
    rows = [
        (1, "S", 1, 0, 3, "Great Tit", "gretit1", 0.4, "dawn.wav", 0),
        (2, "S", 1, 3, 6, "Great Tit", "gretit1", 0.9, "dawn.wav", 3),
        (3, "S", 1, 0, 3, "nocall", "nocall", 1.0, "night.wav", 0),
    ]
    write_rows("d/all.txt", [BIRDNET, *rows])
    assert calls() == [(0, 3, "Great Tit"), (3, 4, "Great Tit")]
    assert "past the end" in caplog.text
    assert "placeholder" in bioembed.load_data("d").skipped[0].reason
    write_rows("d/dawn.txt", [(1, 2, "by ear")])
    assert calls(min_confidence=0.9) == [(3, 4, "Great Tit"), (1, 2, "by ear")]
    told = cli("data", "check", "d/all.txt", "--min-confidence", "0.95", status=2).stderr
    assert "highest is 0.9" in told
    with pytest.raises(InputError, match="needs a column"):
        calls("d/dawn.txt", min_confidence=0.5)


def test_kaleidoscope_counts_channels_from_0_and_prefers_a_manual_label():
    soundfile.write("d/two.wav", np.column_stack([song(2000), song(3000)]), RATE)
    header = ("IN FILE", "CHANNEL", "OFFSET", "DURATION", "AUTO ID*", "MANUAL ID")
    ids = [("PIPPIP", "MYODAU"), ("PIPPIP", ""), ("NoID", ""), ("Noise", "")]
    rows = [("two.wav", n % 2, n / 10, 0.1, *labels) for n, labels in enumerate(ids)]
    data = bioembed.load_data(write_rows("d/id.csv", [header, *rows], ","))
    assert [(c.channel, c.label) for c in data.clips] == [(1, "MYODAU"), (2, "PIPPIP"), (1, None)]
    assert "noise" in data.skipped[0].reason


def test_tiers_are_chosen_or_name_individuals(caplog):
    text = textgrid(ann=[(1e-05, 1, 'a "b"')], bob=[(2, 3, "B")])
    Path("d/dawn.TextGrid").write_text(text)
    assert calls() == [(1e-05, 1, 'a "b"'), (2, 3, "B")]
    assert "--column label=TIER" in caplog.text
    assert calls(columns={"label": "Bob"}) == [(2, 3, "B")]
    assert [clip[3] for clip in understood("d", columns={"individual": "tier"})] == ["ann", "bob"]
    Path("d/dawn.TextGrid").write_text(text[: text.rindex("intervals [")])
    with pytest.raises(InputError, match="fewer intervals"):
        calls()


def test_boxes_are_heard_in_their_own_bands_and_keep_them_in_our_tables(caplog):
    seconds = np.arange(4 * RATE) / RATE
    tones = [0.3 * np.sin(2 * np.pi * hertz * seconds) for hertz in (2500, 6000)]
    soundfile.write("d/dawn.wav", sum(tones), RATE, "FLOAT")
    rows = [(1, "S", 1, 1, 2, 2000, 3000, "low"), (2, "S", 1, 1, 2, 5000, 7000, "high")]
    write_rows("d/dawn.txt", [(*RAVEN, "Low Freq (Hz)", "High Freq (Hz)", "Species"), *rows])
    assert len({clip.id for clip in bioembed.load_data("d", own_bands=False).clips}) == 1
    assert "--own-bands" in caplog.text
    items = bioembed.load_data("d").items
    assert [item.clip.id.partition("~")[2] for item in items] == ["2000-3000Hz", "5000-7000Hz"]
    for item, tone in zip(items, tones, strict=True):
        np.testing.assert_allclose(decode(item.audio)[800:-800], tone[16800:31200], atol=1e-3)
    bioembed.load_data("d").to_frame().to_csv("m.csv")
    assert [i.audio.key for i in bioembed.load_data("m.csv").items] == [i.audio.key for i in items]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("dawn.eaf", "<ANNOTATION_DOCUMENT/>"),
        ("dawn.csv", "Anfang,Ende\n0.5,1.5\n"),
        ("dawn.txt", "0.5 1.5 A\n"),
        ("dawn.json", '{"onsets": [0.5]}'),
        ("songs.csv", "file,bird\ndawn.wav,ann\n"),
        ("dusk.csv", "start,end\n0.5,1.5\n"),
        ("ann/manifest.csv", "path,label\n../dawn.wav,A\n"),
    ],
)
def test_what_looks_like_annotations_and_is_not_read_is_named(name, content, caplog):
    write_rows(f"d/{name}", [[content]])
    assert calls() == [(None, None, None)]
    assert str(Path("d", name)) in caplog.text


def test_notes_and_weather_are_not_named(caplog):
    Path("d/dawn.txt").write_text("Windy until 9, then calm.\n2024-05-01 again\n")
    Path("d/weather.csv").write_text("day,rain\n1,0.5\n")
    assert calls() == [(None, None, None)]
    assert not caplog.messages


def test_audio_that_is_not_read_is_named(caplog):
    shutil.copy("d/dawn.wav", "d/REC0001")
    assert list(reasons(bioembed.load_data("d"))) == ["REC0001"]
    assert len(bioembed.load_data("d/REC0001").clips) == 1
    write_song(Path("d/new.wav"))
    write_rows("d/MANIFEST.CSV", [["path"], ["../d/dawn.wav"]])
    assert [clip[0] for clip in understood("d")] == ["dawn.wav"]
    assert f"1 recording that no table marks: {Path('d/new.wav')}" in caplog.text


@pytest.mark.parametrize("header", ["from,to", "Anfang,Ende", "start_sample,end_sample", "t1,t2"])
def test_columns_that_look_like_times_are_named(header, caplog):
    Path("m.csv").write_text(f"path,mass,{header}\nd/dawn.wav,18.5,0.5,1.5\n")
    bioembed.load_data("m.csv")
    assert "times in '{}', '{}', which".format(*header.split(",")) in caplog.text


def test_a_column_of_files_is_never_passed_over_for_the_table_s_name():
    Path("d/dawn.csv").write_text("Datei,start,end\ndusk.wav,0,1\n")
    with pytest.raises(InputError, match=r"dusk\.wav#0\.0-1\.0 \(file not found"):
        bioembed.load_data("d")
    Path("d/dawn.csv").write_text("Datei,Quelle,start,end\ndusk.wav,tape.wav,0,1\n")
    with pytest.raises(InputError, match="--column path='Datei'"):
        bioembed.load_data("d")


def test_individuals_that_are_spelt_nearly_alike_are_named(caplog):
    names = ["Ann", "ann", "Bob", "Bob.", "007", "7"]
    write_rows("m.tsv", [("path", "bird"), *(("d/dawn.wav", name) for name in names)])
    assert len({clip.individual for clip in bioembed.load_data("m.tsv").clips}) == 6
    assert "apart: 'Ann' and 'ann', 'Bob' and 'Bob.'. If" in caplog.text


def test_our_outputs_inside_the_data_are_passed_over_and_recordings_beside_them_are_not(caplog):
    write_song(Path("d/out/typical/1.wav"))
    write_song(Path("d/out/mine.wav"))
    write_rows("d/out/audacity/dawn.txt", [(0, 1, "1")])
    write_rows("d/out/clusters.csv", [("path", "onset_s", "offset_s")], ",")
    rows = [("path", "onset_s", "offset_s", "clip_id"), ("dawn.wav", 0, 1, "c0123456789abcd")]
    write_rows("d/assigned.csv", rows, ",")
    Path("d/out/clusters.json").write_text(json.dumps({"format": 1}))
    assert [clip[:2] for clip in understood("d")] == [("dawn.wav", None), ("mine.wav", None)]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("name", "encoding"), [("Dvořák", "cp1250"), ("シジュウカラ", "shift_jis")]
)
def test_another_encoding_gets_a_warning_and_a_flag(cli, name, encoding):
    Path("m.csv").write_bytes(f"path,bird\nd/dawn.wav,{name}\n".encode(encoding))
    assert "--encoding" in cli("data", "check", "m.csv").stderr
    assert name in cli("data", "check", "m.csv", "--encoding", encoding).stdout
    for wrong in ("utf-8", "no such", "base64"):
        assert wrong in cli("data", "check", "m.csv", "--encoding", wrong, status=2).stderr


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_quoted_cell_may_hold_lines_and_tabs(delimiter):
    write_rows("m.csv", [("path", "notes"), ("d/dawn.wav", '"two\nlines\tand tab"')], delimiter)
    (clip,) = bioembed.load_data("m.csv").clips
    assert clip.extra == {"notes": "two\nlines\tand tab"}


def test_two_stray_quotes_in_a_raven_table_swallow_no_row():
    rows = [(n, "S", 1, n, n + 0.5, text) for n, text in enumerate(['"loud', "B", 'wing 5"'])]
    write_rows("d/dawn.txt", [(*RAVEN, "Annotation"), *rows])
    assert [label for *_, label in calls()] == ['"loud', "B", 'wing 5"']


@pytest.mark.parametrize("write", [lambda rows: textgrid(calls=rows), short_textgrid])
def test_a_negative_time_in_a_textgrid_keeps_its_sign(write):
    Path("d/dawn.TextGrid").write_text(write([(-0.5, 0.75, "A")]))
    with pytest.raises(InputError, match=r"has the time -0\.5 s"):
        calls()
    Path("d/dawn.TextGrid").write_text(write([(-2e-16, 0.75, "A")]))
    assert calls() == [(0, 0.75, "A")]
