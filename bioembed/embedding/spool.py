"""Arrays of vectors that are too large to be held in memory."""

import mmap
import os
import tempfile
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bioembed._util.files import cache_folder, probe
from bioembed.errors import BioembedError

_MOST_BYTES_IN_MEMORY = 1 << 25
_BYTES_AT_ONCE = 1 << 23


def new_rows(count: int, width: int) -> NDArray[np.float32]:
    """An ordinary array. A large one lives in a temporary file that goes when the array does."""
    size = 4 * count * width
    if size <= _MOST_BYTES_IN_MEMORY:
        return np.empty((count, width), dtype=np.float32)
    folder = cache_folder()
    try:
        probe(folder)
        with tempfile.TemporaryFile(dir=folder) as file:
            # On a full disk, writing to a mapped hole would end the process without a word.
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)
            file.truncate(size)
            return np.ndarray((count, width), np.float32, _Spool(file.fileno(), size))
    except OSError as error:
        raise BioembedError(
            f"Cannot hold {size / 1e6:,.0f} MB of vectors in {folder}: {error.strerror}. "
            "Free some space, or set BIOEMBED_CACHE to another folder."
        ) from error


def in_blocks(rows: NDArray[np.float32]) -> Iterator[slice]:
    """Slices of the rows. After each, what was touched of a large array leaves memory again."""
    step = max(_BYTES_AT_ONCE // max(4 * rows.shape[1], 1), 1)
    for start in range(0, len(rows), step):
        yield slice(start, start + step)
        if isinstance(rows.base, _Spool) and hasattr(mmap, "MADV_DONTNEED"):
            rows.base.madvise(mmap.MADV_DONTNEED)


class _Spool(mmap.mmap):
    """Marks our own mappings, which are shared with their file and so lose nothing when dropped."""
