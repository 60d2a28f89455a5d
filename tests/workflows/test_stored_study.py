"""A study that release 0.1.0 left on another machine opens whole, and its work goes on.

The expected values are that release's own answers. Never rewrite the files in tests/stored.
"""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import bioembed
from bioembed_blend import BlendOptions
from bioembed_drl.base.shipped import SHA256
from stored_support import RATE, simulated_recording, write_study
from support import read_csv, read_json

STUDY = Path(__file__).parents[1] / "stored" / "format-1" / "study"
EXPECTED = read_json(STUDY / "expected.json")
# Before the first edit and after each. The last edit is undone.
STATES = EXPECTED["states"]
AS_LEFT = STATES[-2]


@pytest.fixture(autouse=True)
def study(tmp_path):
    write_study(tmp_path)
    shutil.copytree(STUDY, tmp_path, dirs_exist_ok=True)


def state_of(project):
    return {
        "types": {each.name: [each.note, each.clips, each.confirmed] for each in project.types()},
        "clips": {each.id: [each.type, each.confirmed, each.rejected] for each in project.clips()},
    }


def assert_same_vectors(vectors, name):
    with np.load(STUDY / "expected.npz") as expected:
        np.testing.assert_allclose(vectors, expected[name], atol=2e-3 * abs(expected[name]).max())


def test_the_audio_is_made_again_to_the_bit():
    [recorded] = read_json("segments/segments.json")["recordings"]
    assert hashlib.sha256(Path("audio/ash.wav").read_bytes()).hexdigest() == recorded["sha256"]


def test_a_project_has_its_types_clips_vectors_and_history():
    with bioembed.open_project("types") as project:
        assert state_of(project) == AS_LEFT
        assert project.ids() == list(EXPECTED["times"])
        times = [[each.onset_s, each.offset_s] for each in project.clips()]
        np.testing.assert_allclose(times, list(EXPECTED["times"].values()))
        assert [[e.kind, e.summary, e.undone] for e in project.history()] == EXPECTED["history"]
        assert not project.missing_recordings()
        assert_same_vectors(project.vectors(), "stored")
        assert_same_vectors(project.embed(bioembed.load_data("2023.csv").clips), "project")


def test_every_edit_can_be_undone_and_redone():
    with bioembed.open_project("types") as project:
        for before in STATES[-3::-1]:
            project.undo()
            assert state_of(project) == before
        assert project.undo() is None
        for after in STATES[1:]:
            project.redo()
            assert state_of(project) == after
        assert project.redo() is None


def test_the_exports_keep_the_users_columns_and_take_a_correction(cli):
    before = read_csv("types/clusters.csv")
    table = Path("types/clusters.csv")
    table.write_bytes(table.read_bytes().replace(b",odd one,", b",teacher,"))
    cli("project", "import", "types")
    cli("project", "rename", "types", "trill", "buzz")
    after = read_csv(table)
    assert [row["clip_id"] for row in after] == [row["clip_id"] for row in before]
    for old, new in zip(before, after, strict=True):
        changed = {"odd one": "teacher", "trill": "buzz"}
        assert new["cluster"] == changed.get(old["cluster"], old["cluster"])
        assert Path(new["path"]).name == Path(old["path"]).name
        # A drawn box had no values of its own, and may take its neighbours'.
        for column in ("individual", "site", "given_label", "date", "bout", "observer"):
            assert new[column] == old[column] or not old[column], column
        for column in ("latitude", "longitude"):
            assert not old[column] or float(new[column].strip("'")) == float(old[column].strip("'"))


@pytest.mark.parametrize("undone", [False, True])
def test_an_answered_question_comes_again_only_if_the_answer_is_undone(undone):
    last, asked = EXPECTED["answered"][-1], []
    with bioembed.open_project("types") as project:
        if undone:
            project.undo()
        while len(asked) < 30 and (question := project.next_question()):
            asked.append([question.kind, sorted(question.ids)])
            project.answer(question, "skip")
        assert state_of(project) == AS_LEFT
    assert ([last["kind"], last["ids"]] in asked) == undone


def test_editing_goes_on():
    with bioembed.open_project("types") as project:
        box = project.add_box("audio/beech.wav", 0.2, 0.8, "hiss")
        project.merge(["odd one", "teacher"], "teacher")
        project.split("rising", 2)
        project.cut(1.5)
        project.recluster(0.8)
    with bioembed.open_project("types") as project:
        now = state_of(project)["clips"]
        assert now[box] == ["hiss", True, False]
        for id_, (name, confirmed, rejected) in AS_LEFT["clips"].items():
            if confirmed and name != "odd one":
                assert now[id_] == [name, confirmed, rejected]
        for _ in project.history()[len(STATES) - 2 :]:
            project.undo()
        assert state_of(project) == AS_LEFT


def model():
    about = read_json("types/clusters.json")
    return about["options"], about["weights"]["parts"]["drl-base"]["sha256"]


