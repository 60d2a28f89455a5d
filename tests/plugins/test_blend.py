"""`blend` and `drl-base`."""

import os
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile
from threadpoolctl import threadpool_limits

import bioembed
from bioembed._util.arrays import unit_rows
from bioembed.audio import waveforms
from bioembed.plugin import default_threads, log_mel
from bioembed.testing import check_embedder
from bioembed_drl.base.shipped import SHA256, shipped_file


@pytest.mark.parametrize("name", ["blend", "drl-base"])
def test_they_pass_the_conformance_checks(name):
    assert [each for each in check_embedder(name) if each.status == "failed"] == []


def test_what_blend_fitted_is_applied_unchanged_to_later_clips(choir, empty_cache):
    data = bioembed.load_data(choir)
    first, later = (data.with_items(data.items[part]) for part in (slice(96), slice(90, 110)))
    fitted = bioembed.embed(first, "blend")
    assert fitted.about["weights"]["trained_on_clips"] == 96
    model = bioembed.train("blend", first, "model", on="all")
    again = bioembed.embed(later, "blend", options={"weights": model}).vectors
    np.testing.assert_allclose(again[:6], fitted.vectors[90:], atol=1e-4)
    # The later clips are of a bird that it has not heard, and are not drawn to the known ones.
    assert (again[6:] @ fitted.vectors.T).max() < 0.9


def test_a_handful_of_clips_keep_their_likeness(choir):
    """Less their own mean, one clip would be zero and any two opposite."""
    clips = bioembed.load_data(choir).clips
    song, same = clips[:2]
    other = next(clip for clip in clips if clip.label != song.label)
    assert same.label == song.label

    def vectors(*some):
        return bioembed.embed(bioembed.load_data(list(some), species="generic")).vectors

    assert np.linalg.norm(vectors(song)) == pytest.approx(1)
    alike, unlike = (np.dot(*vectors(song, each)) for each in (same, other))
    assert alike > max(unlike, 0.5)
    three = vectors(song, same, other)
    np.testing.assert_allclose(three[1:] @ three[0], [alike, unlike], atol=1e-3)


def test_embed_names_and_keeps_its_fit_so_that_more_clips_can_join(cli, choir):
    def embedded(bird, out, *flags):
        said = cli("embed", "--data", choir.parent / bird, "--out", out, *flags).stderr
        return bioembed.load_embeddings(out), " ".join(said.split())

    first, said = embedded("bird0", "a.npz")
    assert f"(fit {first.fit})" in said
    assert "--set blend.weights=a.npz.fit" in said
    assert embedded("bird1", "b.npz")[0].fit != first.fit
    more, said = embedded("bird1", "c.npz", "--set", "blend.weights=a.npz.fit")
    assert (more.fit, "cannot be compared" in said) == (first.fit, False)
    # Each clip has a vector of its own.
    assert (first.vectors @ first.vectors.T - np.eye(len(first.ids))).max() < 0.9995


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


@pytest.mark.parametrize("model", SHA256)
def test_the_shipped_models_are_small(model):
    assert shipped_file(model).stat().st_size < 5_000_000


def test_drl_starts_from_drl_base_adapts_and_can_be_inspected(cli, choir):
    clips = bioembed.load_data(choir).clips[:24]
    base = bioembed.embed(clips, "drl-base", options={"model": 1}).vectors
    options = {"preset": "base", "steps": 3, "batch": 8}
    model = bioembed.train("drl", clips, "model", options=options)
    adapted = bioembed.embed(clips, "drl", options={"weights": model}).vectors
    cosines = (unit_rows(base) * unit_rows(adapted)).sum(axis=1)
    assert 0.7 < cosines.min() <= cosines.max() < 0.9999
    compact = bioembed.embed(clips, "drl-compact", options={"weights": model}).vectors
    assert compact.shape[1] <= 32
    cli("drl", "inspect", model, "--data", choir.parent / "bird0", "--out", "views")
    assert Path("views/swap.png").exists()


@pytest.mark.parametrize("in_memory", [10**9, 10**5])
def test_each_clip_is_decoded_once(choir, empty_cache, monkeypatch, in_memory):
    """Also where the clips do not fit in memory, and with the same vectors."""
    Path("songs").mkdir()
    for clip in bioembed.load_data(choir).clips[:40]:
        soundfile.write(f"songs/{len(os.listdir('songs'))}.flac", *soundfile.read(clip.path))
    decoded, decode = [], waveforms.decode
    monkeypatch.setattr(waveforms, "decode", lambda audio: decoded.append(audio) or decode(audio))
    monkeypatch.setattr(waveforms, "_MOST_BYTES_KEPT", in_memory)
    vectors = bioembed.embed("songs").vectors
    assert len(decoded) == 40
    monkeypatch.setenv("BIOEMBED_CACHE", "another")
    monkeypatch.setattr(waveforms, "_MOST_BYTES_KEPT", 0)
    monkeypatch.setattr(waveforms, "_MOST_BYTES_SPOOLED", 0)
    np.testing.assert_array_equal(bioembed.embed("songs").vectors, vectors)
    assert len(decoded) > 80


@pytest.mark.skipif(default_threads() < 2, reason="needs two cores")
def test_a_fitted_blend_uses_the_threads_that_it_may(choir, monkeypatch):
    model = bioembed.train("blend", bioembed.load_data(choir).clips[:12], "model")
    blend, both = bioembed.load_embedder("blend", options={"weights": model}), threading.Barrier(2)

    def once_both_have_begun(*arguments):
        both.wait(10)
        return log_mel(*arguments)

    monkeypatch.setattr("bioembed_blend.embedder.log_mel", once_both_have_begun)
    with threadpool_limits(2, "blas"):
        assert len(blend.embed(np.random.default_rng(0).random((2, 9000), np.float32))) == 2
