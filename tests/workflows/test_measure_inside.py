"""`measure` inside songs: notes, contours, rhythm and stereotypy, with or without a project."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import bioembed
import pitch_accuracy
from bioembed.workflows.measuring import study, subjects
from support import RATE, read_csv


def whistle(start_hz, end_hz, seconds):
    pitch = np.linspace(start_hz, end_hz, round(seconds * RATE))
    edges = np.minimum(np.arange(len(pitch)), np.arange(len(pitch))[::-1]) / (0.003 * RATE)
    return 0.3 * np.sin(2 * np.pi * np.cumsum(pitch) / RATE) * edges.clip(0, 1)


def teacher(repeats=4, pitch=1.0, seed=0):
    """Two notes, 0.1 and 0.2 s apart, in a phrase of 0.3 s."""
    sound = np.random.default_rng(seed).normal(0, 0.004, round((0.3 * repeats + 0.2) * RATE))
    for onset in 0.1 + 0.3 * np.arange(repeats):
        for late, note in ((0, (5000, 4000, 0.06)), (0.1, (3000, 3000, 0.12))):
            one = whistle(pitch * note[0], pitch * note[1], note[2])
            sound[round((onset + late) * RATE) :][: len(one)] += one
    return sound


@pytest.mark.parametrize("name", pitch_accuracy.KINDS)
def test_the_pitch_is_right_at_10_db_from_infrasound_to_ultrasound(name):
    kind = pitch_accuracy.KINDS[name]
    sound, truth = pitch_accuracy.simulated_notes(kind, 10, np.random.default_rng(5), notes=6)
    soundfile.write("a.wav", sound, kind.rate)
    made = bioembed.measure(["a.wav"], "m", only="contours,song_notes")
    contour = made.table("contours")
    true = truth[(contour["time_s"] * kind.rate).astype(int)]
    assert np.mean(pitch_accuracy.cents(contour["pitch_hz"], true)[true > 0] <= 50) >= 0.93
    assert contour["pitch_hz"][np.isnan(true)].isna().mean() >= 0.93
    assert len(made.table("song_notes")) == 6


def test_a_songs_notes_and_rhythm_are_measured_in_its_recordings_time():
    soundfile.write(
        "a.wav", np.r_[np.random.default_rng(1).normal(0, 0.004, RATE), teacher()], RATE
    )
    clips = pd.DataFrame({"path": ["a.wav"], "onset_s": 1, "offset_s": 2.4, "perch": "oak"})
    made = bioembed.measure(clips, "m", only=["Song_Notes.csv", "songs"])
    notes, song = made.table("song_notes"), made.table("songs").iloc[0]
    onsets = 1.1 + 0.3 * np.repeat(range(4), 2) + [0, 0.1] * 4
    np.testing.assert_allclose(notes["onset_s"], onsets, atol=0.005)
    np.testing.assert_allclose(notes["gap_s"], [np.nan, *[0.04, 0.08] * 3, 0.04], atol=0.008)
    np.testing.assert_allclose(notes["interval_ratio"][:2], [1 / 3, 2 / 3], atol=0.02)
    first = notes.iloc[0][[f"pitch_{end}_hz" for end in ("start", "end", "median")]]
    np.testing.assert_allclose(first.astype(float), [5000, 4000, 4500], rtol=0.025)
    assert notes["pitch_slope_hz_per_s"][0] == pytest.approx(-1000 / 0.06, rel=0.08)
    assert (notes["note"].tolist(), set(notes["perch"])) == ([*range(1, 9)], {"oak"})
    assert song[["notes", "phrase_notes", "phrase_repeats"]].tolist() == [8, 2, 4]
    rhythm = song[["tempo_hz", "trill_rate_hz", "trill_bandwidth_hz", "npvi"]].astype(float)
    np.testing.assert_allclose(rhythm, [7, 1 / 0.3, 2000, 200 / 3], rtol=0.07)


def test_noise_has_no_pitch_and_a_tone_that_fills_its_clip_is_one_note():
    rng = np.random.default_rng(0)
    soundfile.write("noise.wav", rng.normal(0, 0.1, RATE), RATE)
    soundfile.write("tone.wav", whistle(2000, 2000, 1) + rng.normal(0, 0.02, RATE), RATE)
    hiss = rng.normal(0, 0.002, RATE) * np.where(abs(np.arange(RATE) - 8000) < 1000, 50, 1)
    soundfile.write("hiss.wav", hiss, RATE)
    made = bioembed.measure(["noise.wav", "hiss.wav", "tone.wav"], "m", only="contours song_notes")
    voiced = made.table("contours").groupby("clip_id", sort=False)["pitch_hz"]
    assert (voiced.count() / voiced.size()).tolist() == pytest.approx([0, 0, 1], abs=0.06)
    tone = made.table("song_notes").query("path.str.endswith('tone.wav')")
    assert tone["pitch_median_hz"].tolist() == pytest.approx([2000], abs=5)


def test_notes_as_clips_spell_their_songs_and_are_called_notes():
    sound = np.concatenate([teacher(3), np.zeros(RATE), teacher(4)])
    soundfile.write("a.wav", sound + np.random.default_rng(2).normal(0, 0.001, len(sound)), RATE)
    notes = bioembed.segment("a.wav", unit="note").to_frame().assign(label=[*"ab" * 6, "a", None])
    made = bioembed.measure(notes, "m", unit="note", only="songs,sequences,usage")
    songs = made.table("songs")
    assert songs["sequence"].tolist() == ["a > b > a > b > a > b", "a > b > a > b > a > b > a > ?"]
    assert songs[["notes", "phrase_repeats"]].to_numpy().tolist() == [[6, 3], [8, 3]]
    assert "1 note of no type" in " ".join(made.notes)
    assert made.tables[1].title == "The notes of each bout, in order"


def test_a_sloppy_singer_is_less_stereotyped_by_every_measure():
    rng, rows = np.random.default_rng(0), []
    for bird, spread in (("steady", 0.002), ("sloppy", 0.08)):
        for number in range(8):
            path = f"{bird}{number}.wav"
            soundfile.write(path, teacher(2, rng.lognormal(0, spread), len(rows)), RATE)
            rows.append({"path": path, "individual": bird, "label": "A"})
    bioembed.cluster(
        pd.DataFrame(rows), "mel-stats", fit="none", keep_labels=True, out="p", report=False
    )
    made = bioembed.measure("p", "m", only="stereotypy,plates")
    sloppy, steady = (row for _, row in made.table("stereotypy").iterrows())
    assert sloppy["stereotypy_low"] < sloppy["stereotypy"] < steady["stereotypy_low"]
    assert steady["dtw_cents"] < 25 < 60 < sloppy["dtw_cents"]
    assert sloppy["cross_correlation"] < 0.85 < steady["cross_correlation"] <= 1
    assert [figure.png.stem for figure in made.figures] == ["stereotypy", "alignment", "plate-01"]
    assert 'id="contour-' in Path("m/plate-01.svg").read_text("utf-8")


def test_only_computes_no_other_table_and_keeps_an_earlier_runs(cli, monkeypatch):
    for number in range(2):
        soundfile.write(f"{number}.wav", teacher(2, seed=number), RATE)
    for module, name in (
        (study, "look_inside"),
        (subjects, "embed_dataset"),
        (study, "sequences_of"),
    ):
        monkeypatch.setattr(module, name, None)
    cli("measure", ".", "--out", "m", "--only", "acoustics")
    assert [path.name for path in Path("m").glob("*.csv")] == ["acoustics.csv"]
    monkeypatch.setattr(study, "measure_clip", None)
    monkeypatch.setattr(study, "sequences_of", bioembed.repertoire.sequences.sequences_of)
    cli("measure", ".", "--out", "m", "--only", "bouts")
    assert len(read_csv("m/acoustics.csv")) == 2
    for names, cause in (("contour", "contours"), ("usage", "needs types"), ("groups", "--by")):
        assert cause in cli("measure", "0.wav", "--out", "n", "--only", names, status=2).stderr


def test_a_few_labelled_clips_and_some_odd_ones_get_what_they_can(monkeypatch):
    monkeypatch.setattr("bioembed.workflows.measure.drawings", lambda *_: ())
    sounds = teacher(2), teacher(3), whistle(3000, 3000, 0.01)
    for number, sound in enumerate(sounds):
        soundfile.write(f"{number}.wav", sound, RATE)
    made = bioembed.measure(pd.DataFrame({"path": ["0.wav", "1.wav", "2.wav"], "label": "A"}), "m")
    assert made.table("songs")["notes"].tolist() == [4, 6, 1]
    assert made.table("usage")["songs"].tolist() == [3]


def test_real_syllables_are_found_inside_a_finchs_songs(shared):
    folder = shared / "data/bengalese-finch"
    marked = pd.read_csv(folder / "manifest.csv").query("individual == 'bl26lb16'")
    marked = marked[marked["path"] == marked["path"].iloc[0]]
    songs = marked.groupby((marked["onset_s"] - marked["offset_s"].shift() > 0.3).cumsum())
    clips = songs.agg(
        path=("path", "first"), onset_s=("onset_s", "min"), offset_s=("offset_s", "max")
    )
    clips = clips.assign(path=folder / clips["path"], onset_s=clips["onset_s"] - 0.03)
    found = bioembed.measure(clips, "m", only="song_notes").table("song_notes")["onset_s"]
    apart = np.abs(found.to_numpy()[:, None] - marked["onset_s"].to_numpy())
    assert min(np.mean(apart.min(axis=each) < 0.012) for each in (0, 1)) >= 0.88
