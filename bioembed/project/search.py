"""The clips of a project that are nearest to a sound."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import Labels
from bioembed.errors import InputError, unknown_name
from bioembed.project.schema import UNSORTED
from bioembed.project.sounds import ProjectSounds
from bioembed.project.view import ProjectClip
from bioembed.tables.clips import Clip, Item
from bioembed.tables.readers.exports import own_cell

Query = str | os.PathLike[str] | Clip
LeaveOut = Literal["recording", "individual", "type"]

_INTERVAL = re.compile(
    r"(?P<path>.+?)(#(?P<onset>\d+\.?\d*|\.\d+)-(?P<offset>\d+\.?\d*|\.\d+)?)?(@(?P<channel>\d+))?",
    re.DOTALL,
)
_PAGE = 256


@dataclass(frozen=True)
class Match:
    """`similarity` is the cosine of the clip's vector and the query's: 1 for the same sound."""

    clip: ProjectClip
    similarity: float


@dataclass(frozen=True, eq=False)
class Sought:
    """A query's vector, its sound if it has one, and the project's clips that it stands for."""

    vector: Array
    item: Item | None
    places: Labels
    is_a_clip: bool = False


class ProjectSearch(ProjectSounds):
    def similar(
        self, query: Query, top: int = 20, *, leave_out: Collection[LeaveOut] = ()
    ) -> list[Match]:
        """The nearest clips that are not rejected, best first.

        query: an audio file, with `#onset-offset` in seconds if wanted; a `Clip`; a clip's id; or
            a type's name.
        leave_out: any of `recording`, `individual` and `type`, to skip the query's own. A recording
            includes other files with the same `event`, or the same value in a column `recording`.
        """
        return self._nearest(self._sought(query), top, leave_out)

    def _nearest(self, sought: Sought, top: int, leave_out: Collection[LeaveOut]) -> list[Match]:
        leave_out = [leave_out] if isinstance(leave_out, str) else leave_out  # type: ignore[list-item]
        for word in set(leave_out) - set(get_args(LeaveOut)):
            raise unknown_name("thing to leave out", word, get_args(LeaveOut))
        if top < 1:
            raise InputError(f"top is {top}. Give 1 or more.")
        store = self._store
        with store.reading():
            scores = store.vectors() @ sought.vector
            allowed = np.flatnonzero(self._allowed(sought, leave_out))
            ranked = allowed[np.argsort(-scores[allowed], kind="stable")]
            best = ranked[:top].tolist()
            if "recording" in leave_out:
                best = list(islice(self._of_other_occasions(ranked, sought), top))
            clips = self.clips(store.ids[place] for place in best)
        similarities = scores[best].clip(-1, 1).tolist()
        return [Match(*pair) for pair in zip(clips, similarities, strict=True)]

    def _sought(self, query: Query) -> Sought:
        clip = query if isinstance(query, Clip) else _audio_query(os.fspath(query))
        store = self._store
        if clip is not None:
            item, unit = self._embedded_one(clip)
            with store.reading():
                return Sought(unit[0], item, self._overlapping(item))
        text = str(query)
        with store.reading() as state:
            if text in store.places:
                places = self._places([text])
                (item,) = store.items(places.tolist())
                return Sought(store.vectors()[places[0]], item, places, is_a_clip=True)
            if (number := state.find(text)) is None:
                raise InputError(
                    f"'{text}' is no audio file, and no clip or type of {self.folder}. Write an "
                    "interval in seconds, as in dawn.wav#12.5-14."
                )
            places = state.members(number)
            return Sought(unit_rows(store.vectors()[places].mean(axis=0)[None])[0], None, places)

    def _overlapping(self, item: Item) -> Labels:
        """The clips of the same file that begin nearest before or within the interval."""
        store = self._store
        files = [n for n, each in enumerate(store.recordings()) if each.sha256 == item.audio.sha256]
        places = np.flatnonzero(np.isin(store.recording_numbers, files))
        if not len(places):
            return places
        starts = np.array([store.starts[place] for place in places.tolist()])
        return places[[np.abs(starts - item.audio.start).argmin()]]

    def _allowed(self, sought: Sought, leave_out: Collection[LeaveOut]) -> NDArray[np.bool_]:
        store = self._store
        numbers = store.state.numbers
        allowed = numbers >= UNSORTED
        allowed[sought.places] &= not sought.is_a_clip
        if "recording" in leave_out:
            files = np.array(store.recording_numbers)
            allowed &= ~np.isin(files, files[sought.places])
        if "type" in leave_out:
            allowed &= ~np.isin(numbers, [n for n in set(numbers[sought.places]) if n >= 0])
        if "individual" in leave_out:
            own = {store.individuals[place] for place in sought.places.tolist()}
            own = (own | {sought.item and sought.item.clip.individual}) - {None}
            if not own:
                raise InputError(
                    "The project does not know whose sound the query is, so that individual "
                    "cannot be left out. Search from one of its clips, or leave out nothing."
                )
            allowed &= np.array([name not in own for name in store.individuals])
        return allowed

    def _of_other_occasions(self, ranked: Labels, sought: Sought) -> Iterator[int]:
        own = _occasions(self._store.items(sought.places.tolist()))
        for start in range(0, len(ranked), _PAGE):
            page = ranked[start : start + _PAGE].tolist()
            for place, item in zip(page, self._store.items(page), strict=True):
                if own.isdisjoint(_occasions([item])):
                    yield place


def _occasions(items: Sequence[Item]) -> set[tuple[object, ...]]:
    clips = [item.clip for item in items]
    named = {("recording", own_cell(clip, "recording")) for clip in clips} - {("recording", "")}
    return {*named, *(("event", clip.individual, clip.event) for clip in clips if clip.event)}


def _audio_query(text: str) -> Clip | None:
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
