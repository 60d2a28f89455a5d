"""Boxes on their way to Raven and Audacity and back."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import bioembed
from project_support import edit_text
from support import read_csv

RAVEN, BOX = Path("types/raven/dawn.selections.txt"), ["Low Freq (Hz)", "High Freq (Hz)"]


@pytest.fixture
def case(cli, shared):
    def begin(name, *data):
        shutil.copytree(shared / "cases" / name, ".", dirs_exist_ok=True)
        flags = "--keep-labels", "--embedder", "mel-stats", "--no-report"
        cli("cluster", "--data", *data, *flags, "--out", "types")

    return begin


def raven(path=RAVEN):
    return pd.read_csv(path, sep="\t")


@pytest.mark.parametrize("bands", ["--own-bands", "--no-own-bands"])
def test_a_drawn_box_is_exported_and_its_band_can_be_changed(cli, case, bands):
    case("export-loses-box", "dawn.Table.1.selections.txt", bands)
    table = raven()
    assert (table[BOX] == raven("dawn.Table.1.selections.txt")[BOX]).all(axis=None)
    table.loc[0, BOX] = 2300, 2800
    table.to_csv(RAVEN, sep="\t", index=False)
    cli("project", "import", "types")
    assert raven()[BOX].equals(table[BOX])
    heard = {each.clip.band_hz for each in bioembed.open_project("types").clips()}
    assert ((2300, 2800) in heard) == (bands == "--own-bands")


def test_no_box_reaches_above_half_the_sample_rate(cli, case):
    case("export-above-nyquist", "dawn.BirdNET.selection.table.txt", "--own-bands")
    assert raven()[BOX[1]].max() == 12_000
    raven().to_csv(RAVEN, sep="\t", index=False)
    assert "changes nothing" in cli("project", "import", "types").stdout


@pytest.mark.parametrize("with_frequencies", [True, False])
def test_of_two_labels_at_one_time_the_right_one_is_deleted(cli, case, with_frequencies):
    case("audacity-simultaneous", "duet.Table.1.selections.txt", "--own-bands")
    track = Path("types/audacity/duet.txt")
    lines = track.read_text().splitlines(keepends=True)
    low = next(n for n, line in enumerate(lines) if line.startswith("0.5") and "low" in line)
    del lines[low : low + 2]
    track.write_text("".join(line for line in lines if with_frequencies or line[0] != "\\"))
    assert "audacity: deleted 1 clip." in cli("project", "import", "types").stdout
    left = [c for c in bioembed.open_project("types").clips() if c.onset_s == 0.5]
    assert [(each.type, each.clip.band_hz) for each in left] == [("high", (4500, 5500))]


def test_a_rounded_file_offset_resizes_nothing(cli, case):
    case("raven-offset-rounding", "calls.csv")
    raven().round({"File Offset (s)": 3}).to_csv(RAVEN, sep="\t", index=False)
    assert "changes nothing" in cli("project", "import", "types").stdout


def test_negative_numbers_stay_numbers(case):
    case("negative-number-export", "calls.csv")
    assert [row["longitude"] for row in read_csv("types/clusters.csv")][:2] == ["-1.3", "-1.31"]


def test_a_table_from_elsewhere_leaves_a_confirmed_clip_unless_it_overrules(cli, case):
    case("import-overwrites-confirmed", "calls.csv")
    said = cli("project", "import", "types", "first-pass.csv").stderr
    assert "line 2 has B, but that clip has been confirmed as A" in said
    assert "--overrule" in said
    assert read_csv("types/clusters.csv")[0]["cluster"] == "A"
    cli("project", "import", "types", "first-pass.csv", "--overrule")
    assert read_csv("types/clusters.csv")[0]["cluster"] == "B"


def test_a_label_that_was_nudged_in_audacity_keeps_its_columns(cli, folder):
    edit_text(folder / "audacity/red/dawn.txt", "0.5000\t1.0000", "0.5500\t1.0000")
    assert "audacity: resized 1 clip." in cli("project", "import", folder).stdout
    last = read_csv(folder / "clusters.csv")[-1]
    assert (last["onset_s"], last["cluster"], last["pitch"]) == ("0.5500", "1", "3000")
