"""A project's folder: as data, after a move, under a rerun, and when things go wrong."""

import errno
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import bioembed
from bioembed._util import files
from bioembed.project.exports import exports_of
from project_support import make_project, sizes_of, state_of, write_season
from support import read_csv, spec_of, spectrum


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_every_edit_has_a_command(cli):
    folder = make_project()
    ids = [row["clip_id"] for row in read_csv(folder / "clusters.csv")]
    for arguments, said in [
        (["rename", "0", "A"], "Renamed 0 to A"),
        (["note", "A", "slow"], "note on A"),
        (["merge", "1", "2", "--into", "B"], "Merged 1, 2 into B"),
        (["split", "B", "--parts", "2"], "Split B_1 from B"),
        (["move", ids[1], "--to", "A"], "Moved 1 clip to A"),
        (["reject", ids[2]], "Rejected 1 clip"),
        (["confirm", "A"], "Confirmed 9 clips"),
        (["cut", "0.1"], "changes nothing"),
        (["recluster"], "changes nothing"),
        (["undo"], "Undone: Confirmed 9 clips"),
        (["log"], "clips (undone)"),
        (["redo"], "Redone"),
        (["show"], "24 clips in 3 types, with 0 noise and 1 rejected"),
    ]:
        assert said in cli("project", arguments[0], folder, *arguments[1:]).stdout
    assert list(read_csv(folder / "types.csv")[0].values())[:5] == ["A", "9", "9", "", "slow"]
    assert "not a project" in cli("project", "show", "study", status=2).stderr


def test_a_project_and_its_exports_are_data():
    data = bioembed.load_data(write_season("audio"), species="great-tit")
    bioembed.cluster(data, "lagcov", out="o", report=False)
    with bioembed.open_project("o") as project:
        ids = project.ids()
        project.move(ids, "song")
        project.move(ids[:1], "noise")
        project.reject(ids[1:2])
    assert bioembed.load_data("o").species == data.species
    for source in ("o", "o/project.sqlite", "o/clusters.csv", "o/raven"):
        again = bioembed.load_data(source, species="great-tit")
        assert [again.type_of(clip) for clip in again.clips] == [("", ""), *[("", "song")] * 22]
        assert [clip.individual for clip in again.clips] == ["blue"] * 11 + ["red"] * 12
    assert bioembed.cluster("o", out="p", report=False).ids == (ids[0], *ids[2:])


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_moved_or_copied_with_its_audio_it_needs_no_flags(cli, carry):
    make_project()
    bioembed.segment("study/audio", out="study/segments", gap_s=0.01, min_duration_s=0.02)
    carry("study", "mailed")
    for source in ("project", "project/clusters.csv", "project/raven", "segments"):
        data = bioembed.load_data(f"mailed/{source}")
        assert {clip.path.absolute().parents[2].name for clip in data.clips} == {"mailed"}
        assert not data.skipped
    cli("project", "show", "mailed/project")
    assert read_csv("mailed/project/clusters.csv")[0]["path"] == os.path.abspath(
        "mailed/audio/blue/dawn.wav"
    )


def test_a_namesake_beside_a_moved_project_is_not_taken_for_its_audio():
    make_project()
    write_season("next/audio", seed=100)
    shutil.move("study/project", "next")
    project = bioembed.open_project("next/project")
    assert {path.parents[2].name for path in project.recordings()} == {"study"}


@pytest.mark.parametrize("carry", [shutil.move, shutil.copy])
def test_renamed_audio_is_found_by_its_content(cli, carry):
    folder = make_project()
    bioembed.segment("study/audio", out="segments", gap_s=0.01, min_duration_s=0.02)
    Path("disk").mkdir()
    carry("study/audio/red/dawn.wav", "disk/dawn.wav")
    carry("study/audio/blue/dawn.wav", "disk/0001.WAV")
    assert ("2 recordings cannot" in cli("project", "show", folder).stdout) == (
        carry is shutil.move
    )
    for source in (folder, "segments"):
        assert bioembed.load_data(source, audio="disk").clips[0].path.name == "0001.WAV"
    cli("project", "relocate", folder, "--audio", "disk")
    assert [Path(row["path"]).name for row in read_csv(folder / "clusters.csv")[11:13]] == [
        *["0001.WAV", "dawn.wav"]
    ]


def test_audio_outranks_a_path_that_still_exists():
    shutil.copy(make_project() / "clusters.csv", "copy.csv")
    shutil.copytree("study/audio", "cleaned")
    assert {c.path.parts[0] for c in bioembed.load_data("copy.csv", audio="cleaned").clips} == {
        "cleaned"
    }


def test_a_learner_travels_inside_the_project(empty_cache):
    folder = make_project(embedder="drl", options={"steps": 1})
    shutil.rmtree(empty_cache)
    with bioembed.open_project(folder) as project:
        again = project.embed(clip.clip for clip in project.clips()[:4])
        assert np.allclose(again, project.vectors()[:4], atol=1e-4)
    assert not (empty_cache / "models").exists()


def test_an_embedder_that_has_changed_is_noticed_and_the_vectors_renewed():
    folder = make_project(embedder=spec_of(spectrum))
    query = "study/audio/red/dawn.wav#0-0.5"
    with pytest.raises(bioembed.InputError, match="embedder=spec"):
        bioembed.similar(folder, query)
    changed = spec_of(lambda waveforms: spectrum(waveforms)[:, ::-1])
    with bioembed.open_project(folder, embedder=changed) as project:
        project.rename("0", "A")
        with pytest.raises(bioembed.InputError, match="no longer gives"):
            project.similar(query)
        project.embed_again()
        assert project.similar(query)[0].similarity == pytest.approx(1)
        assert project.undo().kind == "rename"


