"""Vectors that were made elsewhere, from a file or from Python, with any ids of theirs."""

import logging
import os
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed._util.text import some_of
from bioembed.embedding.embeddings import (
    Embeddings,
    about_beside,
    check_suffix,
    is_ours,
    load_embeddings,
)
from bioembed.errors import InputError
from bioembed.tables.cells import texts_of
from bioembed.tables.readers.number_table import read_number_table
from bioembed.tables.schema import COLUMNS, HEADINGS, key

log = logging.getLogger("bioembed")

Vectors = str | os.PathLike[str] | NDArray[Any] | pd.DataFrame | Embeddings

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_IDS = ("id", "ids", "clipid")
_NUMBERED = re.compile(r"(\D*)(\d+)")
# pandas and R write these for the rows' numbers.
_ROW_NUMBERS = ("", "unnamed0", "index", "level0")
_KNOWN = {name for column in COLUMNS.values() for name in column.headings}


@dataclass(frozen=True, eq=False)
class VectorTable:
    """ids: for each column that may name the rows, its cells. Without one, order alone counts.
    about: what `embed` recorded, if it made them.
    """

    source: str
    rows: Array
    ids: Mapping[str, list[str]] = field(default_factory=dict)
    about: Mapping[str, Any] = field(default_factory=dict)


def read_vectors(vectors: Vectors) -> VectorTable:
    if isinstance(vectors, Embeddings):
        return _of_embeddings(vectors, "the Embeddings")
    if isinstance(vectors, pd.DataFrame):
        return _of_frame(vectors, "the DataFrame of vectors")
    if not isinstance(vectors, str | os.PathLike):
        return VectorTable("the array", _matrix(vectors, "the array"))
    path = Path(vectors).expanduser()
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of the vectors.")
    if is_ours(path):
        # An edited CSV file is read as any other, which can name the cell that is at fault.
        with suppress(*[InputError] * (path.suffix.lower() == ".csv")):
            return _of_embeddings(load_embeddings(path), str(path))
    try:
        return _of_file(path)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        cause = "it holds Python objects, which are not safe to load" * ("pickle" in str(error))
        raise InputError(
            f"Cannot read {path}: {cause or error}. Save the vectors as an array of numbers."
        ) from error


def _of_file(path: Path) -> VectorTable:
    suffix, source = path.suffix.lower(), str(path)
    if suffix == ".npy":
        with path.open("rb") as stream:
            array = np.lib.format.read_array(stream, allow_pickle=False)
        return VectorTable(source, _matrix(array, source))
    if suffix == ".npz":
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as arrays:
            return _of_arrays(dict(arrays), source)
    if suffix in _TEXT_SUFFIXES:
        frame = read_number_table(path, texts={*_IDS, *_KNOWN})
        return replace(_of_frame(frame, source), about=about_beside(path))
    if suffix == ".parquet":
        check_suffix(path)
        return _of_frame(pd.read_parquet(path), source)
    raise InputError(f"{path} has an unknown suffix. Give a .npy, .npz, .csv or .parquet file.")


def _of_embeddings(made: Embeddings, source: str) -> VectorTable:
    rows = _matrix(made.vectors, source)
    if len(made.ids) != len(rows):
        raise InputError(f"{source} has {len(made.ids):,} ids for {len(rows):,} rows. Mend it.")
    return VectorTable(source, rows, {"id": list(map(str, made.ids))}, made.about)


def _of_arrays(arrays: Mapping[str, NDArray[Any]], source: str) -> VectorTable:
    matrices = [name for name, array in arrays.items() if array.ndim == 2]
    if len(matrices) != 1:
        raise InputError(
            f"{source} holds {len(matrices)} arrays of two dimensions, among: {', '.join(arrays)}. "
            "Save one, with a row for each clip, and if you like an array called ids."
        )
    rows = _matrix(arrays[matrices[0]], source)
    columns = {}
    for name, array in ((name, array) for name, array in arrays.items() if array.ndim == 1):
        heading = name if key(name) in _KNOWN else name.removesuffix("s")
        if len(array) == len(rows):
            columns[heading] = array.astype(str) if array.dtype.kind == "S" else array
        elif key(heading) in (*_IDS, *HEADINGS["path"]):
            raise InputError(f"{source} has {len(array):,} {name} for {len(rows):,} rows. Mend it.")
    return VectorTable(source, rows, _ids(pd.DataFrame(columns)))


