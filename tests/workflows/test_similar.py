"""`similar`."""

from pathlib import Path

import pytest
from matplotlib.image import imread

import bioembed
from project_support import make_project
from support import read_csv, write_song


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("study"))


def test_any_file_finds_its_type_best_first(cli, folder):
    query = write_song(Path("take #2.wav"), 3000, seed=99, rate=22_050)
    cli("similar", folder, query, "--top", 10, "--out", "near.csv", "--sheet", "near.png")
    rows = read_csv("near.csv")
    assert list(rows[0])[:5] == ["path", "onset_s", "offset_s", "similarity", "type"]
    assert [row["type"] == "1" for row in rows] == [True] * 8 + [False] * 2
    scores = [float(row["similarity"]) for row in rows]
    assert scores == sorted(scores, reverse=True)
    assert imread("near.png").std() > 0.05
    assert len(bioembed.load_data("near.csv").clips) == 10


def test_an_interval_a_clip_and_a_type_are_queries(folder):
    project = bioembed.open_project(folder)
    clip = project.clips()[14]
    itself, *others = project.similar(f"{clip.clip.path}#1-1.5", 6)
    assert (itself.clip, itself.similarity) == (clip, pytest.approx(1))
    assert [each.clip for each in project.similar(clip.id, 5)] == [each.clip for each in others]
    assert {each.clip.id for each in project.similar("2", 8)} == set(project.ids("2"))
    assert "2" not in {each.clip.type for each in project.similar("2", 99, leave_out=["type"])}
    for query in (clip.id, f"{clip.clip.path}#1.1-1.4"):
        for own in ("recording", "individual"):
            found = project.similar(query, 99, leave_out=[own])
            assert [each.clip.clip.individual for each in found] == ["blue"] * 12


def test_other_microphones_count_as_the_same_recording_and_rejected_clips_are_left_out():
    clips = [
        bioembed.Clip(path=write_song(Path(f"{n}.wav"), 2000 + n % 2 * 900, n), event=f"e{n // 3}")
        for n in range(9)
    ]
    bioembed.cluster(clips, "lagcov", out="o", report=False)
    with bioembed.open_project("o") as project:
        ids = project.ids()
        project.reject(ids[-1:])
        found = project.similar(ids[0], leave_out=["recording"])
    assert {each.clip.id for each in found} == set(ids[3:-1])


def test_a_bad_query_is_explained(cli, folder):
    song = write_song(Path("song.wav"))
    for arguments, message in [
        (["nothing.wav"], "no audio file"),
        ([f"{song}#3-4"], "past the end"),
        ([f"{song}#0.4-0.1"], "offset after it"),
        ([song, "--leave-out", "individual"], "whose sound"),
        ([song, "--out", song], "ends in .csv"),
        ([song, "--out", folder / "clusters.csv"], "own table"),
    ]:
        assert message in cli("similar", folder, *arguments, status=2).stderr
