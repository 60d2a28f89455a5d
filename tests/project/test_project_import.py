"""Hand-edited tables as edits, in a project and in the folder of the first release."""

import shutil
from pathlib import Path

import pytest

import bioembed
from project_support import edit_table, edit_text, make_project, sizes_of, state_of, write_season
from support import read_csv

RELEASED = Path(__file__).parents[1] / "stored" / "format-1" / "clustered"


def relabel(rows):
    for row in rows:
        row["cluster"] = {"0": "Teacher A"}.get(row["cluster"], row["cluster"])
    rows[1]["cluster"], rows[2]["cluster"] = "teacher a", "-1"


def test_an_edited_table_is_one_edit_that_can_be_undone(cli):
    folder = make_project()
    before = state_of(bioembed.open_project(folder))
    edit_table(folder / "clusters.csv", relabel)
    said = cli("project", "import", folder)
    assert "renamed 0 to Teacher A, moved 2 clips" in said.stdout
    assert "'teacher a' and 'Teacher A'" in said.stderr
    rows = read_csv(folder / "clusters.csv")
    assert [row["checked"] for row in rows[:4]] == ["", "confirmed", "confirmed", ""]
    assert read_csv(folder / "types.csv")[0]["stability"] == "0.9"
    assert "changes nothing" in cli("project", "import", folder).stdout
    cli("project", "undo", folder)
    assert state_of(bioembed.open_project(folder)) == before


def test_a_table_that_is_behind_is_kept_and_undoes_no_later_edit(cli):
    folder = make_project()

    def change(rows):
        rows[1]["cluster"], rows[4]["cluster"], rows[5]["weather"] = "0", "rejected", "wet"
        return rows[:-1]

    edited = edit_table(folder / "clusters.csv", change).read_text()
    assert "project import" in cli("project", "rename", folder, "0", "A").stderr
    assert (folder / "clusters.csv").read_text() == edited
    assert "changed the weather of 1 clip" in cli("project", "import", folder).stdout
    project = bioembed.open_project(folder)
    assert (sizes_of(project), len(project.ids("rejected"))) == ({"A": 9, "1": 6, "2": 7}, 1)
    assert [path.read_text() for path in (folder / "imported").iterdir()] == [edited]


@pytest.mark.parametrize(
    "dropped",
    [("path",), ("clip_id", "confidence"), ("clip_id", "export_id", "checked", "individual")],
)
def test_a_sorted_and_respelt_part_of_a_copy_changes_only_its_own_rows(dropped):
    folder = make_project()

    def change(rows):
        rows[13]["cluster"] = "0"
        for row in rows:
            row["cluster"] += ".0"
            row["path"] = "D:\\backup\\" + "\\".join(Path(row["path"]).parts[-2:])
        return [{k: v for k, v in row.items() if k not in dropped} for row in rows[:9:-1]]

    table = edit_table(folder / "clusters.csv", change, Path("copy.csv"))
    with bioembed.open_project(folder) as project:
        (edit,) = project.import_table(table)
        assert (edit.clips, project.clips()[13].type, len(project.ids())) == (1, "0", 24)


def test_boxes_that_were_relabelled_moved_drawn_and_deleted_in_raven(cli):
    table = make_project() / "raven/red/dawn.selections.txt"
    head, *rows = (line.split("\t") for line in table.read_text().splitlines())
    rows[0][head.index("Annotation")] = "2"
    rows[1][head.index("End Time (s)")] = "0.9"
    drawn = dict(zip(head, rows.pop(), strict=True))
    drawn |= {"Begin Time (s)": "5.6", "File Offset (s)": "5.6", "Clip ID": "", "Annotation": "new"}
    table.write_text("".join("\t".join(row) + "\n" for row in (head, *rows, drawn.values())))
    said = cli("project", "import", "study/project", table).stdout
    assert all(f"{verb} 1 clip" in said for verb in ("resized", "added", "deleted"))
    clips = bioembed.open_project("study/project").clips()
    assert [
        (c.onset_s, c.offset_s, c.type, c.clip.individual) for c in clips[12:13] + clips[-2:]
    ] == [*[(0, 0.5, "2", "red"), (0.5, 0.9, "1", "red"), (5.6, 6, "new", "red")]]


