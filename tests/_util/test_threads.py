"""Working on several items at once changes no result, and leaves torch as it was."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import bioembed
from bioembed._util.threads import ahead
from bioembed.plugin import side_by_side
from support import song
from zoo_support import small_model

CPU = torch.device("cpu")


@pytest.fixture
def four_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(("items", "share"), [(1, 4), (2, 2), (9, 1)])
def test_items_side_by_side_share_torchs_threads_and_give_them_back(four_threads, items, share):
    done = list(side_by_side(lambda item: (item, torch.get_num_threads()), range(items), CPU))
    assert done == [(item, share) for item in range(items)]
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda item: 1 / item, range(items), CPU))
    assert [torch.get_num_threads(), *ahead(lambda _: torch.get_num_threads(), [0], 1)] == [4, 4]


@pytest.mark.parametrize("name", ["wav2vec2", "openl3"])
def test_clips_side_by_side_get_the_vectors_that_they_get_alone(four_threads, tmp_path, name):
    embedder = bioembed.load_embedder(name, options=small_model(name, tmp_path), device="cpu")
    clips = [song(2000 + 500 * n, seconds=0.5 + n / 10) for n in range(3)]
    together = embedder.embed(clips)
    torch.set_num_threads(1)
    alone = np.vstack([embedder.embed([clip]) for clip in clips])
    np.testing.assert_allclose(together, alone, atol=1e-3)


OVERLAPPING = """
import time
from concurrent.futures import ThreadPoolExecutor
import numpy
from threadpoolctl import threadpool_info
from bioembed.plugin import side_by_side

def counts(seconds=0):
    time.sleep(seconds)
    return [each["num_threads"] for each in threadpool_info()]

def nested(seconds):
    return list(side_by_side(counts, [seconds], None))

before = counts()
with ThreadPoolExecutor(2) as pool:
    seen = list(pool.map(lambda seconds: list(side_by_side(nested, [seconds], None)), [0.1, 0.3]))
assert set(numpy.ravel(seen)) <= {1} and counts() == before, (before, seen, counts())
"""


def test_numpy_work_that_overlaps_or_nests_has_one_thread_and_gives_the_others_back():
    two = {**os.environ, "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", OVERLAPPING], env=two, check=True, timeout=60)
