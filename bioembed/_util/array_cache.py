"""Keep slow arrays, such as UMAP projections, in the cache."""

import hashlib
import zipfile
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed._util.code_keys import own_code
from bioembed._util.files import atomic_path, cache_folder, digest

LIBRARIES = ("umap-learn", "hdbscan", "scikit-learn", "numba", "numpy", "scipy")


def array_digest(array: NDArray[Any]) -> str:
    content = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return digest(content, array.shape, str(array.dtype))


def cached_array(
    compute: Callable[[], NDArray[Any]], *inputs: object, folder: str = "clusterings"
) -> NDArray[Any]:
    """`compute()`, unless the same code has computed it for the same `inputs` before."""
    module = getattr(compute, "func", compute).__module__  # a partial stands for its function
    path = cache_folder(folder) / f"{digest(_code(), module, inputs)}.npz"
    try:
        # A zip file checks its own CRC, so damage is noticed.
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as stored:
            array: NDArray[Any] = stored["array"]
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
        array = compute()
        with atomic_path(path) as scratch:
            np.savez(scratch, array=array)
    return array


@cache
def _code() -> str:
    return digest(own_code(), [version(name) for name in LIBRARIES])
