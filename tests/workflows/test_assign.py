"""`assign`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed._util.arrays import unit_rows
from bioembed.catalogue.centres import Examples
from bioembed.catalogue.naming import name_clips
from bioembed.tables.clip_table import clip_table
from project_support import PITCHES, make_project, sizes_of, state_of, write_season
from support import RATE, read_csv, read_json, rows_of, spec_of, spectrum, write_song


@pytest.fixture
def next_season():
    """The project's three types, and a fourth."""
    return write_season("next", (*PITCHES, 1300), songs=16, seed=100)


def test_known_types_get_their_names_and_new_ones_are_grouped(cli, next_season):
    folder = make_project()
    cli("project", "rename", folder, "0", "teacher")
    said = cli("assign", folder, "--data", next_season, "--out", "o").stdout
    rows = read_csv("o/assigned.csv")
    assert list(rows[0])[:5] == ["path", "onset_s", "offset_s", "type", "score"]
    assert [row["type"] for row in rows] == ["teacher", "1", "2", "unknown"] * 8
    assert [bool(row["candidate"]) for row in rows] == [False, False, False, True] * 8
    assert all((float(row["score"]) < 0.5) == (row["type"] == "unknown") for row in rows)
    assert all(row["runner_up"] not in ("", row["nearest"]) for row in rows)
    assert "each recording held out" in said
    assert "0% of the catalogue is confirmed" in said
    assert read_json("o/assigned.json")["expected"]["right"]["value"] == 1
    assert [c.label for c in bioembed.load_data("o/assigned.csv").clips[2:4]] == ["2", None]
    assert len(read_csv(folder / "clusters.csv")) == 24


def test_adding_twice_adds_nothing_and_only_new_clips_are_embedded(next_season):
    heard = []
    spec = spec_of(lambda waveforms: heard.extend(waveforms) or spectrum(waveforms))
    with bioembed.open_project(folder := make_project(embedder=spec), embedder=spec) as project:
        before = state_of(project)
        project.similar(write_song(Path("first.wav")))  # loading it checks three stored vectors
        heard.clear()
        found = bioembed.assign(project, next_season, add=True)
        assert (found.added, len(heard), project.ids()[24:]) == (32, 32, list(found.ids))
        assert sizes_of(project).items() >= {"0": 16, "1": 16, "2": 16}.items()
        assert "new 1" in sizes_of(project)
        project.delete(found.ids[:1])
        assert (bioembed.assign(project, next_season, add=True).added, len(heard)) == (0, 32)
        assert [project.undo().kind, project.undo().kind] == ["delete", "assign"]
        assert state_of(project) == before
        assert bioembed.assign(project, next_season, add=True).added == 32
    assert len(read_csv(folder / "clusters.csv")) == 56


def test_what_a_person_rejected_or_confirmed_is_heeded(next_season):
    with bioembed.open_project(make_project()) as project:
        project.reject(project.ids("2"))
        project.move(project.ids("0")[:1], "1")
        assert set(bioembed.assign(project, next_season).scores[2::4]) == {0}
        again = bioembed.assign(project, "study/audio/songs.csv")
    assert (again.names[:3], again.scores[0]) == (("1", "1", "unknown"), 1)


def test_a_singer_gets_only_its_own_types_where_they_were_sorted_apart():
    data = bioembed.load_data(write_season("audio", songs=18), species="generic")
    labelled = [replace(c, label=f"{c.individual} {c.extra['pitch']}") for c in data.clips]
    bioembed.cluster(
        labelled, "lagcov", per_individual=True, keep_labels=True, out="p", report=False
    )
    found = bioembed.assign("p", write_season("next", birds=("red", "green"), songs=3, seed=50))
    assert found.names == (*(f"red {pitch}" for pitch in PITCHES), *["unknown"] * 3)


