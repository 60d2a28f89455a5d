"""Everything that could be asked about a sorting, with the evidence on each point.

A candidate is a group of clips that may be in the wrong place: a whole type, a branch of a type's
tree, one clip, or a branch of the noise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import ward
from scipy.sparse import csr_array
from scipy.special import entr

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import NOISE, Labels

Kind = Literal["pair", "part", "clip", "unknown"]
KINDS: tuple[Kind, ...] = ("pair", "part", "clip", "unknown")
PAIR, PART, CLIP, UNKNOWN = range(4)
OPTIONS = 3
# The columns of the evidence, in the order in which stored answers hold them. A flow is the share
# of a group's neighbours that are of a type.
FEATURES = (
    "intercept",
    "log_flow_to_rival",
    "log_flow_to_own_type",
    "cosine_to_rival",
    "cosine_to_own_type",
    "group_tightness",
    "type_tightness",
    "log_size",
    "log_size_ratio",
    "share_seen",
    "share_called_mixed",
    "log_types_ruled_out",
    "plain_cosine_to_own_type",
)

_NEIGHBOURS = 30
_LARGEST_PART = 0.6
_SHRINKAGE = 1.0
Floats = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True, eq=False)
class Sorting:
    """A project's clips, or a sample of them. `clusters` counts types from 0, and noise is -1.

    weights: how many clips each stands for. owners: only one owner's types may be compared.
    seen, mixed: whether an earlier answer showed the clip, or called its group a mixture.
    apart: pairs of types that were said to differ.
    """

    points: Array
    clusters: Labels
    confirmed: NDArray[np.bool_]
    weights: Floats
    owners: Labels
    seen: NDArray[np.bool_]
    mixed: NDArray[np.bool_]
    apart: Sequence[tuple[int, int]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Candidates:
    """Row `n` of each array is about candidate `n`.

    members: 1 for each clip of the group. rivals: the likeliest other types, padded with -1.
    stakes: the information that the sorting gains if the group is in the wrong place, in nats.
    """

    members: csr_array
    kinds: Labels
    homes: Labels
    rivals: Labels
    evidence: Floats
    stakes: Floats
    points: Array


def adapted(points: Array, clusters: Labels) -> Array:
    """Shrink the directions in which clips of one type differ.

    This is how one answer informs others. Once two birds' calls have been merged, what tells those
    birds apart counts for less everywhere.
    """
    typed = clusters != NOISE
    if not typed.any():
        return unit_rows(points)
    of_type = _indicator(clusters[typed], clusters.max() + 1)
    means = (of_type.T @ points[typed]) / np.maximum(of_type.sum(axis=0), 1)[:, None]
    within = points[typed] - means[clusters[typed]]
    variances, axes = np.linalg.eigh(within.T @ within / len(within))
    scales = (variances.clip(0) + _SHRINKAGE * variances.mean() + 1e-12) ** -0.5
    return unit_rows((points @ (axes * scales)).astype(np.float32))


def candidates_of(sorting: Sorting) -> Candidates:
    groups, kinds = zip(*_groups(sorting), strict=True)
    sizes, kind = np.array([len(group) for group in groups]), np.array(kinds)
    members = csr_array(
        (np.ones(sizes.sum(), np.float32), np.concatenate(groups), np.append(0, sizes.cumsum())),
        shape=(len(groups), len(sorting.clusters)),
    )
    firsts, rows = np.array([group[0] for group in groups]), np.arange(len(groups))
    homes, points = sorting.clusters[firsts], adapted(sorting.points, sorting.clusters)
    # The noise is the last column, which is where -1 points.
    of_type = _indicator(sorting.clusters, sorting.clusters.max() + 2)

    def cosine_to_the_rest(space: Array) -> Array:
        group = members @ space
        rest = unit_rows((of_type.T @ space)[homes] - group)
        found: Array = np.einsum("ij,ij->i", unit_rows(group), rest) * (kind != PAIR)
        return found

    # Two kinds of likeness to each type: by the clips' neighbours, and by the centres.
    reached = members @ _neighbour_graph(points, sorting.owners)
    flows = (reached @ of_type).toarray() / sizes[:, None]
    inner = (reached * members).sum(axis=1) / sizes
    sums, type_sums = members @ points, of_type.T @ points
    cosines = unit_rows(sums) @ unit_rows(type_sums).T
    own_flow = (flows[rows, homes] - inner).clip(0)

    likeness = cosines + 0.5 * flows / (1.02 - inner)[:, None]
    likeness[~_may_join(sorting, of_type, firsts, kind)] = -np.inf
    rivals = np.argsort(-likeness, axis=1, kind="stable")[:, :OPTIONS]
    rivals[np.isinf(np.take_along_axis(likeness, rivals, axis=1))] = NOISE
    best, alone = rivals[:, 0], rivals[:, 0] == NOISE

    type_sizes = of_type.sum(axis=0)
    apart = np.array(sorting.apart, dtype=np.intp).ravel() % len(type_sizes)
    ruled_out = np.bincount(apart, minlength=len(type_sizes))
    evidence = {
        "intercept": np.ones(len(groups)),
        "log_flow_to_rival": np.log(np.where(alone, 0, flows[rows, best]) + 0.02),
        "log_flow_to_own_type": np.log(own_flow + 0.02),
        "cosine_to_rival": np.where(alone, 0, cosines[rows, best]),
        "cosine_to_own_type": cosine_to_the_rest(points),
        "group_tightness": np.linalg.norm(sums, axis=1) / sizes,
        "type_tightness": np.linalg.norm(type_sums[homes], axis=1) / type_sizes[homes],
        "log_size": np.log(sizes),
        "log_size_ratio": np.log(
            sizes / type_sizes[np.where(kind == PAIR, best, homes)].clip(1)
        ).clip(max=2),
        "share_seen": np.sqrt(members @ sorting.seen / sizes),
        "share_called_mixed": members @ sorting.mixed / sizes,
        "log_types_ruled_out": np.log1p(ruled_out[homes] / OPTIONS),
        # Adapting hides the gap in a type that is really two.
        "plain_cosine_to_own_type": cosine_to_the_rest(unit_rows(sorting.points)),
    }
    clips, type_clips = members @ sorting.weights, of_type.T @ sorting.weights
    others = np.where(kind == PAIR, type_clips[best] * ~alone, type_clips[homes] - clips)
    stakes = _split_information(clips, others.clip(0)) + clips * (kind == UNKNOWN)
    return Candidates(
        members=members,
        kinds=kind,
        homes=homes,
        rivals=rivals,
        evidence=np.column_stack([evidence[name] for name in FEATURES]),
        stakes=stakes,
        points=points,
    )


def _groups(sorting: Sorting) -> Iterator[tuple[Labels, int]]:
    for cluster in np.unique(sorting.clusters).tolist():
        inside = sorting.clusters == cluster
        if cluster != NOISE:
            yield np.flatnonzero(inside), PAIR
        for owner in np.unique(sorting.owners[inside]):
            places = np.flatnonzero(inside & ~sorting.confirmed & (sorting.owners == owner))
            for branch in _branches(sorting.points[places]):
                if cluster == NOISE:
                    yield places[branch], UNKNOWN
                elif len(branch) <= _LARGEST_PART * inside.sum():
                    yield places[branch], PART if len(branch) > 1 else CLIP


def _branches(points: Array) -> list[list[int]]:
    """Each row alone, and every branch of Ward's tree of them."""
    branches = [[row] for row in range(len(points))]
    for left, right, *_ in ward(points).tolist() if len(points) > 1 else ():
        branches.append(branches[int(left)] + branches[int(right)])
    return branches


