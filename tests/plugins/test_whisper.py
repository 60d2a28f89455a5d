import json
import os
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
import torch
from safetensors.torch import load_file, save_file

import bioembed
from support import read_csv, read_json, song
from zoo_support import cosines, write_whisper

transformers = pytest.importorskip("transformers")

BIRD = bioembed.Species(name="bird", sample_rate=16_000, fmin_hz=1000, fmax_hz=7000, n_mels=64)


def load(weights, species=BIRD, **options):
    options["weights"] = weights
    return bioembed.load_embedder("whisper", species=species, options=options, device="cpu")


def plain_transformers(source, audio):
    """Every hidden state as (layers, time, size), with the table of positions cut to the clip."""
    encoder = transformers.WhisperModel.from_pretrained(source, local_files_only=True).encoder
    extractor = transformers.WhisperFeatureExtractor(encoder.config.num_mel_bins)
    settings = {"sampling_rate": 16_000, "return_tensors": "pt", "padding": "longest"}
    features = extractor(audio / np.abs(audio).max(), **settings).input_features
    encoder.config.max_source_positions = count = features.shape[2] // 2
    table = encoder.embed_positions.weight[:count]
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(table)
    with torch.no_grad():
        output = encoder(features, output_hidden_states=True)
    return torch.cat([*output.hidden_states[:-1], output.last_hidden_state]).numpy()


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_whisper(tmp_path_factory.mktemp("tiny"))


@pytest.mark.parametrize(
    ("architecture", "bands"), [("WhisperForConditionalGeneration", 80), ("WhisperModel", 128)]
)
def test_every_layer_matches_transformers(tmp_path, architecture, bands):
    folder = write_whisper(tmp_path / "model", 0, architecture, num_mel_bins=bands)
    clip = song(3000, seconds=1)
    states = plain_transformers(folder, clip)
    for layer in range(4):
        found = load(folder, input="speech", layer=layer, pooling="mean").embed([clip])[0]
        np.testing.assert_allclose(found, states[layer].mean(0), atol=1e-3)
    embedder = load(folder, input="speech", layer="auto", pooling="mean")
    assert embedder.candidates == ["layer=0", "layer=1", "layer=2", "layer=3"]
    np.testing.assert_allclose(embedder.embed([clip])[0], states.mean(1).ravel(), atol=1e-3)


def test_the_real_weights_match_transformers_on_a_real_song(shared):
    if not os.environ.get("BIOEMBED_TEST_HUB"):
        pytest.skip("downloads the default checkpoint: set BIOEMBED_TEST_HUB=1")
    manifest = shared / "data/ovenbird/manifest.csv"
    path = next(row["path"] for row in read_csv(manifest) if row["split"] == "train")
    audio, rate = soundfile.read(manifest.parent / path, dtype="float32")
    audio = soxr.resample(audio, rate, 16_000)[:32_000]
    embedder = load(None, input="speech", layer="auto", pooling="mean")
    expected = plain_transformers(embedder.identity["source"], audio)
    np.testing.assert_allclose(embedder.embed([audio])[0], expected.mean(1).ravel(), atol=1e-3)
    assert "note" not in embedder.identity


def test_on_the_species_spectrogram_a_bat_is_a_fast_bird_and_gain_plays_no_part(tiny):
    bat = replace(BIRD, sample_rate=160_000, fmin_hz=10_000, fmax_hz=70_000, time_expansion=4)
    clips = [song(3000), song(5000)]
    as_bird, embedder = load(tiny).embed(clips), load(tiny, bat)
    assert embedder.sample_rate == 160_000
    np.testing.assert_allclose(embedder.embed([c / 100 for c in clips]), as_bird, atol=1e-3)
    assert cosines(*as_bird) < 0.999


@pytest.mark.parametrize("kind", ["species", "speech"])
def test_silence_one_sample_and_a_clip_longer_than_the_positions_all_work(tmp_path, kind):
    embedder = load(write_whisper(tmp_path / "model", max_source_positions=10), input=kind)
    clips = [np.zeros(4000, np.float32), np.ones(1, np.float32), song(3000, seconds=3)]
    assert np.isfinite(embedder.embed(clips)).all()


def test_bench_keeps_the_layer_that_is_best_on_val(cli, choir, tiny):
    settings = f"--set=whisper.weights={tiny}", "--set=whisper.layer=auto"
    cli(
        "bench",
        "--data",
        choir,
        "--out=out",
        "--embedders=whisper",
        "--tasks=retrieval",
        "--no-report",
        *settings,
    )
    [row] = read_json("out/results.json")["results"]
    assert len(row["candidates"]) == 4
    assert row["candidates"][row["chosen"]] == max(row["candidates"].values())


NORM = "model.encoder.layer_norm.bias"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors, config: tensors.pop(NORM), "layer_norm.bias is missing"),
        (lambda tensors, config: tensors.update({NORM: torch.ones(3)}), "has the wrong shape"),
        (lambda tensors, config: config.update(encoder_layers=2), "no place in its config"),
        (lambda tensors, config: config.pop("d_model"), "lacks 'd_model'"),
        (lambda tensors, config: config.update(activation_function="relu"), "its activation"),
        (lambda tensors, config: config.update(model_type="hubert"), "'hubert', not 'whisper'"),
    ],
)
def test_loading_is_strict(tiny, tmp_path, change, message):
    tensors = load_file(tiny / "model.safetensors")
    config = json.loads((tiny / "config.json").read_text())
    change(tensors, config)
    save_file(tensors, tmp_path / "model.safetensors", {"format": "pt"})
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(bioembed.BioembedError, match=message):
        load(tmp_path)
