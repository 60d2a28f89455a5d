"""The neighbours that UMAP is given, against all distances worked out plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from bioembed.vectors.neighbours import neighbour_graph


@given(st.integers(0, 2**31), st.sampled_from([1e-20, 1.0, 1e20]), st.sampled_from([1, 15, 60]))
def test_neighbours_are_exact_at_any_scale(seed, scale, count):
    vectors = np.random.default_rng(seed).normal(50, 1, (60, 8)).astype(np.float32)
    true = cdist(vectors, vectors)
    indices, distances = neighbour_graph(vectors * np.float32(scale), count)
    np.testing.assert_allclose(distances / scale, np.sort(true)[:, :count], atol=1e-3)
    np.testing.assert_allclose(distances / scale, np.take_along_axis(true, indices, 1), atol=1e-3)


@pytest.mark.parametrize("count", [2, 15])
def test_a_row_comes_before_its_copies_and_only_once(count):
    vectors = np.repeat(np.eye(4, dtype=np.float32), 10, axis=0)
    indices, _ = neighbour_graph(vectors, count)
    assert (indices[:, 0] == np.arange(40)).all()
    assert all(len(set(row)) == count for row in indices)