def _neighbour_graph(points: Array, owners: Labels) -> csr_array:
    """Each row sums to 1, and nearer neighbours weigh more."""
    count = min(_NEIGHBOURS, len(points) - 1)
    distances = -points @ points.T
    if owners.any():
        distances += np.float32(4) * (owners[:, None] != owners)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, count, axis=1)[:, :count]
    order = np.argsort(np.take_along_axis(distances, nearest, axis=1), axis=1)
    weights = 1 / np.arange(2, count + 2, dtype=np.float32)
    entries = np.tile(weights / weights.sum(), len(points))
    columns = np.take_along_axis(nearest, order, axis=1).ravel()
    return csr_array((entries, columns, np.arange(len(points) + 1) * count), shape=distances.shape)


def _may_join(
    sorting: Sorting, of_type: csr_array, firsts: Labels, kinds: Labels
) -> NDArray[np.bool_]:
    owned = (_indicator(sorting.owners, sorting.owners.max() + 1).T @ of_type).toarray() > 0
    allowed: NDArray[np.bool_] = owned[sorting.owners[firsts]]
    homes = sorting.clusters[firsts]
    allowed[np.arange(len(firsts)), homes] = allowed[:, NOISE] = False
    for one, other in sorting.apart:
        allowed[(kinds == PAIR) & (homes == one), other] = False
        allowed[(kinds == PAIR) & (homes == other), one] = False
    return allowed


def _indicator(codes: Labels, count: int) -> csr_array:
    entries = np.ones(len(codes), np.float32), (np.arange(len(codes)), codes % count)
    return csr_array(entries, shape=(len(codes), count))


def _split_information(some: Floats, others: Floats) -> Floats:
    """The entropy of dividing so many clips in these two groups, times their number."""
    total = some + others
    information: Floats = total * (entr(some / total) + entr(others / total))
    return information
