import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed import InputError
from data_support import RAVEN, reasons, understood, write_rows
from support import RATE, read_csv, song, write_song

VIEWS = ("Waveform 1", "Spectrogram 1")


@pytest.fixture
def recording():
    return write_song(Path("d/rec.wav"), seconds=3)


def test_a_selection_in_two_views_is_one_clip(recording):
    rows = [(1, VIEWS[0], 1, 0.5, 1), (1, VIEWS[1], 1, 0.5, 1, "A"), (2, VIEWS[1], 1, 2, 2, "B")]
    write_rows("d/rec.Table.1.selections.txt", [(*RAVEN, "Annotation"), *rows])
    assert understood("d") == [("rec.wav", 0.5, 1, None, "A")]
    assert "point selection" in bioembed.load_data("d").skipped[0].reason


@pytest.mark.parametrize(("column", "folder"), [("Begin File", ""), ("Begin Path", "E:\\old\\")])
def test_a_table_over_several_files_uses_the_file_offset(recording, column, folder):
    write_song(Path("d/next.wav"), seconds=30)
    header = (*RAVEN, column, "End File", "File Offset (s)")
    rows = [
        (1, VIEWS[1], 1, 1, 2, f"{folder}rec.wav", "rec.wav", 1),
        (2, VIEWS[1], 1, 2.5, 3.5, f"{folder}rec.wav", "next.wav", 2.5),
        (3, VIEWS[1], 1, 4.25, 5, f"{folder}next.wav", "next.wav", 1.25),
    ]
    table = write_rows("d/day.txt", [header, *rows])
    assert [clip[:3] for clip in understood(table)] == [("rec.wav", 1, 2), ("next.wav", 1.25, 2)]
    assert "runs on into next.wav" in bioembed.load_data(table).skipped[0].reason

    write_rows(table, [row[:-1] for row in (header, *rows)])
    with pytest.raises(InputError, match="File Offset"):
        bioembed.load_data(table)
    assert understood(table, columns={"onset_s": "Begin Time (s)"})[1][1:3] == (4.25, 5)


def test_the_user_names_the_label_column(recording):
    header = (*RAVEN, "Species", "Song type", "Motif")
    table = write_rows("d/rec.txt", [header, (1, VIEWS[1], 1, 0, 1, "GRTI", "A", "m1")])
    with pytest.raises(InputError, match=r"'Species' or 'Song type'.*--column label="):
        bioembed.load_data(table)
    assert understood(table, columns={"label": "motif"})[0][-1] == "m1"


def test_raven_names_the_channel_and_the_user_overrides_it():
    soundfile.write("rec.wav", np.column_stack([song(2000), song(3000)]), RATE)
    write_rows("rec.txt", [RAVEN, *((1, VIEWS[1], channel, 0, 0.4) for channel in (2, 1))])
    right, left = bioembed.load_data("rec.txt").clips
    assert (right.channel, left.channel) == (2, 1)
    assert right.event == left.event is not None
    assert bioembed.load_data("rec.txt", channel=1).clips[0].channel == 1


def hum(path, seconds):
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, seconds * 1000), 1000)


def test_real_raven_tables(shared):
    tables = shutil.copytree(shared / "data/formats/raven", "tables")
    Path("audio").mkdir()
    expected = []
    for table in sorted(Path(tables).iterdir()):
        name = f"{table.name.partition('.')[0]}.wav"
        hum(f"audio/{name}", 310)
        for cells in (line.split("\t") for line in table.read_text().splitlines()[1:]):
            expected.append((name, float(cells[3]), float(cells[4]), None, cells[7] or None))
    assert len(expected) > 50
    assert understood(tables, audio="audio") == expected
    assert understood(".") == expected


