"""A project's present state as `Clusters`, which the exports and the report are made from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bioembed._util.arrays import Array
from bioembed.clustering.centres import typical_first
from bioembed.project.schema import DELETED, REJECTED
from bioembed.project.standing import Standing
from bioembed.project.state import State
from bioembed.repertoire.accumulation import repertoires
from bioembed.repertoire.clusters import Clusters
from bioembed.tables.clips import Item, Skipped

_TYPICAL = 5


def summary(
    state: State, ids: Sequence[str], items: Sequence[Item], unit: Array, about: Mapping[str, Any]
) -> Clusters:
    """`ids`, `items` and `unit` are those of the clips that are not deleted."""
    present = state.numbers != DELETED
    clips = tuple(item.clip for item in items)
    clusters, rejected = state.clusters()[present], state.numbers[present] == REJECTED
    owners = [clip.individual for clip in clips] if about["per_individual"] else None
    types = [each for _, each in sorted(state.types.items())]
    checked = bool(state.confirmed[state.numbers >= 0].any())
    return Clusters(
        clips=clips,
        clusters=clusters,
        confidence=Standing(unit, clusters, owners).confidence(np.arange(len(clips))),
        names=tuple(each.name for each in types),
        typical=tuple(tuple(each[:_TYPICAL].tolist()) for each in typical_first(unit, clusters)),
        repertoires=repertoires(clips, clusters, rejected=rejected, checked=checked),
        skipped=tuple(Skipped(**each) for each in about["skipped"]),
        about={name: value for name, value in about.items() if name != "skipped"},
        ids=tuple(ids),
        confirmed=state.confirmed[present],
        rejected=rejected,
        stability=tuple(each.stability for each in types),
        notes=tuple(each.note for each in types),
    )
