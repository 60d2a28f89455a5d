"""What every pretrained embedder must do. All weights are random here, except BirdNET's."""

import json
import shutil
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bioembed
import onnx_support as graphs
import zoo_support as zoo
from bioembed.weights import pooled
from support import read_json, rows_of, song, write_manifest, write_song

WRITERS = {
    "wav2vec2": zoo.write_speech,
    "hubert": zoo.write_hubert,
    "whisper": zoo.write_whisper,
    "transformers": zoo.write_ast,
    "vqapc": zoo.write_vqapc,
    "openl3": zoo.write_openl3,
    "birdnet": zoo.write_birdnet,
    "birdnet3": graphs.write_birdnet3,
    "perch": graphs.write_perch,
    "aves": graphs.write_aves,
    "onnx": graphs.write_onnx,
}
RATES = dict.fromkeys(WRITERS, 16_000) | {"openl3": 48_000, "birdnet": 48_000}
RATES |= {"birdnet3": 32_000, "perch": 32_000}
OPTIONS = {
    "openl3": {"input": "mel128", "hop": 10},
    "whisper": {"input": "speech"},
    "onnx": {"rate": 16_000},
}
every_model = pytest.mark.parametrize("name", WRITERS)


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    """Tests that download lift this, and name a loopback server."""
    monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delenv("HF_ENDPOINT", raising=False)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return cache(lambda name, seed=0: WRITERS[name](tmp_path_factory.mktemp(name) / "model", seed))


def options(name, path, **more):
    return {"weights": path, **OPTIONS.get(name, {}), **more}


def listed(cli):
    return {entry["name"]: entry for entry in json.loads(cli("list", "embedders", "--json").stdout)}


@every_model
def test_odd_clips_give_finite_vectors_that_ignore_the_batch(name, weights):
    embedder = bioembed.load_embedder(name, options=options(name, weights(name)))
    rate = embedder.sample_rate
    clips = [song(3000, seconds=seconds, rate=rate) for seconds in (0.02, 1, 25)]
    clips += [np.zeros(rate, np.float32), np.ones(1, np.float32)]
    copies = [clip.copy() for clip in clips]
    together = embedder.embed(clips)
    assert rate == RATES[name]
    assert together.dtype == np.float32
    assert np.isfinite(together).all()
    assert np.abs(together[1] - together[3]).max() > 0.01
    for clip, copy, row in zip(clips, copies, together, strict=True):
        np.testing.assert_allclose(embedder.embed([clip])[0], row, rtol=1e-4, atol=1e-4)
        assert np.array_equal(clip, copy)


@every_model
def test_another_checkpoint_at_the_same_path_is_not_served_from_the_cache(name, weights, tmp_path):
    write_song(tmp_path / "clips/a.wav")
    made = []
    for seed in (0, 1):
        if weights(name).is_dir():
            shutil.copytree(weights(name, seed), "model", dirs_exist_ok=True)
        else:
            shutil.copy(weights(name, seed), "model")
        made.append(bioembed.embed("clips", name, options=options(name, "model")))
    assert np.abs(made[0].vectors - made[1].vectors).max() > 0.01
    assert made[0].about["weights"]["sha256"] != made[1].about["weights"]["sha256"]
    assert "model" in made[1].about["weights"]["source" if name == "onnx" else "note"]


@every_model
def test_time_expansion_scales_the_rate(name, weights):
    for expansion in 10, 1 / 16:
        species = replace(bioembed.list_species()["generic"], time_expansion=expansion)
        made = bioembed.load_embedder(name, species=species, options=options(name, weights(name)))
        assert (made.sample_rate, type(made.sample_rate)) == (expansion * RATES[name], int)


@every_model
def test_a_hash_is_checked_for_the_users_own_file_too(name, weights):
    path = weights(name)
    right = zoo.sha256((path / "model.safetensors" if path.is_dir() else path).read_bytes())
    embedder = bioembed.load_embedder(name, options=options(name, path, hash=f"sha256:{right}"))
    assert embedder.identity["sha256"] == right
    with pytest.raises(bioembed.UnavailableError, match="do not match the hash"):
        bioembed.load_embedder(name, options=options(name, path, hash="0" * 64))


@every_model
def test_a_missing_file_is_unavailable_and_a_wrong_one_fails(name, weights, cli, tmp_path):
    write_song(tmp_path / "clips/a.wav")
    path = tmp_path / "mine"
    run = ("embed", "--data=clips", "--out=a.npz", f"--embedder={name}")
    run += (
        *(f"--set={name}.{key}={value}" for key, value in OPTIONS.get(name, {}).items()),
        "--set",
    )
    is_folder = weights(name).is_dir()
    assert str(path) in cli(*run, f"{name}.weights={path}", status=3).stderr
    if is_folder:
        shutil.copytree(weights(name), path)
    (path / "model.safetensors" if is_folder else path).write_text("<html>Not found</html>")
    assert str(path) in cli(*run, f"{name}.weights={path}", status=1).stderr


