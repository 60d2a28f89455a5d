"""The background control: does the sound beside a vocalization tell its type?

Each background is given the type of its nearest other background. If that is right far more often
than chance, an embedder's score may be the site or the recorder, and not the animal.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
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


@dataclass(frozen=True)
class Answers:
    """Sums over the sounds that were asked, so that those of several folds add up."""

    asked: int
    right: float
    chance: float
    variance: float


@dataclass(frozen=True)
class Heard:
    """One fold's sounds, and each row's answers or what stopped it. Too few sounds give none."""

    clips: int
    stretches: int
    answers: Mapping[str, Answers | str] = field(default_factory=dict)


def background_answers(
    models: Sequence[Model],
    readouts: Mapping[str, Readout],
    test: Sequence[Item],
    trial: Trial,
    data: Dataset,
    resources: Resources,
) -> Heard:
    sounds = sounds_beside(test, data, resources.threads)
    found = {Item(test[n].clip, audio): n for n, audio in enumerate(sounds) if audio}
    computed = compute_vectors(models, list(found), resources)
    places = np.array([found[item] for item in computed.items], dtype=np.intp)
    # Clips may share a stretch, and the microphones of one event hear the same surroundings.
    stretches = [(i.audio.path, i.audio.member, i.audio.start) for i in computed.items]
    groups = codes(linked(stretches, trial.events[places].tolist()))
    types = trial.types[places]
    heard = Heard(len(places), len(set(groups.tolist())))
    if len(set(types.tolist())) < 2 or not answerable(types, groups).any():
        return heard
    answers = {
        name: describe_error(vectors)
        if isinstance(vectors, Exception)
        else answers_of(readouts[name](vectors.rows), types, groups)
        for name, vectors in computed.by_model.items()
    }
    return replace(heard, answers=answers)


def background_control(folds: Sequence[Heard], rows: Sequence[str]) -> dict[str, Any]:
    """What `results.json` keeps under `background`, for the rows that were scored."""
    asked = [fold for fold in folds if fold.answers]
    clips = sum(fold.clips for fold in asked or folds)
    stretches = sum(fold.stretches for fold in asked or folds)
    if stretches < FEWEST_CLIPS or not asked:
        problem = (
            f"only {stretches} separate stretches of sound lie beside the clips, "
            f"and it needs {FEWEST_CLIPS}, from 2 types. It takes intervals of longer recordings, "
            "or clips with a quiet margin"
        )
        return {"clips": clips, "problem": problem}
    verdicts = {name: verdict([fold.answers[name] for fold in asked]) for name in rows}
    return {"clips": clips, "embedders": verdicts}


def verdict(folds: Sequence[Answers | str]) -> dict[str, Any]:
    """The share named right, the share that chance gives, and whether to warn of the gap."""
    answers = [each for each in folds if isinstance(each, Answers)]
    if len(answers) < len(folds):
        return {"problem": next(each for each in folds if isinstance(each, str))}
    asked, right, chance, variance = np.sum([astuple(each) for each in answers], axis=0).tolist()
    needed = max(_LEAST_GAIN * (asked - chance), _LEAST_ERRORS * math.sqrt(variance))
    return {
        "accuracy": right / asked,
        "chance": chance / asked,
        "predicts": right - chance > needed,
    }


def answers_of(vectors: Array, types: Labels, groups: Labels) -> Answers:
    unit, queries = unit_rows(vectors), np.flatnonzero(answerable(types, groups))
    right, chance = np.zeros((2, len(queries)))
    for block in blocks(len(queries), len(unit)):
        asked = queries[block]
        others, same = groups[asked, None] != groups, types[asked, None] == types
        cosines = np.where(others, unit[asked] @ unit.T, -np.inf)
        nearest = cosines == cosines.max(axis=1, keepdims=True)
        right[block] = (nearest & same).sum(axis=1) / nearest.sum(axis=1)
        chance[block] = (others & same).sum(axis=1) / others.sum(axis=1)
    # A group's clips may all answer alike, and two that are each other's nearest answer as one.
    spreads = np.bincount(groups[queries], np.sqrt(chance * (1 - chance)))
    return Answers(len(queries), right.sum(), chance.sum(), 2 * np.square(spreads).sum())
