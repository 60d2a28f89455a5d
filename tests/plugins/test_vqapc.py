from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from support import song
from zoo_support import write_vqapc


def load(weights, **options):
    return bioembed.load_embedder("vqapc", options={"weights": weights, **options}, device="cpu")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write_vqapc(tmp_path_factory.mktemp("vqapc") / "small.ckpt")


def test_features_and_every_state_match_s3prl(shared):
    weights = shared / "reference/vqapc/random-weights.ckpt"
    expected = np.load(shared / "reference/vqapc/expected.npz")
    audio, hidden = expected["audio"], expected["hidden"]
    embedder = load(weights, layer="auto")
    unscaled = replace(embedder.filter_bank, normalise=False)(audio)
    np.testing.assert_allclose(unscaled, expected["fbank"], rtol=0, atol=1e-3)
    [(_, states)] = embedder.frames([audio])
    np.testing.assert_allclose(states.transpose(1, 0, 2), hidden, rtol=0, atol=1e-3)
    assert embedder.candidates == ["layer=1", "layer=2", "layer=3"]
    for options, vector in [
        ({}, hidden[2].mean(0)),
        ({"layer": 1, "pooling": "max"}, hidden[0].max(0)),
        ({"layer": 2, "pooling": "mean-std"}, np.hstack([hidden[1].mean(0), hidden[1].std(0)])),
    ]:
        found = load(weights, **options).embed([audio])[0]
        np.testing.assert_allclose(found, vector, rtol=0, atol=1e-3)


@pytest.mark.parametrize("residual", [True, False])
def test_a_long_clip_gives_what_one_pass_of_a_model_of_other_sizes_gives(tmp_path, residual):
    path = write_vqapc(tmp_path / "a", hidden=10, layers=2, residual=residual, feat_dim=40)
    embedder, audio, tensors = load(path), song(3000, seconds=22), torch.load(path)["model"]
    layers = torch.nn.ModuleList([torch.nn.GRU(40, 10), torch.nn.GRU(10, 10)])
    layers.load_state_dict({k[11:]: v for k, v in tensors.items() if k.startswith("rnn_layers.")})
    with torch.no_grad():
        first = layers[0](torch.from_numpy(embedder.filter_bank(audio)))[0]
        expected = layers[1](first)[0] + residual * first
    assert expected.shape == (2198, 10)
    np.testing.assert_allclose(embedder.embed([audio])[0], expected.mean(0), atol=1e-5)


@given(st.lists(st.integers(1, 600) | st.integers(40_000, 42_000), min_size=1, max_size=3))
def test_any_lengths_give_finite_vectors_that_ignore_the_batch(small, lengths):
    embedder = load(small, pooling="mean-std")
    clips = [song(2000 + length % 999, seconds=3)[:length] for length in lengths]
    together = embedder.embed(clips)
    assert np.isfinite(together).all()
    np.testing.assert_allclose(together, [embedder.embed([c])[0] for c in clips], atol=1e-5)


def test_silence_has_features_of_zero(small):
    assert not load(small).filter_bank(np.zeros(16_000, np.float32)).any()


class NotATensor:
    pass


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved["model"].pop("rnn_layers.2.bias_hh_l0"), "lacks.*2.bias_hh_l0"),
        (lambda saved: saved["config"]["data"]["audio"].update(feat_dim=40), r"not \(72, 40\)"),
        (lambda saved: saved["config"]["model"]["paras"].update(num_layers=2), "no place for"),
        (lambda saved: saved["config"]["data"]["audio"].update(low_freq=99), "low_freq"),
        (lambda saved: saved["config"]["data"]["audio"].update(feat_type="mfcc"), "mfcc"),
        (lambda saved: saved["model"]["rnn_layers.0.bias_ih_l0"].fill_(np.nan), "NaN"),
        (lambda saved: saved.pop("config"), "lacks 'config'"),
        (lambda saved: saved.update(extra=NotATensor()), "tensors and plain values"),
    ],
)
def test_loading_is_strict(tmp_path, change, message):
    with pytest.raises(bioembed.BioembedError, match=f"bad.ckpt.*{message}"):
        load(write_vqapc(tmp_path / "bad.ckpt", change=change))


def test_a_layer_that_is_not_there_names_those_that_are(small):
    with pytest.raises(bioembed.InputError, match="1 to 3"):
        load(small, layer=0)
