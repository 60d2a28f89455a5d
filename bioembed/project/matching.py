"""Which of a project's clips each row of a table means."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np

from bioembed.core.species import Species
from bioembed.errors import InputError
from bioembed.project.schema import DELETED
from bioembed.project.store import Store
from bioembed.project.written_tables import WrittenTable
from bioembed.tables.annotation_writer import exported_box
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Clip
from bioembed.tables.manifest_frame import interval_of
from bioembed.tables.readers.exports import own_cell
from bioembed.tables.selecting import Box, boxes_of

_FINEST_S = 1e-4  # Raven saves four decimals
_FINEST_HZ = 1

Row = tuple[Clip, int]


@dataclass(eq=False)
class Matches:
    """A table's rows, each with a clip's place. For a new row, that is any of its recording.

    resized: those of `listed` whose times are not the clip's.
    boxes: the frequencies that Raven or Audacity gives, by each row's origin.
    """

    table: WrittenTable
    listed: list[Row] = field(default_factory=list)
    resized: list[Row] = field(default_factory=list)
    new: list[Row] = field(default_factory=list)
    strangers: list[Clip] = field(default_factory=list)
    boxes: dict[str, Box | None] = field(default_factory=dict)


class Matcher:
    """By `clip_id` where the table has it, and else by recording, times and frequencies.

    Files go by name, and among namesakes by the folders above them.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._state = store, store.state
        self._species = Species(**store.about["species"])
        self._items = store.items(np.arange(len(store.ids)))
        self._drawn = boxes_of(clip_table(self._items))
        self._times = np.array([interval_of(item.audio) for item in self._items])
        places = defaultdict(list)
        for place, number in enumerate(store.recording_numbers):
            places[number].append(place)
        self.places_in = {number: np.array(each) for number, each in places.items()}
        self._by_name: dict[str, list[tuple[int, PurePosixPath]]] = defaultdict(list)
        self._by_path: dict[str, set[int]] = defaultdict(set)
        for number in self.places_in:
            recording = store.recordings()[number]
            for text in (recording.path, *recording.earlier):
                self._by_path[text.replace("\\", "/")].add(number)
                path = _folded(f"{text}/{recording.member or ''}")
                for name in {path.name, path.stem}:
                    self._by_name[name].append((number, path))
        self._known: dict[str, int | None] = {}

    def match(self, table: WrittenTable) -> Matches:
        found, taken, tolerance = Matches(table), set(), _rounding(table.rows)
        if table.has_boxes and table.rows:
            drawn = zip(table.rows, boxes_of(clip_table(table.rows)), strict=True)
            found.boxes = {row.origin: box for row, box in drawn}
        rest, others = [], []
        for row in table.rows:
            named = self._named(row)
            if named is not None and self._fits(row, named, tolerance):
                found.listed.append((row, named))
                taken.add(named)
            else:
                rest.append((row, named))
        for row, named in rest:
            file = (
                self.file_of(row, table.rows)
                if named is None
                else self._store.recording_numbers[named]
            )
            near = [] if file is None else self._overlapping(row, file)
            fitting = [place for place in near if self._fits(row, place, tolerance)]
            if row.onset_s is None and row.offset_s is None and len(fitting) > 1:
                raise InputError(
                    f"{row.origin} has no times, and its file has several clips. Add them."
                )
            place = self._likeliest(row, found, fitting, taken)
            if place is None or (named is not None and self._state.numbers[place] == DELETED):
                others.append((row, named, file, near))
            else:
                found.listed.append((row, place))
                taken.add(place)
        for row, named, file, near in others:
            # With no ids, a box that was nudged is known by the clip whose place it has taken.
            left = [n for n in near if n not in taken and self._state.numbers[n] != DELETED]
            old = named if "clipid" in table.keys else self._likeliest(row, found, left, taken)
            if old is not None and old not in taken:
                found.listed.append((row, old))
                found.resized.append((row, old))
                taken.add(old)
            elif file is not None:
                found.new.append((row, int(self.places_in[file][0])))
            else:
                found.strangers.append(row)
        return found

    def is_box_of(self, box: Box, place: int, drawn: Box | None) -> bool:
        """Whether an export could have given it. Release 0.1.0 gave the species' band instead."""
        audio = self._items[place].audio
        ceiling = audio.sample_rate / audio.expansion / 2
        shown = (
            exported_box(audio, low, high, self._species)
            for low, high in (drawn or (None, None), (None, None))
        )
        return any(np.abs(np.minimum(box, ceiling) - each).max() <= _FINEST_HZ for each in shown)

    def file_of(self, row: Clip, beside: Sequence[Clip] = ()) -> int | None:
        """A table that names no audio is called after its recording.

        beside: the rows of its table, whose times may tell namesakes apart.
        """
        text = row.name or row.path.as_posix()
        if text not in self._known:
            self._known[text] = self._search(_folded(text), row, beside)
        return self._known[text]

    def _named(self, row: Clip) -> int | None:
        """The clip of its id, unless the row is a copy that has been given another recording."""
        place = self._store.places.get(own_cell(row, "clipid"))
        files = self._by_path.get(row.name)
        if place is not None and files and self._store.recording_numbers[place] not in files:
            return None
        return place

    def _fits(self, row: Clip, place: int, tolerance: float) -> bool:
        pairs = zip((row.onset_s, row.offset_s), self._times[place].tolist(), strict=True)
        on_channel = row.channel is None or row.channel == (self._items[place].audio.channel or 1)
        return on_channel and all(own is None or abs(own - t) <= tolerance for own, t in pairs)

    def _overlapping(self, row: Clip, file: int) -> list[int]:
        """The clips that share over half of the shorter one's time with the row."""
        places = self.places_in[file]
        onsets, offsets = self._times[places].T
        onset, offset = row.onset_s or 0, row.offset_s or np.inf
        shared = np.minimum(offsets, offset) - np.maximum(onsets, onset)
        return list(places[2 * shared > np.minimum(offsets - onsets, offset - onset)].tolist())

    def _likeliest(
        self, row: Clip, found: Matches, places: list[int], taken: set[int]
    ) -> int | None:
        """Of clips at one time, the one in the row's band, or else the one with its name."""
        box = found.boxes.get(row.origin) or row.band_hz

        def unlikeness(place: int) -> tuple[bool, float, bool, bool]:
            own = self._items[place].clip.band_hz or self._drawn[place]
            number = int(self._state.numbers[place])
            named = number >= 0 and self._state.types[number].name == row.label
            gap = float(np.abs(np.subtract(box, own)).sum()) if box and own else 0
            return place in taken, gap, number == DELETED, not named

        return min(places, key=unlikeness, default=None)

    def _search(self, path: PurePosixPath, row: Clip, beside: Sequence[Clip]) -> int | None:
        name = path.name
        while name not in self._by_name and not row.name and "." in name:
            name = name.rpartition(".")[0]
        fits = [(_shared_folders(path, own), number) for number, own in self._by_name.get(name, ())]
        best = {number for fit, number in fits if fit == max(fits)[0]}
        if len(best) > 1:
            onsets = [each.onset_s or 0 for each in beside if each.path == row.path]
            hits = {
                n: np.isin(np.round(onsets, 3), self._times[self.places_in[n], 0].round(3)).sum()
                for n in best
            }
            best = {number for number in best if hits[number] == max(hits.values())}
        if len(best) > 1:
            raise InputError(
                f"{row.origin}: the project has several recordings called {name}. Keep the table's "
                "column clip_id, or give whole paths."
            )
        return best.pop() if best else None


def _rounding(rows: Sequence[Clip]) -> float:
    """A spreadsheet saves as many decimals as it shows."""
    times = [time for row in rows for time in (row.onset_s, row.offset_s) if time is not None]
    for decimals in (2, 3):
        if all(round(time, decimals) == time for time in times):
            return 0.51 * 10.0**-decimals
    return _FINEST_S


def _shared_folders(one: PurePosixPath, other: PurePosixPath) -> int:
    pairs = list(zip(reversed(one.parent.parts), reversed(other.parent.parts), strict=False))
    return next((n for n, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _folded(text: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", text).casefold().replace("\\", "/"))
