"""The boxes that a table draws anew, in time or in frequency."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bioembed.project.matching import Matcher, Matches, Row
from bioembed.project.new_clips import drawn_clip
from bioembed.project.state import State, cell_of, with_cell_edits
from bioembed.project.store import Store
from bioembed.project.table_changes import BOX_KEYS, CellChange
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Clip
from bioembed.tables.schema import OWN, key
from bioembed.tables.selecting import Box, boxes_of


@dataclass
class Redrawn:
    """clips: one for each of `resized`, and then one for each new row. They must be embedded.

    cells: the new frequencies of boxes.
    """

    resized: list[Row] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    cells: list[CellChange] = field(default_factory=list)


def redrawn(
    store: Store, matcher: Matcher, found: Sequence[Matches], base: State, informed: bool
) -> Redrawn:
    """A table whose boxes were mostly drawn apart from the project's only names its clips."""
    made = Redrawn()
    ours = [
        m
        for m in found
        if informed or 2 * len(m.resized) <= len(m.listed) or "clipid" in m.table.keys
    ]
    rows = [(each, row, place) for each in ours for row, place in each.listed]
    places = np.array([place for *_, place in rows], dtype=np.intp)
    items = store.items(places, base.cells)
    moved = {place for each in found for _, place in each.resized}
    for (each, row, place), item, drawn in zip(
        rows, items, boxes_of(clip_table(items)), strict=True
    ):
        clip, band = item.clip, row.band_hz if "bandhz" in each.table.keys else item.clip.band_hz
        if (box := each.boxes.get(row.origin)) and not matcher.is_box_of(box, place, drawn):
            made.cells += (
                CellChange(row, place, column, cell_of(clip, column), cell)
                for column, cell in _box_cells(clip, box).items()
            )
            band = band and box
        same_band = (band and np.round(band).tolist()) == (
            clip.band_hz and np.round(clip.band_hz).tolist()
        )
        if place in moved or not same_band:
            made.resized.append((row, place))
            clip = clip if same_band else replace(clip, band_hz=band)
            made.clips.append(_at(row, clip) if place in moved else clip)
    for each, row, place in ((m, *row) for m in found for row in m.new):
        neighbours = store.items(matcher.places_in[store.recording_numbers[place]])
        clip, box = drawn_clip(neighbours, row.onset_s, row.offset_s), each.boxes.get(row.origin)
        in_bands = any(item.clip.band_hz for item in neighbours)
        if box and (in_bands or not matcher.is_box_of(box, place, None)):
            clip = with_cell_edits(clip, _box_cells(neighbours[0].clip, box))
        made.clips.append(
            _at(row, replace(clip, band_hz=row.band_hz or (box if in_bands else None)))
        )
    return made


def _at(row: Clip, clip: Clip) -> Clip:
    # Raven names channel 1 where the channels are averaged.
    channel = (
        clip.channel if (row.channel or 1) == (clip.channel or 1) else row.channel or clip.channel
    )
    return replace(
        clip, onset_s=row.onset_s, offset_s=row.offset_s, channel=channel, origin=row.origin
    )


def _box_cells(clip: Clip, box: Box) -> dict[str, str]:
    """Under Raven's headings, which outrank other tools'."""
    own = {key(heading): heading for heading in clip.extra}
    edges = zip(BOX_KEYS, ("Low Freq (Hz)", "High Freq (Hz)"), box, strict=True)
    return {OWN + own.get(name, heading): f"{hertz:.10g}" for name, heading, hertz in edges}
