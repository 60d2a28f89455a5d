"""Embeddings as .npz, .csv and .parquet files."""

import csv
import json
import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed._util.files import (
    check_format,
    read_versioned_json,
    require_room,
    write_json,
)
from bioembed._util.output import Output, output_files
from bioembed.embedding.spool import in_blocks
from bioembed.errors import InputError
from bioembed.tables.cells import TEXT
from bioembed.tables.clip_table import own_columns
from bioembed.tables.clips import Skipped
from bioembed.tables.manifest_frame import manifest_frame, typed
from bioembed.tables.schema import key
from bioembed.tables.writer import write_table

_FORMAT = 1
_WHAT = "a file that `bioembed embed` wrote"
_VECTORS = "embeddings.npy"
_Content = tuple[NDArray[np.float32], list[str], dict[str, Any]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Embeddings:
    """`vectors[i]` belongs to `ids[i]`. `about` names the embedder, its options and its weights.

    `table` is the clip table, which a stored file does not keep.
    """

    vectors: NDArray[np.float32] = field(repr=False)
    ids: tuple[str, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)
    about: Mapping[str, Any] = field(default_factory=dict)
    table: pd.DataFrame | None = field(default=None, repr=False)

    def to_frame(self) -> pd.DataFrame:
        """A row for each clip: its `id`, the data's columns, and the vector as `e0`, `e1`, ...

        If the data has a column `id` of its own, ours is `clip_id`.
        """
        vectors = _vector_frame(self.vectors)
        if self.table is None:
            return pd.concat([pd.Series(self.ids, name="id", dtype=TEXT), vectors], axis=1)
        ours = "clip_id" if "id" in map(key, own_columns(self.table)) else "id"
        clips = manifest_frame(
            self.table, {ours: self.ids}, {str(n): c for n, c in vectors.items()}
        )
        return typed(clips[[ours, *clips.columns.drop(ours)]])

    @property
    def fit(self) -> str | None:
        """Names what a learner learnt. Vectors of two fits cannot be compared."""
        model = self.about.get("weights", {}).get("model")
        return str(model)[:12] if model else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names."""
        target = Path(path)
        check_destination(target)
        require_room(target.parent, self.vectors.nbytes)
        notes = {
            "format": _FORMAT,
            "about": dict(self.about),
            "skipped": [asdict(entry) for entry in self.skipped],
        }
        with _output(target).writing() as scratch:
            _WRITERS[target.suffix.lower()](self, notes, scratch / target.name)
            if target.suffix.lower() == ".csv":
                write_json(scratch / _sidecar(target).name, notes)


def load_embeddings(path: str | os.PathLike[str]) -> Embeddings:
    """Read what `embed` or `Embeddings.save` wrote."""
    source = Path(path)
    check_suffix(source)
    try:
        vectors, ids, notes = _READERS[source.suffix.lower()](source)
        check_format(notes, source, _WHAT, _FORMAT)
        skipped = tuple(Skipped(**entry) for entry in notes["skipped"])
        return Embeddings(vectors=vectors, ids=tuple(ids), skipped=skipped, about=notes["about"])
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {source}: {error}. Give the path of {_WHAT}.") from error


def is_ours(path: Path) -> bool:
    """Whether it is laid out as `Embeddings.save` leaves it."""
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        return False
    check_suffix(path)
    with suppress(OSError, ValueError, zipfile.BadZipFile):
        if suffix == ".npz":
            with zipfile.ZipFile(path) as arrays:
                return {_VECTORS, "notes.npy"} <= set(arrays.namelist())
        if suffix == ".parquet":
            import pyarrow.parquet

            return b"bioembed" in (pyarrow.parquet.read_schema(path).metadata or {})
        with path.open(encoding="utf-8") as stream:
            first, *others = stream.readline().rstrip().split(",")
            stream.read(1 << 20)  # a spreadsheet may have saved it in a code page
        return first == "id" and others == [f"e{index}" for index in range(len(others))]
    return False


def about_beside(table: Path) -> dict[str, Any]:
    """What `embed` recorded beside a CSV file, which outlasts a spreadsheet's saving it anew."""
    if not _sidecar(table).exists():
        return {}
    return dict(read_versioned_json(_sidecar(table), _WHAT, _FORMAT).get("about", {}))


def check_destination(target: Path) -> None:
    check_suffix(target)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give the name of a file.")
    _output(target).check()


def _output(target: Path) -> Output:
    def looks_ours(_: Path) -> bool:
        with suppress(InputError):
            return bool(load_embeddings(target).ids)
        return False

    names = [target.name, *[_sidecar(target).name] * (target.suffix.lower() == ".csv")]
    return output_files("embed", target.parent, *names, looks_ours=looks_ours)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path} has an unknown suffix. End it in .npz, .csv or .parquet.")
    if path.suffix.lower() == ".parquet" and find_spec("pyarrow") is None:
        raise InputError(f"{path} needs pyarrow. Run `pip install pyarrow`, or use .npz or .csv.")


