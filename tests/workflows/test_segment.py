"""`segment`, on made-up recordings and on real songs in real noise."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import bioembed
import segment_mixes
from bioembed.workflows.segmenting import files
from support import RATE, read_csv, song, write_manifest

# One song straddles the edge between two of the stretches that are read.
STARTS = (0.0, 4.0, 9.3, 21.0, 38.5)


def write_recording(path, starts=STARTS, seconds=40, rate=RATE, noise=0.01, gain=1.0):
    sound = np.random.default_rng(0).normal(0, 1, seconds * rate) * noise
    for number, start in enumerate(starts):
        notes = song(2500 + 1500 * (number % 2), number, 1.5, rate)
        sound[round(start * rate) :][: len(notes)] += notes * 0.3
    Path(path).parent.mkdir(exist_ok=True)
    soundfile.write(path, sound * gain, rate)
    return path


def spans(data, **arguments):
    return np.array([(c.onset_s, c.offset_s) for c in bioembed.segment(data, **arguments).clips])


def assert_found(found, starts=STARTS):
    np.testing.assert_allclose(found, [(start, start + 1.5) for start in starts], atol=0.2)


@pytest.mark.parametrize(
    ("name", "rate"), [("a.wav", 16_000), ("a.flac", 44_100), ("a.mp3", 32_000)]
)
def test_songs_are_found_at_any_rate(name, rate):
    assert_found(spans(bioembed.load_data(write_recording(name, rate=rate), species="great-tit")))


def test_the_floor_follows_noise_that_swells_and_gain_changes_nothing():
    swelling = np.geomspace(0.0005, 0.02, 120 * RATE)
    starts = (5, 50, 112)
    assert_found(spans(write_recording("a.wav", starts, 120, noise=swelling)), starts)
    assert_found(spans(write_recording("b.wav", gain=0.02)))


def test_songs_in_digital_silence_end_where_they_end():
    assert_found(spans(write_recording("a.wav", noise=0)))


def test_gaps_and_lengths_are_the_species_unless_given():
    path = write_recording("a.wav", starts=(3, 5.3))
    assert len(spans(path)) == 2
    assert (
        len(spans(bioembed.load_data(path, species=bioembed.Species(name="x", song_gap_s=1)))) == 1
    )
    assert len(spans(path, min_duration_s=2)) == 0
    too_long = bioembed.segment(path, gap_s=1, max_duration_s=3)
    assert not too_long.clips
    assert "longer than the 3 s" in too_long.skipped[0].reason


def test_the_manifest_and_the_tables_lead_on_to_cluster(cli, tmp_path):
    write_recording("birds/blue.wav")
    write_recording("birds/red.wav", starts=(2, 12, 22, 30))
    Path("birds/broken.wav").write_bytes(b"RIFF")
    rows = [
        {"path": f"birds/{n}.wav", "individual": n, "site": "x"} for n in ("blue", "red", "broken")
    ]
    shown = cli("segment", "--data", write_manifest(tmp_path / "m.csv", rows), "--out", "songs")
    assert "Found 9 songs in 2 recordings" in shown.stdout
    assert [row["id"] for row in read_csv("songs/skipped.csv")] == ["birds/broken.wav"]
    clips = bioembed.load_data("songs").clips
    assert [(clip.individual, clip.site) for clip in clips] == [("blue", "x")] * 5 + [
        ("red", "x")
    ] * 4
    raven = bioembed.load_data("songs/raven/blue.selections.txt").clips
    assert [(c.onset_s, c.offset_s) for c in raven] == [(c.onset_s, c.offset_s) for c in clips[:5]]
    assert (
        "9 clips in 2" in cli("cluster", "--data", "songs", "--out", "types", "--no-report").stdout
    )
    with Path("songs/manifest.csv").open("a") as manifest:
        manifest.write("one that was missed")
    assert "has been edited" in cli("segment", "--data", "birds", "--out", "songs", status=2).stderr


def test_an_interval_is_searched_alone_and_times_stay_the_files():
    clip = bioembed.Clip(path=Path(write_recording("a.wav")), onset_s=7, offset_s=30)
    assert_found(spans([clip]), STARTS[2:4])


def test_silence_noise_and_bad_input(cli):
    soundfile.write("silent.wav", np.zeros(20 * RATE), RATE)
    write_recording("noise.wav", starts=())
    for name in ("silent", "noise"):
        assert "No song was found" in cli("segment", "--data", f"{name}.wav", "--out", name).stderr
        assert read_csv(f"{name}/manifest.csv") == []
    for flags, remedy in (("--threshold=0", "above 0"), ("--gap=-1", "0 or more")):
        assert remedy in cli("segment", "--data", "noise.wav", "--out", "o", flags, status=2).stderr
    soundfile.write("low.wav", np.ones(9000), 2000)
    low = cli("segment", "--data", "low.wav", "--species", "great-tit", "--out", "o", status=2)
    assert "too little of the band" in low.stderr


def test_memory_does_not_grow_with_the_recording():
    def peak(seconds):
        data = bioembed.load_data(write_recording("a.wav", seconds=seconds))
        tracemalloc.start()
        bioembed.segment(data)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(600) < 1.2 * peak(60)


def test_real_songs_are_found_in_real_noise(shared):
    sources = segment_mixes.sources(shared / "data", "tune")
    sound, truth = segment_mixes.mix(*sources, levelled=True, repeats=3, seed=0)
    soundfile.write("mix.wav", sound, segment_mixes.RATE)
    found = segment_mixes.search(Path("mix.wav"))
    assert segment_mixes.matches(found, truth) >= 0.88 * max(len(found), len(truth))


def test_a_dataframes_columns_stay_with_what_is_found_in_its_recordings():
    paths = [write_recording(f"{name}.wav", (2, 6), 10 + n) for n, name in enumerate("ab")]
    own = {
        "day": pd.to_datetime(["2024-05-01", "2024-05-02"]),
        "depth": pd.array([-3, None], "Int64"),
        "plot": pd.Categorical(["007", "1e5"]),
        "wet": [True, False],
    }
    data = pd.DataFrame({"path": paths, **own, "prominence_db": "mine"})
    truth = pd.DataFrame({"path": "a.wav", "onset_s": [2], "offset_s": [3.5], "heard_by": [7]})
    found = bioembed.segment(data, truth=truth, out="o")
    frame = found.to_frame()
    pd.testing.assert_frame_equal(
        frame[[*own]], data.loc[[0, 0, 1, 1], [*own]].reset_index(drop=True)
    )
    assert (frame["prominence_db"] > 15).all()
    assert {row["given_prominence_db"] for row in read_csv("o/manifest.csv")} == {"mine"}
    scored = [(r["outcome"], r["heard_by"], r["depth"]) for r in read_csv("o/segments-scored.csv")]
    assert scored == [("found", "7", ""), ("extra", "", "-3")]
    assert bioembed.segment(paths).to_frame()["onset_s"].equals(frame["onset_s"])
    assert len(bioembed.load_data(frame).clips) == len(found.clips) == 4


def test_a_table_of_boxes_that_is_also_the_data_keeps_what_it_says_of_whole_recordings():
    write_recording("a.wav", starts=(2, 6), seconds=10)
    boxes = pd.DataFrame({"onset_s": [2, 6], "offset_s": [3.5, 7.5], "quality": ["good", "poor"]})
    boxes = boxes.assign(path="a.wav", weather="dry", low_hz=2000, high_hz=5000)
    found = bioembed.segment(boxes, truth=boxes).to_frame()
    assert list(found) == ["path", "onset_s", "offset_s", "weather", "prominence_db", "score"]


@pytest.mark.parametrize("name", ["segments.png", "segments-scored.csv", "skipped.csv"])
def test_no_file_of_the_users_is_replaced_or_removed(cli, name):
    write_recording("a.wav", starts=(2,), seconds=5)
    Path(name).write_text("mine")
    assert name in cli("segment", "--data", "a.wav", "--out", ".", status=2).stderr
    assert Path(name).read_text() == "mine"


def test_the_picture_shows_nothing_of_the_disk(tmp_path, monkeypatch):
    titles, draw = [], files.segment_figure

    def noting(panels, caption):
        titles.extend(panel.title for panel in panels)
        return draw(panels[:1], caption)

    monkeypatch.setattr(files, "segment_figure", noting)
    paths = [
        write_recording(tmp_path / site / "a.wav", (2,), len(site)) for site in ("north", "east")
    ]
    bioembed.segment(paths, out="o")
    assert set(titles) == {"north/a.wav", "east/a.wav"}
