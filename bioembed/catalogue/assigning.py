"""New clips against a catalogue: their names, and the groups among the unknown."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array
from bioembed._util.text import counted
from bioembed.catalogue import naming, occasions
from bioembed.catalogue.calibration import Flags
from bioembed.catalogue.centres import Examples
from bioembed.catalogue.names import UNKNOWN_NAME, unused_names
from bioembed.catalogue.own_fit import OwnFit
from bioembed.catalogue.rates import ExpectedRates
from bioembed.clustering.centres import by_size
from bioembed.clustering.clip_hints import hints_of
from bioembed.clustering.labels import NOISE, codes
from bioembed.clustering.named import sorted_by
from bioembed.clustering.partition import FEWEST_CLIPS
from bioembed.clustering.protocol import Clusterer
from bioembed.errors import InputError
from bioembed.tables.clip_table import clips_of, values_of
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.manifest_frame import manifest_frame, typed

log = logging.getLogger("bioembed")

By = Literal["type", "individual"]

_NEW = "new "
_MOST_COMPANY = 2000
_MOST_REJECTED = 5000
_LEAST_DIRECTION = 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class CatalogueClips:
    """The clips that new ones are compared with. A clip of no type has None in `types`.

    source: what messages call them.
    """

    source: str
    ids: Sequence[str]
    table: pd.DataFrame
    unit: Array
    fit: OwnFit
    types: Sequence[str | None]
    confirmed: Flags
    rejected: Flags
    per_individual: bool
    clusterer: Clusterer
    seed: int


@dataclass(frozen=True, eq=False)
class NewClips:
    """The clips to name, with their ids and their vectors of unit length."""

    ids: Sequence[str]
    table: pd.DataFrame
    unit: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Assignment:
    """`clips[i]` has the id `ids[i]` and gets the name `names[i]`, which may be `unknown`.

    scores: from 0 to 1, how sure it is that the clip is of its `nearest` name and not a new sound.
    runners_up: the name that comes after the nearest.
    candidates: for an unknown clip, the group of other unknown clips that it falls in, if any.
    expected: the rates on the catalogue's own clips, each `held_out` with its date, singer or so.
        None with under three names, or if something is `untested`.
    untested: a column in which the new clips may differ and the catalogue's do not, or `fit` if
        the embedder has learnt from the catalogue in a way that cannot be held out.
    confirmed: the share of the catalogue that a person has checked.
    added: how many clips were taken into the project.
    """

    table: pd.DataFrame = field(repr=False)
    ids: tuple[str, ...] = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    scores: tuple[float, ...] = field(repr=False)
    nearest: tuple[str | None, ...] = field(repr=False)
    runners_up: tuple[str | None, ...] = field(repr=False)
    candidates: tuple[str | None, ...] = field(repr=False)
    by: By
    threshold: float
    expected: ExpectedRates | None
    held_out: str
    untested: str | None
    confirmed: float
    added: int = 0
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)

    @cached_property
    def clips(self) -> tuple[Clip, ...]:
        return clips_of(self.table)

    def to_frame(self) -> pd.DataFrame:
        """The rows of `assigned.csv`."""
        return typed(self.manifest())

    def manifest(self) -> pd.DataFrame:
        """The same, with own columns that came from a file as they were written."""
        named = {"nearest": self.nearest, "runner_up": self.runners_up}
        first = {
            "type": self.names,
            "score": np.round(self.scores, 4),
            **{name: pd.Series(column, dtype="str") for name, column in named.items()},
            "candidate": pd.Series(self.candidates, dtype="str"),
        }
        return manifest_frame(self.table, first, {"clip_id": self.ids}, label="given_label")


def is_hidden_by_its_fit(catalogue: CatalogueClips, by: By) -> bool:
    """Whether there is a lone name, on which the vectors were centred.

    Its clips then point anywhere, as any other sound does, so only vectors with no fit can tell.
    """
    examples = _examples(catalogue, by)[0]
    aimless = float(np.linalg.norm(examples.unit.mean(axis=0))) < _LEAST_DIRECTION
    return examples.count == 1 and catalogue.fit.whitening is not None and aimless


def assign_clips(catalogue: CatalogueClips, new: NewClips, by: By, threshold: float) -> Assignment:
    examples, known, names = _examples(catalogue, by)
    if by == "individual":
        _warn_of_confounds(known)
    own_only = by == "type" and catalogue.per_individual
    if own_only and (nameless := int(new.table["individual"].isna().sum())):
        log.warning(
            "This project's types are each individual's own, and the singer of %s is not "
            "named. Those may get the type of a neighbour with the same song.",
            counted(nameless, "clip"),
        )
    found = naming.name_clips(
        examples,
        known,
        catalogue.unit[np.flatnonzero(catalogue.rejected)[-_MOST_REJECTED:]],
        new.unit,
        new.table,
        fit=catalogue.fit,
        own_names_only=own_only,
        of_singers=by == "individual",
    )
    nearest, second = (
        [None if n == NOISE else names[n] for n in each.tolist()]
        for each in (found.best, found.second)
    )
    scores = found.scores.tolist()
    for row, name in _confirmed_before(catalogue, new.ids).items() if by == "type" else ():
        if name and name != nearest[row]:
            nearest[row], second[row] = name, nearest[row]
        scores[row] = float(name is not None)
    given = [
        name if name and score >= threshold else UNKNOWN_NAME
        for name, score in zip(nearest, scores, strict=True)
    ]
    unknown = [row for row, name in enumerate(given) if name == UNKNOWN_NAME]
    numbers = _groups(catalogue, examples, known, new, unknown, own_only)
    fresh = unused_names(names, max(numbers.values(), default=-1) + 1, _NEW)
    return Assignment(
        table=new.table,
        ids=tuple(new.ids),
        names=tuple(given),
        scores=tuple(scores),
        nearest=tuple(nearest),
        runners_up=tuple(second),
        candidates=tuple(fresh[numbers[n]] if n in numbers else None for n in range(len(given))),
        by=by,
        threshold=threshold,
        expected=found.expected(threshold),
        held_out=found.difference.word,
        untested="fit" if catalogue.fit.lasting else found.difference.untested,
        confirmed=float(examples.confirmed.mean()),
    )


def with_individuals(new: NewClips, found: Assignment) -> NewClips:
    """Clips that named no singer take the one that they were assigned."""
    own = new.table["individual"]
    assigned = pd.Series(found.names, own.index, dtype=own.dtype)
    individual = own.fillna(assigned.where(assigned != UNKNOWN_NAME))
    return replace(new, table=new.table.assign(individual=individual))


def _examples(catalogue: CatalogueClips, by: By) -> tuple[Examples, pd.DataFrame, list[str]]:
    """Enough named clips, their rows, and the names by number."""
    every = catalogue.types if by == "type" else values_of(catalogue.table["individual"])
    places = np.flatnonzero(np.array([*map(bool, every)], dtype=bool) & ~catalogue.rejected)
    if not len(places):
        remedy = "Move some clips to one." if by == "type" else "Fill in a column 'individual'."
        raise InputError(f"{catalogue.source} has no {by}s to assign clips to. {remedy}")
    words = [str(every[place]) for place in places.tolist()]
    # Who sang is the user's own word, whatever becomes of the types.
    numbers, confirmed = codes(words), catalogue.confirmed[places] | (by == "individual")
    some, names = naming.sample(numbers, confirmed), list(dict.fromkeys(words))
    examples = Examples(
        unit=catalogue.unit[places[some]],
        names=numbers[some],
        confirmed=confirmed[some],
        count=len(names),
    )
    return examples, catalogue.table.iloc[places[some]], names


def _confirmed_before(catalogue: CatalogueClips, ids: Sequence[str]) -> dict[int, str | None]:
    """The types of those new clips that the catalogue holds, and a person has checked."""
    places = np.flatnonzero(catalogue.confirmed).tolist()
    checked = {catalogue.ids[n]: catalogue.types[n] for n in places}
    return {row: checked[id_] for row, id_ in enumerate(ids) if id_ in checked}


def _groups(
    catalogue: CatalogueClips,
    examples: Examples,
    known: pd.DataFrame,
    new: NewClips,
    unknown: list[int],
    per_individual: bool,
) -> dict[int, int]:
    """The unknown are clustered among known clips, which show how far apart types are.

    One that then falls in with a known type is a poor recording of it, and gets no group.
    """
    some = np.argsort(examples.names, kind="stable")[:: -(-len(known) // _MOST_COMPANY)]
    if len(unknown) < 2 or len(unknown) + len(some) < FEWEST_CLIPS:
        return {}
    table = pd.concat([new.table.iloc[unknown], known.iloc[some]], ignore_index=True)
    hints = hints_of(table, per_individual)
    unit = np.concatenate([new.unit[unknown], examples.unit[some]])
    clusters = sorted_by(catalogue.clusterer, unit, catalogue.seed, hints).clusters
    own, sizes = clusters[: len(unknown)], np.bincount(clusters + 1)
    is_new = 2 * np.bincount(own + 1, minlength=len(sizes)) > sizes
    numbers = by_size(np.where(is_new[own + 1], own, NOISE), fewest=2).tolist()
    return {row: number for row, number in zip(unknown, numbers, strict=True) if number != NOISE}


def _warn_of_confounds(known: pd.DataFrame) -> None:
    for word, (single, count) in occasions.confounds(known).items():
        log.warning(
            "Identity is confounded with %s: %d of %d individuals have only one. A match may be of "
            "the background or the recorder, and the expected rates may not hold for another %s.",
            *(word, single, count, word),
        )
    if known[["site", "date"]].isna().all(axis=None):
        log.warning(
            "The project has no column 'date' or 'site', so there is no telling whether identity "
            "is confounded with either."
        )
