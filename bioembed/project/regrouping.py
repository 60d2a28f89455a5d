"""New groups for some of a project's clips: a split, a cut or a new clustering."""

import math
import warnings
from collections.abc import Iterable

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.text import counted
from bioembed.clustering.centres import by_size
from bioembed.clustering.clip_hints import hints_of, without_background
from bioembed.clustering.labels import NOISE, Labels
from bioembed.clustering.named import as_clusterer, sorted_by
from bioembed.clustering.partition import FEWEST_CLIPS
from bioembed.clustering.protocol import Clusterer, Grouping
from bioembed.core.species import Species
from bioembed.errors import InputError
from bioembed.project.decisions import Decisions, decisions
from bioembed.project.log import Edit, record
from bioembed.project.schema import UNSORTED
from bioembed.project.state import State, StoredType
from bioembed.project.store import Store
from bioembed.repertoire.clusters import About


def clusterer_of(about: About, merge: float | None = None) -> Clusterer:
    """The project's own, or the default one in place of a user's, which cannot be stored."""
    name = "paper" if about["clustering"] == "paper" and merge is None else "default"
    merge = about["merge"] if merge is None else merge
    return as_clusterer(name, merge, Species(**about["species"]))


def check_merge(merge: float | None) -> None:
    if merge is not None and not 0 <= merge < math.inf:
        raise InputError(f"merge is {merge}. Give 0 or more; 1 is the default.")


def preview_split(
    store: Store, type: str, parts: int | None, among: Iterable[str] | None
) -> list[list[str]]:
    with store.reading() as state:
        places = state.members(state.number_of(type))
        places = places[store.flags_of(among)[places]]
        if not 2 <= (2 if parts is None else parts) <= len(places):
            raise InputError(
                f"Type {type} has {counted(len(places), 'clip')}. It can be split in two parts "
                "or more, with a clip or more in each."
            )
        unit, about, ids = store.vectors()[places], store.about, np.array(store.ids_at(places))
        table = store.table(places) if parts is None and len(places) >= FEWEST_CLIPS else None
    found = np.zeros(1, dtype=np.intp)
    if table is not None:
        hints = hints_of(table, per_individual=False)
        clusters = sorted_by(clusterer_of(about), unit, about["seed"], hints).clusters
        found = np.maximum(by_size(clusters), 0)  # noise joins the largest part
    if not found.any():
        found = _forced_parts(unit, parts or 2, about["seed"])
    groups = (np.flatnonzero(found == part) for part in range(found.max() + 1))
    return [
        ids[group[np.argsort(-unit[group] @ unit[group].mean(axis=0))]].tolist() for group in groups
    ]


def recluster(store: Store, merge: float | None, clusterer: Clusterer | None) -> Edit | None:
    """Other programs can edit while it runs, and it is then refused."""
    check_merge(merge)
    with store.lock:
        with store.reading():
            revision, places = store.revision, _guesses(store)
        grouping = _clustered(store, places, clusterer or clusterer_of(store.about, merge))
        with store.editing(revision) as state:
            _regroup(state, places, grouping, decisions(store))
            summary = f"Clustered {counted(len(places), 'unconfirmed clip')} again"
            return record(store, "recluster", summary, state)


def cut(store: Store, merge: float) -> Edit | None:
    with store.editing():
        summary = f"Cut the unconfirmed clusters at {merge:g}"
        return record(store, "cut", summary, state_after_cut(store, merge))


def state_after_cut(store: Store, merge: float) -> State:
    check_merge(merge)
    state = store.state.copy()
    places = _guesses(store)
    if (hierarchy := store.hierarchy()) is None:
        grouping = _clustered(store, places, clusterer_of(store.about, merge))
    else:
        # Clips that were added later are not in the hierarchy, and stay as they are.
        places = places[places < len(hierarchy.leaves)]
        grouping = Grouping(hierarchy.cut(merge)[places])
    _regroup(state, places, grouping, decisions(store))
    state.drop_empty_types()
    return state


def _guesses(store: Store) -> Labels:
    """The clips that only the machine has placed, in types that no person has shaped."""
    numbers, decided = store.state.numbers, decisions(store)
    return np.flatnonzero(
        (numbers >= UNSORTED) & ~decided.placed & ~np.isin(numbers, [*decided.types])
    )


def _clustered(store: Store, places: Labels, clusterer: Clusterer) -> Grouping:
    if len(places) < FEWEST_CLIPS:  # too few to sort, so they stay as they are
        return Grouping(np.empty(0, dtype=np.intp))
    with store.reading():
        table, unit, about = store.table(places), store.vectors()[places], store.about
    hints = hints_of(table, about["per_individual"], about.get("unwhitened", False))
    grouping = sorted_by(clusterer, unit, about["seed"], hints)
    if about.get("kept_background"):
        return grouping
    return without_background(grouping, table, unit, Species(**about["species"]))


def _forced_parts(unit: Array, parts: int, seed: int) -> Labels:
    """Up to so many groups, largest first. There are fewer if clips are copies of each other."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        found = KMeans(parts, n_init=5, random_state=seed).fit_predict(unit)
    return by_size(found.astype(np.intp))


def _regroup(state: State, places: Labels, grouping: Grouping, decided: Decisions) -> None:
    """Give the clips at `places` the clusters of `grouping`, keeping what names can be kept.

    A cluster takes over the type that most of its clips had. Where several could, the one with
    most of that type's clips does. Any other cluster is a new type.

    A type in which a person has put a clip is never dissolved, since that clip would be left alone
    under its name. Its clips in the cluster that has most of them stay.
    """
    clusters, old = grouping.clusters, state.numbers[places].astype(np.intp)
    if not len(clusters):
        return
    anchored = set(np.unique(state.numbers[decided.placed]).tolist())
    sizes = np.bincount(clusters + 1)[1:]
    both = (clusters != NOISE) & (old >= 0)
    width = state.next_number() + 1
    pairs, shared = np.unique(clusters[both] * width + old[both], return_counts=True)
    old_sizes = np.bincount(old[old >= 0])
    heirs: dict[int, int] = {}
    inherited, homes = set(), np.full(width, NOISE - 1)
    # An anchored type has the first choice.
    for index in np.lexsort((-shared, ~np.isin(pairs % width, [*anchored]))).tolist():
        cluster, number = divmod(int(pairs[index]), width)
        substantial = 2 * shared[index] > min(sizes[cluster], old_sizes[number])
        if number in anchored and homes[number] < NOISE:
            homes[number] = cluster
        if substantial and cluster not in heirs and number not in inherited:
            heirs[cluster] = number
            inherited.add(number)
    fresh = [cluster for cluster in np.flatnonzero(sizes).tolist() if cluster not in heirs]
    first = state.next_number()
    for offset, name in enumerate(state.unused_names(len(fresh))):
        state.types[first + offset] = StoredType(name)
        heirs[fresh[offset]] = first + offset
    numbers = np.full(len(sizes) + 1, UNSORTED, dtype=np.int32)
    for cluster, number in heirs.items():
        numbers[cluster] = number
        if grouping.stability is not None:
            each = state.types[number]
            state.types[number] = StoredType(
                each.name, each.note, float(grouping.stability[cluster])
            )
    state.numbers[places] = np.where(homes[old] == clusters, old, numbers[clusters])
