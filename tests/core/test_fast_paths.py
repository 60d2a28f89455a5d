"""Each fast path against the plain computation that it stands for."""

import os
import time

import numpy as np
import pytest
import soundfile
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_mutual_info_score
from torch.nn import functional

import bioembed
from bioembed._util import arrays
from bioembed._util.threads import ahead
from bioembed.clustering import neighbours
from bioembed.core import precision
from bioembed.evaluation.ami import adjusted_mutual_information
from bioembed.plugin import side_by_side
from bioembed_drl.layers import Conv, Dropout
from bioembed_openl3 import winograd
from bioembed_speech import cpu_layers
from support import song, write_song
from zoo_support import cosines, write_openl3, write_speech

CPU = torch.device("cpu")


@pytest.mark.parametrize("most_channels", [0, 128], ids=["small tiles", "large tiles"])
@given(st.integers(2, 23), st.integers(2, 23), st.booleans(), st.sampled_from([1, 10**6]))
def test_winograds_convolution_is_torchs(monkeypatch, most_channels, height, width, pool, tiles):
    monkeypatch.setattr(winograd, "_MOST_CHANNELS_FOR_SIX", most_channels)
    monkeypatch.setattr(winograd, "_TILES_AT_ONCE", tiles)
    torch.manual_seed(0)
    maps, weight, bias = torch.randn(2, 5, height, width), torch.randn(3, 5, 3, 3), torch.randn(3)
    plain = functional.max_pool2d(functional.conv2d(maps, weight, bias, padding=1), 1 + pool)
    ours = winograd.Winograd(weight, bias)(maps.permute(0, 2, 3, 1), pool=pool)
    torch.testing.assert_close(ours.permute(0, 3, 1, 2), plain, atol=2e-4, rtol=0)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(("kernel", "length"), [(9, 100), (9, 92), (5, 257), (3, 95), (3, 96)])
def test_the_tiled_convolution_has_torchs_values_and_gradients(kernel, length, masked):
    torch.manual_seed(0)
    conv, frames = Conv(128, 16, kernel), torch.randn(11, length, 128, requires_grad=True)
    mask = torch.arange(length) < torch.randint(50, length, (11, 1)) if masked else None

    def outcome():
        output = conv(frames, mask)
        return output, *torch.autograd.grad(output.square().sum(), (frames, *conv.parameters()))

    assert conv._gains_from_tiles(frames)
    ours = outcome()
    assert not conv.eval()._gains_from_tiles(frames)
    torch.testing.assert_close(ours, outcome(), atol=2e-3, rtol=1e-4)


def test_our_dropout_drops_its_share_everywhere_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.2), torch.ones(40_001, 4)[:, 1:]
    kept = dropout(ones)
    assert kept.unique().tolist() == [0, 1.25]
    np.testing.assert_allclose(kept.flatten()[3:].view(-1, 4).mean(dim=0), 1, atol=0.01)
    assert dropout.eval()(ones) is ones


@given(st.integers(400, 6000), st.sampled_from([1, 2, 37, 1024]))
def test_the_speech_models_features_are_transformers(monkeypatch, samples, at_once):
    transformers = pytest.importorskip("transformers")
    monkeypatch.setattr(cpu_layers, "_FRAMES_AT_ONCE", at_once)
    torch.manual_seed(0)
    config = transformers.Wav2Vec2Config(conv_dim=(8,) * 7)
    plain = transformers.models.wav2vec2.modeling_wav2vec2.Wav2Vec2FeatureEncoder(config)
    for parameter in plain.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    audio = torch.randn(2, samples) + 3
    assert cpu_layers.Features.can_replace(config)
    ours = cpu_layers.Features(plain.conv_layers)
    torch.testing.assert_close(ours(audio), plain(audio), atol=1e-3, rtol=1e-3)


def small_model(name, folder):
    if name == "openl3":
        return {"weights": write_openl3(folder / "w.h5"), "input": "mel128", "center": False}
    return {"weights": write_speech(folder / "model"), "layer": "auto"}


