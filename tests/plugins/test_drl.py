"""`drl`, `drl-compact` and `vae` as users run them, on short budgets."""

import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from matplotlib.image import imread

import bioembed
from any_animal import mean_average_precision
from bioembed_drl.analysis.probes import probe_codes
from support import command, read_csv, read_json, song, write_song

BRIEF = {"steps": 6, "batch": 4}


def flags(name, **options):
    return [part for key, value in options.items() for part in ("--set", f"{name}.{key}={value}")]


@pytest.fixture(scope="module")
def model(choir, tmp_path_factory):
    return bioembed.train("drl", choir, tmp_path_factory.mktemp("drl") / "model", options=BRIEF)


def test_a_model_is_safetensors_with_a_description_a_log_and_curves(model):
    assert {path.name for path in model.iterdir()} == {
        *("weights.safetensors", "model.json", "clips.txt", "metrics.csv", "curves.png")
    }
    assert read_json(model / "model.json")["options"]["preset"] == "quick"
    log = read_csv(model / "metrics.csv")
    assert [row["step"] for row in log] == list("123456")
    assert {"loss", "reconstruction", "kl_global", "kl_local", "contrastive"} <= log[0].keys()
    assert imread(model / "curves.png").std() > 0.02


def test_bench_trains_each_model_once_and_names_the_preset(cli, choir, empty_cache):
    arguments = ["bench", "--data", choir, "--embedders", "drl,drl-compact,vae"]
    arguments += [*flags("drl", **BRIEF), *flags("vae", **BRIEF)]
    cold = cli(*arguments)
    assert cold.stderr.count("Trained drl") == cold.stderr.count("Trained vae") == 1
    assert "other steps will take about" in cold.stderr
    assert all(f"{name} (quick)" in cold.stdout for name in ("drl", "drl-compact", "vae"))
    assert "drl (quick) ran with steps=6, batch=4." in cold.stdout
    results = bioembed.load_results("bioembed-results")
    assert results["drl"].weights == results["drl-compact"].weights
    cached = cli(*arguments)
    assert "Train" not in cached.stderr
    assert cached.stdout == cold.stdout


def test_compact_vectors_are_some_of_drls_units(cli, choir, model):
    full = bioembed.embed(choir, "drl", options={"weights": model}).vectors
    cli(
        "embed",
        "--data",
        choir,
        "--embedder",
        "drl-compact",
        "--out",
        "e.npz",
        *flags("drl", weights=model),
    )
    compact = bioembed.load_embeddings("e.npz").vectors
    assert full.shape[1] == 128
    assert compact.shape[1] <= 32
    assert {tuple(unit) for unit in compact.T} < {tuple(unit) for unit in full.T}


@pytest.mark.parametrize("name", ["drl", "vae"])
@pytest.mark.parametrize(
    "recipe",
    [{}, {"preset": "paper", "size": "small"}, {"precision": "bfloat16", "input": "denoised"}],
    ids=["quick", "published", "bfloat16"],
)
def test_songs_of_any_length_train_and_embed_whatever_their_batch(tmp_path, name, recipe):
    for number, seconds in enumerate((0.02, 0.3, 1.1, 20)):
        write_song(tmp_path / f"songs/{number}.wav", 2000 + 700 * number, seconds=seconds)
    model = bioembed.train(name, "songs", "model", options={**recipe, "steps": 2})
    embedder = bioembed.load_embedder(name, options={"weights": model})
    waveforms = [song(3000, seconds=0.02), np.zeros(4000, np.float32), song(4000, seconds=25)]
    together = embedder.embed(waveforms)
    assert np.isfinite(together).all()
    assert (together == np.vstack([embedder.embed([w]) for w in waveforms])).all()


def test_the_vaes_sum_grows_with_length_and_its_mean_does_not(choir):
    model = bioembed.train("vae", choir, "model", options=BRIEF)

    def growth(pooling):
        embedder = bioembed.load_embedder("vae", options={"weights": model, "pooling": pooling})
        short, long = embedder.embed([song(3000, seconds=2), song(3000, seconds=8)])
        return np.linalg.norm(long) / np.linalg.norm(short)

    assert (growth("mean"), growth("sum")) == pytest.approx((1, 4), rel=0.15)


