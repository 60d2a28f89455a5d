"""The neighbours that UMAP is given, against all distances worked out plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from bioembed.vectors.neighbours import nearest_neighbours


@given(st.integers(0, 2**31), st.sampled_from([1e-20, 1.0, 1e20]), st.sampled_from([1, 15, 60]))
def test_neighbours_are_exact_at_any_scale(seed, scale, count):
    vectors = np.random.default_rng(seed).normal(50, 1, (60, 8)).astype(np.float32)
    true = cdist(vectors, vectors)
    indices, distances = nearest_neighbours(vectors * np.float32(scale), count)
    np.testing.assert_allclose(distances / scale, np.sort(true)[:, :count], atol=1e-3)
    np.testing.assert_allclose(distances / scale, np.take_along_axis(true, indices, 1), atol=1e-3)


@pytest.mark.parametrize("count", [2, 15])
def test_a_row_comes_before_its_copies_and_only_once(count):
    vectors = np.repeat(np.eye(4, dtype=np.float32), 10, axis=0)
    indices, _ = nearest_neighbours(vectors, count)
    assert (indices[:, 0] == np.arange(40)).all()
    assert all(len(set(row)) == count for row in indices)


def test_a_large_set_gets_nearly_all_its_true_neighbours():
    vectors = np.random.default_rng(0).normal(size=(25_001, 8)).astype(np.float32)
    indices, distances = nearest_neighbours(vectors, 15)
    true = cdist(vectors[:200], vectors)
    assert (indices[:, 0] == np.arange(len(vectors))).all()
    assert (indices[:200] == true.argsort(axis=1)[:, :15]).mean() > 0.98
    np.testing.assert_allclose(distances[:200], np.sort(true)[:, :15], rtol=0.05)
