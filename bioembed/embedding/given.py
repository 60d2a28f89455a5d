"""Vectors that were made elsewhere, matched to a data set's clips and served as an embedder's."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array
from bioembed._util.text import counted, some_of
from bioembed.core import registry
from bioembed.core.embedder import EmbedderSpec
from bioembed.embedding.embeddings import Embeddings
from bioembed.embedding.id_matching import rows_naming
from bioembed.embedding.vector_table import Vectors as Vectors
from bioembed.embedding.vector_table import VectorTable, read_vectors
from bioembed.errors import InputError
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import screen

log = logging.getLogger("bioembed")

# The row of each clip, by its id and its audio's digest.
_Places = dict[tuple[str, str], int]


@dataclass(frozen=True, eq=False)
class GivenVectors:
    """An `Embedder` that hears nothing. `compute_vectors` asks it for rows by their clips."""

    rows: Array = field(repr=False)
    places: _Places = field(repr=False)
    sample_rate: int
    identity: dict[str, Any]

    def rows_of(self, items: Sequence[Item]) -> Array:
        if not all(_key(item) in self.places for item in items):
            raise self._deaf()
        return self.rows[[self.places[_key(item)] for item in items]]

    def embed(self, waveforms: Sequence[Array]) -> Array:
        raise self._deaf()

    def _deaf(self) -> InputError:
        return InputError(
            f"The vectors of {self.identity['given']} were made elsewhere, so there are none for "
            "other sounds. Give the embedder itself."
        )


def is_vectors(value: object) -> TypeGuard[Vectors]:
    """Text is left out, since it names an embedder."""
    return isinstance(value, np.ndarray | pd.DataFrame | Embeddings | Path)


def given_spec(vectors: Vectors, data: Dataset) -> EmbedderSpec:
    """Every usable clip of `data` must have one finite row. Other rows are not read."""
    table = read_vectors(vectors)
    places = _by_id(table, data) if table.ids else _by_order(table, data)
    finite = np.asarray(np.isfinite(table.rows).all(axis=1))
    placed = (item for item in data.items if _key(item) in places)
    if bad := _usable([item for item in placed if not finite[places[_key(item)]]]):
        raise InputError(
            f"{table.source} has a missing, NaN or infinite value for {counted(len(bad), 'clip')}, "
            f"the first in row {places[_key(bad[0])] + 1} ({bad[0].clip.id}). Mend those rows, or "
            "take their clips out of the data too."
        )
    content = hashlib.sha256()
    for row in places.values():
        content.update(table.rows[row].tobytes())
    fitted = _is_fitted(table.about)
    identity = {"given": Path(table.source).name, "vectors": content.hexdigest(), "fitted": fitted}
    embedder = GivenVectors(table.rows, places, data.species.sample_rate, identity)
    citation = str(table.about.get("citation", ""))
    return EmbedderSpec(load=lambda _: embedder, citation=citation, fits_every_clip=fitted)


def _by_id(table: VectorTable, data: Dataset) -> _Places:
    heading, rows = rows_naming(data.items, table.ids)
    pairs, ids = list(zip(data.items, rows, strict=True)), table.ids[heading]
    listed = pd.Series([item.clip.id for item in data.items]).value_counts().to_dict()
    for item, own in pairs:
        # `embed` writes a clip's row as often as the data lists the clip.
        differ = any((table.rows[row] != table.rows[own[0]]).any() for row in own[1:])
        if differ or len(own) > listed[item.clip.id]:
            raise InputError(
                f"{table.source} has {len(own)} rows for the clip {item.clip.id}: rows "
                f"{some_of([row + 1 for row in sorted(own)])}. Keep one."
            )
    if missing := _usable([item for item, own in pairs if not own]):
        unused = sorted(set(range(len(ids))).difference(*rows))
        hint = f" One of its rows that names no clip is '{ids[unused[0]]}'." if unused else ""
        raise InputError(
            f"{table.source} has no row for {len(missing):,} of the {len(pairs):,} clips of "
            f"{data.source}, such as '{missing[0].clip.id}'.{hint} Add rows with the clips' ids, "
            "or take those clips out of the data. Rows with no ids go by the data's order."
        )
    return {_key(item): own[0] for item, own in pairs if own}


def _by_order(table: VectorTable, data: Dataset) -> _Places:
    """The rows are those of the input, of the clips that open, or of those that `embed` keeps.

    Each of these lies within the one before, so their number leaves no doubt.
    """
    count, items = len(table.rows), list(data.items)
    kept = np.ones(len(items), np.bool_) if data.kept_rows is None else data.kept_rows
    if count == len(kept):
        return dict(zip(map(_key, items), np.flatnonzero(kept).tolist(), strict=True))
    if count != len(items):
        items = _usable(items)
    if count != len(items):
        usable = f", of which {len(items):,} are used" * (len(items) < len(kept))
        raise InputError(
            f"{table.source} has {counted(count, 'row')}, and {data.source} lists "
            f"{counted(len(kept), 'clip')}{usable}. Give one row for each clip, in that order, "
            "or give each row its clip's id."
        )
    log.warning(
        "%s has %s rows, and %s lists %s clips. The rows are taken, in order, for the clips "
        "that are not skipped or left out.",
        *(table.source, f"{count:,}", data.source, f"{len(kept):,}"),
    )
    return {_key(item): row for row, item in enumerate(items)}


def _usable(items: list[Item]) -> list[Item]:
    """A silent or damaged clip is skipped in any case, so it needs no vector."""
    return screen(items)[0] if items else []


def _is_fitted(about: Mapping[str, Any]) -> bool:
    """Whether `embed` made them with an embedder that fits itself to the clips."""
    name = about.get("embedder")
    installed = isinstance(name, str) and name in registry.registered(registry.EMBEDDERS)
    return installed and registry.find_embedder(str(name)).fits_every_clip


def _key(item: Item) -> tuple[str, str]:
    return item.clip.id, item.audio.key
