"""What `cluster` found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NotRequired

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed.core.species import LabelScope, Species
from bioembed.embedding.model import ModelRecord
from bioembed.repertoire.accumulation import Repertoire
from bioembed.repertoire.agreement import ObserverAgreement
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.dataset_spec import DatasetSpec
from bioembed.tables.manifest_frame import manifest_frame, typed


class About(ModelRecord):
    """How the types were made. What is not required is missing from some stored projects.

    citation: of the embedder.
    fit: the id of the label-free fit that the embedder's vectors were given, if any was.
    sorted_with: the embedder that the types came from, if `project embed` has changed the vectors.
    segmentation: the settings of `segment`, if it found the clips.
    edits: how many of each kind stand.
    assigned: how many of the clips `assign` added.
    """

    bioembed: str
    packages: NotRequired[dict[str, str]]
    data: str
    data_citation: str
    simulated: bool
    labels: LabelScope
    species: dict[str, Any]
    segmentation: NotRequired[dict[str, Any] | None]
    embedder: str
    citation: str
    fit: NotRequired[str | None]
    sorted_with: NotRequired[dict[str, Any]]
    clustering: str
    clusterer: dict[str, Any]
    per_individual: bool
    merge: float
    count_range: NotRequired[list[int] | None]
    kept_labels: bool
    kept_background: NotRequired[bool]
    unwhitened: NotRequired[bool]
    seed: int
    report: bool
    skipped: list[dict[str, str]]
    edits: NotRequired[dict[str, int]]
    assigned: NotRequired[int]


@dataclass(frozen=True, kw_only=True, eq=False)
class Clusters:
    """`clips[i]` is in `clusters[i]`, where -1 is noise, with `confidence[i]` from 0 to 1.

    names: what the files call each cluster: its number, or the label that was kept.
    typical: for each cluster, the places in `clips` of its most typical ones.
    about: the embedder, the species and the settings.
    ids: each clip's id in the project and in every table.
    vectors: a row of unit length for each clip.
    confirmed, rejected: whether a person has checked each clip, and found it no vocalization.
    stability, notes: for each cluster. A stability is None where the clusterer gave none.
    reviewers: who last decided on each clip, if anyone did. agreements: of the blind checks.
    """

    table: pd.DataFrame = field(repr=False)
    clips: tuple[Clip, ...] = field(repr=False)
    ids: tuple[str, ...] = field(repr=False)
    vectors: Array = field(repr=False)
    clusters: NDArray[np.intp] = field(repr=False)
    confidence: NDArray[np.float32] = field(repr=False)
    confirmed: NDArray[np.bool_] = field(repr=False)
    rejected: NDArray[np.bool_] = field(repr=False)
    reviewers: tuple[str | None, ...] = field(repr=False)
    agreements: tuple[ObserverAgreement, ...] = field(default=(), repr=False)
    names: tuple[str, ...]
    typical: tuple[tuple[int, ...], ...] = field(repr=False)
    stability: tuple[float | None, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    repertoires: tuple[Repertoire, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(repr=False)
    about: About = field(repr=False)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """Each `clip` with its `audio`."""
        return tuple(map(Item, self.clips, self.table["audio"]))

    @property
    def count_range(self) -> tuple[int, int] | None:
        """The fewest and the most types over the clusterer's resamples. An edit outdates it."""
        counts = self.about.get("count_range")
        changed = self.about.get("edits", {}).keys() - {"rename", "note", "confirm"}
        return (counts[0], counts[1]) if counts and not changed else None

    @property
    def checked(self) -> list[str]:
        """For each clip, `confirmed`, `rejected` or nothing."""
        marks = np.select([self.rejected, self.confirmed], ["rejected", "confirmed"], "")
        return list(marks.tolist())

    @property
    def label_heading(self) -> str | None:
        """The data's own labels step aside, since readers take `cluster` for the label."""
        return None if self.about["kept_labels"] else "given_label"

    def to_frame(self) -> pd.DataFrame:
        """The rows of `clusters.csv`, but a clip with no type has a missing `cluster`."""
        frame = typed(self.manifest(noise=None))
        return frame.astype({"cluster": "str", "reviewer": "str"})

    def manifest(self, noise: object, **more: object) -> pd.DataFrame:
        """The clips with their types, and with `noise` where they have none."""
        names = np.array([*self.names, noise], dtype=object)[self.clusters]
        first = {"cluster": names, "confidence": self.confidence.astype(float).round(3)}
        last = {"reviewer": self.reviewers, **more, "checked": self.checked, "clip_id": self.ids}
        return manifest_frame(self.table, first, last, label=self.label_heading)


def dataset_of(table: pd.DataFrame, about: About) -> Dataset:
    """Clips of a project, with the source and the species that it recorded."""
    return Dataset(
        source=about["data"],
        table=table,
        skipped=(),
        species=Species(**about["species"]),
        labels=about["labels"],
        spec=DatasetSpec(load="", citation=about["data_citation"], simulated=about["simulated"]),
    )
