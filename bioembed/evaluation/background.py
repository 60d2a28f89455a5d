"""The background control: does the sound beside a vocalization tell its type?

Each background is given the type of its nearest other background. If that is right far more often
than chance, an embedder's score may be the site or the recorder, and not the animal.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bioembed._util.arrays import Array, blocks, unit_rows
from bioembed.clustering.labels import Labels, codes
from bioembed.clustering.projection import FEWEST_CLIPS
from bioembed.core.resources import Resources
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.model import Model
from bioembed.errors import describe_error
from bioembed.evaluation.beside import sounds_beside
from bioembed.evaluation.readout import Readout
from bioembed.evaluation.tasks.retrieval import answerable
from bioembed.evaluation.trial import Trial
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.groups import linked

# A warning needs this share of the way from chance to 1, and this many standard errors.
_LEAST_GAIN = 0.1
_LEAST_ERRORS = 3.0


def background_control(
    models: Sequence[Model],
    readouts: Mapping[str, Readout],
    test: Sequence[Item],
    trial: Trial,
    data: Dataset,
    resources: Resources,
) -> dict[str, Any]:
    """What `results.json` keeps under `background`."""
    sounds = sounds_beside(test, data, resources.threads)
    found = {Item(test[n].clip, audio): n for n, audio in enumerate(sounds) if audio}
    computed = compute_vectors(models, list(found), resources)
    places = np.array([found[item] for item in computed.items], dtype=np.intp)
    # Clips may share a stretch, and the microphones of one event hear the same surroundings.
    stretches = [(i.audio.path, i.audio.member, i.audio.start) for i in computed.items]
    groups = codes(linked(stretches, trial.events[places].tolist()))
    types = trial.types[places]
    enough = len(set(groups.tolist())) >= FEWEST_CLIPS and len(set(types.tolist())) > 1
    if not (enough and answerable(types, groups).any()):
        problem = (
            f"only {len(set(groups.tolist()))} separate stretches of sound lie beside the clips, "
            f"and it needs {FEWEST_CLIPS}, from 2 types. It takes intervals of longer recordings, "
            "or clips with a quiet margin"
        )
        return {"clips": len(places), "problem": problem}
    verdicts: dict[str, Any] = {}
    for model in models:
        name = model.request.name
        if isinstance(vectors := computed.by_model[name], Exception):
            verdicts[name] = {"problem": describe_error(vectors)}
            continue
        verdicts[name] = verdict(readouts[name](vectors.rows), types, groups)
    return {"clips": len(places), "embedders": verdicts}


def verdict(vectors: Array, types: Labels, groups: Labels) -> dict[str, Any]:
    """The share named right, the share that chance gives, and whether to warn of the gap."""
    unit, queries = unit_rows(vectors), np.flatnonzero(answerable(types, groups))
    right, chance = np.zeros((2, len(queries)))
    for block in blocks(len(queries), len(unit)):
        asked = queries[block]
        others, same = groups[asked, None] != groups, types[asked, None] == types
        cosines = np.where(others, unit[asked] @ unit.T, -np.inf)
        nearest = cosines == cosines.max(axis=1, keepdims=True)
        right[block] = (nearest & same).sum(axis=1) / nearest.sum(axis=1)
        chance[block] = (others & same).sum(axis=1) / others.sum(axis=1)
    accuracy, expected = float(right.mean()), float(chance.mean())
    # A group's clips may all answer alike, and two that are each other's nearest answer as one.
    spreads = np.bincount(groups[queries], np.sqrt(chance * (1 - chance)))
    error = math.sqrt(2 * np.square(spreads).sum()) / len(queries)
    needed = max(_LEAST_GAIN * (1 - expected), _LEAST_ERRORS * error)
    return {"accuracy": accuracy, "chance": expected, "predicts": accuracy - expected > needed}
