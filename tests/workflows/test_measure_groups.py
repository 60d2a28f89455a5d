"""`measure --by`, distances between places, and capture histories."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bioembed
from bioembed.workflows import measure
from support import program, read_csv, write_song


@pytest.fixture(autouse=True)
def tables_only(monkeypatch, request):
    if "draws" not in request.node.name:
        monkeypatch.setattr(measure, "drawings", lambda *_: ())


def study(birds=8, songs=4, shift=0.0, seed=0, **columns):
    """A project from made-up vectors. Each column is a function of the bird and the song."""
    rng, rows, vectors = np.random.default_rng(seed), [], []
    for bird in range(birds):
        voice = rng.normal(0, 1, 12) + shift * (bird % 2)
        for song in range(songs):
            path = write_song(
                Path(f"{len(rows)}.wav"), 2000 + 500 * (bird % 2) + 9 * bird, len(rows), 0.1
            )
            own = {name: of(bird, song) for name, of in columns.items()}
            rows.append({"path": path, "individual": f"b{bird}", "label": "AB"[song % 2], **own})
            vectors.append(voice + rng.normal(0, 0.2, 12))
    clips = pd.DataFrame(rows)
    bioembed.cluster(
        clips, vectors=np.array(vectors), fit="none", keep_labels=True, out="p", report=False
    )
    return "p"


def habitat(bird, song):
    return ("town", "Wood" if song else " wood")[bird % 2]


def compared(project, by, **arguments):
    made = bioembed.measure(project, "m", by=by, only="groups", acoustics=False, **arguments)
    return made.table("groups").set_index("measure").loc["embedding"], " ".join(made.notes)


def test_the_command_tests_and_draws_a_real_difference(cli):
    study(12, shift=1.5, habitat=habitat, x=lambda bird, _: 100 * bird, y=lambda bird, _: bird**2)
    only = "groups,group_means,group_differences,group_units,usage"
    shown = cli("measure", "p", "--by", "Habitat", "--out", "m", "--only", only).stdout
    assert "12 individuals as the units" in shown
    tests = pd.read_csv("m/groups.csv", index_col="measure")
    assert (tests.loc[["embedding", "peak_freq_hz"], ["p", "p_adjusted"]] < 0.02).all(axis=None)
    assert tests.loc["embedding", "pdfa_correct"] > 0.9 > 0.05 > tests.loc["embedding", "pdfa_p"]
    assert "does not vary" in tests.loc["type_use", "withheld"]
    pitch = pd.read_csv("m/group_differences.csv", index_col="measure").loc["pitch_median_hz"]
    assert pitch["low"] < pitch["difference"] == pytest.approx(530, abs=60)
    assert {path.stem for path in Path("m").glob("*.png")} == {"ordination", "group-means", "map"}
    page = Path("m/report.html").read_text("utf-8")
    assert all(part in page for part in ("PERMANOVA", "data:image/png", "pdfa_correct"))
    assert str(Path.cwd()) not in page


def test_birds_that_differ_make_no_difference_between_groups():
    test, _ = compared(study(habitat=habitat), "habitat")
    assert (test["units"], test["unit"], test["p"] > 0.2) == (8, "individual", True)


def test_a_column_that_varies_within_birds_is_permuted_within_them():
    study(date=lambda _, song: f"{2023 + song // 2}-05-01")
    bioembed.measure("p", "m", by="year", only="group_units", acoustics=False)
    cells = read_csv("m/group_units.csv")
    assert [(row["unit"], row["group"], row["block"]) for row in cells[:3]] == [
        *(("b0", "2023", "1"), ("b0", "2024", "1"), ("b1", "2023", "2"))
    ]
    assert "within it" in Path("m/methods.txt").read_text("utf-8")


def test_a_column_that_goes_with_the_site_or_the_recorder_gets_no_p():
    study(
        12,
        shift=3,
        habitat=habitat,
        site=lambda bird, _: f"s{bird % 4}",
        Recorder=lambda bird, _: f"r{bird % 4}",
        sex=lambda bird, _: "mf"[bird // 4 % 2],
    )
    for by, other in (("habitat", "site"), ("site", "recorder")):
        test, notes = compared("p", by)
        assert np.isnan(test["p"])
        assert f"{by} cannot be told from the {other}" in test["withheld"]
        assert "No p-values" in notes
    assert compared("p", "sex", within="site")[0]["p"] > 0


def test_birds_that_share_one_of_many_sites_move_together():
    test, _ = compared(
        study(16, 2, habitat=habitat, site=lambda bird, _: f"s{bird % 8}"), "habitat"
    )
    assert (test["unit"], test["units"]) == ("site", 8)


def test_individuals_are_compared_by_their_dates():
    test, _ = compared(study(4, 6, date=lambda _, song: f"2024-05-0{1 + song // 2}"), "individual")
    assert (test["unit"], test["units"], test["p"] < 0.001) == ("date", 12, True)


def test_what_cannot_be_compared_is_refused_with_its_cause(cli):
    study(3, habitat=habitat, wood=lambda *_: "oak", empty=lambda *_: None)
    for flags, cause in (
        ("--by habitat", "Too few individuals"),
        ("--by wood", "nothing to compare"),
        ("--by habitta", "habitat"),
        ("--by empty", "empty"),
        ("--by individual", "several dates or recordings"),
        ("--by habitat --within individual", "No individual holds more than one"),
        ("--within wood", "Give that too"),
    ):
        assert cause in cli("measure", "p", "--out", "m", *flags.split(), status=2).stderr
    assert (
        "name none"
        in cli(
            "measure", "0.wav", "--out", "m", "--by", "site", "--only", "group_means", status=2
        ).stderr
    )
    assert not list(Path("m").iterdir())


def test_neighbours_at_one_site_are_no_effect_of_distance():
    rng, rows, vectors = np.random.default_rng(3), [], []
    for site, (dialect, x) in enumerate(
        zip(rng.normal(0, 1, (6, 30)), range(0, 6000, 1000), strict=True)
    ):
        for bird in range(4):
            path = write_song(Path(f"{len(rows)}.wav"), seed=len(rows), seconds=0.1)
            rows.append(
                {"path": path, "individual": f"{site}{bird}", "label": "A", "site": f"s{site}"}
            )
            rows[-1] |= {"x": x + 10 * bird, "y": 0}
            vectors.append(dialect + rng.normal(0, 0.3, 30))
    bioembed.cluster(
        pd.DataFrame(rows), vectors=np.array(vectors), keep_labels=True, out="p", report=False
    )
    made = bioembed.measure("p", "m", only="mantel,same_site")
    tests, (same,) = (
        made.table("mantel").set_index("level"),
        made.table("same_site").to_dict("records"),
    )
    assert tests.loc["individual", ["n", "unit"]].tolist() == [6, "place"]
    assert tests["p"].min() > 0.05
    assert same["same_site"] > 0.5 > same["other_site"]
    assert same["p"] < 0.001


def test_a_capture_history_keeps_its_zeros_in_r():
    study(3, 3, date=lambda bird, song: f"2024-05-0{1 + max(bird, song)}")
    made = bioembed.measure("p", "m", only="captures,occasions,individuals")
    assert made.table("captures")["ch"].tolist() == ["111", "011", "001"]
    assert made.table("occasions")["new"].tolist() == [1, 1, 1]
    assert made.table("individuals").iloc[0][["heard", "low", "high", "wrong"]].tolist() == [
        3,
        3,
        3,
        0,
    ]
    assert Path("m/captures.inp").read_text().splitlines()[2] == "/* 3 b2 */ 001 1;"
    script = 'cat(read.csv("m/captures.csv", colClasses = c(ch = "character"))$ch)'
    shown = subprocess.run([program("Rscript"), "-e", script], capture_output=True, check=True)
    assert shown.stdout == b"111 011 001"
    by_type = bioembed.measure("p", "m", only="captures,individuals", identity="type")
    assert by_type.table("captures")[["individual", "ch"]].to_numpy().tolist() == [
        ["A", "111"],
        ["B", "011"],
    ]
    assert "From another date" in " ".join(by_type.notes)


def test_the_names_of_assign_give_a_capture_history_with_their_error():
    def heard(birds, days):
        return pd.DataFrame(
            {
                "path": write_song(
                    Path(f"{bird}-{day}-{n}.wav"), 2000 + 900 * bird, 10 * day + n, 0.2
                ),
                "individual": f"b{bird}",
                "date": f"2024-05-0{day}",
            }
            for bird in birds
            for day in days
            for n in range(3)
        )

    bioembed.cluster(heard(range(4), (1, 2, 3)), "mel-stats", out="p", report=False)
    new = pd.concat([heard((0, 1), (5,)), heard((1, 2), (6,))]).drop(columns="individual")
    promised = bioembed.assign("p", new, by="individual", out="named").expected
    made = bioembed.measure("named", "m", only="captures,individuals")
    assert made.table("captures")[["individual", "ch"]].to_numpy().tolist() == [
        ["b0", "10"],
        ["b1", "11"],
        ["b2", "01"],
    ]
    count = made.table("individuals").iloc[0]
    assert count[["heard", "held_out"]].tolist() == [3, "date"]
    assert count["wrong"] == pytest.approx(promised.wrong.value, abs=1e-6)