def test_individuals_are_assigned_with_a_warning_of_what_confounds_them(cli, choir):
    rows = rows_of(choir)[:96]
    clips = [
        bioembed.Clip(path=Path(row["path"]), individual=row["individual"], site=row["site"])
        for row in rows
        if "A" in row["label"]
    ]
    bioembed.cluster(clips[::2], "lagcov", out="p", report=False)
    Path("bare").mkdir()
    for number, clip in enumerate(clips[1::2]):
        Path(f"bare/{number:02d}.wav").write_bytes(clip.path.read_bytes())
    said = cli("assign", "p", "--data", "bare", "--out", "o", "--by", "individual", "--add")
    assert "confounded with site: 4 of 4" in said.stderr
    truth = [clip.individual for clip in clips[1::2]]
    assert [row["type"] for row in read_csv("o/assigned.csv")] == truth
    assert [row["individual"] for row in read_csv("p/clusters.csv")[24:]] == truth


def simulated(seed, clips, types=30):
    """Types that differ in 16 dimensions, under a louder nuisance in 4 others."""
    rng = np.random.default_rng(seed)
    names = np.arange(clips) % types
    centres = np.random.default_rng(0).normal(size=(60, 16))
    vectors = np.hstack(
        [centres[names] + rng.normal(0, 0.5, (clips, 16)), rng.normal(0, 3, (clips, 4))]
    )
    return unit_rows(vectors.astype(np.float32)), names


def named(unit, names, confirmed, new):
    examples = Examples(unit=unit, names=names, confirmed=confirmed, count=30)
    known, later = (clip_table([bioembed.Clip(path=Path("x"))] * len(each)) for each in (unit, new))
    return name_clips(examples, known, unit[:0], new, later, own_names_only=False, threshold=0.5)


def test_the_promised_rates_are_kept_on_clips_like_the_catalogues():
    (unit, names), (new, truth) = simulated(1, 600), simulated(2, 1800, types=60)
    found = named(unit, names, np.ones(600, dtype=bool), new)
    right = ((found.best == truth) & (found.scores >= 0.5))[truth < 30].mean()
    assert 0.7 < right == pytest.approx(found.expected.right.value, abs=0.05)
    refused = (found.scores < 0.5)[truth >= 30].mean()
    assert 0.7 < refused == pytest.approx(found.expected.refused.value, abs=0.07)


def test_confirming_right_labels_improves_the_names():
    (unit, names), (new, truth) = simulated(1, 300), simulated(2, 900)
    sound = np.arange(300) < 150
    labels = np.where(sound, names, np.random.default_rng(0).integers(30, size=300))
    before, after = (
        (named(unit, labels, confirmed, new).best == truth).mean()
        for confirmed in (np.zeros(300, dtype=bool), sound)
    )
    assert after > before + 0.05


def test_one_type_still_refuses_what_is_unlike_it_and_promises_nothing(cli, next_season):
    with bioembed.open_project(folder := make_project()) as project:
        project.move(project.ids("1") + project.ids("2"), "noise")
    said = cli("assign", folder, "--data", next_season, "--out", "o").stdout
    assert "too few types" in said
    assert {row["pitch"] for row in read_csv("o/assigned.csv") if row["type"] == "0"} == {"2000"}


def test_bad_input_is_explained(cli, next_season):
    folder = make_project()
    soundfile.write("silent.wav", np.zeros(RATE), RATE)
    for arguments, message in [
        ([next_season, "--out", folder], "folder of its own"),
        ([next_season, "--out", "o", "--threshold", "1.5"], "between 0 and 1"),
        (["silent.wav", "--out", "o"], "No usable clip"),
    ]:
        assert message in cli("assign", folder, "--data", *arguments, status=2).stderr


def test_real_canary_phrases_are_named(shared):
    clips = bioembed.load_data(shared / "data/canary/manifest.csv").clips[:240]
    bioembed.cluster(clips[:160], "lagcov", keep_labels=True, out="p", report=False)
    found = bioembed.assign("p", [replace(clip, label=None) for clip in clips[160:]])
    known = {clip.label for clip in clips[:160]}
    pairs = zip(clips[160:], found.names, strict=True)
    assert np.mean([clip.label == name for clip, name in pairs if clip.label in known]) > 0.7
