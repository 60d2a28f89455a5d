"""`blend` and `drl-base`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bioembed
from bioembed._util.arrays import unit_rows
from bioembed.testing import check_embedder
from bioembed_drl.base.embedder import SHIPPED
from bioembed_drl.base.pretraining import Pretraining, pretrain
from support import read_json


@pytest.mark.parametrize("name", ["blend", "drl-base"])
def test_they_pass_the_conformance_checks(name):
    assert [each for each in check_embedder(name) if each.status == "failed"] == []


def test_what_blend_fitted_is_applied_unchanged_to_later_clips(choir, empty_cache):
    data = bioembed.load_data(choir)
    first, later = (replace(data, items=data.items[part]) for part in (slice(96), slice(90, 110)))
    fitted = bioembed.embed(first, "blend")
    assert fitted.about["weights"]["trained_on_clips"] == 96
    model = bioembed.train("blend", first, "model", on="all")
    again = bioembed.embed(later, "blend", options={"weights": model}).vectors
    np.testing.assert_allclose(again[:6], fitted.vectors[90:], atol=1e-4)
    # The later clips are of a bird that it has not heard, and are not drawn to the known ones.
    assert (again[6:] @ fitted.vectors.T).max() < 0.9


@pytest.mark.parametrize("other", ["mel-stats", "vae"])
def test_any_embedder_can_be_a_part(choir, other):
    clips = bioembed.load_data(choir).clips[:24]
    options = {"parts": f"picture,{other}:2", "settings": "vae.steps=2" * (other == "vae")}
    with_it = bioembed.embed(clips, "blend", options=options).vectors
    without = bioembed.embed(clips, "blend", options={"parts": "picture"}).vectors
    assert np.abs(with_it @ with_it.T - without @ without.T).max() > 0.01


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("parts=lagcov:0", "above 0"),
        ("parts=lagcov,,", "name each"),
        ("parts=birdnot", "Did you mean 'birdnet'"),
        ("settings=birdnet.pooling=max", "not a part"),
    ],
)
def test_bad_parts_are_refused(cli, choir, setting, said):
    flags = "--data", choir, "--embedder", "blend", "--out", "v.npz"
    assert said in cli("embed", *flags, "--set", f"blend.{setting}", status=2).stderr


def test_the_shipped_model_is_small():
    assert SHIPPED.stat().st_size < 5_000_000


def test_drl_starts_from_drl_base_adapts_and_can_be_inspected(cli, choir):
    clips = bioembed.load_data(choir).clips[:24]
    base = bioembed.embed(clips, "drl-base").vectors
    options = {"preset": "base", "steps": 3, "batch": 8}
    model = bioembed.train("drl", clips, "model", options=options)
    adapted = bioembed.embed(clips, "drl", options={"weights": model}).vectors
    cosines = (unit_rows(base) * unit_rows(adapted)).sum(axis=1)
    assert 0.7 < cosines.min() <= cosines.max() < 0.9999
    compact = bioembed.embed(clips, "drl-compact", options={"weights": model}).vectors
    assert compact.shape[1] <= 32
    cli("drl", "inspect", model, "--data", choir.parent / "bird0", "--out", "views")
    assert Path("views/swap.png").exists()


def test_a_short_pretraining_learns_and_its_weights_can_be_used(cli, choir):
    losses = []
    recipe = Pretraining(steps=30, encoders="both", types=12)
    pretrain(recipe, Path("a.safetensors"), lambda _, terms: losses.append(terms["loss"]))
    assert np.mean(losses[-10:]) < 0.8 * np.mean(losses[:5])
    flags = "--data", choir.parent / "bird0", "--embedder", "drl-base", "--out", "v.csv"
    cli("embed", *flags, "--set", "drl-base.weights=a.safetensors")
    assert "not the shipped" in read_json("v.csv.json")["about"]["weights"]["note"]
    Path("a.safetensors").write_text("no weights")
    assert (
        "Cannot use"
        in cli("embed", *flags, "--set", "drl-base.weights=a.safetensors", status=1).stderr
    )


def test_pretraining_repeats_with_its_seed_also_after_a_kill(cli, monkeypatch):
    def killed(step, terms):
        if step == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr("bioembed_drl.base.pretraining._STEPS_BETWEEN_CHECKPOINTS", 1)
    with pytest.raises(KeyboardInterrupt):
        pretrain(Pretraining(steps=2, encoders="local"), Path("b.safetensors"), killed)
    vectors = []
    for name in ("a.safetensors", "b.safetensors"):
        cli("drl", "pretrain", "--steps", 2, "--encoders", "local", "--out", name)
        model = bioembed.load_embedder("drl-base", options={"weights": name})
        vectors.append(model.embed([np.sin(np.arange(9000, dtype=np.float32))]))
    np.testing.assert_array_equal(*vectors)
