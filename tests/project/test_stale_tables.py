"""A table is compared with the export that it began as, in all of its columns."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import bioembed
from bioembed.project.written_tables import is_respelling
from project_support import edit_table, edit_text, sizes_of, state_of, write_season
from stored_support import write_study
from support import read_csv, write_manifest

STORED = Path(__file__).parents[1] / "stored" / "format-1" / "study"


def moved_on(folder):
    with bioembed.open_project(folder) as project:
        project.rename("0", "teacher")
        project.merge(["1", "2"])
        project.confirm(project.ids("teacher"))
        project.reject(project.ids()[20:21])
        bioembed.assign(project, write_season("next", songs=3, seed=100), add=True)
        project.add_box(project.recordings()[1], 0.2, 0.7, "teacher")
        return project.clips()


def differences(before, folder):
    with bioembed.open_project(folder) as project:
        pairs = zip(before, project.clips(), strict=True)
        return {n: new.type for n, (old, new) in enumerate(pairs) if old != new}


@pytest.mark.parametrize("dropped", [(), ("export_id",), ("export_id", "clip_id", "checked")])
def test_a_sheet_that_was_left_open_moves_one_clip(cli, folder, dropped):
    rows = read_csv(folder / "clusters.csv")
    before = moved_on(folder)
    rows[4]["cluster"] = "0"
    rows = [{k: v for k, v in row.items() if k not in dropped} for row in reversed(rows)]
    write_manifest(folder / "clusters.csv", rows)
    assert "clusters.csv: moved 1 clip." in cli("project", "import", folder).stdout
    assert differences(before, folder) == {4: "teacher"}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("raven/red/dawn.selections.txt", "0.5000\t1\t", "0.5000\t0\t"),
        ("audacity/red/dawn.txt", "\t1\n", "\t0\n"),
    ],
)
def test_so_does_one_in_raven_or_audacity(cli, folder, name, old, new):
    left_open = (folder / name).read_text()
    before = moved_on(folder)
    (folder / name).parent.mkdir()  # the new recordings have changed the layout
    (folder / name).write_text(left_open)
    edit_text(folder / name, old, new)
    cli("project", "import", folder)
    assert differences(before, folder) == {13: "teacher"}


def test_so_does_one_that_release_0_1_0_exported(cli, tmp_path):
    write_study(tmp_path)
    shutil.copytree(STORED / "types", folder := Path("types"))
    rows, types = read_csv(folder / "clusters.csv"), read_csv(folder / "types.csv")
    with bioembed.open_project(folder) as project:
        project.rename("trill", "buzz")
        project.merge(["odd one", "rising"], "both")
        before = project.clips()
    place = next(n for n, row in enumerate(rows) if row["cluster"] == "teacher")
    rows[place]["cluster"] = "trill"
    next(row for row in types if row["cluster"] == "trill")["note"] = "fast"
    write_manifest(folder / "clusters.csv", rows)
    write_manifest(folder / "types.csv", types)
    cli("project", "import", folder)
    assert differences(before, folder) == {place: "buzz"}
    notes = {row["cluster"]: row["note"] for row in read_csv(folder / "types.csv")}
    assert (notes["buzz"], "both" in notes) == ("fast", True)


def test_a_note_that_waits_in_its_types_table_is_not_written_over(cli, tmp_path):
    write_study(tmp_path)
    shutil.copytree(STORED / "types", folder := Path("types"))
    edit_table(folder / "types.csv", lambda rows: rows[0].update(note="typed in"))
    cli("project", "import", folder)
    assert bioembed.open_project(folder).types()[0].note == "typed in"


def test_later_decisions_stay_and_are_listed_until_they_are_overruled(cli, folder):
    rows = read_csv(folder / "clusters.csv")
    with bioembed.open_project(folder) as project:
        ids = project.ids()
        project.move(ids[:1], "1")
        project.reject(ids[1:2])
        project.confirm([ids[2], ids[5]])
        before = project.clips()
    for row in rows[:4]:
        row["cluster"] = "B"
    write_manifest(folder / "clusters.csv", rows[:5] + rows[6:])
    said = cli("project", "import", folder).stderr
    for words in (
        "made 1",
        "made rejected",
        "has B, but that clip has since been confirmed",
        "no row",
    ):
        assert words in said
    assert differences(before, folder) == {3: "B"}
    cli("project", "import", folder, *(folder / "imported").iterdir(), "--overrule")
    assert sizes_of(bioembed.open_project(folder)) == {"0": 6, "1": 7, "2": 6, "B": 4}


def test_a_change_that_the_open_sheet_takes_back_is_listed(cli, folder):
    original = read_csv(folder / "clusters.csv")
    edit_table(folder / "clusters.csv", lambda rows: rows[0].update(cluster="1"))
    cli("project", "import", folder)
    write_manifest(folder / "clusters.csv", original)
    assert "has 0, but that clip has since been made 1" in cli("project", "import", folder).stderr


def test_other_columns_are_imported_and_undone(cli, folder):
    def change(rows):
        rows[0] |= {"individual": "green", "pitch": "", "site": "wood", "given_label": "A"}
        rows[1] |= {"weather": "wet", "checked": "rejected"}

    before = read_csv(folder / "clusters.csv")
    edit_table(folder / "clusters.csv", change)
    assert "changed the individual of 1 clip" in cli("project", "import", folder).stdout
    first, second, *_ = read_csv(folder / "clusters.csv")
    assert [first[n] for n in ("individual", "pitch", "site", "given_label")] == [
        "green",
        "",
        "wood",
        "A",
    ]
    assert (second["weather"], second["checked"]) == ("wet", "rejected")
    assert bioembed.load_data(folder).clips[0].individual == "green"
    assert "green" in {row["individual"] for row in read_csv(folder / "repertoire.csv")}
    write_manifest(Path("stale.csv"), [{**row, "export_id": ""} for row in before])
    assert "changes nothing" in cli("project", "import", folder, "stale.csv").stdout
    cli("project", "undo", folder)
    assert read_csv(folder / "clusters.csv") == before


@pytest.mark.parametrize(
    ("exported", "respelt", "changed"),
    [
        ("007", "7", "8"),
        ("1.50", "1,5", "1"),
        ("51.77123456789", "51.77123457", "51.7712"),
        ("20240501053000", "2.02405E+13", "2.02505E+13"),
        ("2024-05-01", "01/05/2024", "2024-01-05"),
        ("2024-05-01T05:30:12", "5/1/2024 5:30", "5/1/2024 6:30"),
        ("2024-05-01", "45413", "45414"),
        ("-1.335", "(1.335)", "1.335"),
        ("2000.5", "2.000,50", "2,000"),
        ("True", "TRUE", "FALSE"),
        ("", "NA", "0"),
        ("a\tb", "a b", "A b"),
    ],
)
def test_what_a_spreadsheet_respells_is_no_change(exported, respelt, changed):
    assert is_respelling(exported, respelt)
    assert not is_respelling(exported, changed)


def test_names_and_notes_in_the_types_table_are_imported_and_other_text_is_kept(cli, folder):
    def change(rows):
        rows[0]["cluster"], rows[1]["cluster"], rows[2]["note"] = "1", "0", "slow"
        return rows[::-1]

    ones = bioembed.open_project(folder).ids("1")
    edit_table(folder / "types.csv", change)
    edit_text(folder / "methods.txt", "Each of", "We recorded at dawn. Each of")
    cli("project", "import", folder)
    with bioembed.open_project(folder) as project:
        assert (project.ids("0"), project.types()[2].note) == (ones, "slow")
    assert "We recorded at dawn." in (folder / "methods.txt").read_text()
    assert "imported table" in (folder / "methods.new.txt").read_text()


@pytest.mark.parametrize(
    "use",
    [
        lambda folder: bioembed.similar(folder, "1", top=1)[0].clip.type,
        lambda folder: bioembed.assign(folder, "study/audio/songs.csv").names[0],
        lambda folder: bioembed.load_data(folder).clips[0].label,
        lambda folder: (
            bioembed.measure(folder, "m", acoustics=False) and read_csv("m/types.csv")[0]["type"]
        ),
    ],
)
def test_nothing_uses_the_old_types_while_corrections_wait(folder, use):
    swap = {"0": "1", "1": "0", "2": "2"}
    edit_table(
        folder / "clusters.csv", lambda rows: [{**r, "cluster": swap[r["cluster"]]} for r in rows]
    )
    assert use(folder) == "1"
    assert bioembed.open_project(folder).clips()[0].type == "1"


def test_a_table_that_is_only_saved_again_changes_nothing(cli):
    frame = pd.read_csv(write_season("audio"))
    frame["path"] = "audio/" + frame["path"]
    frame["label"] = ["two\tparts", "a\nline", "unknown", "007"] * 6
    frame["day"], frame["longitude"] = pd.Timestamp("2024-05-01"), -1.3
    frame["sex"] = pd.Categorical(["m"] * 24, ["f", "m"])
    data = bioembed.load_data(frame, species="generic")
    bioembed.cluster(data, "lagcov", keep_labels=True, out="p", report=False)
    with bioembed.open_project("p") as project:
        assert list(sizes_of(project)) == ["two parts", "a line", "unknown", "007"]
        project.reject(project.ids()[:1])
        box = project.add_box(project.recordings()[0], 0.2, 0.7)
        kept = project.to_frame().set_index("clip_id")
        before = state_of(project)
    own = ["day", "longitude", "sex"]
    assert kept[own].dtypes.equals(frame[own].dtypes)
    assert kept.loc[box, own].tolist() == frame.loc[0, own].tolist()
    assert pd.isna(kept.loc[box, "pitch"])
    table = pd.read_csv("p/clusters.csv", parse_dates=["day"]).drop(columns="checked")
    table.replace("007", "7").to_csv(
        "p/clusters.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False
    )
    for path in Path("p").glob("*/*/dawn*.txt"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert "changes nothing" in cli("project", "import", "p").stdout
    assert state_of(bioembed.open_project("p")) == before


def test_a_sheet_that_is_saved_again_undoes_nothing_done_since_its_import(cli, folder):
    rows = read_csv(folder / "clusters.csv")
    rows[0]["cluster"], rows[3]["checked"], rows[4]["individual"] = "1", "confirmed", "green"
    write_manifest(folder / "clusters.csv", rows)
    cli("project", "import", folder)
    with bioembed.open_project(folder) as project:
        project.move(project.ids()[:1], "0", confirm=False)
        project.confirm(project.ids()[3:4], confirmed=False)
        before = project.clips()
    rows[1]["cluster"], rows[4]["individual"] = "0", "blue"
    write_manifest(folder / "clusters.csv", rows)
    said = cli("project", "import", folder).stderr
    assert differences(before, folder) == {1: "0"}
    assert said.count("looked at again") == 2
    assert "has the individual 'blue', but a person has made it 'green'" in said
    latest = max((folder / "imported").iterdir(), key=lambda path: path.stat().st_mtime_ns)
    cli("project", "import", folder, latest, "--overrule")
    assert [row["individual"] for row in read_csv(folder / "clusters.csv")[:12]] == ["blue"] * 12


@pytest.mark.parametrize(("read_as", "saved_as"), [("cp1252", "utf-8-sig"), ("utf-8", "cp1252")])
def test_names_that_a_spreadsheet_garbles_are_no_change(cli, folder, read_as, saved_as):
    with bioembed.open_project(folder) as project:
        project.rename("0", "m\xe9sange")
        project.rename("1", "\u0161\u0119k")
        before = project.clips()
    edit_table(table := folder / "clusters.csv", lambda rows: rows[2].update(cluster="m\xe9sange"))
    table.write_bytes(table.read_bytes().decode(read_as).encode(saved_as, errors="replace"))
    cli("project", "import", folder)
    assert differences(before, folder) == {2: "m\xe9sange"}


def test_a_copied_row_goes_to_the_recording_that_it_names(cli, folder):
    def change(rows):
        rows.append({**rows[0], "path": rows[-1]["path"], "onset_s": 0.7, "offset_s": 1.3})

    edit_table(folder / "clusters.csv", change)
    cli("project", "import", folder)
    *others, added = read_csv(folder / "clusters.csv")
    assert (len(others), added["path"], added["onset_s"]) == (24, others[-1]["path"], "0.7000")


def test_notes_and_markers_among_the_annotations_stop_nothing(cli, folder):
    (notes := folder / "raven" / "to do.txt").write_text("Listen to 2 of red's songs again.")
    cli("project", "rename", folder, "0", "teacher")
    assert read_csv(folder / "clusters.csv")[0]["cluster"] == "teacher"
    edit_text(folder / "audacity/red/dawn.txt", "\t1\n", "\tteacher\n1.1\t1.1\tlisten\n")
    done = cli("project", "import", folder)
    assert ("moved 1 clip." in done.stdout, "a point label" in done.stderr) == (True, True)
    assert notes.exists()
    edit_table(folder / "clusters.csv", lambda rows: rows[1].update(offset_s=rows[1]["onset_s"]))
    assert "Mend or delete" in cli("project", "import", folder, status=2).stderr


def test_own_columns_go_to_raven_and_back(cli, folder):
    own = {"Species": "tit", "remark": '"odd" one', "View": "clear"}
    edit_table(folder / "clusters.csv", lambda rows: rows[0].update(own))
    cli("project", "import", folder)
    path = folder / "raven/blue/dawn.selections.txt"
    table = pd.read_csv(path, sep="\t", quoting=3, dtype=str).assign(Notes=["wind"] + [""] * 11)
    shown = table.loc[0, ["pitch", "given_Species", "remark", "given_View"]]
    assert shown.tolist() == ["2000", *own.values()]
    table.to_csv(path, sep="\t", quoting=3, index=False)
    assert "raven: changed the Notes of 1 clip." in cli("project", "import", folder).stdout
    assert "\twind\t" in path.read_text()