@pytest.fixture
def four_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(("items", "share"), [(1, 4), (2, 2), (9, 1)])
def test_items_side_by_side_share_torchs_threads_and_give_them_back(four_threads, items, share):
    done = list(side_by_side(lambda item: (item, torch.get_num_threads()), range(items), CPU))
    assert done == [(item, share) for item in range(items)]
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda item: 1 / item, range(items), CPU))
    assert [torch.get_num_threads(), *ahead(lambda _: torch.get_num_threads(), [0], 1)] == [4, 4]


@pytest.mark.parametrize("name", ["wav2vec2", "openl3"])
def test_clips_side_by_side_get_the_vectors_that_they_get_alone(four_threads, tmp_path, name):
    embedder = bioembed.load_embedder(name, options=small_model(name, tmp_path), device="cpu")
    clips = [song(2000 + 500 * n, seconds=0.5 + n / 10) for n in range(3)]
    together = embedder.embed(clips)
    torch.set_num_threads(1)
    alone = np.vstack([embedder.embed([clip]) for clip in clips])
    np.testing.assert_allclose(together, alone, atol=1e-3)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(-1, 4)), min_size=1, max_size=60))
def test_our_ami_is_scikit_learns(pairs):
    types, clusters = np.array(pairs).T
    expected = adjusted_mutual_info_score(types, clusters)
    assert adjusted_mutual_information(types, clusters) == pytest.approx(expected, abs=1e-9)


def test_the_shortlist_finds_nearly_all_true_neighbours(monkeypatch):
    rng = np.random.default_rng(0)
    spread = 1 / np.sqrt(np.arange(1, 401))
    vectors = (rng.normal(size=(1601, 400)) * spread).astype(np.float32)
    exact = neighbours.nearest_neighbours(vectors, 15)
    monkeypatch.setattr(neighbours, "_MOST_ROWS_SEARCHED_EXACTLY", 0)
    monkeypatch.setattr(arrays, "_NUMBERS_AT_ONCE", 2_000_000)
    rough = neighbours.nearest_neighbours(vectors, 15)
    assert (rough.indices[:, 0] == np.arange(1601)).all()
    assert (rough.indices == exact.indices).mean() > 0.98
    np.testing.assert_allclose(rough.distances, exact.distances, rtol=0.03, atol=1e-3)


@pytest.mark.parametrize(
    ("offered", "seconds", "error", "chosen"),
    [
        (True, 0, 0.001, "bfloat16"),
        (False, 0, 0.001, "float32"),
        (True, 0.15, 0.001, "float32"),
        (True, 0, 0.05, "float32"),
    ],
)
def test_bfloat16_must_be_offered_faster_and_faithful(
    empty_cache, monkeypatch, offered, seconds, error, chosen
):
    def probe(mixed):
        time.sleep(seconds if mixed else 0.05)
        return np.array([1, error * mixed])

    monkeypatch.setattr(precision, "offers_bfloat16", lambda _: offered)
    assert precision.choose_precision("auto", CPU, probe, "key") == chosen
    assert precision.choose_precision("auto", CPU, None, "key") == chosen
    assert precision.choose_precision("float32", CPU, None, "key") == "float32"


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


def test_training_measures_its_precision_where_bfloat16_is_offered(choir, empty_cache, monkeypatch):
    monkeypatch.setattr(precision, "offers_bfloat16", lambda _: True)
    clips = bioembed.load_data(choir).clips[:8]
    assert (
        "cpu, "
        in bioembed.embed(clips, "drl", options={"steps": 1}).about["weights"]["trained_with"]
    )
    assert len(list(empty_cache.glob("precision/*"))) == 1


@pytest.mark.parametrize("name", ["wav2vec2", "openl3"])
def test_a_pretrained_model_tries_both_precisions_and_still_works(
    empty_cache, monkeypatch, tmp_path, name
):
    monkeypatch.setattr(precision, "offers_bfloat16", lambda _: True)
    monkeypatch.setattr(precision, "_timed", lambda probe, mixed: (probe(mixed).ravel(), 1))
    options = small_model(name, tmp_path)
    tried = bioembed.load_embedder(name, options=options, device="cpu")
    plain = bioembed.load_embedder(name, options={**options, "precision": "float32"}, device="cpu")
    assert len(list(empty_cache.glob("precision/*"))) == 1
    assert tried.identity == plain.identity
    assert np.array_equal(tried.embed([song(3000)]), plain.embed([song(3000)]))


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
