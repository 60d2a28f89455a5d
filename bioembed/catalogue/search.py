"""The clips that are nearest to a sound."""

import os
import re
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array
from bioembed.catalogue.calibration import Flags
from bioembed.catalogue.occasions import occasions_of
from bioembed.clustering.labels import NOISE, Labels
from bioembed.errors import InputError, unknown_name
from bioembed.tables.clips import Clip
from bioembed.vectors.neighbours import most_alike

LeaveOut = Literal["recording", "individual", "type"]

_INTERVAL = re.compile(
    r"(?P<path>.+?)(#(?P<onset>\d+\.?\d*|\.\d+)-(?P<offset>\d+\.?\d*|\.\d+)?)?(@(?P<channel>\d+))?",
    re.DOTALL,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchedClips:
    """`allowed` marks those that may be listed, and `files` numbers their audio files.

    rows: gives the table of some of them. The whole would take too long to read for a search.
    """

    unit: Array
    allowed: Flags
    clusters: Labels
    individuals: Sequence[str | None]
    files: Sequence[int]
    rows: Callable[[Labels], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class SearchQuery:
    """A vector of unit length, the searched clips that it stands for, and whose sound it is."""

    vector: Array
    places: Labels
    individual: str | None = None


def nearest(
    clips: SearchedClips, query: SearchQuery, top: int, leave_out: Collection[LeaveOut]
) -> tuple[Labels, Array]:
    """The places of the best clips, best first, and their cosines with the query."""
    words: set[str] = {leave_out} if isinstance(leave_out, str) else {*leave_out}
    for word in words - set(get_args(LeaveOut)):
        raise unknown_name("thing to leave out", word, get_args(LeaveOut))
    if top < 1:
        raise InputError(f"top is {top}. Give 1 or more.")
    allowed = _allowed(clips, query, words)
    own = set().union(*_occasions(clips.rows(query.places))) if "recording" in words else set()
    wanted = top
    while True:
        count = min(wanted + int((~allowed).sum()), len(allowed))
        (places,), (cosines,) = most_alike(query.vector[None], clips.unit, count)
        kept = np.flatnonzero(allowed[places])[:wanted]
        is_all = len(kept) < wanted
        if own and len(kept):
            kept = kept[[own.isdisjoint(each) for each in _occasions(clips.rows(places[kept]))]]
        if is_all or len(kept) >= top:
            return places[kept[:top]], cosines[kept[:top]].clip(-1, 1)
        wanted *= 8


def audio_query(text: str) -> Clip | None:
    """The clip that the text names as `FILE#onset-offset@channel`, if there is such a file."""
    if os.path.isfile(path := Path(os.path.expanduser(text))):
        return Clip(path=path)
    parts = _INTERVAL.fullmatch(text)
    if parts is None or not os.path.isfile(path := Path(os.path.expanduser(parts["path"]))):
        return None
    onset_s, offset_s = (
        float(parts[name]) if parts[name] else None for name in ("onset", "offset")
    )
    channel = int(parts["channel"]) if parts["channel"] else None
    return Clip(path=path, onset_s=onset_s, offset_s=offset_s, channel=channel)


def _allowed(clips: SearchedClips, query: SearchQuery, leave_out: Collection[str]) -> Flags:
    allowed = clips.allowed.copy()
    if "recording" in leave_out:
        files = np.array(clips.files)
        allowed &= ~np.isin(files, files[query.places])
    if "type" in leave_out:
        allowed &= ~np.isin(clips.clusters, np.setdiff1d(clips.clusters[query.places], NOISE))
    if "individual" in leave_out:
        singers = (clips.individuals[place] for place in query.places.tolist())
        if not (own := {query.individual, *singers} - {None}):
            raise InputError(
                "The project does not know whose sound the query is, so that individual "
                "cannot be left out. Search from one of its clips, or leave out nothing."
            )
        allowed &= np.array([name not in own for name in clips.individuals])
    return allowed


def _occasions(table: pd.DataFrame) -> list[set[Hashable]]:
    """Each clip's recording and event, which other files may share."""
    pairs = zip(occasions_of(table, "recording"), occasions_of(table, "event"), strict=True)
    return [set(filter(None, pair)) for pair in pairs]