@pytest.mark.parametrize(
    ("name", "module", "package"),
    [
        ("wav2vec2", "transformers", "transformers"),
        ("hubert", "transformers", "transformers"),
        ("transformers", "transformers", "transformers"),
        ("birdnet", "ai_edge_litert", "ai-edge-litert"),
        ("perch", "onnxruntime", "onnxruntime"),
        ("onnx", "onnxruntime", "onnxruntime"),
    ],
)
def test_a_missing_extra_gives_the_install_command(name, module, package, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"`pip install {package}`" in listed(cli)[name]["detail"]
    with pytest.raises(bioembed.UnavailableError, match=f"`pip install {package}`"):
        bioembed.load_embedder(name)


def test_list_shows_what_is_ready_and_the_place_that_it_names_works(
    cli, empty_cache, weights, monkeypatch
):
    assert {listed(cli)[name]["status"] for name in WRITERS} == {"unavailable"}
    with monkeypatch.context() as online:
        online.delenv("BIOEMBED_OFFLINE")
        entries = listed(cli)
    assert not empty_cache.exists()
    assert all(entries[name]["licence"] for name in WRITERS if name not in ("onnx", "transformers"))
    assert "non-commercial" in entries["birdnet"]["licence"]
    assert entries["vqapc"]["status"] == "download"
    place = empty_cache / "weights/vqapc/vq_apc_360hr.ckpt"
    assert f"/resolve/main/vq_apc_360hr.ckpt to {place}" in entries["vqapc"]["detail"]
    place.parent.mkdir(parents=True)
    shutil.copy(weights("vqapc"), place)
    assert listed(cli)["vqapc"]["status"] == "ready"
    assert bioembed.load_embedder("vqapc").identity["sha256"] == zoo.sha256(place.read_bytes())


def test_mirrors_never_stand_in_for_each_other_or_the_official_file(
    empty_cache, weights, monkeypatch
):
    files = {f"/{seed}/file": weights("vqapc", seed).read_bytes() for seed in (0, 1)}
    with zoo.serving(files) as server, monkeypatch.context() as online:
        online.delenv("BIOEMBED_OFFLINE")
        for path, content in files.items():
            embedder = bioembed.load_embedder("vqapc", options={"url": server.url + path})
            assert embedder.identity["sha256"] == zoo.sha256(content)
        with pytest.raises(bioembed.UnavailableError, match="git-blob:15e48364"):
            bioembed.load_embedder("openl3", options={"url": f"{server.url}/0/file"})
    with pytest.raises(bioembed.UnavailableError):
        bioembed.load_embedder("vqapc")


def test_bench_computes_the_other_rows_and_picks_a_layer_on_val(cli, choir, weights, tmp_path):
    (tmp_path / "bad.ckpt").write_text("no checkpoint")
    settings = [f"wav2vec2.weights={weights('wav2vec2')}", "wav2vec2.layer=auto"]
    settings += ["vqapc.weights=bad.ckpt", "openl3.content=env"]
    arguments = ["--embedders=openl3,vqapc,wav2vec2", *(f"--set={each}" for each in settings)]
    cli("bench", "--data", choir, "--out=out", *arguments, status=1)
    missing, broken, scored = read_json("out/results.json")["results"]
    assert [row["status"] for row in (missing, broken, scored)] == ["unavailable", "failed", "ok"]
    assert "openl3_audio_mel256_env-v0_4_0.h5.gz" in missing["message"]
    assert len(scored["candidates"]) == 4
    assert scored["candidates"][scored["chosen"]] == max(scored["candidates"].values())
    assert scored["dimensions"] == 16


def test_bench_of_drl_and_openl3_downloads_what_it_lacks(cli, choir, tmp_path, monkeypatch):
    """First with no way to get the weights, then with a mirror."""
    # The fewest clips that bench takes, since each costs a pass of the full network.
    rows = [row for row in rows_of(choir) if int(row["path"][-6:-4]) < 5][:90]
    content = zoo.write_openl3(tmp_path / "model.h5.gz").read_bytes()
    with zoo.serving({"/model.h5.gz": content}, faults=["cut"]) as server:
        url = f"{server.url}/model.h5.gz"
        settings = ["drl.steps=3", "openl3.input=mel128", f"openl3.url={url}"]
        settings += [f"openl3.hash={zoo.sha256(content)}"]
        run = ["bench", "--embedders", "drl,openl3", *(f"--set={each}" for each in settings)]
        run += ["--data", write_manifest(tmp_path / "small.csv", rows), "--out=out"]

        shown = cli(*run, status=3).stderr
        assert shown.index(url) < shown.index("Training")
        statuses = [row["status"] for row in read_json("out/results.json")["results"]]
        assert statuses == ["ok", "unavailable"]
        assert not server.requests

        monkeypatch.delenv("BIOEMBED_OFFLINE")
        assert "not the official file" in " ".join(cli(*run).stdout.split())
    drl, openl3 = read_json("out/results.json")["results"]
    assert (drl["status"], openl3["status"], openl3["dimensions"]) == ("ok", "ok", 6144)
    assert openl3["weights"]["sha256"] == zoo.sha256(content)
    assert openl3["weights"]["source"] == url
    assert openl3["options"]["frontend"] == "kapre"


@given(st.lists(st.integers(0, 2), max_size=8), st.integers(0, 99))
def test_pooling_in_pieces_is_pooling_the_whole(owners, seed):
    rng = np.random.default_rng(seed)
    pieces = [
        (clip, rng.normal(-50, 1, (rng.integers(1, 5), 2, 3)).astype(np.float32))
        for clip in [*owners, 2, 1, 0]
    ]
    clips = [np.concatenate([part for owner, part in pieces if owner == c]) for c in range(3)]
    for pooling, whole in {
        "mean": lambda frames: frames.mean(0),
        "max": lambda frames: frames.max(0),
        "mean-std": lambda frames: np.hstack([frames.mean(0), frames.std(0)]),
    }.items():
        expected = [whole(frames).ravel() for frames in clips]
        np.testing.assert_allclose(pooled(pieces, pooling), expected, atol=1e-4)
