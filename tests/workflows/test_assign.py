"""`assign`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import bioembed
from bioembed._util.arrays import unit_rows
from bioembed.catalogue.centres import Examples
from bioembed.catalogue.naming import name_clips
from bioembed.catalogue.own_fit import OwnFit
from bioembed.tables.clip_table import clip_table
from bioembed.vectors.whitening import Whitening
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
    return name_clips(
        examples, known, unit[:0], new, later, fit=OwnFit(), own_names_only=False, of_singers=False
    )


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


@pytest.mark.parametrize("embedder", ["blend", "lagcov"])
def test_a_project_of_nothing_but_one_type_tells_it_from_others(shared, embedder):
    clips = bioembed.load_data(shared / "data/canary/manifest.csv").clips
    wanted = pd.Series([clip.label for clip in clips]).mode()[0]
    own, others = ([c for c in clips if (c.label == wanted) == is_it] for is_it in (True, False))
    bioembed.cluster(own[:25], embedder, keep_labels=True, out="p", report=False)
    names = np.array(bioembed.assign("p", [*own[-15:], *others[::20]]).names)
    assert np.mean(names[:15] == wanted) > 0.7
    assert np.mean(names[15:] == "unknown") > 0.8


def test_bad_input_is_explained(cli, next_season):
    folder = make_project()
    soundfile.write("silent.wav", np.zeros(RATE), RATE)
    for arguments, message in [
        ([next_season, "--out", folder], "folder of its own"),
        ([next_season, "--out", "o", "--threshold", "1.5"], "between 0 and 1"),
        (["silent.wav", "--out", "o"], "No usable clip"),
    ]:
        assert message in cli("assign", folder, "--data", *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("ours", "theirs", "held_out", "untested"),
    [
        ("individual date", "", "individual", None),
        ("individual date", "same individual", "date", None),
        ("date", "", "date", None),
        ("", "", "clip", "recording"),
        ("", "other date", "clip", "recording"),
        ("one-individual date", "other individual", "date", "individual"),
        ("one-individual date", "", "date", None),
        ("pitch-date recording", "", "recording", "date"),
    ],
)
def test_the_widest_difference_is_tested_or_nothing_is_promised(
    cli, ours, theirs, held_out, untested
):
    """The catalogue has several values of a column, or one, or one for each pitch."""
    rows = []
    for number in range(18):
        pitch, occasion = number % 3, number // 3
        values = {"individual": f"bird {occasion % 2}", "recording": f"tape {occasion}"}
        values |= {"date": f"2024-05-0{occasion + 1}", "pitch-date": f"2024-05-0{pitch + 1}"}
        values["one-individual"] = "bird 0"
        path = write_song(Path(f"{number}.wav"), PITCHES[pitch], seed=number)
        own = {column.split("-")[-1]: values[column] for column in ours.split()}
        rows.append({"path": path, "label": f"type {pitch}", **own})
    bioembed.cluster(pd.DataFrame(rows), "lagcov", keep_labels=True, out="p", report=False)
    said = {
        "same individual": {"individual": "bird 0"},
        "other individual": {"individual": "bird 9"},
        "other date": {"date": "2025-05-01"},
    }.get(theirs, {})
    new = write_song(Path("new.wav"), PITCHES[0], seed=99)
    pd.DataFrame([{"path": new, **said}]).to_csv("new.csv", index=False)
    printed = cli("assign", "p", "--data", "new.csv", "--out", "o").stdout
    record = read_json("o/assigned.json")
    assert (record["held_out"], record["untested"]) == (held_out, untested)
    assert (record["expected"] is None) == ("%" not in printed) == bool(untested)
    assert read_csv("o/assigned.csv")[0]["type"] == "type 0"


def test_the_promise_holds_for_real_phrases_that_the_fit_has_not_heard(shared):
    clips = bioembed.load_data(shared / "data/canary/manifest.csv").clips[:300]
    known = {clip.label for clip in clips[:40]}
    catalogue = [clip for clip in clips[:180] if clip.label in known]
    bioembed.cluster(catalogue, "blend", keep_labels=True, out="p", report=False)
    found = bioembed.assign("p", [clip.path for clip in clips[180:]])
    pairs = [(clip.label, name) for clip, name in zip(clips[180:], found.names, strict=True)]
    right = np.mean([name == label for label, name in pairs if label in known])
    refused = np.mean([name == "unknown" for label, name in pairs if label not in known])
    promised = found.expected
    assert 0.6 < promised.right.low <= right <= promised.right.high
    assert promised.refused.low <= refused <= promised.refused.high
    assert (right > 0.85, refused > 0.7) == (True, True)
    few = bioembed.assign("p", [clip.path for clip in clips[180:184]]).expected
    assert few.right.low < promised.right.low - 0.1


def test_a_small_catalogue_is_not_flattered_by_its_own_whitening(shared):
    """Trials on the whitened vectors would promise twice what other birds' calls get."""
    clips = bioembed.load_data(shared / "data/zebra-finch/manifest.csv").clips
    train, val = ([c for c in clips if c.split == part] for part in ("train", "val"))
    by_type = [[c for c in train if c.label == label] for label in ("Ag", "DC", "Ne", "Te", "Tu")]
    catalogue = [clip for own in by_type for clip in own[:: len(own) // 8][:8]]
    later = [clip for clip in val if clip.label in {each.label for each in catalogue}][::3]
    bioembed.cluster(catalogue, "blend", keep_labels=True, out="p", report=False)
    found = bioembed.assign("p", [clip.path for clip in later])
    right = np.mean([name == clip.label for clip, name in zip(later, found.names, strict=True)])
    assert found.held_out == "individual"
    assert right > 0.35  # from 0.36 to 0.6, by which 40 clips the catalogue has
    assert found.expected.right.value < right + 0.15


@pytest.mark.parametrize("rows", [20, 200])
def test_a_whitening_is_undone(rows):
    unit = simulated(0, rows)[0]
    whitening = Whitening.fit(unit)
    undone, centred = OwnFit(whitening.whitening).undone(whitening(unit)), unit - whitening.mean
    np.testing.assert_allclose(
        undone @ undone.T, unit_rows(centred) @ unit_rows(centred).T, atol=0.05
    )
