"""`drl-base`: its codes, its two ways of computing, its generator and its pretraining."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import bioembed
from any_animal import bare, mean_average_precision
from bioembed._util.arrays import unit_rows
from bioembed_drl.base import generator, near_misses, notes, scenes, songs
from bioembed_drl.base.codes import codes_of, read_network
from bioembed_drl.base.pretraining import Pretraining, pretrain
from bioembed_drl.base.shipped import shipped_file
from dialects import dialects
from support import read_json

RATE = 16_000
SPECIES = bioembed.Species(
    name="whistler", sample_rate=RATE, fmin_hz=1000, fmax_hz=6000, n_fft=512, hop=128
)


def whistled(hertz=(2000, 3000, 2400), gaps=(0.05, 0.25), *, repeats=2, start=0.2, pitch=1.0):
    times = np.arange(RATE // 10) / RATE
    parts = [np.zeros(int(start * RATE))]
    for own, gap in [*zip(hertz, (*gaps, 0.5), strict=True)] * repeats:
        tone = np.sin(2 * np.pi * pitch * own * times * (1 + times)) * np.hanning(len(times))
        parts += [tone, np.zeros(int(gap * RATE))]
    song = np.concatenate(parts)
    return (song + np.random.default_rng(len(song)).normal(0, 0.01, len(song))).astype(np.float32)


@pytest.mark.parametrize(
    ("code", "other"),
    [("order", {"hertz": (3000, 2000, 2400)}), ("rhythm", {"gaps": (0.25, 0.05)})],
)
def test_the_global_code_hears_layout_and_not_place_repeats_or_pitch(code, other):
    model = bioembed.load_embedder("drl-base", species=SPECIES, options={"codes": code})
    alike = [whistled(start=1.37), whistled(repeats=4), whistled(pitch=1.1)]
    song, changed, *same = model.embed([whistled(), whistled(**other), *alike])
    assert 2 * (1 - np.array(same) @ song).max() < 1 - changed @ song


@pytest.mark.parametrize("kind", ["order", "rhythm", "pitch"])
def test_blend_sorts_simulated_types_that_differ_in_one_thing(kind, tmp_path):
    clips = list(dialects(tmp_path / kind, kind, seed=0))
    assert mean_average_precision(bioembed.embed(bare(clips)).vectors, clips) > 0.9


@settings(max_examples=15)
@given(st.sampled_from([1, 2]), st.lists(st.integers(1, 40), min_size=2, max_size=8))
def test_no_batch_changes_a_bit_and_torch_computes_the_same(model, lengths):
    rng = np.random.default_rng(lengths)
    mels = [rng.normal(0, 2, (64, frames)).astype(np.float32) for frames in lengths]
    network = read_network(shipped_file(model), None)
    together = codes_of(network, mels, None)
    for name, last in codes_of(network, mels[-1:], None).items():
        np.testing.assert_array_equal(last[0], together[name][-1])
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    for name, rows in codes_of(read_network(shipped_file(model), device), mels, device).items():
        assert (unit_rows(rows) * unit_rows(together[name])).sum(axis=1).min() > 0.9999


def test_a_long_clip_has_the_mean_of_its_pieces():
    network = read_network(shipped_file(2), None)
    mel = np.random.default_rng(0).normal(0, 2, (64, 4200)).astype(np.float32)
    for name, rows in codes_of(network, [mel[:, :2100], mel, mel[:, 2100:]], None).items():
        np.testing.assert_allclose(rows[1], rows[::2].mean(axis=0), atol=1e-4, err_msg=name)


def test_blend_needs_no_torch_on_a_processor(choir):
    program = "import sys, bioembed; bioembed.embed(sys.argv[1], device='cpu'); print(*sys.modules)"
    command = [sys.executable, "-c", program, choir.parent / "bird0"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "bioembed_drl.base.codes" in loaded
    assert "torch" not in loaded


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda weights: (weights, {"format": "3"}), "from a later bioembed"),
        (lambda weights: ({"local.last.bias": weights["local.last.bias"]}, {}), "Cannot use"),
        (lambda weights: (weights | {"order.last.weight": np.eye(3)}, {}), "Cannot use"),
    ],
)
def test_weights_that_do_not_fit_are_refused(change, said):
    weights, metadata = change(load_file(shipped_file(2)))
    save_file(weights, "mine", metadata)
    with pytest.raises(bioembed.InputError, match=said):
        bioembed.load_embedder("drl-base", options={"weights": "mine"})


def test_the_first_model_has_no_global_code_to_give():
    with pytest.raises(bioembed.InputError, match="local code alone"):
        bioembed.load_embedder("drl-base", options={"model": 1, "codes": "rhythm"})


@given(st.sampled_from(["trill", "phrases", "melody"]), st.integers(0, 2**32))
def test_a_near_miss_differs_in_its_order_alone_or_in_its_rhythm_alone(kind, seed):
    def sung(type_):
        return [note for phrase in type_.phrases for note, _ in phrase.notes]

    rng = np.random.default_rng(seed)
    voice = notes.draw_voice(scenes.scene(0), False, rng)
    type_ = songs.draw_type(voice, 128, kind, 1, rng)
    if other := near_misses.near_miss(type_, "order", voice, rng):
        assert sung(other) != sung(type_)
        assert sorted(map(id, sung(other))) == sorted(map(id, sung(type_)))
    if other := near_misses.near_miss(type_, "rhythm", voice, rng):
        assert all(a.pitch is b.pitch for a, b in zip(sung(other), sung(type_), strict=True))
        assert [gap for p in other.phrases for _, gap in p.notes] != [
            gap for p in type_.phrases for _, gap in p.notes
        ]


def test_a_short_pretraining_learns_and_its_weights_can_be_used(cli, choir, monkeypatch):
    monkeypatch.setattr(generator, "TYPES_IN_A_FAMILY", 6)
    losses = []
    recipe = Pretraining(steps=16, encoders="both")
    pretrain(recipe, Path("a.safetensors"), lambda *step: losses.append(step[2]["envelope"]))
    assert np.mean(losses[-4:]) < min(losses[:3]) - 0.02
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
