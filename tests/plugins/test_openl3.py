import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed_openl3.frontend import RATE, Frontend, windows
from support import song
from zoo_support import cosines, write_openl3

CLIP = song(3000, rate=RATE)


def load(weights, **options):
    return bioembed.load_embedder("openl3", options={"weights": weights, **options}, device="cpu")


def per_window(embedder, audio):
    return np.concatenate([vector for _, vector in embedder.frames([audio])])


@pytest.mark.parametrize("kind", ["linear", "mel128", "mel256"])
@pytest.mark.parametrize(("frontend", "size"), [("kapre", 6144), ("kapre", 512), ("librosa", 512)])
def test_each_window_matches_the_openl3_package(shared, kind, frontend, size):
    folder = shared / "reference/openl3"
    expected = np.load(folder / "expected.npz")
    embedder = load(folder / "random-weights.h5", input=kind, frontend=frontend, size=size, hop=0.5)
    found = per_window(embedder, expected["audio"])
    np.testing.assert_allclose(found, expected[f"{kind}_{frontend}_{size}"], rtol=0, atol=1e-3)


@pytest.mark.parametrize("kind", ["linear", "mel128"])
def test_every_kind_of_processor_gives_the_same_vector(tmp_path, monkeypatch, kind):
    weights, vectors = write_openl3(tmp_path / "weights.h5"), []
    for capability in ("AVX2", "AVX512"):
        monkeypatch.setattr("torch.backends.cpu.get_cpu_capability", lambda c=capability: c)
        vectors.append(load(weights, input=kind, center=False).embed([CLIP]))
    np.testing.assert_allclose(*vectors, rtol=0, atol=1e-3)


def test_on_mps_every_convolution_gets_contiguous_tensors(tmp_path, monkeypatch):
    """MPS misreads others. The CPU stands in for it, so only the layouts are checked."""
    import torch

    from bioembed_openl3.network import Network

    embedder = load(write_openl3(tmp_path / "weights.h5"), center=False)
    expected, tensor, convolve, seen = embedder.embed([CLIP]), torch.tensor, torch.conv2d, []

    def watched(maps, weight, *rest, **more):
        seen.append(maps.is_contiguous() and weight.is_contiguous())
        return convolve(maps, weight, *rest, **more)

    monkeypatch.setattr(
        torch, "tensor", lambda data, dtype=None, device=None: tensor(data, dtype=dtype)
    )
    monkeypatch.setattr(torch.nn.functional, "conv2d", watched)
    monkeypatch.setattr(
        "bioembed_openl3.embedder.Network",
        lambda layers, size, _: Network(layers, size, torch.device("mps")),
    )
    found = load(tmp_path / "weights.h5", center=False).embed([CLIP])
    assert seen == [True] * 8
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3)


def test_the_command_gives_the_mean_of_the_packages_windows(shared, cli, tmp_path):
    folder = shared / "reference/openl3"
    expected = np.load(folder / "expected.npz")
    (tmp_path / "clips").mkdir()
    soundfile.write("clips/clip.wav", expected["audio"], RATE, "FLOAT")
    settings = [f"--set=openl3.weights={folder}/random-weights.h5", "--set=openl3.hop=0.5"]
    cli("embed", "--data", "clips", "--embedder", "openl3", "--out", "out.npz", *settings)
    found = np.load("out.npz")["embeddings"][0]
    np.testing.assert_allclose(found, expected["mel256_kapre_6144"].mean(0), rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("reference", "model", "options"),
    [
        ("kapre", "mel256_music", {}),
        (
            "librosa_linear",
            "linear_env",
            {"input": "linear", "content": "env", "frontend": "librosa"}
            | {"size": 512, "center": False, "hop": 0.5},
        ),
    ],
)
def test_official_weights_give_the_packages_own_regression_data(shared, reference, model, options):
    if not os.environ.get("BIOEMBED_TEST_OPENL3"):
        pytest.skip("needs a folder of the official .h5.gz files: set BIOEMBED_TEST_OPENL3")
    weights = Path(os.environ["BIOEMBED_TEST_OPENL3"], f"openl3_audio_{model}-v0_4_0.h5.gz")
    folder = shared / "reference/openl3/official"
    audio, rate = soundfile.read(folder / "chirp_44k.wav", dtype="float32", always_2d=True)
    embedder = load(weights, **options)
    found = per_window(embedder, soxr.resample(audio.mean(1), rate, RATE))
    expected = np.load(folder / f"chirp_44k_{reference}.npz")["embedding"]
    assert found.shape == expected.shape
    # The references were resampled by another library.
    assert cosines(found, expected).min() > 0.99
    assert "note" not in embedder.identity


