"""What the first release stored still opens, whole. Never rewrite the files in tests/stored."""

import hashlib
import json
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
