"""Keep slow arrays, such as UMAP projections, in the cache."""

import hashlib
import zipfile
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed.files import atomic_path, cache_folder, digest, file_digest

LIBRARIES = ("umap-learn", "hdbscan", "scikit-learn", "numba", "numpy", "scipy")


def array_digest(array: NDArray[Any]) -> str:
    content = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return digest(content, array.shape, str(array.dtype))


def remembered(
    compute: Callable[[], NDArray[Any]], *inputs: object, folder: str = "clusterings"
) -> NDArray[Any]:
    """`compute()`, unless this code has computed it for the same `inputs` before."""
    path = cache_folder(folder) / f"{digest(_code(), inputs)}.npz"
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
    sources = [file_digest(path) for path in sorted(Path(__file__).parent.glob("*.py"))]
    return digest(sources, [version(name) for name in LIBRARIES])