@pytest.mark.parametrize(("kind", "bands"), [("mel128", 128), ("mel256", 256)])
@pytest.mark.filterwarnings("ignore:Empty filters")
def test_the_legacy_front_end_follows_its_description(kind, bands):
    """No output of the old package is at hand, so librosa's filters and scipy stand in."""
    import torch
    from librosa.filters import mel
    from scipy.signal import spectrogram

    audio = song(3000, seconds=1, rate=RATE)
    power = spectrogram(
        np.pad(audio, 982), 1, "hann", 2048, 2048 - 242, None, False, mode="complex"
    )
    filters = mel(sr=RATE, n_fft=2048, n_mels=bands, htk=True)
    decibels = 10 * np.log10(np.sqrt(filters @ np.abs(power[2]) ** 2) + 1e-20)
    found = Frontend(kind, "legacy", torch.device("cpu"))(torch.from_numpy(audio)[None])[0]
    np.testing.assert_allclose(found, np.maximum(decibels - decibels.max(), -80), atol=2e-3)


@given(st.integers(1, 4 * RATE), st.sampled_from([0.1, 0.5, 1.0, 2.5]), st.booleans())
def test_windows_start_a_hop_apart_and_none_is_spare(length, hop, center):
    audio = np.arange(1, length + 1, dtype=np.float32)
    found = windows(audio, hop, center)
    starts = np.arange(len(found)) * int(hop * RATE) - center * RATE // 2
    assert list(found[:, 0]) == list(np.maximum(starts + 1, 0))
    assert (np.diff(found.max(1), prepend=0) > 0).all()
    assert found.max() == length or hop > 1


def test_every_layout_of_the_file_gives_the_same_vector(tmp_path):
    plain = write_openl3(tmp_path / "plain.h5")
    other = write_openl3(tmp_path / "other.h5.gz", root="model_weights", text=bytes)
    first, second = (load(path, input="mel128").embed([CLIP]) for path in (plain, other))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda layers: layers.pop("conv_5"), "15 layers"),
        (lambda layers: layers["norm_5"].pop(), "norm_5.* has the shapes"),
        (lambda layers: layers["conv_9"].__setitem__(1, np.zeros(3)), "conv_9.* has the shapes"),
        (lambda layers: layers["conv_9"][0].fill(np.nan), "NaN"),
    ],
)
def test_loading_is_strict(tmp_path, change, message):
    with pytest.raises(bioembed.BioembedError, match=f"bad.h5.*{message}"):
        load(write_openl3(tmp_path / "bad.h5", change=change))


def test_each_model_has_a_file_of_its_own(empty_cache, monkeypatch):
    monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
    for kind in ("linear", "mel128", "mel256"):
        for content in ("music", "env"):
            name = f"openl3_audio_{kind}_{content}-v0_4_0.h5.gz"
            with pytest.raises(bioembed.UnavailableError) as caught:
                load(None, input=kind, content=content)
            assert f"https://github.com/marl/openl3/raw/models/{name}" in str(caught.value)
            assert str(empty_cache / "weights/openl3" / name) in str(caught.value)


@pytest.mark.parametrize("option", [{"hop": 0}, {"size": 100}, {"hash": "12"}, {"url": "mirror"}])
def test_bad_options_are_refused(option):
    with pytest.raises(bioembed.InputError, match=str(*option.values())):
        load("unused.h5", **option)
