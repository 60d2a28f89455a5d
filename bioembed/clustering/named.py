"""The clusterers that have a name, and the check on any clusterer's answer."""

from dataclasses import fields

import numpy as np

from bioembed._util.arrays import Array
from bioembed.clustering.default import DefaultClusterer
from bioembed.clustering.density import PAPER, Hdbscan, UmapHdbscan
from bioembed.clustering.labels import NOISE
from bioembed.clustering.protocol import Clusterer, Grouping, Hints
from bioembed.core.species import Species
from bioembed.errors import BioembedError, InputError, unknown_name

NAMES = ("default", "paper")


def as_clusterer(
    clustering: str | Clusterer, merge: float = 1.0, species: Species | None = None
) -> Clusterer:
    """With a `species`, `paper` takes its settings of HDBSCAN, which default to the paper's."""
    if clustering == "default":
        return DefaultClusterer(merge)
    if clustering != "paper" and not isinstance(clustering, Clusterer):
        raise unknown_name("clustering", str(clustering), NAMES)
    if merge != 1:
        raise InputError("Only the default clustering takes --merge. Drop one of the two.")
    if not isinstance(clustering, str):
        return clustering
    return UmapHdbscan(settings_of(species) if species else PAPER, unit_length=False)


def settings_of(species: Species) -> Hdbscan:
    return Hdbscan(*(getattr(species, field.name) for field in fields(Hdbscan)))


def sorted_by(clusterer: Clusterer, vectors: Array, seed: int, hints: Hints) -> Grouping:
    grouping = clusterer.sort(vectors, seed, hints)
    clusters = np.asarray(grouping.clusters)
    whole = clusters.shape == (len(vectors),) and clusters.dtype.kind == "i"
    if not (whole and clusters.min() >= NOISE and np.bincount(clusters + 1)[1:].all()):
        raise BioembedError(
            f"The clusterer {clusterer.describe().get('name')} must give each clip -1 or a whole "
            "number, and use every number from 0 to its highest."
        )
    return grouping
