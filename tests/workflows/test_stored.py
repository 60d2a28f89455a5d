"""What the first release stored still opens, whole. Never rewrite the files in tests/stored."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import bioembed
from stored_support import seeded_weights
from support import read_json, song

FIRST = Path(__file__).parents[1] / "stored" / "format-1"


def test_results_open_and_serve_as_a_baseline():
    stored, now = read_json(FIRST / "results.json"), bioembed.load_results(FIRST).to_dict()
    assert stored["results"][0].items() <= now["results"][0].items()
    assert {**stored, "results": None}.items() <= {**now, "results": None}.items()
    assert bioembed.compare(FIRST, FIRST).passed


def test_a_run_of_today_compares_with_the_first_and_continues_its_history(choir):
    now = bioembed.bench(
        choir, "mel-stats", clustering=read_json(FIRST / "results.json")["protocol"]["clustering"]
    )
    assert bioembed.compare(FIRST, now).passed
    history = Path(shutil.copy(FIRST / "history.jsonl", "h.jsonl"))
    bioembed.append_history(history, FIRST, commit="first")
    bioembed.append_history(history, now, commit="second")
    first, second = map(json.loads, history.read_text().splitlines())
    assert first["setting"] == second["setting"]
    bioembed.plot_history(history, "h.svg")


def test_a_suite_opens_and_serves_as_a_baseline():
    best = bioembed.load_suite(FIRST / "suite").standings["identity_within"].lines[0]
    assert (best.embedder, round(best.mean, 3)) == ("mel-stats", 0.769)
    assert bioembed.compare(FIRST / "suite", FIRST / "suite").passed


@pytest.mark.parametrize("suffix", ["npz", "csv", "parquet"])
def test_embeddings_open(suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    loaded = bioembed.load_embeddings(FIRST / f"embeddings.{suffix}")
    assert loaded.ids == tuple(f"{take:02d}.wav" for take in range(12))
    assert loaded.about["options"] == {"dimensions": 4, "seed": 0}
    with np.load(FIRST / "embeddings.npz") as plain:
        np.testing.assert_array_equal(loaded.vectors, plain["embeddings"])


@pytest.mark.parametrize("given", [{}, {"precision": "auto"}])
def test_a_model_gives_the_vector_that_it_gave(given):
    save_file(seeded_weights(read_json(FIRST / "drl/tensors.json")), "weights.safetensors")
    digest = hashlib.sha256(Path("weights.safetensors").read_bytes()).hexdigest()
    description = {**read_json(FIRST / "drl/model.json"), "files": {"weights.safetensors": digest}}
    Path("model.json").write_text(json.dumps(description))
    [vector] = bioembed.load_embedder("drl", options={"weights": ".", **given}).embed(
        [song(3000, seconds=2)]
    )
    np.testing.assert_allclose(vector, read_json(FIRST / "drl/vector.json"), atol=1e-3)
