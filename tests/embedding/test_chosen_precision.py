"""What the host makes of the precision `auto`, on processors with bfloat16 and without."""

from dataclasses import dataclass
from typing import Literal

import pytest

import bioembed
from bioembed.weights import Precision
from support import RATE, read_json
from zoo_support import small_model

BRIEF = {"size": "paper", "steps": 1, "batch": 2, "frames": 8, "local_frames": 32}


@pytest.fixture
def processor(monkeypatch):
    def pretend(*, has_bfloat16):
        monkeypatch.setattr("bioembed.core.precision.offers_bfloat16", lambda _: has_bfloat16)

    return pretend


@dataclass(frozen=True)
class Options:
    precision: Precision = "auto"


@dataclass(frozen=True)
class OtherOptions:
    precision: Literal["auto", "half"] = "auto"


class Told:
    sample_rate = RATE
    embed = fit = save = load = print  # they are not called

    def __init__(self, context):
        self.precision = context.options.precision


@pytest.mark.parametrize(
    ("has_bfloat16", "declared", "told"),
    [
        (True, {"suits_bfloat16": lambda _: True}, "bfloat16"),
        (False, {"suits_bfloat16": lambda _: True}, "float32"),
        (True, {"suits_bfloat16": lambda _: False}, "float32"),
        (True, {"learns": True}, "float32"),
        (True, {"learns": True, "options": OtherOptions}, "auto"),
        (True, {}, "auto"),
    ],
)
def test_bfloat16_needs_both_the_hardware_and_a_declaration(
    processor, has_bfloat16, declared, told
):
    processor(has_bfloat16=has_bfloat16)
    spec = bioembed.EmbedderSpec(**{"load": Told, "options": Options, **declared})
    assert bioembed.load_embedder(spec, device="cpu").precision == told


@pytest.mark.parametrize("name", ["wav2vec2", "openl3"])
def test_weights_that_nobody_has_checked_run_in_float32(processor, tmp_path, name):
    processor(has_bfloat16=True)
    embedder = bioembed.load_embedder(name, options=small_model(name, tmp_path), device="cpu")
    assert embedder.identity["precision"] == "float32"


def test_a_model_records_its_precision_and_is_cached_under_it(choir, empty_cache, processor):
    clips = bioembed.load_data(choir).clips[:4]

    def train(folder, **more):
        model = bioembed.train("drl", clips, folder, options=BRIEF, on="all", device="cpu", **more)
        cached = len(list(empty_cache.glob("models/*/model.json")))
        return read_json(model / "model.json")["options"]["precision"], cached

    processor(has_bfloat16=True)
    assert train("rough") == ("bfloat16", 1)
    processor(has_bfloat16=False)
    assert train("exact") == ("float32", 2)
    assert train("again", precision="float32") == ("float32", 2)

    loaded = bioembed.load_embedder("drl", options={"weights": "rough", "precision": "auto"})
    assert loaded.identity["trained_with"] == "cpu, bfloat16"
    with pytest.raises(bioembed.InputError, match="precision=bfloat16"):
        bioembed.load_embedder("drl", options={"weights": "rough", "precision": "float32"})