def test_a_killed_training_resumes_to_the_same_model(cli, choir, empty_cache):
    arguments = [
        "train",
        "drl",
        "--data",
        choir,
        "--device",
        "cpu",
        *flags("drl", steps=70, batch=4),
    ]
    with subprocess.Popen(command(*arguments, "--out", "resumed")) as process:
        # The first checkpoint is of step 20, and the log is to run ahead of it.
        while process.poll() is None and not any(
            "\n22," in log.read_text() for log in empty_cache.rglob("metrics.csv")
        ):
            time.sleep(0.01)
        process.kill()
    assert not Path("resumed").exists()
    assert "Resuming after step" in cli(*arguments, "--out", "resumed").stderr
    shutil.rmtree(empty_cache)
    assert "Resuming" not in cli(*arguments, "--out", "unbroken").stderr
    for name in ("weights.safetensors", "metrics.csv"):
        assert Path("resumed", name).read_bytes() == Path("unbroken", name).read_bytes()


def test_the_seed_decides_the_model_and_the_callers_random_state_survives(choir, model):
    state = torch.get_rng_state()
    other = bioembed.train("drl", choir, "other", options=BRIEF, seed=1)
    assert (torch.get_rng_state() == state).all()
    assert read_json(other / "model.json")["files"] != read_json(model / "model.json")["files"]


def test_a_diverged_loss_stops_with_advice(cli, choir):
    wild = flags("drl", steps=20, batch=4, learning_rate=1000)
    assert (
        "learning_rate"
        in cli("train", "drl", "--data", choir, "--out", "m", *wild, status=1).stderr
    )
    assert not Path("m").exists()


def test_a_model_keeps_its_own_kind_and_options(choir, model):
    with pytest.raises(bioembed.InputError, match="a model of drl"):
        bioembed.embed(choir, "vae", options={"weights": model})
    with pytest.raises(bioembed.InputError, match="was trained with preset=quick"):
        bioembed.embed(choir, "drl", options={"weights": model, "preset": "paper"})
    with pytest.raises(bioembed.BioembedError, match="untrained"):
        bioembed.load_embedder("drl").embed([song(3000)])


def test_inspect_draws_every_view_and_measures_both_codes(cli, choir, model):
    shown = cli("drl", "inspect", model, "--data", choir, "--out", "seen").stdout
    assert "48 songs (val)" in shown
    for name in ("units-mean-variance", "units-kl", "reconstruction", "sweep", "swap"):
        assert imread(f"seen/{name}.png").std() > 0.02
    units = read_csv("seen/units.csv")
    assert len(units) == 128
    assert 2 <= sum(unit["informative"] == "True" for unit in units) <= 32
    probes = {row["code"]: row for row in read_csv("seen/disentanglement.csv")}
    assert float(probes["local"]["type_accuracy"]) > 0.8
    assert float(probes["nothing (chance)"]["type_accuracy"]) < 0.4
    assert probes["local"]["length_r2"] == ""  # these songs are all of one length
    Path("seen/units.csv").write_text("my notes")
    again = cli("drl", "inspect", model, "--data", choir, "--out", "seen", status=2)
    assert "units.csv has been edited" in again.stderr


def test_the_probes_find_what_a_code_holds_and_nothing_else(choir):
    data, rng = bioembed.load_data(choir), np.random.default_rng(0)
    lengths, types = rng.integers(100, 400, 240), np.arange(240) // 12
    noise = rng.normal(0, 0.01, (240, 20))
    codes = {"length": noise + lengths[:, None], "type": noise + np.eye(20)[types]}
    by_length, by_type, _ = probe_codes(codes, lengths, data.clips, data, seed=0)
    assert by_length.length_r2 > 0.95 > 0.2 > by_length.type_accuracy
    assert by_type.type_accuracy > 0.95 > 0.2 > by_type.length_r2


def test_training_on_real_songs_helps_with_birds_that_it_never_heard(shared):
    """Only train and val males take part."""
    everything = bioembed.load_data(shared / "data/ovenbird/manifest.csv").clips
    training = [clip for clip in everything if clip.split == "train"][::3]
    unheard = [clip for clip in everything if clip.split == "val"][::2]

    def retrieval_error(steps):
        data = bioembed.load_data(training, species="ovenbird")
        model = bioembed.train("drl", data, "model", options={"steps": steps, "batch": 16})
        vectors = bioembed.embed(unheard, "drl", options={"weights": model}).vectors
        return 1 - mean_average_precision(vectors, unheard)

    assert retrieval_error(100) < 0.7 * retrieval_error(1)
