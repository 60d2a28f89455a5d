"""All that `measure` finds in a project's types, as tables.

Each is long: a row is one observation, and a blank cell is unknown.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bioembed._util.text import counted
from bioembed.clustering.labels import NOISE
from bioembed.repertoire.accumulation import repertoire_frames
from bioembed.repertoire.acoustics import MEASURES
from bioembed.repertoire.clusters import Clusters
from bioembed.repertoire.comparisons import Comparisons
from bioembed.repertoire.sequences import Sequences
from bioembed.repertoire.songs import songs_in, type_names, usage_table, whereabouts
from bioembed.tables.manifest_frame import manifest_frame

_DECIMALS = 6
_TIMES = ("onset_s", "offset_s")  # they are as fine as is needed to find the same samples again


@dataclass(frozen=True, kw_only=True, eq=False)
class Analyses:
    """`clips` have songs and a `clip_id`. `acoustics` has a row for each that is not rejected."""

    found: Clusters
    clips: pd.DataFrame
    comparisons: Comparisons
    sequences: Sequences
    acoustics: pd.DataFrame

    def tables(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        """Each with the name of its file and its title."""
        pairs, sequences = self.comparisons, self.sequences
        titles = "Repertoire sizes", "Types against songs"
        sizes = repertoire_frames(self.found.repertoires).items()
        yield from (
            (name, title, table) for title, (name, table) in zip(titles, sizes, strict=True)
        )
        for stem, title, table in (
            ("usage", "Who sings what", usage_table(songs_in(self.clips), self.found.names)),
            ("sharing", "Sharing between individuals", pairs.sharing_table("individual")),
            ("site_sharing", "Sharing between sites", pairs.sharing_table("site")),
            ("mantel", "Mantel tests against distance", pairs.mantel_table()),
            (
                "similarity",
                "Similarity between types and between individuals",
                pairs.cosine_table(),
            ),
            ("dendrogram", "The dendrograms' leaves", pairs.leaf_table()),
            ("sequences", "The songs of each bout, in order", sequences.steps),
            ("bouts", "Bouts", sequences.bout_table()),
            ("transitions", "Transitions", sequences.transitions),
            ("entropy", "Entropy of sequences", sequences.entropy_table()),
            ("acoustics", "Each clip's acoustic measures", self._clip_measures()),
            ("types", "Each type's size and median measures", self._type_measures()),
        ):
            rounded = table.round({name: _DECIMALS for name in table if name not in _TIMES})
            yield f"{stem}.csv", title, self.with_data(rounded) if "clip_id" in table else rounded

    def with_data(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table whose rows are indexed as the clips are, followed by the data's own columns."""
        label = None if self.found.about["kept_labels"] else "given_label"
        ours = {str(name): table[name] for name in table}
        frame = manifest_frame(self.clips.loc[table.index], ours, label=label)
        return frame[[*ours, *frame.columns.drop(list(ours))]]

    @property
    def notes(self) -> list[str]:
        notes = []
        if rejected := int(self.found.rejected.sum()):
            notes.append(
                f"Left out {counted(rejected, 'rejected clip')}. "
                "No transition is counted across one."
            )
        if noise := int((songs_in(self.clips)["cluster"] == NOISE).sum()):
            notes.append(
                f"Left {counted(noise, 'song')} of no type (noise) out of sharing, similarity and "
                "transitions. Each counts as a type heard once in coverage and the estimated size."
            )
        return [*notes, *self.comparisons.notes, *self.sequences.notes]

    def _clip_measures(self) -> pd.DataFrame:
        clips = self.clips.loc[self.acoustics.index]
        who = clips[["clip_id", "individual", "site", "event"]]
        named = who.assign(type=type_names(clips["cluster"], self.found.names))
        return pd.concat([named, whereabouts(clips), self.acoustics], axis=1)

    def _type_measures(self) -> pd.DataFrame:
        members = self._clip_measures().groupby("type", observed=False)
        sung = songs_in(self.clips)["cluster"].to_numpy()
        sizes = {
            "clips": members.size(),
            "songs": np.bincount(sung + 1, minlength=len(self.found.names) + 1)[1:],
            "individuals": members["individual"].nunique(),
        }
        return pd.DataFrame(sizes).join(members[["duration_s", *MEASURES]].median()).reset_index()
