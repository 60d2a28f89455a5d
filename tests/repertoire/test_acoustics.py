"""Acoustic measures depend on a clip's sound and its box, and on nothing else."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import bioembed
from bioembed.repertoire.acoustics import MEASURES, chosen_species, measure_clip
from bioembed.tables.boxes import boxed_audio
from bioembed.workflows import measure
from support import read_json


@pytest.fixture(autouse=True)
def tables_only(monkeypatch):
    monkeypatch.setattr(measure, "drawings", lambda *_: ())


def measured(name, data, **reading):
    """Through a project, whose species is measured from its clips unless one is named."""
    data = bioembed.load_data(data, **reading)
    bioembed.cluster(data, "mel-stats", keep_labels=True, out=f"{name}-types", report=False)
    bioembed.measure(f"{name}-types", name)
    return pd.read_csv(f"{name}/acoustics.csv")


def alone(waveform, rate, **cells):
    soundfile.write("a.wav", waveform, rate, "FLOAT")
    table = bioembed.load_data([bioembed.Clip(path=Path("a.wav"), extra=cells)]).table
    return measure_clip(*boxed_audio(table), None)


def call(hertz, seconds, rate):
    """A tone that swells and fades, in faint noise."""
    count = round(seconds * rate)
    tone = np.sin(2 * np.pi * hertz * np.arange(count) / rate) * np.hanning(count) ** 2
    return 0.1 * tone + np.random.default_rng(0).normal(0, 0.001, count)


@pytest.mark.parametrize("species", [None, "zebra-finch"])
def test_neither_the_sample_rate_nor_the_other_clips_move_a_real_calls_measures(shared, species):
    folder = shared / "data/zebra-finch"
    calls = (
        pd.read_csv(folder / "manifest.csv").query("split == 'train'").sample(24, random_state=0)
    )
    for number, path in enumerate(calls["path"]):
        sound, rate = soundfile.read(folder / path)
        soundfile.write(f"{number}.wav", soxr.resample(sound, rate, 48_000), 48_000, "FLOAT")
    paths = [folder / path for path in calls["path"]]
    first = measured("a", calls.assign(path=paths), species=species)
    half = calls.assign(path=[f"{number}.wav" for number in range(24)])[:12]
    second = measured("b", half, species=species)
    np.testing.assert_allclose(second[[*MEASURES]], first[[*MEASURES]][:12], rtol=0.01)


@pytest.mark.parametrize(
    ("hertz", "seconds", "rate"),
    [(20, 4, 1000), (500, 0.5, 8000), (4000, 0.02, 44_100), (60_000, 0.003, 250_000)],
)
def test_any_animal_is_resolved_with_no_species(hertz, seconds, rate):
    found = alone(call(hertz, seconds, rate), rate)
    assert found.peak_freq_hz == pytest.approx(hertz, rel=0.15 if hertz < 1000 else 0.02)
    assert 0.2 * seconds < found.duration_90_s < 0.6 * seconds


def test_a_gust_of_wind_is_not_the_call_unless_it_is_boxed():
    sound = call(4000, 1, 32_000) + 3 * call(120, 1, 32_000)
    assert alone(sound, 32_000).peak_freq_hz == pytest.approx(4000, abs=50)
    assert alone(sound, 32_000, low_hz="50", high_hz="300").peak_freq_hz == pytest.approx(
        120, abs=6
    )
    assert 3950 <= alone(sound, 32_000, low_hz="3950", high_hz="4020").peak_freq_hz <= 4020


def test_a_measured_species_counts_once_it_is_given_back_as_a_file():
    Path("species.toml").write_text('name = "auto"\nsample_rate = 16000\nfmin_hz = 3000\n')
    soundfile.write("a.wav", call(4000, 1, 16_000), 16_000)
    given = bioembed.load_data("a.wav", species="species.toml").species
    assert chosen_species(asdict(given)) == given
    assert chosen_species(asdict(bioembed.load_data("a.wav", species="auto").species)) is None
    assert chosen_species(asdict(bioembed.Species(name="mine").adapted_to(16_000))) is None


@pytest.mark.parametrize(
    ("case", "table", "reading"),
    [
        ("measure-ignores-box", "selections.csv", {}),
        ("deepsqueak-xlsx", "rat1_Stats.xlsx", {"audio": "rat1.flac"}),
    ],
)
def test_a_clip_is_measured_in_its_box_whatever_drew_it(shared, case, table, reading):
    folder = shared / "cases" / case
    right = read_json(folder / "expected.json")
    found = measured("m", folder / table, **{name: folder / n for name, n in reading.items()})
    peaks = dict(zip(right.get("labels", "ABABAB"), right["peak_hz"], strict=True))
    expected = found["type"].map(peaks)
    np.testing.assert_allclose(found["peak_freq_hz"], expected, atol=right["within_hz"])