def test_real_audacity_labels(shared):
    hum("spinetail.wav", 30)
    hum("100_marron1_May_24_2016_62101389.flac", 60)
    for labels in (shared / "data/formats/audacity").iterdir():
        lines = [line.split("\t") for line in labels.read_text().splitlines() if line[0] != "\\"]
        expected = [(float(onset), float(offset), None, text) for onset, offset, text in lines]
        assert [clip[1:] for clip in understood(labels, audio=".")] == expected


def test_audacity_frequency_rows_points_and_missing_text(recording):
    rows = [
        ("0,5", "1,0", 'a "b"'),
        ("\\", 100.0, 900.0),
        ("1,5", "1,5", "tick"),
        (2, 3),
        (0, 1, ""),
    ]
    labels = write_rows("d/rec_labels.txt", rows)
    assert [clip[1:] for clip in understood("d")] == [
        (0.5, 1, None, 'a "b"'),
        (2, 3, None, None),
        (0, 1, None, None),
    ]
    assert "point label" in reasons(bioembed.load_data("d"))[f"{labels}, line 3"]


@pytest.mark.parametrize("times", [(2, 1), (1, 9), (1, "soon")])
def test_a_bad_label_names_its_line(recording, times):
    with pytest.raises(InputError, match=r"rec\.txt, line 2"):
        bioembed.load_data(write_rows("d/rec.txt", [(0, 1, "a"), (*times, "b")]))


def test_tables_find_the_recording_of_their_own_bird():
    for bird in ("ann", "bob"):
        write_song(Path(f"d/audio/{bird}/01.wav"))
    for bird in ("ann", "bob", "cyd"):
        write_rows(f"d/labels/{bird}/01.txt", [(0, 0.4, bird)])
    assert [clip[3:] for clip in understood("d")] == [("ann", "ann"), ("bob", "bob")]
    assert list(reasons(bioembed.load_data("d"))) == [f"{Path('d/labels/cyd/01.txt')}, line 1"]


def test_a_numbered_table_does_not_take_another_recording(recording):
    labels = write_rows("d/rec.2.txt", [(0, 1, "a")])
    with pytest.raises(InputError, match="--audio"):
        bioembed.load_data(labels)
    assert understood(labels, audio=recording) == [("rec.wav", 0, 1, None, "a")]


def test_unmarked_recordings_are_reported_and_can_be_read_whole(recording, caplog):
    write_rows("d/rec.txt", [(0, 1, "a")])
    write_song(Path("d/other.wav"))
    assert len(understood("d")) == 1
    assert "Left out 1 recording" in caplog.text
    assert [clip[:2] for clip in understood("d", format="folder")] == [
        ("other.wav", None),
        ("rec.wav", None),
    ]


def test_bengalese_finch_embeddings_are_identical_in_all_three_formats(shared, monkeypatch):
    source = shared / "data/bengalese-finch"
    by_file = defaultdict(list)
    for row in read_csv(source / "manifest.csv"):
        by_file[Path(row["path"])].append((row["onset_s"], row["offset_s"], row["label"]))
    for path, labels in by_file.items():
        write_rows(Path("audacity", path.with_suffix(".txt")), labels)
        rows = [(n, view, 1, *label) for n, label in enumerate(labels, 1) for view in VIEWS]
        table = Path("raven", path.with_suffix(".Table.1.selections.txt"))
        write_rows(table, [(*RAVEN, "Annotation"), *rows])

    outcomes = []
    for number, data in enumerate((source / "manifest.csv", "raven", "audacity")):
        monkeypatch.setenv("BIOEMBED_CACHE", f"cache{number}")  # each is computed afresh
        dataset = bioembed.load_data(data, audio=source, species="bengalese-finch")
        made = bioembed.embed(dataset, "lagcov")
        rows = zip(dataset.clips, made.vectors, strict=True)
        outcomes.append({c.id: (c.individual, c.label, row.tobytes()) for c, row in rows})
    assert len({vector for *_, vector in outcomes[0].values()}) == 1425
    assert outcomes[0] == outcomes[1] == outcomes[2]
