"""Matrices of float32 with one vector in each row."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

_NUMBERS_AT_ONCE = 20_000_000


def unit_rows(vectors: Array, *, in_place: bool = False) -> Array:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    divisors = np.maximum(lengths, 1e-30).astype(np.float32)[:, None]
    unit: Array = np.divide(vectors, divisors, out=vectors if in_place else None)
    return unit


def distinct_rows(vectors: Array) -> tuple[Array, NDArray[np.intp]]:
    """The rows sorted and without copies, and each given row's place among them.

    UMAP and HDBSCAN depend on the order of rows, and both mistake exact duplicates for a cluster.
    """
    rows = np.ascontiguousarray(vectors + np.float32(0))  # -0.0 becomes 0.0
    as_bytes = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    order = np.argsort(as_bytes, kind="stable")
    # np.unique would hold three more copies of everything.
    new = np.ones(len(rows), dtype=bool)
    for block in blocks(len(rows) - 1, rows.shape[1]):
        new[1:][block] = as_bytes[order[1:][block]] != as_bytes[order[:-1][block]]
    place = np.empty(len(rows), dtype=np.intp)
    place[order] = np.cumsum(new) - 1
    return rows[order[new]], place


def blocks(rows: int, numbers_in_a_row: int) -> list[slice]:
    """Slices of rows that are worked on together, in bounded memory."""
    step = max(_NUMBERS_AT_ONCE // max(numbers_in_a_row, 1), 1)
    return [slice(start, start + step) for start in range(0, rows, step)]