def test_a_project_can_be_held_at_the_first_model_and_moved_later(cli):
    for flags in (("--set", "blend.model=1"), ()):
        cli("project", "embed", "types", *flags)
        with bioembed.open_project("types") as project:
            assert_same_vectors(project.vectors(), "stored")
            assert project.has_hierarchy
        assert (model()[0]["model"], model()[1]) == (1, SHA256[1])
    for number in (2, 1):
        cli("project", "embed", "types", "--set", f"blend.model={number}")
        assert model()[1] == SHA256[number]


def test_a_project_moves_to_the_second_model_with_every_edit(cli):
    cli("project", "embed", "types")
    assert model() == (asdict(BlendOptions()), SHA256[2])
    assert "earlier vectors, from blend (version=1" in Path("types/methods.txt").read_text("utf-8")
    with bioembed.open_project("types") as project:
        assert not project.has_hierarchy  # it was of the old vectors
        assert state_of(project) == AS_LEFT
        assert [[e.kind, e.summary, e.undone] for e in project.history()] == EXPECTED["history"]
        again = project.embed(each.clip for each in project.clips()[:4])
        np.testing.assert_allclose(again, project.vectors()[:4], atol=1e-4)
        for before in STATES[-3::-1]:
            project.undo()
            assert state_of(project) == before
        while project.redo():
            pass
    assert bioembed.assign("types", "2023.csv").untested != "fit"  # its vectors are not averaged


def test_a_project_of_the_first_drl_base_goes_on_and_can_move(cli):
    bioembed.cluster("2023.csv", "drl-base", options={"model": 1}, out="old", report=False)
    with closing(sqlite3.connect("old/project.sqlite")) as database, database:
        # As the release recorded it.
        change = "json_remove(json_set(value, '$.code', 'old'), '$.options.model')"
        database.execute(f"UPDATE meta SET value = {change} WHERE name = 'about'")
    for model in (1, 2):
        with bioembed.open_project("old") as project:
            again = project.embed(each.clip for each in project.clips())
            np.testing.assert_allclose(again, project.vectors(), atol=1e-4)
        cli("project", "export", "old")
        assert read_json("old/clusters.json")["weights"]["sha256"] == SHA256[model]
        cli("project", "embed", "old")


def test_a_fitted_blend_refuses_another_model():
    with pytest.raises(bioembed.InputError, match="trained with model=1"):
        bioembed.load_embedder("blend", options={"weights": "blend", "model": 2})


def test_a_project_is_searched():
    found = bioembed.similar("types", "audio/fir.wav#0.95-1.6", top=5)
    assert [match.clip.id for match in found] == EXPECTED["nearest"]


def test_assigning_goes_on_in_the_old_folder():
    bioembed.assign("types", "2022.csv", add=True)
    with bioembed.open_project("types") as project:
        assert state_of(project) == AS_LEFT  # the release added these
    found = bioembed.assign("types", "2023.csv", add=True, out="assigned")
    rows = read_csv("assigned/assigned.csv")
    assert [row["type"] for row in rows] == list(found.names)
    assert (found.untested, found.expected) == ("fit", None)  # its vectors are averaged
    # Where the line is drawn may improve, so the clips that the release doubted are left out.
    for row, name in zip(rows, EXPECTED["assigned"], strict=True):
        if name != "unknown" or row["given_label"] == "E":
            assert row["type"] == name
    with bioembed.open_project("types") as project:
        assert len(project.ids()) == len(AS_LEFT["clips"]) + len(rows)


def test_measuring_goes_on_in_the_old_folder():
    def songs():
        return {row["individual"]: row["songs"] for row in read_csv("measures/repertoire.csv")}

    before = songs()
    with bioembed.open_project("types") as project:
        project.rename("trill", "buzz")
    bioembed.measure("types", "measures")
    assert songs() == before
    assert "buzz" in {row["type"] for row in read_csv("measures/types.csv")}


def test_segments_are_data_and_their_folder_takes_a_rerun():
    onsets = [float(row["onset_s"]) for row in read_csv("segments/manifest.csv")]
    clips = bioembed.load_data("segments").clips
    assert [clip.onset_s for clip in clips] == onsets
    assert all(clip.path.samefile("audio/ash.wav") for clip in clips)
    bioembed.segment("audio/fir.wav", gap_s=0.2, out="segments")
    assert [round(clip.onset_s) for clip in bioembed.load_data("segments").clips] == [*range(1, 13)]


@pytest.mark.parametrize(
    ("table", "command"),
    [
        ("segments/manifest.csv", "segment --data audio/fir.wav --out segments"),
        ("assigned/assigned.csv", "assign types --data 2023.csv --out assigned"),
        ("measures/usage.csv", "measure types --out measures"),
        ("types/clusters.csv", "cluster --data 2023.csv --out types"),
    ],
)
def test_a_rerun_spares_a_table_that_was_changed_since(table, command, cli):
    content = Path(table).read_bytes()
    changed = content + content.splitlines(keepends=True)[-1]
    Path(table).write_bytes(changed)
    cli(*command.split(), status=2)
    assert Path(table).read_bytes() == changed


def test_a_fitted_blend_gives_the_vectors_that_it_gave():
    blend = bioembed.load_embedder("blend", options={"weights": "blend"})
    seconds = simulated_recording("fir").reshape(-1, RATE).astype(np.float32) / 32768
    assert_same_vectors(blend.embed(list(seconds)), "blend")
