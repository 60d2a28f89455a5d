"""`--species auto` brings an animal into the band of the models that have a fixed rate."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from support import RATE, song
from zoo_support import write_vqapc


def write_calls(folder, rate, seconds=1.0, wind=0.0):
    """Whistles near 3 kHz if the rate is `RATE`, and the same samples at any other."""
    Path(folder).mkdir()
    for number in range(6):
        sound = song(2600 + 60 * number, number, seconds=seconds)
        time = np.arange(len(sound)) / RATE
        gust = wind * np.sin(2 * np.pi * 120 * time) * np.sin(np.pi * time / seconds) ** 8
        soundfile.write(f"{folder}/{number}.wav", sound + gust, rate, "FLOAT")
    return bioembed.load_data(folder, species="auto")


@pytest.mark.parametrize(
    ("speed", "expansion"),
    [(1, 1), (1 / 8, 1), (1.5, 1), (2.2, 2), (16, 16), (1 / 16, 1 / 4), (1 / 128, 1 / 32)],
)
def test_only_an_animal_outside_the_models_band_is_moved(speed, expansion):
    assert write_calls("calls", round(RATE * speed)).species.time_expansion == expansion


def test_a_speed_up_leaves_short_calls_long_enough_to_hear():
    Path("calls").mkdir()
    time = np.arange(2000) / 8000
    for hertz in 100, 110, 120:
        grunt = np.sin(2 * np.pi * hertz * time) * np.hanning(len(time)) ** 2
        soundfile.write(f"calls/{hertz}.wav", grunt / 2, 8000)
    assert bioembed.load_data("calls", species="auto").species.time_expansion == 1 / 2


def test_loud_wind_does_not_lift_a_bird_out_of_hearing():
    species = write_calls("calls", RATE, wind=1).species
    assert species.fmin_hz < 120
    assert 2600 < species.fmax_hz / species.time_expansion <= 8000


@pytest.mark.parametrize(
    ("speed", "expansion", "said"), [(16, 16, "16 times slower"), (1 / 16, 0.25, "4 times faster")]
)
def test_the_choice_is_heard_printed_recorded_and_can_be_changed(cli, speed, expansion, said):
    write_calls("calls", round(RATE * speed))
    write_calls("as-heard", round(RATE * speed / expansion))
    options = {"weights": write_vqapc(Path("random.ckpt"))}
    run = "embed", "--data=calls", "--embedder=vqapc", "--set=vqapc.weights=random.ckpt"
    assert said in cli(*run, "--species=auto", "--out=a.npz").stderr
    found = bioembed.load_embeddings("a.npz")
    assert found.about["species"]["time_expansion"] == expansion
    expected = bioembed.embed("as-heard", "vqapc", options=options).vectors
    np.testing.assert_allclose(found.vectors, expected, atol=1e-3)

    saved = Path("a.species.toml")
    cli(*run, "--species", saved, "--out=same.npz")
    assert np.array_equal(bioembed.load_embeddings("same.npz").vectors, found.vectors)
    saved.write_text(saved.read_text().replace(f"expansion = {expansion}", "expansion = 1"))
    cli(*run, "--species", saved, "--out=plain.npz")
    assert np.abs(bioembed.load_embeddings("plain.npz").vectors - found.vectors).max() > 0.01


def test_the_methods_of_a_report_name_the_expansion():
    data = write_calls("calls", RATE * 16)
    bioembed.cluster(data, "mel-stats", out="out", report=False)
    assert "heard them 16 times slower" in Path("out/methods.txt").read_text()
