"""`embed`, its files and its cache."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st

import bioembed
from bioembed_spectral.baselines import MelStats
from support import (
    install_plugin,
    read_csv,
    rows_of,
    run_process,
    song,
    spec_of,
    write_manifest,
    write_song,
)


@pytest.fixture
def songs(tmp_path):
    for number in range(4):
        write_song(tmp_path / f"songs/{number}.wav", 2000 + 500 * number, seconds=0.9 - number / 10)
    return tmp_path / "songs"


@pytest.fixture
def computed(monkeypatch, empty_cache):
    """Grows by one for each clip that `mel-stats` really embeds."""
    calls, describe = [], MelStats.describe
    monkeypatch.setattr(MelStats, "describe", lambda *both: calls.append(1) or describe(*both))
    return calls


def test_rows_come_in_input_order_without_the_unusable(cli, songs, tmp_path):
    names = ["songs/2.wav", "songs/0.wav", "missing.wav", "songs/3.wav", "songs/0.wav"]
    manifest = write_manifest(tmp_path / "m.csv", [{"path": name} for name in names])
    done = cli("embed", "--data", manifest, "--embedder", "mel-stats", "--out", "e.npz")
    assert "missing.wav" in done.stderr
    with np.load("e.npz", allow_pickle=False) as stored:
        assert stored["ids"].tolist() == [name for name in names if name != "missing.wav"]
        assert stored["embeddings"].dtype == np.float32
        for name, row in zip(stored["ids"], stored["embeddings"], strict=True):
            assert (row == bioembed.embed(name, "mel-stats").vectors[0]).all()


@pytest.mark.parametrize("suffix", ["npz", "csv", "parquet"])
@given(ids=st.lists(st.text(st.characters(exclude_categories=["Cs"], min_codepoint=1)), min_size=1))
def test_every_format_gives_back_what_was_saved(suffix, ids):
    ids = (*ids, "=1+1", "'quoted", "007")
    vectors = np.random.default_rng(0).normal(size=(len(ids), 5)).astype(np.float32)
    skipped = (bioembed.Skipped("x", "silent"),)
    bioembed.Embeddings(vectors=vectors, ids=ids, skipped=skipped, about={"a": 1}).save(
        f"e.{suffix}"
    )
    loaded = bioembed.load_embeddings(f"e.{suffix}")
    assert (loaded.ids, loaded.skipped, loaded.about) == (ids, skipped, {"a": 1})
    assert (loaded.vectors == vectors).all()


def test_a_file_name_is_no_formula_in_a_csv(tmp_path):
    write_song(tmp_path / "songs/=cmd().wav")
    bioembed.embed("songs", "random", out="e.csv")
    assert read_csv("e.csv")[0]["id"] == "'=cmd().wav"


def test_embed_will_not_overwrite_a_manifest(cli, choir, tmp_path):
    manifest = write_manifest(tmp_path / "m.csv", rows_of(choir))
    before = manifest.read_bytes()
    cli("embed", "--data", manifest, "--embedder", "random", "--out", manifest, status=2)
    assert manifest.read_bytes() == before


def test_an_interval_equals_the_same_samples_in_a_file(tmp_path):
    whole = song(3000, seconds=2)
    soundfile.write("whole.wav", whole, 16_000)
    soundfile.write("part.wav", whole[8_000:20_000], 16_000)
    rows = [{"path": "whole.wav", "onset_s": 0.5, "offset_s": 1.25}, {"path": "part.wav"}]
    found = bioembed.embed(write_manifest(tmp_path / "m.csv", rows), "lagcov")
    assert found.ids == ("whole.wav#0.5-1.25", "part.wav")
    assert (found.vectors[0] == found.vectors[1]).all()


@pytest.mark.parametrize("rate", [8_000, 44_100, 250_000])
def test_embedders_get_the_rate_that_they_declare(rate):
    soundfile.write("tone.wav", np.sin(2 * np.pi * 1000 * np.arange(rate) / rate) / 2, rate)
    probe = spec_of(lambda ws: [[len(w), np.abs(np.fft.rfft(w)).argmax()] for w in ws], 12_000)
    assert bioembed.embed("tone.wav", probe).vectors.tolist() == [[12_000, 1000]]


def test_the_cache_follows_the_audio_and_not_its_path(songs, computed):
    first = bioembed.embed(songs, "mel-stats")
    moved = shutil.copytree(songs, "moved")
    assert (bioembed.embed(moved, "mel-stats").vectors == first.vectors).all()
    assert len(computed) == 4
    write_song(songs / "1.wav", 5000, seconds=0.8)
    changed = bioembed.embed(songs, "mel-stats").vectors != first.vectors
    assert changed.any(axis=1).tolist() == [False, True, False, False]
    assert len(computed) == 5


def test_options_and_species_are_part_of_the_key(songs):
    plain = bioembed.embed(songs, "random").vectors
    assert (bioembed.embed(songs, "random", options={"seed": 1}).vectors != plain).all()
    ovenbirds = bioembed.load_data(songs, species="ovenbird")
    assert (bioembed.embed(ovenbirds, "random").vectors != plain).all()


def test_a_change_of_code_or_weights_is_never_served_stale(songs, tmp_path):
    source = """
import pathlib, bioembed
class Model:
    sample_rate = 8000
    def __init__(self, context):
        self.identity = {{"weight": float(pathlib.Path("weight").read_text())}}
    def embed(self, waveforms):
        return [[{}, self.identity["weight"]] for _ in waveforms]
SPEC = bioembed.EmbedderSpec(load=Model)
"""
    for number, weight in ((1, 5), (2, 5), (2, 6)):
        (tmp_path / "weight").write_text(str(weight))
        points = "[bioembed.embedders]\nmine = mine:SPEC"
        site = install_plugin(tmp_path / "site", "mine", source.format(number), points)
        run_process("embed", "--data", songs, "--embedder", "mine", "--out", "e.npz", plugins=site)
        assert bioembed.load_embeddings("e.npz").vectors[0].tolist() == [number, weight]


@pytest.mark.parametrize("damage", ["file", "entry"])
def test_a_damaged_cache_is_computed_again(songs, computed, empty_cache, damage):
    first = bioembed.embed(songs, "mel-stats")
    for path in empty_cache.rglob("*.sqlite"):
        if damage == "file":
            path.write_bytes(b"rubbish" * 1000)
        else:
            with closing(sqlite3.connect(path)) as database, database:
                database.execute("UPDATE vectors SET vector = zeroblob(640) WHERE rowid = 1")
    assert (bioembed.embed(songs, "mel-stats").vectors == first.vectors).all()
    assert len(computed) == (8 if damage == "file" else 5)


def test_the_number_of_jobs_changes_nothing(choir):
    first_samples = spec_of(lambda waveforms: [waveform[:8] for waveform in waveforms])
    one, many = (bioembed.embed(choir, first_samples, jobs=jobs).vectors for jobs in (1, 5))
    assert (one == many).all()


def test_a_file_that_is_not_ours_gets_a_clear_error(tmp_path):
    (tmp_path / "e.npz").write_text("rubbish")
    with pytest.raises(bioembed.InputError, match=r"e\.npz"):
        bioembed.load_embeddings("e.npz")


def test_a_gpu_embeds_without_tf32(songs, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    probe = spec_of(lambda waveforms: [[torch.backends.cudnn.allow_tf32]] * len(waveforms))
    assert not bioembed.embed(songs, probe).vectors.any()
    assert torch.backends.cudnn.allow_tf32
