"""Small files of the kinds that users of other tools have reported, each with its right value."""

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed.audio.files import decode
from data_support import understood


@pytest.fixture
def case(shared, monkeypatch):
    def enter(name):
        if not (shared / "cases" / name).is_dir():
            pytest.skip(f"the test data holds no case {name}")
        monkeypatch.chdir(shared / "cases" / name)

    return enter


@pytest.mark.parametrize(
    ("name", "source", "seconds", "songs", "warning"),
    [
        ("mp3-vbr-no-header", "dawn.mp3", [10.057], 3, ""),
        ("wav-stale-header", "dawn.wav", [5], None, "longer than the header"),
        ("flac-short-of-header", "last-frame-cut.flac", [3.968], 2, "cut short"),
        ("flac-short-of-header", "length-doubled.flac", [4], 2, "cut short"),
        ("m4a-phone", "clips", [3, 1], None, ""),
        ("audio-unlisted", "clips", [1] * 5, None, ""),
        ("stereo-cancels", "clips", [1, 1], None, "opposed.wav oppose each other"),
    ],
)
def test_audio_has_its_true_length(case, caplog, name, source, seconds, songs, warning):
    case(name)
    data = bioembed.load_data(source)
    lengths = [len(decode(item.audio)) / item.audio.sample_rate for item in data.items]
    assert lengths == pytest.approx(seconds, abs=0.001)
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert [warning in message for message in warnings] == [True] * bool(warning)
    if songs:  # the MP3 also opens with 0.3 s of loud noise
        assert len(bioembed.segment(data, min_duration_s=0.5).clips) == songs


def test_an_mp3_interval_has_no_dropout(case):
    case("mp3-seek-dropout")
    sought, right = (decode(item.audio) for item in bioembed.load_data("calls.csv").items)
    np.testing.assert_allclose(sought, right, atol=1e-6)


def test_an_interval_in_an_ogg_file_s_last_page_is_not_late(case):
    case("ogg-tail-shift")
    (item,) = bioembed.load_data("calls.csv").items
    whole = soundfile.read("calls.ogg", dtype="float32")[0]
    np.testing.assert_array_equal(decode(item.audio), whole[418_950:423_360])


def test_a_time_expanded_file_embeds_as_the_direct_one(case):
    case("guano-time-expanded")
    data = bioembed.load_data("clips", species="bat.toml")
    assert [item.audio.duration_s for item in data.items] == [0.1, 0.1]
    np.testing.assert_allclose(*bioembed.embed(data, "lagcov").vectors, atol=1e-6)


A_AND_B = [(0.1, 0.6, "A"), (0.8, 1.4, "B")]
TIT = "Great Tit"
TABLES = [
    ("offset-duration", "plain.csv", [(2, 2.5, None), (3, 3.5, None)]),
    ("offset-duration", "kaleidoscope.csv", [(2, 2.5, "A"), (3, 3.5, "B")]),
    ("birdnet-audacity-score", "d", [(0, 3, TIT), (3, 6, TIT), (6, 9, TIT)]),
    ("birdnet-nocall", "d", [(3, 6, TIT)]),
    ("birdnet-last-window", "d", [(3, 6, TIT), (6, 8, TIT)]),
    ("table-without-file-column", "dawn.csv", A_AND_B),
    ("table-without-file-column", "dawn.BirdNET.results.csv", [(0.1, 0.6, TIT), (0.8, 1.4, TIT)]),
    ("sidecars-ignored", "csv", A_AND_B),
    ("sidecars-ignored", "raven-csv", A_AND_B),
    ("sidecars-ignored", "textgrid", A_AND_B),
    ("r-write-table", "selections.txt", [(1, 1.5, None), (2, 2.5, None)]),
    ("newline-tab", "m.csv", [(None, None, None)]),
]


@pytest.mark.parametrize(("name", "source", "calls"), TABLES)
def test_a_table_gives_its_calls(case, caplog, name, source, calls):
    case(name)
    assert [(clip[1], clip[2], clip[4]) for clip in understood(source)] == calls
    assert len(bioembed.load_data(source).skipped) == (name == "birdnet-nocall")
    assert ("past the end" in caplog.text) == (name == "birdnet-last-window")


def test_a_manifest_is_found_in_any_case(case):
    case("manifest-case")
    assert [clip[3] for clip in understood("in")] == ["Anna", "Anna", "Bert", "Bert"]


def test_boxes_at_one_time_get_their_own_ids_and_vectors(case, cli, tmp_path):
    case("raven-bands-same-vector")
    embed = ("embed", "--data", "d", "--out", tmp_path / "e.npz", "--embedder", "lagcov")
    assert "--own-bands" in cli(*embed, "--no-own-bands").stderr
    cli(*embed)
    made = bioembed.load_embeddings(tmp_path / "e.npz")
    assert len(set(made.ids)) == 2
    low, high = (row / np.linalg.norm(row) for row in made.vectors)
    assert low @ high < 0.5