def test_a_rerun_replaces_nobodys_work_and_never_reads_its_own_output(cli):
    folder = make_project()
    plain = ["cluster", "--no-report", "--data", "study/audio/songs.csv", "--out"]
    cli("cluster", "--no-report", "--data", folder, "--keep-labels", "--out", "kept")
    assert "--keep-labels" in cli(*plain, "kept", status=2).stderr
    cli("project", "rename", folder, "0", "A")
    before = contents(folder)
    assert "1 edit" in cli(*plain, folder, status=2).stderr
    for same in (folder, "study/audio"):
        assert "both the data" in cli("cluster", "--data", same, "--out", same, status=2).stderr
    assert contents(folder) == before
    watcher = bioembed.open_project(folder)
    cli("project", "undo", folder)
    with exports_of(folder).writing() as scratch:
        (scratch / "report.html").write_text("an earlier report")
    cli(*plain[:3], "study/audio/red/../songs.csv", "--column", "individual=", "--out", folder)
    assert not (folder / "report.html").exists()
    assert watcher.clips()[0].clip.individual is None


def test_a_file_that_is_open_elsewhere_is_named_and_nothing_is_half_replaced(cli, monkeypatch):
    """Windows' refusal is mocked."""
    folder, replace = make_project(), os.replace
    before = contents(folder)

    def refusing(source, target):
        if Path(source) == folder / "repertoire.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    rerun = ["cluster", "--data", "study/audio/songs.csv", "--per-individual", "--out", folder]
    rerun += ["--species", "generic"]
    assert "repertoire.csv: Access is denied" in cli(*rerun, status=1).stderr
    assert {**contents(folder), folder / "clusters.json": 0} == {
        **before,
        folder / "clusters.json": 0,
    }
    assert "edits are saved" in cli("project", "rename", folder, "0", "A").stderr
    monkeypatch.setattr(os, "replace", replace)
    cli("project", "export", folder)
    assert read_csv(folder / "clusters.csv")[0]["cluster"] == "A"


def test_what_killed_runs_left_is_swept_up(monkeypatch):
    for name in (".bioembed-scratch/new", ".0123456789ab.typical", ".0123456789ab.old.x", ".mine"):
        Path("study/project", name).mkdir(parents=True)
    monkeypatch.setattr(files, "_ABANDONED_S", -1)
    assert {path.name for path in make_project().glob(".*")} == {".0123456789ab.old.x", ".mine"}


def test_a_full_disk_fails_one_edit_and_loses_none():
    project = bioembed.open_project(make_project())
    project.rename("0", "A")
    before = state_of(project)
    project._store.database.execute("PRAGMA max_page_count = 1")  # SQLite's own full disk
    with pytest.raises(bioembed.BioembedError, match="disk is full"):
        project.set_note("A", "long " * 100_000)
    assert state_of(project) == state_of(bioembed.open_project(project.folder)) == before


def test_writers_at_once_lose_no_edit():
    folder = make_project()
    shared = bioembed.open_project(folder)

    def move_own(writer):
        project = shared if writer < 2 else bioembed.open_project(folder)
        for id_ in project.ids()[writer::4]:
            project.move([id_], f"writer {writer}")
        project.export()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(move_own, range(4)))
    assert sizes_of(shared) == {f"writer {writer}": 6 for writer in range(4)}
    assert len(shared.history()) == 24
    assert [row["cluster"] for row in read_csv(folder / "clusters.csv")] == [
        clip.type for clip in shared.clips()
    ]


def test_a_kill_loses_no_finished_edit():
    folder = make_project()
    script = (
        "import bioembed, sys\nproject = bioembed.open_project(sys.argv[1])\n"
        "for n in range(10**6):\n    project.move(project.ids(), f't{n}')\n    print(n, flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script, folder], stdout=subprocess.PIPE) as editor:
        while int(editor.stdout.readline()) < 30:
            pass
        editor.send_signal(signal.SIGKILL if hasattr(signal, "SIGKILL") else signal.SIGTERM)
        finished = max([30, *map(int, editor.stdout.read().split())])
    project = bioembed.open_project(folder)
    last = len(project.history()) - 1
    assert last >= finished
    assert sizes_of(project) == {f"t{last}": 24}


def test_a_damaged_or_newer_file_is_named(cli):
    folder = make_project()
    with closing(sqlite3.connect(folder / "project.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "Upgrade bioembed" in cli("project", "show", folder, status=2).stderr
    (folder / "project.sqlite").write_bytes(b"not a database" * 100)
    assert "is damaged" in cli("embed", "--data", folder, "--out", "e.npz", status=2).stderr


def test_a_closed_project_is_not_called_damaged(folder):
    project = bioembed.open_project(folder)
    project.close()
    project.close()
    with pytest.raises(bioembed.BioembedError, match=r"closed database.*Open the project anew"):
        project.types()


def test_relocate_counts_only_the_recordings_that_are_there(cli, folder):
    Path("study/audio/red/dawn.wav").unlink()
    said = cli("project", "relocate", folder, "--audio", "study", status=1).stdout
    assert "1 of the 2 recordings" in said
    assert "1 recording cannot be found" in said


@pytest.mark.parametrize("name", ["methods.txt", "types.csv", "report.html", "clusters.json"])
def test_a_file_of_the_users_stops_cluster(cli, name):
    Path("thesis").mkdir()
    Path("thesis", name).write_text("mine")
    said = cli("cluster", "--data", write_season("audio"), "--out", "thesis", status=2).stderr
    assert name in said
    assert contents("thesis") == {Path("thesis", name): b"mine"}


def test_a_file_of_the_users_stops_similar(cli, folder):
    Path("near.csv").write_text("mine")
    cli("similar", folder, "0", "--out", "near.csv", status=2)
    assert Path("near.csv").read_text() == "mine"
