"""A sample of a detector's boxes, which a reviewer accepts or rejects to learn its precision.

Accepting says only that a clip is the animal. Confirming would also vouch for its type.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed._util.files import check_format
from bioembed.monitoring.error_rates import curve_from_sample, score_sample
from bioembed.project.schema import DELETED, FILE, REJECTED, read_meta
from bioembed.project.store import Store

_FORMAT = 1


@dataclass(frozen=True, eq=False)
class ScoreSample:
    """`right` is None for an unchecked clip. `curve` has a row for each least score."""

    ids: list[str]
    scores: list[float]
    right: list[bool | None]
    curve: pd.DataFrame


def verdicts(store: Store) -> NDArray[np.float64]:
    """For each place: 1 if it is accepted or confirmed, 0 if rejected or deleted, and else NaN."""
    with store.reading() as state:
        right = np.where(state.confirmed, 1.0, np.nan)
        right[[store.places[each] for each in _accepted(store) if each in store.places]] = 1
        right[np.isin(state.numbers, (REJECTED, DELETED))] = 0
    return right


def accept(store: Store, id: str) -> None:
    with store.writing():
        store.places_of([id])
        store.put_meta(accepted={"format": _FORMAT, "ids": sorted({*_accepted(store), id})})


def sample_of_scores(store: Store) -> ScoreSample | None:
    """None if the clips have no scores.

    The curve rests on the sample's clips up to the first that is unchecked. Others were checked
    because they looked right or wrong, and would bias it.
    """
    with store.reading():
        everything = np.arange(len(store.ids))
        scores = store.cached(
            "scores", len(everything), lambda: store.table(everything)["score"].to_numpy(float)
        )
        if not len(scored := np.flatnonzero(np.isfinite(scores))):
            return None
        sample, right = score_sample(scores[scored]), verdicts(store)[scored]
        done = sample[: np.r_[np.isnan(right[sample]), True].argmax()]
        counted = np.full(len(scored), np.nan)
        counted[done] = right[done]
        shown = sample[store.state.numbers[scored[sample]] != DELETED]
        return ScoreSample(
            ids=store.ids_at(scored[shown]),
            scores=scores[scored[shown]].tolist(),
            right=[None if np.isnan(each) else bool(each) for each in right[shown]],
            curve=curve_from_sample(scores[scored], counted),
        )


def _accepted(store: Store) -> list[str]:
    if (stored := read_meta(store.database, "accepted")) is None:
        return []
    return list(check_format(stored, store.folder / FILE, "a project", _FORMAT)["ids"])
