import subprocess
from collections import Counter
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

import bioembed
from bioembed.workflows import measure
from support import RATE, program, read_csv, song, write_manifest, write_song

PITCHES = {"A": 2000, "B": 3000, "C": 4000, "D": 5000, "?": 6000}
CONTRACT = ("repertoire", "sharing", "similarity", "sequences", "transitions")


def sung(name, pattern, **facts):
    """A recording with a song for each letter, where `?` has no label and a space is a pause."""
    sound, rows = np.zeros(RATE * 9 * len(pattern), dtype=np.float32), []
    onset = 0.0
    for letter in pattern:
        if letter != " ":
            sound[round(onset * RATE) :][: RATE // 4] = song(PITCHES[letter], len(rows), 0.25)
            times = {"onset_s": onset, "offset_s": onset + 0.25}
            rows.append({"path": f"{name}.wav", **times, "label": letter.strip("?"), **facts})
        onset += 8 if letter == " " else 0.5
    soundfile.write(f"{name}.wav", sound[: round(onset * RATE)], RATE)
    return rows


def project_of(rows, **reading):
    data = bioembed.load_data(write_manifest(Path("clips.csv"), rows), **reading)
    bioembed.cluster(data, "mel-stats", keep_labels=True, out="project", report=False)
    return "project"


def transitions(folder="m"):
    return {
        row["from"] + row["to"]: int(row["count"]) for row in read_csv(f"{folder}/transitions.csv")
    }


def flock():
    patterns = ["AABAB ABBAB", "ABCAB CABCA", "BCBCC BBCBC", "CDCDD DCCDC", "DDDDD DDDDD"]
    return [
        row
        for n, pattern in enumerate(patterns)
        for row in sung(n, pattern, individual=f"bird{n}", site=f"s{max(n, 1)}", x=100 * n, y=0)
    ]


@pytest.fixture
def tables_only(monkeypatch):
    """Drawing takes most of the time."""
    monkeypatch.setattr(measure, "drawings", lambda *_: ())


def test_the_command_writes_the_tables_and_figures_of_a_paper(cli):
    with bioembed.open_project(project_of(flock())) as project:
        project.rename("D", '<b>$\\x$, "é"')
    shown = cli("measure", "project", "--out", "m").stdout
    assert "ends a bout (as measured" in shown
    assert all(read_csv(f"m/{name}.csv") for name in CONTRACT)
    first = read_csv("m/sharing.csv")[0]
    assert list(first.values()) == ["bird0", "bird1", "2", "3", "2", "0.8", "0.666667", "100.0"]
    assert read_csv("m/site_sharing.csv")[0]["shared"] == "2"
    test = read_csv("m/mantel.csv")[0]
    assert (test["measure"], test["n"], float(test["r"]) > 0.8) == ("sharing", "4", True)
    assert [list(row.values()) for row in read_csv("m/transitions.csv")[:4]] == [
        ["bird0", "A", "A", "1", "0.2"],
        ["bird0", "A", "B", "4", "0.8"],
        ["bird0", "B", "A", "2", "0.666667"],
        ["bird0", "B", "B", "1", "0.333333"],
    ]
    entropy = read_csv("m/entropy.csv")[0]
    assert float(entropy["type_entropy_bits"]) == 1
    worked = 5 / 8 * 0.721928 + 3 / 8 * 0.918296
    assert float(entropy["transition_entropy_bits"]) == pytest.approx(worked, abs=1e-5)
    assert read_csv("m/bouts.csv")[1]["sequence"] == "A > B > B > A > B"
    assert 1900 < float(read_csv("m/types.csv")[0]["peak_freq_hz"]) < 2600
    pictures = sorted(Path("m").glob("*.png"))
    assert len(pictures) == 18
    for picture in pictures:
        assert Image.open(picture).info["dpi"] == pytest.approx((300, 300), abs=0.1)
        ElementTree.parse(picture.with_suffix(".svg"))
    assert '<b>$\\x$, "é"' in "".join(ElementTree.parse("m/plate-01.svg").getroot().itertext())
    methods = Path("m/methods.txt").read_text("utf-8")
    assert all(part in methods for part in ("1 renaming", "Mantel (1967)", "Raven"))
    assert "@article{mantel1967" in Path("m/methods.bib").read_text("utf-8")


def test_r_reads_every_table_as_it_is(tables_only):
    rscript = program("Rscript")
    with bioembed.open_project(project_of(flock())) as project:
        project.rename("D", 'it\'s #1, "é"')
        made = bioembed.measure(project, "m")
    script = """for (file in commandArgs(TRUE)) { t <- read.csv(file); cat(nrow(t), "")
        stopifnot(identical(names(t), strsplit(readLines(file, 1), ",")[[1]])) }
        stopifnot(is.numeric(read.csv("m/acoustics.csv")$peak_freq_hz))"""
    command = [rscript, "-e", script, *(str(table.path) for table in made.tables)]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert rows == [str(table.rows) for table in made.tables]


def test_nothing_follows_across_noise_a_rejected_clip_a_pause_or_a_file(tables_only):
    project_of([*sung("one", "AB?CDBA ABAB"), *sung("two", "CC")])
    with bioembed.open_project("project") as project:
        project.reject(project.ids("D"))
    made = bioembed.measure("project", "m")
    assert transitions() == {"AB": 3, "BA": 2, "CC": 1}
    assert "".join(row["type"] or "?" for row in read_csv("m/sequences.csv")) == "AB?CBAABABCC"
    assert len(read_csv("m/acoustics.csv")) == 12
    assert all(word in " ".join(made.notes) for word in ("1 rejected clip", "1 song of no type"))
    assert bioembed.measure("project", "m", bout_gap_s=20).bout_gap_s == 20
    assert transitions()["AA"] == 1


def test_a_bout_column_decides_unless_a_gap_is_set(tables_only):
    rows = [{**row, "Bout": 1 + (n > 1)} for n, row in enumerate(sung("one", "ABC DAB"))]
    assert bioembed.measure(project_of(rows), "m").bout_gap_s is None
    assert transitions() == {"AB": 2, "CD": 1, "DA": 1}
    bioembed.measure("project", "m", bout_gap_s=1)
    assert transitions() == {"AB": 2, "BC": 1, "DA": 1}


def test_a_song_on_two_microphones_counts_once_and_singers_are_kept_apart(tables_only):
    near, far = (
        [{**row, "event": n} for n, row in enumerate(sung(name, "ABCABC", individual="x"))]
        for name in ("near", "far")
    )
    duet = [{**row, "individual": "yz"[n % 2]} for n, row in enumerate(sung("duet", "ADAD"))]
    bioembed.measure(project_of([far[0], far[2], *near, *duet]), "m")
    assert transitions() == {"AB": 2, "BC": 2, "CA": 1, "AA": 1, "DD": 1}
    assert read_csv("m/repertoire.csv")[0]["songs"] == "6"


def test_whole_files_of_one_type_and_no_individual_say_what_is_left_out():
    rows = [{"path": write_song(Path(f"{n}.wav"), seed=n), "label": "A"} for n in range(6)]
    made = bioembed.measure(project_of(rows), "m")
    empty = {table.path.stem for table in made.tables if not table.rows}
    assert empty >= {"sharing", "similarity", "sequences", "transitions"}
    assert Path("m/transitions.csv").read_text().strip() == "individual,from,to,count,probability"
    for reason in ("no order in time", "only one type", "no individual", "under 10 songs"):
        assert reason in Path("m/notes.txt").read_text()
    assert not any(word in made.methods for word in ("Mantel", "Sharing", "Bouts", "Chao1"))
    with bioembed.open_project("project") as project:
        project.reject(project.ids())
    assert bioembed.measure("project", "m").figures == ()
    assert not list(Path("m").glob("*.svg"))


def test_missing_or_changed_audio_costs_only_its_measures(tables_only):
    project_of([*sung("one", "AAB"), *sung("two", "BCC"), *sung("three", "DD")])
    Path("one.wav").unlink()
    sung("two", "AAA")
    made = bioembed.measure("project", "m")
    rows = read_csv("m/acoustics.csv")
    problems = Counter(row["problem"] for row in rows)
    assert problems == {"file not found": 3, "its file has changed": 3, "": 2}
    assert (rows[0]["duration_s"], rows[0]["peak_freq_hz"]) == ("0.25", "")
    assert {row["type"] for row in read_csv("m/plates.csv")} == {"D"}
    assert sum(transitions().values()) == 5
    assert "relocate" in made.notes[-1]


def test_types_that_could_not_be_shared_are_not_reported_as_unshared(tables_only):
    made = bioembed.measure(project_of(flock(), labels="per-individual"), "m")
    assert {row["sharing"] for row in read_csv("m/sharing.csv")} == {""}
    assert any("Sharing is left blank" in note for note in made.notes)
    assert [row["measure"] for row in read_csv("m/mantel.csv")] == ["similarity"]


def test_coordinates_and_the_fewest_songs_can_be_given(cli, tables_only):
    project_of(flock())
    Path("nests.csv").write_text("Nests\nBird;Lat;Long\nbird0;0,0;0,0\n\nbird1;0,0;1,0\n")
    cli("measure", "project", "--out", "m", "--coordinates", "nests.csv", "--min-songs", 4)
    first, second, *_ = read_csv("m/sharing.csv")
    assert float(first["distance"]) == pytest.approx(111_195, abs=1)
    assert (first["types_b"], first["shared"], second["distance"]) == ("1", "1", "")
    Path("nests.csv").write_text("bird,x,y\nBIRD0,1,1\n")
    shown = cli("measure", "project", "--out", "m", "--coordinates", "nests.csv", status=2)
    assert "names no individual of the project" in shown.stderr


def test_bad_usage_is_refused_and_nothing_is_lost(cli, tables_only):
    project_of(sung("one", "ABABAB"))
    assert "is a project" in cli("measure", "project", "--out", "project", status=2).stderr
    assert (
        "have been read" in cli("measure", "project", "--out", "m", "--channel", 1, status=2).stderr
    )
    assert "above 0" in cli("measure", "project", "--out", "m", "--bout-gap", 0, status=2).stderr
    cli("measure", "project", "--out", "m")
    Path("m/sharing.csv").write_text("mine")
    assert "has been edited" in cli("measure", "project", "--out", "m", status=2).stderr
    assert Path("m/sharing.csv").read_text() == "mine"


def test_a_real_finch_has_the_transitions_of_its_annotations(shared, tables_only):
    folder = shared / "data/bengalese-finch"
    rows = [row for row in read_csv(folder / "manifest.csv") if row["individual"] == "bl26lb16"]
    rows = [{**row, "path": folder / row["path"]} for row in rows]
    gap_s = bioembed.measure(project_of(rows, species="bengalese-finch"), "m").bout_gap_s
    assert 0.5 <= gap_s <= 2
    assert transitions() == Counter(
        a["label"] + b["label"]
        for a, b in pairwise(rows)
        if a["path"] == b["path"] and float(b["onset_s"]) - float(a["offset_s"]) <= gap_s
    )


def test_the_users_columns_come_out_in_every_table_of_clips(tables_only):
    clips = pd.DataFrame(sung("one", "AABBCC")).assign(
        ring="007", gain=[-1.5, 2, None] * 2, tries=range(1, 7), position="perch", duration_90_s=9
    )
    bioembed.cluster(clips, "mel-stats", keep_labels=True, out="project", report=False)
    bioembed.measure("project", "m")
    for name in ("acoustics", "sequences", "plates"):
        rows = sorted(read_csv(f"m/{name}.csv"), key=lambda row: row["tries"])
        assert [(row["tries"], row["gain"]) for row in rows[:3:2]] == [("1", "-1.5"), ("3", "")]
    first = read_csv("m/acoustics.csv")[0]
    assert (first["individual"], first["position"], first["given_duration_90_s"]) == (
        *("007", "perch", "9"),
    )
    assert read_csv("m/sequences.csv")[0]["given_position"] == "perch"


def test_degrees_with_minutes_and_seconds_give_distances(shared, tables_only):
    folder = shared / "cases/coordinates-dms"
    bioembed.cluster(folder / "songs.csv", "mel-stats", keep_labels=True, out="p", report=False)
    bioembed.measure("p", "m", acoustics=False)
    found = [float(row["distance"]) for row in read_csv("m/sharing.csv")]
    assert found == pytest.approx([653.8, 884.7, 1517.2], abs=1)


def test_the_notes_and_the_methods_show_nothing_of_the_disk(tmp_path, tables_only):
    rows = [*sung("one", "ABA", individual="x"), *sung("two", "ABA", individual="y")]
    rows = [{**row, "path": tmp_path / row["path"], "lat": "far", "lon": 1} for row in rows]
    table = write_manifest(tmp_path / "clips.csv", rows)
    bioembed.cluster(table, "mel-stats", keep_labels=True, out="project", report=False)
    Path("one.wav").unlink()
    made = bioembed.measure("project", "m")
    notes = " ".join(made.notes)
    assert all(part in notes for part in ("lat is 'far'", "file not found"))
    assert tmp_path.name not in notes + Path("m/methods.txt").read_text("utf-8")


def test_corrections_that_wait_in_the_table_are_measured(tables_only):
    project_of(sung("one", "AAABBB"))
    rows = read_csv("project/clusters.csv")
    rows[0]["cluster"] = "B"
    write_manifest(Path("project/clusters.csv"), rows)
    bioembed.measure("project", "m", acoustics=False)
    assert [(row["type"], row["songs"]) for row in read_csv("m/usage.csv")] == [
        ("A", "2"),
        ("B", "4"),
    ]


def test_a_few_unchecked_clips_give_no_repertoire_size_until_they_are_checked(tables_only):
    project_of(sung("one", "AB" * 8 + "????"))
    made = bioembed.measure("project", "m", acoustics=False)
    assert [
        read_csv(f"{out}/repertoire.csv")[0]["estimated_types"] for out in ("m", "project")
    ] == ["", ""]
    assert any("a few unchecked songs" in note for note in made.notes)
    assert "Chao1" not in made.methods
    with bioembed.open_project("project") as project:
        project.reject(project.ids()[16:])
        assert project.clusters().repertoires[0].estimated_types == 2