def _sidecar(table: Path) -> Path:
    return table.with_name(f"{table.name}.json")


def _write_npz(embeddings: Embeddings, notes: dict[str, Any], path: Path) -> None:
    vectors = embeddings.vectors
    small: dict[str, Any] = {
        "ids": np.array(embeddings.ids, str),
        "format": _FORMAT,
        "notes": json.dumps(notes),
    }
    with path.open("wb") as stream:
        np.savez(stream, **small)
    # By hand, so that each block can leave memory once it is written.
    header = {"descr": vectors.dtype.str, "fortran_order": False, "shape": vectors.shape}
    with zipfile.ZipFile(path, "a") as arrays, arrays.open(_VECTORS, "w", force_zip64=True) as npy:
        np.lib.format.write_array_header_1_0(npy, header)
        for block in in_blocks(vectors):
            npy.write(vectors[block].tobytes())


def _read_npz(path: Path) -> _Content:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as arrays:
        return arrays["embeddings"], arrays["ids"].tolist(), json.loads(str(arrays["notes"]))


def _write_csv(embeddings: Embeddings, _: dict[str, Any], path: Path) -> None:
    def block(part: slice) -> pd.DataFrame:
        # An id's own leading apostrophe is doubled, so that reading can always drop one.
        ids = [f"'{name}" if name.startswith("'") else name for name in embeddings.ids[part]]
        vectors = _vector_frame(embeddings.vectors[part])
        return pd.concat([pd.Series(ids, name="id", dtype=TEXT), vectors], axis=1)

    write_table(path, map(block, in_blocks(embeddings.vectors)))


def _vector_frame(vectors: NDArray[np.float32]) -> pd.DataFrame:
    return pd.DataFrame(vectors, columns=[f"e{index}" for index in range(vectors.shape[1])])


def _read_csv(path: Path) -> _Content:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
        rows = csv.reader(stream)
        if next(rows, [])[:2] != ["id", "e0"]:
            raise ValueError("its first columns are not id and e0")
        pairs = [(row[0].removeprefix("'"), np.array(row[1:], np.float32)) for row in rows if row]
    notes = {"format": _FORMAT, "about": {}, "skipped": []}
    if _sidecar(path).exists():
        notes = json.loads(_sidecar(path).read_text(encoding="utf-8"))
    return np.stack([vector for _, vector in pairs]), [name for name, _ in pairs], notes


def _write_parquet(embeddings: Embeddings, notes: dict[str, Any], path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    vectors, number = embeddings.vectors, pyarrow.from_numpy_dtype(embeddings.vectors.dtype)
    fields = [("id", pyarrow.string()), *((f"e{i}", number) for i in range(vectors.shape[1]))]
    schema = pyarrow.schema(fields, metadata={"bioembed": json.dumps(notes)})
    with pyarrow.parquet.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for block in in_blocks(vectors):
            writer.write_table(
                pyarrow.table([embeddings.ids[block], *vectors[block].T], schema=schema)
            )


def _read_parquet(path: Path) -> _Content:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path)
    vectors = np.column_stack([column.to_numpy() for column in table.columns[1:]])
    return vectors, table["id"].to_pylist(), json.loads(table.schema.metadata[b"bioembed"])


_WRITERS = {".npz": _write_npz, ".csv": _write_csv, ".parquet": _write_parquet}
_READERS = {".npz": _read_npz, ".csv": _read_csv, ".parquet": _read_parquet}
