"""Which precision is used, and what it does to vectors, with any processor."""

import os

import numpy as np
import pytest
import soundfile
import soxr
import torch

import bioembed
from bioembed.core import precision
from bioembed.plugin import choose_precision, torch_device
from bioembed.weights import probe_sound
from support import song, write_song
from zoo_support import cosines, small_model, write_speech

CPU = torch.device("cpu")


@pytest.mark.parametrize("offered", [False, True])
def test_auto_follows_the_hardware_and_a_named_precision_is_obeyed(monkeypatch, offered):
    monkeypatch.setattr(precision, "offers_bfloat16", lambda _: offered)
    assert choose_precision("auto", CPU) == ("bfloat16" if offered else "float32")
    for name in ("float32", "bfloat16"):
        assert choose_precision(name, CPU) == name


@pytest.mark.parametrize(
    ("error", "chosen"), [(0.001, "bfloat16"), (0.05, "float32"), (np.nan, "float32")]
)
def test_a_plugins_probe_must_agree_in_both_precisions(empty_cache, monkeypatch, error, chosen):
    def probe(mixed):
        return probe_sound(8000, 0.1) + (error if mixed else 0)

    monkeypatch.setattr(precision, "offers_bfloat16", lambda _: True)
    assert choose_precision("auto", CPU, probe) == chosen
    assert not empty_cache.exists()


def test_gpus_offer_bfloat16_from_ampere_on(monkeypatch):
    for major, expected in ((7, False), (8, True)):
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _, m=major: (m, 0))
        assert precision.offers_bfloat16(torch.device("cuda")) is expected
    assert not precision.offers_bfloat16(torch.device("mps"))


def test_the_precision_is_recorded_and_kept_apart_in_the_cache(cli, tmp_path):
    write_song(tmp_path / "song.wav")
    weights = f"wav2vec2.weights={write_speech(tmp_path / 'model')}"
    arguments = "embed", "--data", "song.wav", "--embedder", "wav2vec2", "--set", weights
    vectors = []
    for name in ("float32", "bfloat16"):
        cli(*arguments, "--precision", name, "--out", "e.npz")
        stored = bioembed.load_embeddings("e.npz")
        assert stored.about["weights"]["precision"] == name
        vectors.append(stored.vectors)
    assert (vectors[0] != vectors[1]).any()


def both_precisions(name, waveform, **options):
    embedders = (
        bioembed.load_embedder(name, options={**options, "precision": each}, device="cpu")
        for each in ("float32", "bfloat16")
    )
    return cosines(*(embedder.embed([waveform]) for embedder in embedders))[0]


def test_openl3_in_bfloat16_stays_close(tmp_path):
    options = small_model("openl3", tmp_path)
    assert 0.999 < both_precisions("openl3", song(3000, rate=48_000), **options) < 1


def test_wav2vec2_in_bfloat16_stays_close_on_real_weights_and_song(shared):
    if not os.environ.get("BIOEMBED_TEST_HUB"):
        pytest.skip("downloads a model: set BIOEMBED_TEST_HUB=1")
    sound, rate = soundfile.read(shared / "data/ovenbird/audio/1806.ogg", dtype="float32")
    second = soxr.resample(sound, rate, 16_000)[16_000:24_000]
    assert 0.999 < both_precisions("wav2vec2", second, weights="facebook/wav2vec2-base-960h") < 1


def test_the_environment_can_say_which_device_auto_is(monkeypatch):
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setenv("BIOEMBED_DEVICE", "cpu")
    assert (torch_device("auto").type, torch_device("mps").type) == ("cpu", "mps")
