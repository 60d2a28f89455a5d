import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from support import RATE, rows_of, spec_of, write_manifest, write_song


@pytest.fixture
def check(cli):
    return lambda *arguments: json.loads(cli("data", "check", *arguments, "--json").stdout)


def test_it_says_what_was_understood(cli, check, choir):
    report = check(choir)
    assert (report["clips"], report["individuals"], report["types"]) == (240, 10, 20)
    assert report["duration_s"] == {"min": 0.5, "median": 0.5, "max": 0.5, "total": 120}
    assert report["split"]["test"] == {"clips": 72, "individuals": 3, "types": 6}
    assert report["bench_problem"] is None
    text = cli("data", "check", choir).stdout
    for fact in ("240 in 240 files", "bird0 (24)", "16,000 Hz", "median 0.500 s", "own split"):
        assert fact in text
    assert check(choir, "--split-by", "site")["split"]["method"] == "site"


def test_it_lists_every_clip_that_is_left_out(cli, check, choir):
    rows = rows_of(choir)
    soundfile.write("hush.wav", np.zeros(RATE), RATE)
    lost = [f"lost{number}.wav" for number in range(30)]
    added = [{**rows[0], "path": path} for path in (*lost, "hush.wav", rows[0]["path"])]
    rows[-1]["label"] = ""
    manifest = write_manifest(Path("m.csv"), [*rows, *added])
    report = check(manifest)
    assert [entry["id"] for entry in report["skipped"]] == [*lost, "hush.wav"]
    assert [entry["reason"][:8] for entry in report["unscored"]] == ["the same", "no label"]
    assert (report["split"]["train"]["clips"], report["split"]["test"]["clips"]) == (120, 71)
    text = cli("data", "check", manifest).stdout
    assert all(f"{path}: file not found" in text for path in lost)
    assert "hush.wav: silent" in text


def test_the_user_says_whether_birds_share_a_label(cli, check, choir):
    rows = [{**row, "label": row["label"][-1]} for row in rows_of(choir)]
    manifest = write_manifest(Path("m.csv"), rows)
    assert check(manifest, "--labels", "shared")["types"] == 2
    assert check(manifest, "--labels", "per-individual")["types"] == 20
    text = cli("data", "check", manifest, "--species", "great-tit").stdout
    assert "each individual's own" in text
    assert "2 labels in use by several individuals" in text


@pytest.mark.parametrize("command", [("data", "check"), ("bench", "--data")])
def test_an_individual_in_two_splits_names_the_row(cli, choir, command):
    rows = rows_of(choir)
    rows[5]["split"] = "test"
    message = cli(*command, write_manifest(Path("m.csv"), rows), status=2).stderr
    assert "m.csv, line 7: individual 'bird0'" in message


@pytest.mark.parametrize(
    ("kept", "needed"),
    [
        (slice(18), "at least 20 labelled clips"),
        (slice(None, None, 24), "labelled clips of 2 types"),
    ],
)
def test_too_little_data_says_what_is_needed(cli, check, choir, kept, needed):
    rows = [{**row, "split": ""} for row in rows_of(choir)[kept]]
    manifest = write_manifest(Path("m.csv"), rows)
    assert needed in check(manifest)["bench_problem"]
    assert needed in cli("bench", "--data", manifest, status=2).stderr


def test_identical_vectors_get_a_message(choir):
    constant = spec_of(lambda waveforms: np.ones((len(waveforms), 4)))
    (row,) = bioembed.bench(choir, {"constant": constant}).rows
    assert row.status == "failed"
    assert "needs at least 20 different vectors" in row.message


def test_users_text_stays_text(cli):
    write_song(Path("a.wav"))
    rows = [{"path": "a.wav", "individual": "[red]x", "label": "\x1b[2Jy"}]
    text = cli("data", "check", write_manifest(Path("m.csv"), rows)).stdout
    assert "[red]x" in text
    assert "\\x1b[2Jy" in text
    assert "\x1b" not in text
