"""Which of a project's clips each row of a table means."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np

from bioembed.errors import InputError
from bioembed.project.store import Store
from bioembed.tables.clips import Clip, Item
from bioembed.tables.manifest_frame import interval_of
from bioembed.tables.readers.exports import own_cell

_FINEST_S = 1e-4  # Raven saves four decimals


@dataclass
class Matches:
    """Rows by what became of them. A place is a clip's, and `like` is one of the same recording."""

    same: list[tuple[Clip, int]] = field(default_factory=list)
    resized: list[tuple[Clip, int]] = field(default_factory=list)
    new_like: list[tuple[Clip, int]] = field(default_factory=list)
    strangers: list[Clip] = field(default_factory=list)


def match(rows: Sequence[Clip], store: Store) -> Matches:
    """By `clip_id` where the table has it, and else by recording and times."""
    items = store.items(np.arange(len(store.ids)))
    tolerance = _rounding(rows)
    recordings = _Recordings(store, items)
    found, taken, rest = Matches(), set(), []
    for row in rows:
        place = store.places.get(own_cell(row, "clipid"))
        if place is not None and _fits(row, items[place], tolerance):
            found.same.append((row, place))
            taken.add(place)
        else:
            rest.append((row, place))
    for row, named in rest:
        file = recordings.of_row(row) if named is None else recordings.of_place(named)
        fitting = [n for n in recordings.near(file, row) if _fits(row, items[n], tolerance)]
        if row.onset_s is None and row.offset_s is None and len(fitting) > 1:
            raise InputError(
                f"{row.origin} has no times, and its file has several clips. Add them."
            )
        if fitting:
            place = next((each for each in fitting if each not in taken), fitting[0])
            found.same.append((row, place))
            taken.add(place)
        elif named is not None and named not in taken:
            found.resized.append((row, named))
            taken.add(named)
        elif file is not None:
            found.new_like.append((row, recordings.neighbour(file, row)))
        else:
            found.strangers.append(row)
    return found


def _rounding(rows: Sequence[Clip]) -> float:
    """A spreadsheet saves as many decimals as it shows."""
    times = [time for row in rows for time in (row.onset_s, row.offset_s) if time is not None]
    for decimals in (2, 3):
        if all(round(time, decimals) == time for time in times):
            return 0.51 * 10.0**-decimals
    return _FINEST_S


def _fits(row: Clip, item: Item, tolerance: float) -> bool:
    pairs = zip((row.onset_s, row.offset_s), interval_of(item.audio), strict=True)
    on_channel = row.channel is None or row.channel == (item.audio.channel or 1)
    return on_channel and all(own is None or abs(own - time) <= tolerance for own, time in pairs)


class _Recordings:
    """Files go by name, and among namesakes by the folders above them."""

    def __init__(self, store: Store, items: Sequence[Item]) -> None:
        self._numbers = store.recording_numbers
        self._onsets = [interval_of(item.audio)[0] for item in items]
        self._places: dict[int, list[int]] = defaultdict(list)
        self._by_second: dict[tuple[int, int], list[int]] = defaultdict(list)
        for place, number in enumerate(self._numbers):
            self._places[number].append(place)
            self._by_second[number, int(self._onsets[place])].append(place)
        self._by_name: dict[str, list[tuple[int, PurePosixPath]]] = defaultdict(list)
        for number, recording in enumerate(store.recordings()):
            for text in (recording.path, *recording.earlier):
                path = _folded(f"{text}/{recording.member or ''}")
                for name in {path.name, path.stem}:
                    self._by_name[name].append((number, path))
        self._known: dict[str, int | None] = {}

    def of_place(self, place: int) -> int:
        return self._numbers[place]

    def of_row(self, row: Clip) -> int | None:
        """A table that names no audio is called after its recording."""
        text = row.name or row.path.as_posix()
        if text not in self._known:
            self._known[text] = self._search(_folded(text), row)
        return self._known[text]

    def near(self, file: int | None, row: Clip) -> list[int]:
        if file is None or row.onset_s is None:
            return [] if file is None else self._places[file]
        seconds = range(int(row.onset_s) - 1, int(row.onset_s) + 2)
        return [place for second in seconds for place in self._by_second.get((file, second), ())]

    def neighbour(self, file: int, row: Clip) -> int:
        return min(self._places[file], key=lambda n: abs(self._onsets[n] - (row.onset_s or 0)))

    def _search(self, path: PurePosixPath, row: Clip) -> int | None:
        name = path.name
        while name not in self._by_name and not row.name and "." in name:
            name = name.rpartition(".")[0]
        fits = [(_shared_folders(path, own), number) for number, own in self._by_name.get(name, ())]
        best = {number for fit, number in fits if fit == max(fits)[0]}
        if len(best) > 1:
            raise InputError(
                f"{row.origin}: the project has several recordings called {name}. Keep the table's "
                "column clip_id, or give whole paths."
            )
        return best.pop() if best else None


def _shared_folders(one: PurePosixPath, other: PurePosixPath) -> int:
    pairs = list(zip(reversed(one.parent.parts), reversed(other.parent.parts), strict=False))
    return next((n for n, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _folded(text: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", text).casefold().replace("\\", "/"))
