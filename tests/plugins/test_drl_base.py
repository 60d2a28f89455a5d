"""Pretraining `drl-base`."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from bioembed_drl.base.pretraining import Pretraining, pretrain
from support import read_json


def test_a_short_pretraining_learns_and_its_weights_can_be_used(cli, choir):
    losses = []
    recipe = Pretraining(steps=30, encoders="both", types=12)
    pretrain(recipe, Path("a.safetensors"), lambda *step: losses.append(step[2]["loss"]))
    assert np.mean(losses[-10:]) < 0.8 * np.mean(losses[:5])
    embed = "embed", "--data", choir.parent / "bird0", "--embedder", "drl-base", "--out", "v.csv"
    embed += "--set", "drl-base.weights=a.safetensors"
    cli(*embed)
    assert "not the shipped" in read_json("v.csv.json")["about"]["weights"]["note"]
    Path("a.safetensors").write_text("no weights")
    assert "Cannot use" in cli(*embed, status=2).stderr


def test_pretraining_repeats_with_its_seed_also_after_a_kill(cli, monkeypatch):
    def killed(step, *_):
        if step == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("bioembed_drl.training._STEPS_BETWEEN_CHECKPOINTS", 1)
    with pytest.raises(KeyboardInterrupt):
        pretrain(Pretraining(steps=2, encoders="local"), Path("resumed"), killed)
    command = "drl", "pretrain", "--steps", 2, "--encoders", "local", "--out"
    assert "Resuming after step 1" in cli(*command, "resumed").stderr
    cli(*command, "unbroken")
    np.testing.assert_equal(load_file("resumed"), load_file("unbroken"))
    assert not list(Path().glob("*.checkpoint"))


def test_pretraining_replaces_no_file_of_the_users(cli):
    Path("notes").write_text("mine")
    assert "would be replaced" in cli("drl", "pretrain", "--out", "notes", status=2).stderr
    assert Path("notes").read_text() == "mine"
