"""A detector that is kept, scored against boxes, and set against the clock."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from guano import GuanoFile
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed.monitoring.error_rates import curve_from_sample, score_sample, share_interval
from bioembed.segmentation import pictures
from chorus import boxes, write_chorus
from support import ONSETS, RATE, notes, program, read_csv, read_json, write_manifest


def recording(name, seconds=6, onsets=ONSETS[:12], seed=0, gain=1.0, noise=0.003):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(name, gain * notes(seconds, onsets, noise, seed), RATE)
    return name


def rows_of(folder, name):
    return [row for row in read_csv(f"{folder}/manifest.csv") if row["path"].endswith(name)]


@pytest.mark.parametrize("flags", [(), ("--unit", "note")])
def test_a_detector_gives_a_recording_the_same_boxes_in_any_company(cli, flags):
    recording("birds/a.wav")
    cli("segment", "--data", "birds", *flags, "--out", "first")
    before = rows_of("first", "a.wav")
    low = np.repeat(notes(6, ONSETS[:12], 0.03, seed=1), 4)  # another animal, lower and slower
    soundfile.write("birds/b.wav", low, RATE)
    cli("segment", "--data", "birds", *flags, "--out", "anew")
    measured = [read_json(f"{name}/segments.json")["settings"] for name in ("first", "anew")]
    assert measured[0] != measured[1]
    shutil.copytree("first/detector", "kept")
    cli("segment", "--data", "birds", "--detector", "kept", "--out", "second", "--seed", 7)
    assert (
        "detector of the earlier run" in cli("segment", "--data", "birds", "--out", "first").stderr
    )
    assert rows_of("second", "a.wav") == rows_of("first", "a.wav") == before != []
    assert read_json("first/detector/detector.json") == read_json("kept/detector.json")


def test_other_flags_or_other_recordings_get_a_new_detector(cli):
    recording("a.wav"), recording("b.wav", seed=1)
    cli("segment", "--data", "a.wav", "--out", "o", "--threshold", 90)
    assert "Found 2 songs" in cli("segment", "--data", "a.wav", "--out", "o").stdout
    cli("segment", "--data", "a.wav", "--out", "o", "--min-score", 1)
    assert "Found 2 songs" in cli("segment", "--data", "a.wav", "--out", "o").stdout
    assert "earlier run" not in cli("segment", "--data", "b.wav", "--out", "o").stderr
    assert len(bioembed.segment("a.wav", detector="o", gap_s=5).clips) == 1


def test_a_search_by_example_is_kept_with_its_embedder_and_its_network(
    cli, tmp_path, monkeypatch, empty_cache
):
    write_chorus("a.wav"), write_chorus("other.wav", 1)
    table = write_manifest(tmp_path / "examples.csv", boxes("high"))
    first = bioembed.segment("a.wav", like=table, embedder="lagcov", out="o")
    assert {path.suffix for path in Path("o/detector").rglob("*.*")} <= {
        ".json",
        ".safetensors",
        ".txt",
    }
    table.unlink(), Path("other.wav").unlink(), shutil.rmtree(empty_cache)
    monkeypatch.setattr(pictures, "files", None)  # as if a later release had another network
    pictures.shipped_weights.cache_clear()
    assert bioembed.segment("a.wav", detector="o/detector").clips == first.clips != ()

    def refusal(*flags):
        return cli(
            "segment", "--data", "a.wav", "--out", "p", "--detector", *flags, status=2
        ).stderr

    assert "no longer gives the vectors" in refusal("o", "--embedder", "mel-stats")
    assert "Drop one" in refusal("o", "--like", "a.wav")
    assert "finds songs" in refusal("o", "--unit", "note")
    assert "holds no detector.json" in refusal(".")
    record = read_json("o/detector/detector.json")
    Path("o/detector/classifiers.safetensors").write_bytes(b"cut short")
    assert "is damaged" in refusal("o")
    Path("o/detector/detector.json").write_text(json.dumps(record | {"format": 99}))
    assert "Upgrade bioembed" in refusal("o")


def test_checked_recordings_with_no_box_count_against_precision(cli):
    for seed, name in enumerate("abc"):
        recording(f"birds/{name}.wav", seed=seed, gain=1, noise=0.03 if name == "c" else 0.003)
    songs = [{"onset_s": at, "offset_s": at + 0.51} for at in (1, 4)]
    marked = pd.DataFrame([{"path": f"birds/{n}.wav", **song} for n in "ab" for song in songs])

    def precision(truth, **arguments):
        return bioembed.segment("birds", truth=truth, **arguments).agreement.precision

    assert precision(marked) == 1
    assert precision(pd.concat([marked, pd.DataFrame({"path": ["birds/c.wav"]})])) == 2 / 3
    assert precision(marked, checked=["birds/c.wav"]) == 2 / 3
    Path("labels").mkdir()
    for name in "abc":
        Path(f"labels/{name}.txt").write_text("1\t1.51\tsong\n4\t4.51\tsong\n" * (name != "c"))
    assert precision("labels") == 2 / 3
    marked.to_csv("truth.csv", index=False)
    shown = cli(
        "segment", "--data", "birds", "--truth", "truth.csv", "--checked", "all", "--out", "o"
    )
    curve = pd.read_csv("o/precision-recall.csv")
    least = curve["min_score"][curve["precision"] >= 0.9].min()
    assert f"--min-score {least:g} is the lowest" in shown.stdout
    assert precision(marked, checked="all", min_score=least) == 1
    assert curve["precision_low"][0] < 0.2 < curve["precision"][0] < curve["precision_high"][0]
    assert Path("o/precision-recall.png").exists()


def test_intervals_hold_the_truth_when_recordings_differ():
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        tries = np.full(10, 30.0)
        _, low, high = share_interval(rng.binomial(30, rng.beta(4, 1, 10)).astype(float), tries)
        held.append(low <= 0.8 <= high)
    assert 0.9 < np.mean(held) < 0.995


@given(st.integers(0, 1000))
def test_a_sample_across_the_scores_gives_the_precision_of_all(seed):
    rng = np.random.default_rng(seed)
    scores = rng.random(2000)
    right, checked = (rng.random(2000) < scores).astype(float), np.full(2000, np.nan)
    checked[score_sample(scores)] = right[score_sample(scores)]
    first = curve_from_sample(scores, checked).iloc[0]
    assert (first["checked"], first["precision"]) == (100, pytest.approx(right.mean(), abs=0.18))


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("20240501_053000.WAV", "2024-05-01T05:30:00"),
        ("S4A09154_0+1_20240501_053000.wav", "2024-05-01T05:30:00"),
        ("wood 2024-05-01 05-30-00.wav", "2024-05-01T05:30:00"),
        ("Swift_20240501_053000_-0400.wav", "2024-05-01T05:30:00-04:00"),
        ("20240501T053000Z.wav", "2024-05-01T05:30:00+00:00"),
        ("20240501_053000-0100.wav", "2024-05-01T05:30:00"),
        ("5511.240501053000.wav", "2024-05-01T05:30:00"),
        ("20241301_053000.wav", None),
        ("bird_230312_0808.138.wav", None),
    ],
)
def test_a_name_gives_the_start_and_no_zone_that_it_does_not_state(name, start):
    searched = bioembed.segment(recording(name, 2, ONSETS[:6])).searched
    assert searched["start"].fillna("").tolist() == [start or ""]


def test_metadata_gives_the_start_the_recorder_and_the_place():
    tagged = GuanoFile(recording("20200101_000000.wav"))
    tagged["Timestamp"] = pd.Timestamp("2024-05-01T23:59:58-05:00").to_pydatetime()
    tagged["Serial"], tagged["Loc Position"] = "S4U01", (40.5, -75.2)
    tagged.write(make_backup=False)
    with soundfile.SoundFile("moth.wav", "w", RATE, 1) as moth:
        moth.comment = "Recorded at 04:05:06 02/06/2024 (UTC+5:30) by AudioMoth 24F3 at gain 2"
        moth.write(notes(6, (), seed=1))
    found = bioembed.segment(["20200101_000000.wav", "moth.wav"])
    assert found.searched[["start", "duration_s", "found", "recorder"]].to_numpy().tolist() == [
        ["2024-05-01T23:59:58-05:00", 6, 2, "S4U01"],
        ["2024-06-02T04:05:06+05:30", 6, 0, "24F3"],
    ]
    clips = bioembed.load_data(found.to_frame()).table
    assert clips["date"].tolist() == ["2024-05-01", "2024-05-02"]
    inside = bioembed.segment(found.to_frame(), unit="note").to_frame()
    late = pd.to_datetime(inside["clock_time"]) - pd.Timestamp("2024-05-01T23:59:58-05:00")
    np.testing.assert_allclose(late.dt.total_seconds(), inside["onset_s"], atol=0.003)


def test_a_real_audiomoth_states_its_zone(shared):
    searched = bioembed.segment(shared / "data/formats/audio/audiomoth_gps.wav").searched
    assert pd.Timestamp(searched["start"][0]).tzinfo is not None


@pytest.mark.parametrize(
    "columns",
    [
        {"start": "2024-05-31T17:30:00"},
        {"DateTime": "31/05/2024 17:30"},
        {"Date": "31 May 2024", "Time": "5:30 PM"},
        {"timestamp": "20240531_173000"},
        {"recorded at": "2024-05-31 17:30:00 BST"},
    ],
)
def test_a_column_gives_the_start_however_it_is_typed(columns):
    data = write_manifest(
        Path("a.csv"), [{"path": recording("20200101_000000.wav", 2, ONSETS[:6]), **columns}]
    )
    assert bioembed.segment(data).searched["start"].tolist() == ["2024-05-31T17:30:00"]


def test_a_doubtful_date_or_zone_is_named_and_not_guessed(cli):
    write_manifest(Path("a.csv"), [{"path": recording("a.wav"), "datetime": "05/06/2024 17:30"}])
    assert "in two ways" in cli("segment", "--data", "a.csv", "--out", "o").stderr
    assert read_csv("o/recordings.csv")[0]["start"] == ""
    assert not Path("o/effort.csv").exists()
    assert (
        "Europe/London"
        in cli("segment", "--data", "a.csv", "--out", "o", "--timezone", "Mars", status=2).stderr
    )


def season():
    """Two songs in each, but none in the north on the second day, when the south was not heard."""
    names = "north/20240501_055958", "north/20240502_060000", "south/20240501_070000"
    paths = [
        recording(f"{name}.wav", onsets=ONSETS[:12] * (n != 1), seed=n)
        for n, name in enumerate(names)
    ]
    return pd.DataFrame({"path": paths, "lat": 51.5, "lon": 0.0})


def test_effort_counts_each_hour_and_the_zeros():
    bioembed.segment(season(), out="o", timezone="Europe/London")
    effort = pd.read_csv("o/effort.csv")
    assert effort[["site", "date", "hour", "found"]].to_numpy().tolist() == [
        ["north", "2024-05-01", 5, 1],
        ["north", "2024-05-01", 6, 1],
        ["north", "2024-05-02", 6, 0],
        ["south", "2024-05-01", 7, 2],
    ]
    assert effort["per_hour"].tolist() == [1800, 900, 0, 1200]
    assert [row["found"] for row in read_csv("o/recordings.csv")] == ["2", "0", "2"]
    assert len(bioembed.load_data("o").clips) == 4


def test_hours_from_sunrise_need_a_zone(monkeypatch):
    """That day the sun rose at Greenwich at 05:31 summer time."""
    from bioembed.workflows.segmenting import files

    seen, draw = [], files.activity_figure
    monkeypatch.setattr(files, "activity_figure", lambda e: seen.append(e.from_sunrise) or draw(e))
    bioembed.segment(season(), out="o")
    bioembed.segment(season(), out="o", timezone="Europe/London")
    assert seen[0].empty
    assert seen[1][["hour", "found"]].to_numpy().tolist() == [[0, 2], [1, 2]]


def test_r_reads_the_detection_history():
    bioembed.segment(season(), out="o")
    script = 'h <- read.csv("o/detection-history.csv"); write.csv(h[1:3], row.names = FALSE)'
    shown = subprocess.run([program("Rscript"), "-e", script], capture_output=True, check=True)
    history = pd.read_csv(io.BytesIO(shown.stdout)).fillna(-1)
    assert history.to_dict("list") == {"site": ["north", "south"], "y.1": [1, 1], "y.2": [0, -1]}


def test_a_users_own_list_of_recordings_stays(cli):
    mine = write_manifest(Path("recordings.csv"), [{"path": recording("a.wav")}]).read_bytes()
    cli("segment", "--data", "recordings.csv", "--out", ".")
    assert Path("recordings.csv").read_bytes() == mine
    assert read_csv("recordings.new.csv")[0]["found"] == "2"


def test_boxes_are_tight():
    found = bioembed.segment(recording("a.wav")).to_frame()[["onset_s", "offset_s"]]
    np.testing.assert_allclose(found, [(1, 1.51), (4, 4.51)], atol=0.04)
