"""`segment --like`, on a made-up chorus and on real field recordings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import bioembed
import segment_recordings
from bioembed import Clip
from chorus import CALLS, SECONDS, boxes, call, write_chorus
from support import RATE, read_csv, write_manifest


def assert_calls(onsets, kind):
    np.testing.assert_allclose(onsets, CALLS[kind][1], atol=0.08)


def search(like, data="a.wav", **arguments):
    return bioembed.segment(data, like=like, embedder="spectrogram", **arguments).clips


def test_two_animals_at_once_are_two_boxes_with_their_bands_and_labels(cli, tmp_path):
    write_chorus("a.wav"), write_chorus("other.wav", 1)
    table = write_manifest(tmp_path / "examples.csv", boxes("rising") + boxes("high"))
    shown = cli("segment", "--data", "a.wav", "--like", table, "--out", "o")
    assert "sounds like 6 examples" in shown.stdout
    rows = read_csv("o/manifest.csv")
    for kind in ("rising", "high"):
        own = [row for row in rows if row["label"] == kind]
        assert_calls([float(row["onset_s"]) for row in own], kind)
        bands = [(float(row["low_hz"]), float(row["high_hz"])) for row in own]
        np.testing.assert_allclose(bands, [CALLS[kind][0]] * len(own), atol=300)
    assert all(0.5 <= float(row["score"]) <= 1 for row in rows)
    assert len(bioembed.embed("o", "mel-stats").ids) == len(rows)


def test_a_folder_of_clips_at_another_rate_will_do():
    write_chorus("a.wav")
    Path("examples/wren").mkdir(parents=True)
    rng = np.random.default_rng(2)
    for number in range(2):
        padded = np.pad(call("falling", rng), RATE // 4) * 0.3
        noisy = np.repeat(padded, 2) + rng.normal(0, 0.01, 2 * len(padded))
        soundfile.write(f"examples/wren/{number}.wav", noisy, 2 * RATE)
    found = search("examples", unit="note")
    assert_calls([clip.onset_s for clip in found], "falling")
    assert {(clip.label, clip.extra["bout"]) for clip in found} == {("wren", "1")}


@pytest.mark.parametrize("rate", [RATE // 16, 16 * RATE])
def test_one_box_will_do_at_any_speed(tmp_path, rate):
    write_chorus("a.wav", rate=rate), write_chorus("other.wav", 1, rate)
    table = write_manifest(tmp_path / "one.csv", boxes("rising", 1, slowing=RATE / rate))
    assert_calls([clip.onset_s * rate / RATE for clip in search(table)], "rising")


def test_what_a_reviewer_rejects_is_left(tmp_path):
    write_chorus("a.wav"), write_chorus("other.wav", 1)
    # One falling call has slipped in among the examples, and brings the others with it.
    rows = boxes("rising", 5) + boxes("falling", 8, label="rising")
    table = write_manifest(tmp_path / "all.csv", rows)
    types = bioembed.cluster(table, "mel-stats", keep_labels=True, out="project", report=False)
    with bioembed.open_project("project") as project:
        project.delete(types.ids[6:])
        assert len(search("project")) > len(CALLS["rising"][1])
        project.undo()
        project.reject(types.ids[6:])
    assert_calls([clip.onset_s for clip in search("project")], "rising")


def test_nothing_is_found_where_the_animal_is_silent(tmp_path, caplog):
    write_chorus("other.wav", 1)
    soundfile.write("a.wav", np.random.default_rng(0).normal(0, 0.01, 20 * RATE), RATE)
    assert not search(write_manifest(tmp_path / "examples.csv", boxes("high")))
    assert "lower --min-score" in caplog.text


def test_examples_that_cannot_serve_are_refused(tmp_path):
    write_chorus("a.wav"), write_chorus("other.wav", 1), write_chorus("low.wav", rate=2000)
    with pytest.raises(bioembed.InputError, match="at least twice"):
        search(write_manifest(tmp_path / "high.csv", boxes("high")), "low.wav")
    with pytest.raises(bioembed.InputError, match="is rejected"):
        search(write_manifest(tmp_path / "bad.csv", boxes("high", label="Rejected")))
    soundfile.write("long.wav", np.random.default_rng(0).normal(0, 0.1, 130 * RATE), RATE)
    with pytest.raises(bioembed.InputError, match="too long for an example"):
        search("long.wav")


def test_a_real_bellbird_is_found_among_other_birds(shared):
    """Both sets of recordings are from the half that shaped the method."""
    shown, _, marked = segment_recordings.halves(shared / "data", "bellbird")
    examples = [clip for clip in marked if clip.path == shown[0]]
    found = bioembed.segment([Clip(path=path) for path in shown[:3]], like=examples, truth=marked)
    assert found.agreement.true == 19  # the examples themselves are no test
    assert found.agreement.recall >= 0.7
    assert found.agreement.precision >= 0.5


def test_the_users_score_and_band_stay_beside_those_of_the_search():
    write_chorus("a.wav"), write_chorus("other.wav", 1)
    own = {"score": "excellent", "Low Freq (Hz)": 100, "High Freq (Hz)": 7000}
    data, examples = pd.DataFrame([{"path": "a.wav", **own}]), pd.DataFrame(boxes("high"))
    found = bioembed.segment(data, like=examples, embedder="mel-stats", out="o").to_frame()
    assert_calls(found["onset_s"], "high")
    assert found["score"].between(0.5, 1).all()
    for table in (found, pd.read_csv("o/manifest.csv")):
        assert table[[f"given_{name}" for name in own]].iloc[0].tolist() == [*own.values()]
    assert (bioembed.load_data("o").table["low_hz"] > 4000).all()


@pytest.mark.parametrize("boxed", [True, False])
def test_the_faint_edges_of_a_clean_tone_are_no_call(tmp_path, boxed):
    rng, time = np.random.default_rng(0), np.arange(2 * RATE) / RATE
    sound = rng.normal(0, 1e-4, 12 * RATE)
    for onset, hertz in ((1, 3600), (7, 900)):
        sound[onset * RATE :][: len(time)] += 0.5 * np.sin(2 * np.pi * hertz * time)
    for onset in (4, 5, 10):
        sound[onset * RATE :][: round(SECONDS * RATE)] += 0.1 * call("rising", rng)
    soundfile.write("a.wav", sound, RATE)
    examples = pd.DataFrame(boxes("rising", 5, write_chorus("other.wav", 1)))
    if not boxed:
        soundfile.write("examples.wav", np.pad(0.1 * call("rising", rng), 2000), RATE)
        examples = ["examples.wav"]
    found = bioembed.segment("a.wav", like=examples, embedder="mel-stats")
    np.testing.assert_allclose([clip.onset_s for clip in found.clips], (4, 5, 10), atol=0.08)


def test_five_boxes_with_no_frequencies_find_a_real_mouses_calls(shared):
    folder = shared / "data/mouse-recordings"
    marked = [clip for clip in bioembed.load_data(folder).clips if clip.path.stem == "rec_3"]
    found = bioembed.segment([marked[0].path], like=marked[:5], truth=marked, embedder="mel-stats")
    assert min(found.agreement.recall, found.agreement.precision) >= 0.8
