"""The clips that `measure` is given, with their types and vectors if they have any."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bioembed._util.arrays import Array
from bioembed.repertoire.captures import NamingError
from bioembed.repertoire.clusters import Clusters
from bioembed.repertoire.songs import NO_SONG, type_names
from bioembed.tables.manifest_frame import manifest_frame


@dataclass(frozen=True, kw_only=True, eq=False)
class Subject:
    """`clips` have songs and a `clip_id`. If they are not `typed`, all are of one nameless type.

    unit: what a clip is called: `song`, `call` or `note`.
    found: the project's types, or the data's labels taken as types, if the clips were embedded.
    types_apart: each individual was given types of its own.
    assigned: the error of `assign --by individual`, if the individuals are its names.
    precision: what a reviewer's check of a detector's scores showed.
    """

    clips: pd.DataFrame
    names: tuple[str, ...]
    typed: bool
    unit: str
    source: str
    species: Mapping[str, Any]
    simulated: bool
    kept_labels: bool
    types_apart: bool
    vectors: Array | None = None
    embedder: tuple[str, str] | None = None
    found: Clusters | None = None
    assigned: NamingError | None = None
    precision: pd.DataFrame | None = None

    @property
    def kept(self) -> pd.DataFrame:
        """The clips that are not rejected."""
        return self.clips[self.clips["song"] != NO_SONG]

    def who(self, index: pd.Index) -> pd.DataFrame:
        clips = self.clips.loc[index, ["clip_id", "individual", "site", "event", "cluster"]]
        return clips.assign(type=type_names(clips.pop("cluster"), self.names))

    def with_data(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table whose rows are indexed as the clips are, followed by the data's own columns."""
        label = None if self.kept_labels else "given_label"
        ours = {str(name): table[name] for name in table}
        frame = manifest_frame(self.clips.loc[table.index], ours, label=label)
        return frame[[*ours, *frame.columns.drop(list(ours))]]
