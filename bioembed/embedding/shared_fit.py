"""The label-free fit that `blend` gives its own parts, for the vectors of any embedder."""

import hashlib
import io
import zipfile
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from bioembed._util.arrays import Array, blocks, distinct_rows, unit_rows
from bioembed.errors import InputError
from bioembed.vectors.whitening import MOST_ROWS, Whitening, even_sample

Fit = Literal["none", "shared"]

_FORMAT = 1


@dataclass(frozen=True, eq=False)
class SharedFit:
    """Calling it gives rows of unit length, each from its own input alone. Zeros stay zeros.

    centre: the mean of the fitted rows' directions.
    """

    centre: Array
    whitening: Whitening

    @classmethod
    def fit(cls, rows: Array) -> "SharedFit":
        """Neither their order nor copies among them play a part."""
        unit = unit_rows(even_sample(distinct_rows(rows)[0], MOST_ROWS))
        centre = unit.mean(axis=0, dtype=np.float64).astype(np.float32)
        centre *= len(unit) >= Whitening.FEWEST_ROWS
        return cls(centre, Whitening.fit(unit_rows(unit - centre)))

    def __call__(self, rows: Array) -> Array:
        width = self.whitening.whitening.shape[1] + self.whitening.sketch.shape[1]
        fitted = np.empty((len(rows), width), np.float32)
        for block in blocks(*rows.shape):
            fitted[block] = self.whitening(unit_rows(unit_rows(rows[block]) - self.centre))
        fitted[~rows.any(axis=1)] = 0
        return fitted

    @property
    def width(self) -> int:
        """That of the rows which it takes."""
        return len(self.centre)

    @property
    def id(self) -> str:
        """Vectors of two fits cannot be compared."""
        content = b"".join(array.tobytes() for array in self._arrays().values())
        return hashlib.sha256(content).hexdigest()[:12]

    def to_bytes(self) -> bytes:
        """As an `.npz` file."""
        stream = io.BytesIO()
        arrays: dict[str, Any] = {"format": _FORMAT, **self._arrays()}
        np.savez(stream, **arrays)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, where: str) -> "SharedFit":
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as arrays:
                if arrays["format"] != _FORMAT:
                    raise InputError(f"The fit of {where} is from a later bioembed. Upgrade it.")
                parts = (arrays[each.name] for each in fields(Whitening))
                return cls(arrays["centre"], Whitening(*parts))
        except (zipfile.BadZipFile, KeyError, ValueError) as error:
            raise InputError(
                f"The fit of {where} is damaged ({error}). `bioembed project embed` renews it."
            ) from error

    def _arrays(self) -> dict[str, Array]:
        return {"centre": self.centre, **vars(self.whitening)}
