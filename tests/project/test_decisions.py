"""Whatever a person has decided stays through a cut and a new clustering."""

import shutil
from pathlib import Path

import pytest

import bioembed
from project_support import edit_table, sizes_of, state_of
from stored_support import write_study

STORED = Path(__file__).parents[1] / "stored" / "format-1" / "study"


def sortings(project):
    for merge in (0.1, 2.5, 100, 1):
        project.cut(merge)
        yield
    project.recluster(3)
    yield


def renamed_in_a_table(project):
    edit_table(
        project.folder / "clusters.csv",
        lambda rows: [{**row, "cluster": row["cluster"].replace("0", "A")} for row in rows],
    )
    project.import_table()


@pytest.mark.parametrize(
    ("decide", "names"),
    [
        (lambda project: project.rename("0", "A"), ["A"]),
        (lambda project: project.set_note("1", "slow"), ["1"]),
        (lambda project: project.merge(["0", "2"]), ["0"]),
        (
            lambda project: project.split("0", [project.ids("0")[:3], project.ids("0")[3:]]),
            ["0", "0_1"],
        ),
        (renamed_in_a_table, ["A"]),
    ],
)
def test_a_type_that_a_person_has_shaped_stays_as_it_is(folder, decide, names):
    with bioembed.open_project(folder) as project:
        decide(project)

        def shaped():
            return [
                (each, project.ids(each.name)) for each in project.types() if each.name in names
            ]

        before = shaped()
        assert len(before) == len(names)
        assert all(shaped() == before for _ in sortings(project))


def test_only_the_guesses_are_sorted_again_and_a_moved_clip_keeps_its_company(folder):
    with bioembed.open_project(folder) as project:
        assert [project.preview_cut(merge) for merge in (0.1, 1, 2.5)] == [6, 3, 2]
        moved, noise, rejected, *_ = project.ids("2")
        project.move([moved], "1", confirm=False)
        project.move([noise], "noise", confirm=False)
        project.reject([rejected])
        project.confirm(project.ids("0")[:1])
        before = state_of(project)
        assert project.preview_cut(0.1) == 6
        assert state_of(project) == before
        for _ in sortings(project):
            assert [each.type for each in project.clips([moved, noise, rejected])] == [
                "1",
                None,
                None,
            ]
            assert min(sizes_of(project)["0"], sizes_of(project)["1"]) >= 4


def test_an_undone_decision_binds_nothing(folder):
    with bioembed.open_project(folder) as project:
        project.rename("0", "A")
        assert project.preview_cut(0.1) == 5
        project.undo()
        assert project.preview_cut(0.1) == 6


def test_answers_stay(folder):
    with bioembed.open_project(folder) as project:
        judged = []
        for _ in range(3):
            question = project.next_question()
            project.answer(question, "new" if question.kind == "pair" else 0)
            judged += question.ids
        before = project.clips(judged)
        assert all(project.clips(judged) == before for _ in sortings(project))


def test_so_do_the_names_and_notes_in_a_project_of_format_1(tmp_path):
    write_study(tmp_path)
    shutil.copytree(STORED / "types", "types")
    project = bioembed.open_project("types")

    def named():
        types = [each for each in project.types() if each.note or each.name.isalpha()]
        return [(each.name, each.note, project.ids(each.name)) for each in types]

    before = named()
    assert len(before) > 2
    assert all(named() == before for _ in sortings(project))
    project.release()
