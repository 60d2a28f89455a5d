"""Candidates for a search by example, found in the way that best redraws the examples' boxes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.files import UnusableAudio, blocks
from bioembed.segmentation.boxes import Boxes, boxes_of, joined, lengths_of
from bioembed.segmentation.candidates import (
    BoxShape,
    analysis_for,
    band_of,
    overlaps,
    rises_in,
    shapes_of,
)
from bioembed.segmentation.examples import Example
from bioembed.segmentation.notes import notes_of
from bioembed.segmentation.pictures import Listener, note_analysis
from bioembed.segmentation.scale import window_for
from bioembed.segmentation.spectra import Analysis, Power
from bioembed.segmentation.stretches import Stretch, stretch_of

Span = tuple[float, float]

_TRIED_ON = 30
_LENGTHS_AROUND = 4
# How much shorter or longer than any example a note may be, and how much further its band reach.
_SHORTER, _LONGER, _WIDER = 0.15, 2.5, 1.3
_TIGHT = 0.7  # the share of a box that a note usually fills
_LEAST_SCORE = 0.65
_GAP = 1 / 5  # of the usual example's length
_FEWEST_FOR_A_HABIT = 3
# Rises take their lengths and bands from the examples, and so fit those better than other sounds.
_FLATTERY = 0.12
_LEAST_FIT = 0.6


@dataclass(frozen=True, kw_only=True)
class Proposer:
    """With a `listener` the candidates are the network's notes, and else rises in level.

    margins_s: how much earlier the examples' boxes begin than the candidates, and how much later
        they end.
    """

    shapes: tuple[BoxShape, ...]
    analysis: Analysis
    listener: Listener | None = None
    margins_s: Span = (0.0, 0.0)

    def candidates(self, stretch: Stretch) -> Boxes:
        if self.listener is None:
            return rises_in(stretch.ratios, stretch.frames, self.shapes)
        listener = self.listener
        return np.concatenate([_notes(stretch, listener, each) for each in _by_band(self.shapes)])


def _notes(stretch: Stretch, listener: Listener, shapes: Sequence[BoxShape]) -> Boxes:
    rate, (low, high) = stretch.frames.rate, band_of(shapes)
    band = low / _WIDER, min(_WIDER * high, listener.analysis.band_hz[1])
    if 2 * low >= rate:
        return boxes_of([])
    finer = stretch_of(stretch.waveform, rate, replace(listener.analysis, band_hz=band))
    notes = notes_of(
        [finer.ratios], finer.frames, len(finer.waveform), listener.weights, bands=True
    )
    notes = notes[(notes["low_hz"] < high) & (notes["high_hz"] > low)]
    notes = joined(notes, rate * np.median([max(_GAP * s.usual_s, s.pause_s) for s in shapes]))
    seconds = lengths_of(notes) / rate
    kept: Boxes = notes[
        (notes["score"] >= _LEAST_SCORE)
        & (seconds >= _SHORTER * min(shape.least_s for shape in shapes))
        & (seconds <= _LONGER * max(shape.most_s for shape in shapes))
    ]
    return kept


def _by_band(shapes: Sequence[BoxShape]) -> list[list[BoxShape]]:
    """Shapes in bands that lie apart may sound at once, so each band is heard by itself."""
    apart: list[list[BoxShape]] = []
    for shape in sorted(shapes, key=lambda shape: shape.band_hz):
        if not apart or shape.band_hz[0] > _WIDER * band_of(apart[-1])[1]:
            apart.append([])
        apart[-1].append(shape)
    return apart


def proposer_for(examples: Sequence[Example], ceiling_hz: float) -> Proposer:
    """The network draws better boxes, except in a chorus, where it hears every singer."""
    shapes = tuple(shapes_of(examples))
    by_level = Proposer(shapes=shapes, analysis=analysis_for(shapes, ceiling_hz))
    low, high = band_of(shapes)
    band = low / _WIDER, max(min(_WIDER * high, ceiling_hz), high)
    widened = ((a / _WIDER, min(b * _WIDER, band[1])) for a, b in map(band_of, _by_band(shapes)))
    narrowest = min(widened, key=np.ptp)
    window_s = window_for(_TIGHT * np.array([example.seconds for example in examples]), narrowest)
    by_note = replace(by_level, listener=Listener(note_analysis(band, window_s)))
    some = examples[:: -(-len(examples) // _TRIED_ON)]
    places = [(*at, each) for each in some if (at := in_place(each, by_level.analysis))]
    (level_fit, by_level), (note_fit, by_note) = (_redrawn(p, places) for p in (by_level, by_note))
    return by_note if note_fit >= max(level_fit - _FLATTERY, _LEAST_FIT) else by_level


def in_place(example: Example, analysis: Analysis) -> tuple[Stretch, Span] | None:
    """The example amid its recording, if it has one."""
    if (box := example.box) is None:
        return None
    reach = _LENGTHS_AROUND * (box.stop - box.start)
    around = replace(box, start=max(box.start - reach, 0), stop=box.stop + reach)
    pieces: list[Array] = []
    with suppress(UnusableAudio):  # the file may end before that
        pieces.extend(blocks(around, box.stop - box.start))
    if sum(map(len, pieces)) < box.stop - around.start:
        return None
    stretch = stretch_of(np.concatenate(pieces), box.sample_rate, analysis)
    return stretch, (box.start - around.start, box.stop - around.start)


def _redrawn(
    proposer: Proposer, places: Sequence[tuple[Stretch, Span, Example]]
) -> tuple[float, Proposer]:
    """How well its candidates overlap the examples, and itself with the margins that fit best."""
    pairs = []
    for stretch, span, example in places:
        boxes = proposer.candidates(stretch)
        times, bands = (
            np.c_[boxes["start"], boxes["stop"]],
            np.c_[boxes["low_hz"], boxes["high_hz"]],
        )
        heard = overlaps(bands, np.array([example.band_hz]))[:, 0]
        fit = overlaps(times, np.array([span]))[:, 0] * (heard > 0)
        if fit.any():
            pairs.append(np.array([times[(fit * heard).argmax()], span]) / stretch.frames.rate)
    if not pairs:
        return 0.0, proposer
    found, drawn = np.transpose(pairs, (1, 0, 2))
    shift: Power = np.median(drawn - found, axis=0) * (len(pairs) >= _FEWEST_FOR_A_HABIT)
    shared = overlaps(found + shift, drawn).diagonal()
    return shared.sum() / len(places), replace(
        proposer, margins_s=(-float(shift[0]), float(shift[1]))
    )
