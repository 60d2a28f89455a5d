"""`segment` with measured settings, notes, `--truth`, and its own folder as data."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed.workflows.segmenting import detector
from support import ONSETS, RATE, notes, read_csv, read_json, song, write_manifest


def spans(found):
    return np.array([(clip.onset_s, clip.offset_s) for clip in found.clips])


def assert_notes(found, slowing=1, within=0.004):
    np.testing.assert_allclose(
        spans(found) / slowing, [(onset, onset + 0.06) for onset in ONSETS], atol=within
    )


@pytest.mark.parametrize("rate", [RATE, 20 * RATE, RATE // 16])
def test_the_same_samples_give_the_same_notes_bouts_and_songs_at_any_speed(rate):
    soundfile.write("a.wav", notes(), rate)
    found = bioembed.segment("a.wav", unit="note")
    assert_notes(found, RATE / rate)
    assert [clip.extra["bout"] for clip in found.clips] == [*"111111222222333333"]
    songs = spans(bioembed.segment("a.wav")) * rate / RATE
    np.testing.assert_allclose(songs, [(at, at + 0.51) for at in ONSETS[::6]], atol=0.15)


def test_rumbles_far_below_the_sample_rate_are_found():
    rate, onsets = 8000, (20, 50, 62, 100)
    sound = np.random.default_rng(0).normal(0, 0.01, 120 * rate)
    for onset in onsets:
        sound[onset * rate :][: 4 * rate] += 0.2 * np.sin(
            2 * np.pi * 20 * np.arange(4 * rate) / rate
        )
    soundfile.write("a.wav", sound, rate)
    found = spans(bioembed.segment("a.wav", unit="note"))
    np.testing.assert_allclose(found, [(onset, onset + 4) for onset in onsets], atol=0.6)


def test_notes_that_echoes_run_together_are_cut_apart():
    dry, time = notes(noise=0), np.arange(RATE // 4) / RATE
    room = np.random.default_rng(1).normal(0, 0.012, len(time)) * 10 ** (-time / 0.15)
    wet = dry + np.convolve(dry, room)[: len(dry)] + notes(onsets=(), noise=0.001)
    soundfile.write("a.wav", wet, RATE)
    onsets = spans(bioembed.segment("a.wav", unit="note"))[:, 0]
    assert sum(np.abs(onsets - onset).min() < 0.015 for onset in ONSETS) == len(ONSETS)


@pytest.mark.parametrize("filler", [0, np.nan, 0.01])
@pytest.mark.parametrize("unit", ["song", "note"])
def test_digital_silence_is_no_noise_floor(unit, filler):
    gap = np.full(14 * RATE, filler)
    soundfile.write("a.wav", np.concatenate([gap, notes() + 0.01, gap]), RATE, "FLOAT")
    onsets = spans(bioembed.segment("a.wav", unit=unit))[:, 0] - 14
    np.testing.assert_allclose(onsets, ONSETS[:: 6 if unit == "song" else 1], atol=0.15)


def test_pure_tones_amid_digital_silence_and_nothing_in_noise():
    soundfile.write("tones.wav", notes(noise=0), RATE)
    assert_notes(bioembed.segment("tones.wav", unit="note"), within=0.008)
    soundfile.write("noise.wav", notes(60, onsets=()), RATE)
    assert not bioembed.segment("noise.wav", unit="note").clips


def test_real_noise_beside_digital_silence_is_no_song(shared):
    data = bioembed.load_data(shared / "cases/silence-gap/pad.flac", species="great-tit")
    expected = [(start, start + 2) for start in (23.2, 33.2, 43.2)]
    np.testing.assert_allclose(spans(bioembed.segment(data)), expected, atol=0.3)


def test_what_is_printed_can_be_given_back(cli):
    soundfile.write("a.wav", notes(), RATE)
    shown = cli("segment", "--data", "a.wav", "--unit", "note", "--species", "auto", "--out", "o")
    assert "Found 18 notes" in shown.stdout
    flags = shown.stdout.split("Measured from the recordings: ")[1].splitlines()[0].split()
    again = cli("segment", "--data", "a.wav", "--unit", "note", *flags, "--out", "p")
    assert "Measured" not in again.stdout
    assert read_csv("o/manifest.csv") == read_csv("p/manifest.csv")
    assert Path("o/segments.png").read_bytes().startswith(b"\x89PNG")


def test_bouts_are_numbered_through_a_recording_and_short_ones_can_be_dropped():
    soundfile.write("a.wav", notes(onsets=[*ONSETS, 7]), RATE)
    halves = [bioembed.Clip(path=Path("a.wav"), onset_s=at, offset_s=at + 6) for at in (0, 6)]
    found = bioembed.segment(halves, unit="note")
    assert [clip.extra["bout"] for clip in found.clips] == [*"1111112222223444444"]
    assert_notes(bioembed.segment("a.wav", unit="note", min_bout_s=0.3))


def test_a_profile_describes_its_own_unit_and_the_other():
    soundfile.write("a.wav", notes(), RATE)
    finch = bioembed.load_data("a.wav", species="bengalese-finch")
    assert_notes(bioembed.segment(finch))
    assert len(bioembed.segment(finch, unit="song").clips) == 3
    slow = bioembed.load_data("a.wav", species=bioembed.Species(name="x", song_gap_s=3))
    assert {clip.extra["bout"] for clip in bioembed.segment(slow, unit="note").clips} == {"1", "2"}


def test_a_run_is_scored_against_the_users_boxes(cli, tmp_path):
    Path("birds").mkdir()
    soundfile.write("birds/a.wav", notes(), RATE)
    soundfile.write("birds/unmarked.wav", notes(seed=1), RATE)
    onsets = [*(onset + 0.01 for onset in ONSETS[:15]), 7]
    rows = [{"path": "a.wav", "onset_s": at, "offset_s": at + 0.06} for at in onsets]
    # The table lies among the recordings, where it would be read as the intervals to search.
    table = write_manifest(tmp_path / "birds/manifest.csv", rows)
    shown = cli("segment", "--data", "birds", "--unit", "note", "--truth", table, "--out", "o")
    assert "Found 36 notes in 2 recordings" in shown.stdout
    assert "recall 0.938 (15 of 16), precision 0.833 (15 of 18)" in shown.stdout
    assert read_json("o/segments.json")["agreement"]["onset_error_s"] == pytest.approx(0.01, 0.3)
    outcomes = [row["outcome"] for row in read_csv("o/segments-scored.csv")]
    assert outcomes == ["found"] * 12 + ["missed"] + ["found"] * 3 + ["extra"] * 3
    assert "--format folder" in cli("segment", "--data", "birds", "--out", "o").stderr
    assert not Path("o/segments-scored.csv").exists()

    def refusal(truth):
        arguments = "--data", "birds/unmarked.wav", "--out", "p", "--truth", truth
        return cli("segment", *arguments, status=2).stderr

    assert "None of the boxes" in refusal(table)
    assert "marks no times" in refusal("birds/a.wav")
    assert "does not exist" in refusal("gone.csv")


def test_its_own_output_is_never_its_input(cli):
    Path("birds").mkdir()
    soundfile.write("birds/a.wav", notes(), RATE)
    assert "3 songs in 1 recording" in cli("segment", "--data", "birds", "--out", "birds").stdout
    soundfile.write("birds/b.wav", notes(seed=1), RATE)
    for out in ("birds", "birds/songs", "songs"):
        assert "6 songs in 2 recordings" in cli("segment", "--data", "birds", "--out", out).stdout
    for own in ("songs", "songs/manifest.csv", "songs/raven"):
        assert "its own songs" in cli("segment", "--data", own, "--out", "songs", status=2).stderr
    with pytest.raises(bioembed.InputError, match="its own songs"):
        bioembed.segment(bioembed.load_data("birds"), out="birds")


def test_a_killed_run_resumes_where_it_stopped(empty_cache, monkeypatch):
    Path("birds").mkdir()
    for seed in range(3):
        soundfile.write(f"birds/{seed}.wav", notes(seed=seed), RATE)
    searched, loud_notes = [], detector.loud_notes

    def killed_once(audio, *others):
        searched.append(audio.path.stem)
        if searched == ["0", "1", "2"]:
            raise KeyboardInterrupt
        return loud_notes(audio, *others)

    monkeypatch.setattr(detector, "loud_notes", killed_once)
    with pytest.raises(KeyboardInterrupt):
        bioembed.segment("birds", jobs=1)
    resumed = bioembed.segment("birds", jobs=1)
    assert searched == ["0", "1", "2", "2"]
    shutil.rmtree(empty_cache)
    assert bioembed.segment("birds").clips == resumed.clips
    assert not bioembed.segment("birds", threshold_db=90).clips


def test_settings_that_would_do_nothing_are_refused(cli):
    soundfile.write("a.wav", song(3000), RATE)
    for flags, remedy in (
        (["--embedder", "lagcov"], "are for --like"),
        (["--bout-gap", "1"], "Add --unit note"),
        (["--like", "a.wav", "--gap", "1"], "Drop --gap"),
        (["--like", "a.wav", "--min-score", "50"], "from 0 to 1"),
        (["--min-duration", "2", "--max-duration", "1"], "--max-duration above"),
    ):
        assert remedy in cli("segment", "--data", "a.wav", "--out", "o", *flags, status=2).stderr


def test_real_syllables_are_found_with_no_species(shared):
    folder = shared / "data/bengalese-finch"
    found = bioembed.segment(folder / "bl26lb16", unit="note", truth=folder / "manifest.csv")
    assert found.agreement.true == 824
    assert min(found.agreement.recall, found.agreement.precision) >= 0.9


@pytest.mark.parametrize(
    ("case", "count"), [("notes-fused-by-echo", 10), ("short-notes-dropped", 15)]
)
def test_notes_in_an_echo_and_short_notes_beside_long_ones(shared, case, count):
    (path,) = (shared / "cases" / case).glob("*.flac")
    found = spans(bioembed.segment(path, unit="note"))
    assert len(found) == count
    onsets = [0.4, 0.6, 0.8, 1, 1.2, 2.4] if count == 10 else [0.3, 0.382]
    assert all(np.abs(found[:, 0] - onset).min() < 0.03 for onset in onsets)


def test_a_real_mouses_calls_are_found_among_cage_noise(shared):
    folder = shared / "data/mouse-recordings"
    design = sorted((folder / "audio").iterdir())[::2]
    found = bioembed.segment(design, unit="note", truth=folder / "manifest.csv").agreement
    assert min(found.recall, found.precision) >= 0.78


def test_calls_of_a_few_milliseconds_are_boxed_tightly():
    rate, rng = 384_000, np.random.default_rng(0)
    sound, along = rng.normal(0, 0.003, rate), np.linspace(0, 1, rate // 500)
    call = np.sin(2 * np.pi * np.cumsum(45_000 + 40_000 * np.exp(-4 * along)) / rate)
    onsets = np.arange(0.05, 0.95, 0.08)
    for onset in onsets:
        sound[round(onset * rate) :][: len(call)] += 0.2 * call * np.hanning(len(call)) ** 0.3
    soundfile.write("bat.wav", sound, rate)
    found = spans(bioembed.segment("bat.wav", unit="note"))
    np.testing.assert_allclose(found, np.c_[onsets, onsets + 0.002], atol=0.0005)


def test_the_notes_of_songs_keep_their_parents():
    soundfile.write("a.wav", notes(), RATE)
    songs = bioembed.segment("a.wav", out="songs")
    ids = bioembed.measure("songs", "m", only="acoustics").table("acoustics")["clip_id"]
    parents = bioembed.segment(songs.to_frame(), unit="note").to_frame()["parent"]
    assert parents.tolist() == ids.repeat(6).tolist()


def test_a_note_across_two_stretches_is_found_once():
    onsets = np.arange(0.5, 19, 0.11)
    soundfile.write("a.wav", notes(20, onsets), RATE)
    np.testing.assert_allclose(
        spans(bioembed.segment("a.wav", unit="note"))[:, 0], onsets, atol=0.005
    )


@pytest.mark.parametrize("unit", ["note", "song"])
def test_a_rare_singer_whom_the_first_sample_misses_is_found(unit):
    """The first sample takes the middle one of every three stretches, and the notes lie before."""
    stretch_s = 256 * 1024 / RATE
    sound = np.random.default_rng(0).normal(0, 0.003, round(96 * stretch_s * RATE))
    sound[: 12 * RATE] = notes()
    # A change of the background's hum stands out at the lowest frequencies instead.
    sound[: 12 * RATE] += 0.05 * np.sin(2 * np.pi * 60 * np.arange(12 * RATE) / RATE)
    soundfile.write("a.wav", sound, RATE)
    found = bioembed.segment("a.wav", unit=unit, min_score=0.5)
    assert found.settings["band_hz"][1] > 4500
    onsets = ONSETS[:: 1 if unit == "note" else 6]
    np.testing.assert_allclose(spans(found)[:, 0], onsets, atol=0.04)
