"""A project's present state as `Clusters`, which the exports and the report are made from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array
from bioembed.clustering.centres import typical_first
from bioembed.clustering.confidence import TypeCentres
from bioembed.project.blind_checks import BlindChecks
from bioembed.project.log import history, provenance
from bioembed.project.schema import DELETED, REJECTED
from bioembed.project.state import State
from bioembed.project.store import Store
from bioembed.repertoire.accumulation import repertoires
from bioembed.repertoire.clusters import About, Clusters
from bioembed.tables.clip_table import clips_of
from bioembed.tables.clips import Skipped

_TYPICAL = 5


def present_clusters(store: Store) -> tuple[Clusters, State, int]:
    """With the state and the revision that they show."""
    with store.reading() as state:
        places, revision = store.places_of(None), store.revision
        ids, table, unit = store.ids_at(places), store.table(places), store.vectors_of(None)
        edits = Counter(edit.kind for edit in history(store) if not edit.undone)
        reviewers, assigned = (each[places] for each in provenance(store))
        about: About = {**store.about, "edits": dict(edits), "assigned": int(assigned.sum())}
        agreements = BlindChecks(store).agreements()
    found = summary(state, ids, table, unit, about)
    return replace(found, reviewers=tuple(reviewers), agreements=agreements), state, revision


def summary(
    state: State, ids: Sequence[str], table: pd.DataFrame, unit: Array, about: About
) -> Clusters:
    """`ids`, `table` and `unit` are those of the clips that are not deleted."""
    present, clips = state.numbers != DELETED, clips_of(table)
    clusters, rejected = state.clusters()[present], state.numbers[present] == REJECTED
    owners = [clip.individual for clip in clips] if about["per_individual"] else None
    types = [each for _, each in sorted(state.types.items())]
    return Clusters(
        table=table,
        clips=clips,
        ids=tuple(ids),
        vectors=unit,
        clusters=clusters,
        confidence=TypeCentres(unit, clusters, owners).confidence(np.arange(len(clips))),
        confirmed=state.confirmed[present],
        rejected=rejected,
        reviewers=(None,) * len(ids),
        names=tuple(each.name for each in types),
        typical=tuple(tuple(each[:_TYPICAL].tolist()) for each in typical_first(unit, clusters)),
        stability=tuple(each.stability for each in types),
        notes=tuple(each.note for each in types),
        repertoires=repertoires(
            table, clusters, rejected=rejected, confirmed=state.confirmed[present]
        ),
        skipped=tuple(Skipped(**each) for each in about["skipped"]),
        about=about,
    )
