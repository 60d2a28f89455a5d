"""A clip table with its species and its source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed.core.species import LabelScope, Species
from bioembed.tables.cells import texts_of
from bioembed.tables.clip_table import clip_table, clips_of, own_columns
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.dataset_spec import DatasetSpec
from bioembed.tables.manifest_frame import manifest_frame, typed


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """What `load_data` understood: the clips that open, in input order, and those that do not.

    `to_frame()` gives them as a DataFrame, and `clips` and `items` one at a time.
    `reading` holds the format found and the arguments of `load_data` that shaped it.
    `species_choice` says whether the species was named, left to the default, or measured.
    `kept_rows` says of each row of the input whether it is among the clips.
    """

    source: str
    table: pd.DataFrame = field(repr=False)
    skipped: tuple[Skipped, ...] = field(repr=False)
    species: Species
    labels: LabelScope
    spec: DatasetSpec | None = None
    reading: Mapping[str, object] = field(default_factory=dict)
    species_choice: Literal["named", "default", "measured"] = "named"
    kept_rows: NDArray[np.bool_] | None = field(default=None, repr=False)

    @cached_property
    def clips(self) -> tuple[Clip, ...]:
        return clips_of(self.table)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """Each `clip` with its `audio`."""
        return tuple(map(Item, self.clips, self.table["audio"]))

    @cached_property
    def simulated(self) -> bool:
        """True also for a copy of simulated data, whose manifest has a `simulated` column."""
        marks = own_columns(self.table).get("simulated")
        marked = marks is not None and "true" in map(str.lower, texts_of(marks))
        return marked or (self.spec is not None and self.spec.simulated)

    def to_frame(self) -> pd.DataFrame:
        """A row for each clip: a manifest's columns, and your own with their values and types."""
        return typed(manifest_frame(self.table))

    def with_items(self, items: Sequence[Item]) -> "Dataset":
        """The same data set with only these clips, or with others."""
        return replace(self, table=clip_table(items), kept_rows=None)

    def type_of(self, clip: Clip) -> tuple[str, str]:
        """What counts as one type when clips are scored."""
        owner = clip.individual if self.labels == "per-individual" else None
        return owner or "", clip.label or ""

    def type_names(self, types: Sequence[tuple[str, str]]) -> list[str]:
        """Their labels, each after its individual's name if that is needed to tell them apart."""
        if len({label for _, label in types}) == len(types):
            return [label for _, label in types]
        return [f"{owner} {label}".lstrip() for owner, label in types]
