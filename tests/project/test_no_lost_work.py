"""Kills at any point, and random work against a model in which no decision is ever lost."""

import shutil
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import bioembed
from bioembed.project.exports import Exporter
from bioembed.workflows import open_project
from project_support import make_project, write_season
from support import read_csv, write_manifest

ANY = st.integers(0, 10_000)


@pytest.fixture
def reports(monkeypatch):
    """A report that only lists the types, since a real one takes seconds."""

    def write(found, folder):
        (folder / "report.html").write_text(" ".join(found.names))

    exporter = Exporter(open_project.EXPORTER.tables, write)
    for module in ("open_project", "cluster"):
        monkeypatch.setattr(f"bioembed.workflows.{module}.EXPORTER", exporter)
    monkeypatch.setattr("bioembed.report.cluster_files.write_accumulation", lambda *_: None)


def test_whatever_opens_a_killed_project_brings_its_exports_up_to_date(cli, reports, killed):
    folder = make_project(report=True)
    for nth in count(0, 3):
        old = read_csv(folder / "types.csv")[0]["cluster"]
        rename = "project", "rename", folder, old, f"t{nth}"
        was_killed = killed(lambda rename=rename: cli(*rename), folder, nth)
        bioembed.open_project(folder).release()
        assert read_csv(folder / "clusters.csv")[0]["cluster"] == f"t{nth}"
        assert (folder / "report.html").read_text() == f"t{nth} 1 2"
        if not was_killed:
            break
    assert nth > 20


def test_an_export_without_the_report_leaves_the_old_one(cli, reports):
    folder = make_project(report=True)
    cli("project", "rename", folder, "0", "A", "--no-report")
    project = bioembed.open_project(folder)
    project.rename("A", "B")
    project.export_tables()
    project.release()
    assert (folder / "report.html").read_text() == "0 1 2"
    bioembed.load_data(folder)
    assert (folder / "report.html").read_text() == "B 1 2"


class Work(RuleBasedStateMachine):
    """`types` holds the name that a person has given each clip, or None if it was deleted."""

    def __init__(self, original, killed):
        super().__init__()
        self.folder, self.killed, self.names = Path("study/work"), killed, count()
        shutil.rmtree(self.folder, ignore_errors=True)
        self.project = bioembed.open_project(shutil.copytree(original, self.folder))
        self.types, self.notes, self.singers, self.sheets = {}, {}, {}, []
        self.size = 24
        self.leave_a_sheet_open()

    def teardown(self):
        self.project.release()

    def type_at(self, n):
        return (types := self.project.types())[n % len(types)].name

    def clip_at(self, n):
        return (ids := self.project.ids())[n % len(ids)]

    def decide(self, ids, name, *, singly=False):
        self.types |= dict.fromkeys(ids, name)
        for _, touched in self.sheets:
            touched |= {id_: singly or touched.get(id_, False) for id_ in ids}

    @rule(n=ANY, others=st.lists(ANY, max_size=1))
    def rename_or_merge(self, n, others):
        old, name = [*dict.fromkeys(map(self.type_at, (n, *others)))], f"t{next(self.names)}"
        self.project.merge(old, name) if len(old) > 1 else self.project.rename(old[0], name)
        self.notes[name] = [note for each in old for note in self.notes.pop(each, ())]
        self.decide(self.project.ids(name), name)

    @rule(n=ANY)
    def note(self, n):
        name, note = self.type_at(n), f"note {next(self.names)}."
        self.project.set_note(name, note)
        self.notes[name] = [note]
        self.decide(self.project.ids(name), name)

    @rule(n=ANY)
    def split(self, n):
        ids = self.project.ids(name := self.type_at(n))
        if len(ids) > 1:
            self.project.split(name, [ids[::2], ids[1::2]])
            self.decide(ids[::2], name)
            self.decide(ids[1::2], self.project.types()[-1].name)

    @rule(n=ANY, how=st.sampled_from(["move", "move unconfirmed", "rejected", None]))
    def place_a_clip(self, n, how):
        ids, name = [self.clip_at(n)], how
        if how is None:
            self.project.delete(ids)
        elif how == "rejected":
            self.project.reject(ids)
        else:
            self.project.move(ids, name := f"t{next(self.names)}", confirm=how == "move")
        self.decide(ids, name, singly=True)

    @rule(merge=st.sampled_from([0.1, 1, 2.5, 100]))
    def cut(self, merge):
        self.project.cut(merge)

    @rule(shift=st.sampled_from([0, 0.02]))
    def add(self, shift):
        rows = read_csv("next/songs.csv")
        moved = [{**row, "onset_s": float(row["onset_s"]) + shift} for row in rows]
        if max(each.clips for each in self.project.types()) > 3:
            bioembed.assign(self.project, write_manifest(Path("next/m.csv"), moved), add=True)
            self.size = 30

    @rule()
    def leave_a_sheet_open(self):
        self.project.export()
        self.sheets.append((read_csv(self.folder / "clusters.csv"), {}))

    @precondition(lambda self: self.sheets)
    @rule(sheet=ANY, n=ANY, column=st.sampled_from(["cluster", "individual"]))
    def save_an_old_sheet(self, sheet, n, column):
        rows, touched = self.sheets.pop(sheet % len(self.sheets))
        row, name = rows[n % len(rows)], f"t{next(self.names)}"
        id_, alone = row["clip_id"], [r["cluster"] for r in rows].count(row["cluster"]) == 1
        if alone and column == "cluster":  # that would rename its type
            return
        row[column] = name
        write_manifest(self.folder / "clusters.csv", rows[::-1])
        self.project.import_table()
        now = self.project.clips(self.project.present([id_]))
        if column == "individual":
            if now and (id_ not in self.singers or now[0].clip.individual == name):
                self.singers[id_] = name
        elif id_ not in touched or (not touched[id_] and now[0].type == name):
            self.decide([id_], name, singly=True)

    @rule(nth=st.integers(0, 40))
    def be_killed_while_closing(self, nth):
        self.killed(self.project.close, self.folder, nth)
        self.project = bioembed.open_project(self.folder)
        exported = [(r["clip_id"], r["cluster"]) for r in read_csv(self.folder / "clusters.csv")]
        assert exported == [(each.id, each.type or "-1") for each in self.project.clips()]

    @invariant()
    def no_decision_is_lost(self):
        clips = {each.id: each for each in self.project.clips()}
        now = {id_: "rejected" if each.rejected else each.type for id_, each in clips.items()}
        assert {id_: now.get(id_) for id_ in self.types} == self.types
        assert len(clips) == self.size - [*self.types.values()].count(None)
        for each in self.project.types():
            assert all(note in each.note for note in self.notes.get(each.name, ()))
        for id_ in self.singers.keys() & clips.keys():
            assert clips[id_].clip.individual == self.singers[id_]
        self.notes = {n: each for n, each in self.notes.items() if n in now.values()}


def test_no_decision_is_ever_lost(folder, killed):
    write_season("next", songs=3, seed=100)
    run_state_machine_as_test(
        lambda: Work(folder, killed), settings=settings(max_examples=8, stateful_step_count=20)
    )
