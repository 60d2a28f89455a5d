import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import bioembed
from support import RATE, spec_of, write_song


@pytest.mark.parametrize(
    "setting",
    [
        "n_fft = 16777216",
        "n_mels = 100000",
        "sample_rate = 2000000000",
        "time_expansion = 100000",
        "hop = 1\nn_fft = 65536",
    ],
)
def test_a_species_beyond_a_limit_is_refused_by_name(cli, setting):
    Path("big.toml").write_text(setting)
    arguments = ("--data", write_song(Path("a.wav")), "--species", "big.toml", "--out", "e.npz")
    message = cli("embed", *arguments, status=2).stderr
    assert "big.toml" in message
    assert f"{setting.split()[0]} is" in message


def test_long_clips_are_decoded_one_at_a_time(monkeypatch):
    samples = 60 * RATE
    for name in ("_MOST_SAMPLES", "MOST_SAMPLES_IN_FLIGHT"):
        monkeypatch.setattr(f"bioembed.embedding.compute.{name}", samples)
    for seed in range(6):
        write_song(Path(f"{seed}.wav"), seed=seed, seconds=60)
    level = spec_of(lambda batch: np.array([[waveform.max()] for waveform in batch]))
    bioembed.embed(write_song(Path(".imports.wav")), level)
    data = bioembed.load_data(".")
    monkeypatch.setattr("bioembed.workflows.band_warning._MOST_FRAMES", 4096)
    tracemalloc.start()
    made = bioembed.embed(data, level, jobs=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(made.vectors) == 6
    assert peak < 3 * 4 * samples  # a clip, the embedder's copy of it, and no other
