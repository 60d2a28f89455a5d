"""Reading and editing a project through the Python API."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bioembed
from project_support import make_project, sizes_of, state_of
from support import read_csv


@pytest.fixture
def project():
    with bioembed.open_project(make_project()) as opened:
        yield opened


def test_a_project_holds_what_cluster_found(project):
    rows = read_csv(project.folder / "clusters.csv")
    assert [(c.id, c.type, c.onset_s) for c in project.clips()] == [
        (row["clip_id"], row["cluster"], float(row["onset_s"])) for row in rows
    ]
    assert [(t.name, t.clips, t.stability) for t in project.types()][1] == ("1", 8, 0.8)
    assert read_csv(project.folder / "types.csv")[2]["stability"] == "0.7"
    assert project.confidence() == pytest.approx([float(r["confidence"]) for r in rows], abs=1e-3)
    assert np.allclose(project.embed(c.clip for c in project.clips()), project.vectors())
    assert project.species.name == "generic"


def test_a_misplaced_clip_is_the_most_doubtful_and_the_least_typical(project):
    stray = project.ids("2")[3]
    project.move([stray], "0", confirm=False)
    assert project.ids("0", order="doubt")[0] == project.ids("0", order="typicality")[-1] == stray
    assert project.runners_up([stray]) == ["2"]
    project.confirm([stray])
    assert project.ids("0", order="doubt")[-1] == stray
    assert project.ids(order="time") == project.ids(order="individual") == project.ids()


def test_the_exports_follow_the_edits_and_the_names():
    with bioembed.open_project(folder := make_project()) as project:
        project.rename("0", "=teacher")
        project.merge(["1", "2"], "see-saw")
        project.set_note("see-saw", "two speeds")
        project.reject(project.ids()[:1])
        assert not project.exported
    rows = read_csv(folder / "clusters.csv")
    assert [row["cluster"] for row in rows[:4]] == ["-1", "see-saw", "see-saw", "'=teacher"]
    assert [row["checked"] for row in rows[:2]] == ["rejected", ""]
    assert read_csv(folder / "types.csv")[1]["note"] == "two speeds"
    assert "\tsee-saw\t" in (folder / "raven/red/dawn.selections.txt").read_text()
    assert [row["clips"] for row in read_csv(folder / "repertoire.csv")] == ["11", "12"]


def test_a_split_finds_what_a_merge_joined(project):
    before = [set(project.ids(name)) for name in "012"]
    project.merge(["0", "1", "2"])
    for parts in (None, 3):
        preview = project.preview_split("0", parts)
        assert sorted(map(sorted, preview)) == sorted(map(sorted, before))
    assert sizes_of(project) == {"0": 24}
    project.split("0", preview)
    assert sizes_of(project) == {"0": 8, "0_1": 8, "0_2": 8}


def test_boxes_are_added_resized_and_deleted(project):
    before, recording = state_of(project), project.recordings()[1]
    added = project.add_box(recording, 0.55, 0.95, "1")
    assert project.clips([added])[0].clip.individual == "red"
    assert project.ids_in(recording)[2] == added
    resized = project.resize(added, 1.05, 1.45)
    assert (project.runners_up([resized]), project.confidence([resized])) == (["2"], 0)
    assert added not in project.ids()
    with pytest.raises(bioembed.InputError, match="already"):
        project.add_box(recording, 0, 0.5)
    with pytest.raises(bioembed.InputError, match="past the end"):
        project.add_box(recording, 5, 50)
    project.delete([resized])
    assert state_of(project)[1] == before[1]
    assert [each.stability for each in project.types()] == [0.9, None, 0.7]
    project.undo()
    assert project.vectors().shape[0] == len(project.clusters().clips) == 25


def test_a_stale_edit_is_refused_and_another_writer_is_seen(project):
    seen = project.revision
    with bioembed.open_project(project.folder) as other:
        other.rename("0", "A")
        other.add_box(other.recordings()[0], 0.1, 0.4, "A")
    with pytest.raises(bioembed.StaleError), project.at_revision(seen):
        project.rename("1", "B")
    with project.at_revision(project.revision):
        project.rename("1", "B")
    assert sizes_of(project) == {"A": 9, "B": 8, "2": 8}


def test_mistakes_are_named_and_change_nothing(project, caplog):
    for edit, message in [
        (lambda: project.rename("7", "A"), "Unknown type '7'"),
        (lambda: project.rename("0", "1"), "Merge the two"),
        (lambda: project.rename("0", "Noise"), "no type"),
        (lambda: project.merge(["0", "0"]), "two types"),
        (lambda: project.move(["c1"], "0"), "no clip 'c1'"),
        (lambda: project.split("0", 9), "has 8 clips"),
        (lambda: project.split("0", [project.ids("0"), project.ids("1")]), "not of type"),
    ]:
        with pytest.raises(bioembed.InputError, match=message):
            edit()
    assert (project.history(), project.undo(), project.rename("0", "0")) == ([], None, None)
    project.rename("0", "Teacher A")
    project.rename("1", "teacher a")
    assert "'teacher a' and 'Teacher A' are two types" in caplog.text


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("study"))


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_any_edits_are_undone_and_redone_after_a_restart(original, seed):
    rng, folder = np.random.default_rng(seed), Path(f"copy{seed}")
    folder.mkdir(exist_ok=True)
    shutil.copy(original / "project.sqlite", folder)
    project = bioembed.open_project(folder)
    states = [state_of(project)]
    for step in range(8):
        ids, names = rng.choice(project.ids(), 3).tolist(), list(sizes_of(project))
        edit, *arguments = [
            (project.move, ids, rng.choice([*names, "noise", f"new {step}"])),
            (project.merge, names[:2] * (len(names) > 1)),
            (project.rename, names[-1], f"name {step}"),
            (project.cut, rng.uniform(0, 3)),
            *((each, ids) for each in (project.reject, project.confirm, project.delete)),
        ][rng.integers(7)]
        if arguments[0] and edit(*arguments):
            states.append(state_of(project))
    again = bioembed.open_project(folder)
    for state in reversed(states[:-1]):
        assert again.undo().undone
        assert state_of(again) == state_of(project) == state
    for state in states[1:]:
        assert not again.redo().undone
        assert state_of(again) == state
    assert again.redo() is None
