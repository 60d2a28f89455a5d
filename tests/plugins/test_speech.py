import json
import os
import shutil

import numpy as np
import pytest
import soundfile
import soxr
import torch
from safetensors.torch import load_file, save_file

import bioembed
from support import read_csv, song
from zoo_support import serving, sha256, write_speech

transformers = pytest.importorskip("transformers")

CLIP = song(3000) + 0.1
LARGE_STYLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}


def load(weights, name="wav2vec2", **options):
    return bioembed.load_embedder(name, options={"weights": weights, **options}, device="cpu")


def plain_transformers(source, audio, normalise=True):
    """Every hidden state as (layers, time, size), the last being the model's output."""
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=normalise)
    inputs = extractor(audio, sampling_rate=16_000, return_tensors="pt").input_values
    model = transformers.AutoModel.from_pretrained(source, local_files_only=True)
    with torch.no_grad():
        output = model(inputs, output_hidden_states=True)
    return torch.cat([*output.hidden_states[:-1], output.last_hidden_state]).numpy()


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_speech(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def hub_cache(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def hub_files(folder):
    return {f"/lab/tiny/resolve/main/{path.name}": path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("name", "architecture", "config"),
    [
        ("wav2vec2", "Wav2Vec2ForPreTraining", {}),
        ("wav2vec2", "Wav2Vec2ForCTC", LARGE_STYLE),
        ("hubert", "HubertModel", {}),
        ("hubert", "HubertModel", LARGE_STYLE),
    ],
)
def test_every_layer_matches_transformers(tmp_path, name, architecture, config):
    folder = write_speech(tmp_path / "model", 0, architecture, **config)
    states = plain_transformers(folder, CLIP)
    for layer in range(4):
        found = load(folder, name, layer=layer).embed([CLIP])[0]
        np.testing.assert_allclose(found, states[layer].mean(0), atol=1e-4)
    found = load(folder, name, pooling="max").embed([CLIP])[0]
    np.testing.assert_allclose(found, states[-1].max(0), atol=1e-4)
    embedder = load(folder, name, layer="auto", pooling="mean-std")
    assert embedder.candidates == ["layer=0", "layer=1", "layer=2", "layer=3"]
    blocks = np.hstack([states.mean(1), states.std(1)])
    np.testing.assert_allclose(embedder.embed([CLIP])[0], blocks.ravel(), atol=1e-4)
    assert ("speech recognition" in embedder.identity["note"]) == architecture.endswith("CTC")


def test_the_real_fine_tune_matches_transformers_on_a_real_song(shared):
    name = "facebook/wav2vec2-base-960h"
    if not os.environ.get("BIOEMBED_TEST_HUB"):
        pytest.skip(f"downloads {name} (378 MB): set BIOEMBED_TEST_HUB=1")
    manifest = shared / "data/ovenbird/manifest.csv"
    path = next(row["path"] for row in read_csv(manifest) if row["split"] == "train")
    audio, rate = soundfile.read(manifest.parent / path, dtype="float32")
    audio = soxr.resample(audio, rate, 16_000)
    embedder = load(name, layer="auto", precision="float32")
    found = embedder.embed([audio, audio[:320], np.zeros(8000, np.float32)])
    np.testing.assert_allclose(found[0], plain_transformers(name, audio).mean(1).ravel(), atol=1e-3)
    assert found.shape == (3, 13 * 768)
    assert np.isfinite(found).all()
    assert "speech recognition" in embedder.identity["note"]


def test_the_checkpoints_preprocessor_is_obeyed_and_is_part_of_its_identity(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "model")
    before = load(folder).identity
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(folder)
    expected = plain_transformers(folder, CLIP, normalise=False)[-1].mean(0)
    np.testing.assert_allclose(load(folder).embed([CLIP])[0], expected, atol=1e-4)
    assert load(folder).identity != before


def test_a_long_clip_is_cut_into_equal_pieces(tiny):
    piece = song(3000, seconds=15)
    whole, alone = load(tiny).embed([np.tile(piece, 2), piece])
    np.testing.assert_allclose(whole, alone, atol=1e-4)


def test_shards_and_torch_files_give_the_same_vector(tiny, tmp_path):
    sharded = write_speech(tmp_path / "sharded", shard="20KB")
    assert len(list(sharded.glob("*.safetensors"))) > 1
    pickled = tmp_path / "pickled"
    pickled.mkdir()
    shutil.copy(tiny / "config.json", pickled)
    # As in the published files, which predate torch's present names for a weight norm's parts.
    tensors = load_file(tiny / "model.safetensors")
    for new, old in (("original0", "weight_g"), ("original1", "weight_v")):
        tensors = {k.replace(f"parametrizations.weight.{new}", old): v for k, v in tensors.items()}
    torch.save(tensors, pickled / "pytorch_model.bin")
    expected = load(tiny).embed([CLIP])
    for source in (sharded, pickled, tiny / "model.safetensors"):
        np.testing.assert_allclose(load(source).embed([CLIP]), expected, atol=1e-6)


NORM = "encoder.layer_norm.bias"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors, config: tensors.pop(NORM), f"{NORM} is missing"),
        (lambda tensors, config: tensors.update({NORM: torch.ones(3)}), "has the wrong shape"),
        (lambda tensors, config: config.update(num_hidden_layers=2), "no place in its config"),
        (lambda tensors, config: config.update(model_type="hubert"), "'hubert', not 'wav2vec2'"),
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


def test_a_torch_file_may_hold_only_tensors(tiny, tmp_path):
    shutil.copy(tiny / "config.json", tmp_path)
    torch.save({"object": json.JSONEncoder()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(bioembed.BioembedError, match="more than tensors"):
        load(tmp_path)


@pytest.mark.parametrize("shard", ["1GB", "20KB"])
def test_a_hub_name_downloads_once_and_then_works_offline(hub_cache, tmp_path, monkeypatch, shard):
    folder = write_speech(tmp_path / "model", shard=shard)
    with serving(hub_files(folder), faults=[503]) as server:
        monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
        with pytest.raises(bioembed.UnavailableError, match=f"{server.url}/lab/tiny"):
            load("lab/tiny", url=server.url)
        assert not server.requests
        monkeypatch.delenv("BIOEMBED_OFFLINE")
        first = load("lab/tiny", url=server.url)
        server.requests.clear()
        monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
        second = load("lab/tiny", url=server.url, revision="c" * 40)
        assert not server.requests
    with pytest.raises(bioembed.UnavailableError):
        load("lab/tiny")
    assert first.identity == second.identity
    assert first.identity["commit"] == "c" * 40
    assert np.array_equal(first.embed([CLIP]), load(folder).embed([CLIP]))


def test_a_download_that_differs_from_the_hubs_hash_is_refused(hub_cache, tiny, tmp_path):
    with serving(hub_files(tiny)) as server:
        stated = load("lab/tiny", url=server.url).identity["sha256"]
        assert stated == sha256((tiny / "model.safetensors").read_bytes())
        [blob] = (tmp_path / "cache").rglob(stated)
        blob.write_bytes(blob.read_bytes()[:-1] + b"\0")
        with pytest.raises(bioembed.UnavailableError, match=f"Delete {blob}"):
            load("lab/tiny", url=server.url)
        blob.unlink()
        assert load("lab/tiny", url=server.url).identity["sha256"] == stated


def test_a_blob_in_the_store_that_repositories_share_is_checked_alike(hub_cache, tiny, tmp_path):
    """With Xet, huggingface_hub 2.8 moves a blob to `blobs/XX/XET_HASH` and leaves a link."""
    with serving(hub_files(tiny)) as server:
        before = load("lab/tiny", url=server.url).identity
        [blob] = (tmp_path / "cache").rglob(before["sha256"])
        shared = blob.parents[2] / "blobs" / "ab" / ("ab" * 32)
        shared.parent.mkdir(parents=True)
        blob.rename(shared)
        blob.symlink_to(os.path.relpath(shared, blob.parent))
        assert load("lab/tiny", url=server.url).identity == before
        shared.write_bytes(shared.read_bytes()[:-1] + b"\0")
        with pytest.raises(bioembed.UnavailableError, match=f"Delete {shared}"):
            load("lab/tiny", url=server.url)
        shared.unlink()
        assert load("lab/tiny", url=server.url).identity == before


def test_the_users_hub_and_its_cache_serve_a_repository_with_only_a_torch_file(
    hub_cache, tiny, tmp_path, monkeypatch
):
    folder = shutil.copytree(tiny, tmp_path / "model", ignore=shutil.ignore_patterns("model.*"))
    torch.save(load_file(tiny / "model.safetensors"), folder / "pytorch_model.bin")
    with serving(hub_files(folder)) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        assert np.array_equal(load("lab/tiny").embed([CLIP]), load(tiny).embed([CLIP]))
    assert list(tmp_path.glob("hub/models--lab--tiny/snapshots/*/pytorch_model.bin"))


@pytest.mark.parametrize("faults", [[], [403] * 9])
def test_a_hub_without_the_model_makes_it_unavailable(hub_cache, faults):
    with serving({}, faults) as server, pytest.raises(bioembed.UnavailableError) as caught:
        load(None, "hubert", url=server.url)
    assert f"{server.url}/facebook/hubert-base-ls960" in str(caught.value)
    assert "hubert.weights" in str(caught.value)


def test_a_hub_that_keeps_failing_is_given_up_with_its_status(hub_cache):
    with serving({}, [503] * 999) as server, pytest.raises(bioembed.UnavailableError, match="503"):
        load("lab/tiny", url=server.url)


@pytest.mark.parametrize("name", ["lab/ti--ny", "lab/ti..ny", "lab/tiny."])
def test_a_name_that_no_hub_allows_is_unavailable(hub_cache, monkeypatch, name):
    monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
    with pytest.raises(bioembed.UnavailableError, match=name):
        load(name)


def test_a_layer_that_is_not_there_names_those_that_are(tiny):
    with pytest.raises(bioembed.InputError, match="0 to 3"):
        load(tiny, layer=4)