def test_audacity_labels_are_imported(cli):
    folder = make_project()
    edit_text(folder / "audacity/red/dawn.txt", "\t1\n", "\tnoise\n")
    cli("project", "import", folder)
    assert read_csv(folder / "clusters.csv")[13]["cluster"] == "-1"


def test_a_table_that_cannot_be_right_changes_nothing(cli):
    folder = make_project()
    for change, message in [
        (lambda rows: [*rows, {**rows[0], "cluster": "1"}], "Delete one of the two"),
        (lambda rows: [{**rows[0], "path": "other.wav", "clip_id": ""}], "no recording of"),
        (lambda rows: [{**rows[0], "checked": "perhaps"}], "checked is 'perhaps'"),
        (lambda rows: [{"path": rows[0]["path"], "label": "A"}], "has no times"),
        (lambda rows: [{"path": rows[0]["path"], "kind": "A"}], "names no types"),
    ]:
        table = edit_table(folder / "clusters.csv", change, Path("copy.csv"))
        assert message in cli("project", "import", folder, table, status=2).stderr
    assert bioembed.open_project(folder).history() == []


@pytest.fixture
def released():
    """It has been moved along with its audio since it was written."""
    write_season("audio", songs=6)
    return Path(shutil.copytree(RELEASED, "clustered"))


def test_the_folder_of_the_first_release_opens_whole(released):
    before = read_csv(released / "clusters.csv")
    assert [c.label for c in bioembed.load_data(released).clips] == [r["cluster"] for r in before]
    with bioembed.open_project(released) as project:
        assert (sizes_of(project), project.history()) == ({"0": 4, "1": 4, "2": 4}, [])
    for old, new in zip(before, read_csv(released / "clusters.csv"), strict=True):
        assert Path(new["path"]).is_relative_to(Path.cwd())
        assert float(new["confidence"]) == pytest.approx(float(old["confidence"]), abs=0.01)
        assert {**old, "path": 0, "confidence": 0}.items() <= {
            **new,
            "path": 0,
            "confidence": 0,
        }.items()


def test_its_hand_edits_become_edits(cli, released):
    edit_table(released / "clusters.csv", lambda rows: relabel(rows) or rows[:-1])
    edit_text(released / "raven/red/dawn.selections.txt", "0.5000\t1\t", "0.5000\t2\t")
    with bioembed.open_project(released) as project:
        assert sizes_of(project) == {"Teacher A": 4, "1": 2, "2": 3, "teacher a": 1}
        assert [n for n, clip in enumerate(project.clips()) if clip.confirmed] == [1, 2, 7]
    assert read_csv(released / "clusters.csv")[7]["cluster"] == "2"
    rerun = cli("cluster", "--data", "audio/songs.csv", "--out", released, status=2)
    assert "2 edits" in rerun.stderr


def test_it_needs_its_audio_and_says_how_to_give_it(cli, released):
    Path("audio").rename("elsewhere")
    shutil.move("elsewhere", Path("far/away"))
    assert "project relocate" in cli("project", "show", released, status=2).stderr
    assert not (released / "project.sqlite").exists()
    assert "2 of the 2" in cli("project", "relocate", released, "--audio", "far").stdout


def test_the_raven_export_of_the_first_release_reads_back_as_types(released):
    edit_text(released / "raven/red/dawn.selections.txt", "0.5000\t1\t", "0.5000\tnoise\t")
    shutil.move(released / "raven", "mailed")
    data = bioembed.load_data("mailed", audio="audio", species="great-tit")
    assert {data.type_of(clip) for clip in data.clips} == {("", n) for n in ("0", "1", "2", "")}
