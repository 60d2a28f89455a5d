"""Small studies of simulated vectors, cross-validated as `bench` does it.

Each fold learns the shared fit on its training individuals, tunes the height of a tree's cut on
val, and sorts and searches its test clips. So folds depend on each other as real ones do, and so
do the individuals of one fold.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from bioembed._util.arrays import Array, unit_rows
from bioembed.embedding.shared_fit import SharedFit
from bioembed.evaluation.ami import adjusted_mutual_information
from bioembed.evaluation.intervals import Resampled, pooled, resample
from bioembed.evaluation.tasks.retrieval import retrieve
from bioembed.tables.folds import deal, folds_beside

Labels = NDArray[np.intp]
Scores = dict[str, Resampled]

_DIMENSIONS = 12
_HEIGHTS = (0.2, 0.35, 0.5, 0.65, 0.8)


@dataclass(frozen=True)
class Study:
    """types: `one` or `several` of each individual's own, or five that are `shared` by all.

    noise: how far a clip lies from its type, beside how far types lie apart.
    """

    individuals: int
    folds: int
    types: str
    noise: float


def cross_validated(study: Study, rng: np.random.Generator) -> tuple[Scores, Scores]:
    """The scores of an embedder, and of a worse one, on one new study."""
    if study.types == "several":
        repertoires = rng.integers(2, 6, study.individuals)
    else:
        repertoires = np.full(study.individuals, 1 if study.types == "one" else 5)
    owners = np.repeat(np.arange(study.individuals), repertoires)
    kinds = np.arange(len(owners)) % 5 if study.types == "shared" else np.arange(len(owners))
    sizes = rng.lognormal(np.log(25 if study.types == "one" else 7), 0.5, len(owners))
    cells = np.repeat(np.arange(len(owners)), sizes.astype(int) + 3)
    # The species' shared types are the same in every study.
    centres = (np.random.default_rng(0) if study.types == "shared" else rng).normal(
        size=(len(owners), _DIMENSIONS)
    )[kinds]
    centres += 0.4 * rng.normal(size=centres.shape)
    # A skewed law: most individuals are easy and a few are hard, partly for one embedder alone.
    hardness = rng.lognormal(0, 0.35, study.individuals)

    def scores(noise: float) -> Scores:
        spreads = noise * (hardness * rng.lognormal(0, 0.2, study.individuals))[owners[cells], None]
        vectors = centres[cells] + spreads * rng.normal(size=(len(cells), _DIMENSIONS))
        return _scored(vectors.astype(np.float32), kinds[cells], owners[cells], study.folds)

    return scores(study.noise), scores(1.25 * study.noise)


def _scored(vectors: Array, types: Labels, owners: Labels, count: int) -> Scores:
    folds = np.array(deal(np.bincount(owners).tolist(), count))[owners]
    found = []
    for number in range(count):
        beside, untrained = folds_beside(number, count)
        rows = SharedFit.fit(vectors[~np.isin(folds, [*untrained])])(vectors)
        val, test = folds == beside, folds == number
        tried = [adjusted_mutual_information(types[val], each) for each in _cuts(rows[val])]
        found.append(_of_a_fold(rows[test], types[test], owners[test], int(np.argmax(tried))))
    sorted_types = len(np.unique([owners, types], axis=1).T)
    return {
        "AMI": pooled([each["AMI"] for each in found], sorted_types),
        "mAP": pooled([each["mAP"] for each in found]),
    }


def _of_a_fold(rows: Array, types: Labels, owners: Labels, cut: int) -> Scores:
    clusters = _cuts(rows)[cut]

    def ami(kept: NDArray[np.bool_]) -> float:
        several = len(np.unique(types[kept])) > 1
        return adjusted_mutual_information(types[kept], clusters[kept]) if several else np.nan

    precision = retrieve(rows, types, np.arange(len(rows)), owners)[1]
    return {"AMI": resample(ami, owners), "mAP": precision}


def _cuts(rows: Array) -> list[Labels]:
    tree = linkage(unit_rows(rows), "average", "cosine")
    return [fcluster(tree, height, "distance").astype(np.intp) for height in _HEIGHTS]