def _of_frame(frame: pd.DataFrame, source: str) -> VectorTable:
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.set_axis(list(map(str, frame.columns)), axis=1)
    frame = frame.loc[:, ~(frame.columns.duplicated() & frame.columns.map(key).isin(_IDS))]
    for heading in frame.columns[frame.columns.duplicated()]:
        raise InputError(f"{source} has two columns called '{heading}'. Rename one.")
    headings = _vector_columns(frame, source)
    cells = frame[headings]
    if len(headings) == 1 and cells.dtypes.iloc[0] == "object":
        rows = _matrix(cells.iloc[:, 0].tolist(), source)
    else:
        rows = _matrix(cells.apply(pd.to_numeric, errors="coerce").astype(float), source)
    return VectorTable(source, rows, _ids(frame.drop(columns=headings)))


def _vector_columns(frame: pd.DataFrame, source: str) -> list[str]:
    """A column of arrays, else the numbered ones, else all that hold plain numbers."""
    for heading, column in frame.items():
        if column.dtype == "object" and any(np.ndim(cell) == 1 for cell in column.head(20)):
            return [str(heading)]
    numbers = [
        heading
        for heading in frame.columns
        if key(heading) not in (*_IDS, *_ROW_NUMBERS, *_KNOWN) and _holds_numbers(frame[heading])
    ]
    series: dict[str, list[tuple[int, str]]] = {}
    for heading in (heading for heading in frame.columns if key(heading) not in _ROW_NUMBERS):
        if numbered := _NUMBERED.fullmatch(heading):
            series.setdefault(numbered[1], []).append((int(numbered[2]), heading))
    stems = ["e"] if "e0" in frame else [stem for stem in series if len(series[stem]) > 1]
    long = [heading for stem in stems for _, heading in sorted(series[stem])]
    chosen = long or numbers
    if not chosen:
        raise InputError(f"{source} has no columns of numbers. Call them e0, e1 and so on.")
    if "e0" not in frame and (others := [name for name in numbers if name not in set(chosen)]):
        log.warning(
            "The vectors of %s are its numbered columns, without %s.", source, some_of(others)
        )
    elif not long:
        log.info("The vectors of %s are its columns %s.", source, some_of(chosen))
    return chosen


def _holds_numbers(column: pd.Series) -> bool:
    """One bad cell must be an error, and not take its column out of the vector."""
    if column.dtype.kind in "mM":
        return False
    return bool(2 * pd.to_numeric(column, errors="coerce").notna().sum() > len(column))


def _ids(frame: pd.DataFrame) -> dict[str, list[str]]:
    cells = {str(heading): texts_of(column) for heading, column in frame.items()}

    def first(field: str) -> list[str] | None:
        return next((cells[name] for name in cells if key(name) in HEADINGS[field]), None)

    ids = {heading: cells[heading] for heading in cells if key(heading) in _IDS}
    if paths := first("path"):
        blank = [""] * len(paths)
        rows = zip(paths, first("onset_s") or blank, first("offset_s") or blank, strict=True)
        ids["path"] = [f"{p}#{on or 0}-{off}" if on or off else p for p, on, off in rows]
    # Names under any other heading must not be passed over, as if the rows were in order.
    for heading, texts in cells.items():
        distinct = 2 * len(set(texts)) > len(texts) and key(heading) not in _KNOWN
        if distinct and not ids and not _holds_numbers(frame[heading]):
            ids[heading] = texts
    return ids


def _matrix(values: Any, source: str) -> Array:
    array = None
    with suppress(ValueError):
        array = np.asarray(values)
    if array is None:
        problem = "rows of different lengths"
    elif array.dtype.kind not in "fiub":
        problem = f"values of the type {array.dtype}"
    elif array.ndim != 2 or not array.size:
        problem = f"the shape {array.shape}"
    else:
        with np.errstate(over="ignore"):
            return array.astype(np.float32, copy=False)
    raise InputError(f"{source} has {problem}. Give one row of numbers for each clip.")
