"""The notes that the network hears, in a recording of any length or in one clip."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import convolve1d, maximum_filter1d
from scipy.special import expit, gammaincinv

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.segmentation.boxes import BOX, Boxes, Tick, boxes_of
from bioembed.segmentation.pictures import RANGE_DB, ROWS, Listener, as_rows, picture_of
from bioembed.segmentation.spectra import (
    Frames,
    Power,
    decibels,
    frames_for,
    over_floor,
    with_neighbours,
)

if TYPE_CHECKING:
    from bioembed.segmentation.network import NoteNetwork

# For each frame: the chances that it is in a note and that one begins, its level above the
# background, and the lowest and the highest row that sounds, as shares of the band.
_HEARD = np.dtype([(name, "<f4") for name in ("sure", "begins", "level_db", "low", "high")])
_CONTEXT = 128  # frames on either side of a stretch
_SILENCE = 16  # frames beyond the ends of a recording
_SHORTEST = 2
_PARTS = 16


def notes_in(audio: Audio, listener: Listener, tick: Tick, *, bands: bool = False) -> Boxes:
    """Every note, however faint. Their bands take longer, and are found only if asked for."""
    frames = frames_for(audio.sample_rate, listener.analysis)

    def stretches() -> Iterator[Power]:
        for ratios in over_floor(audio, frames):
            tick(len(ratios) * frames.hop_s)
            yield ratios

    return notes_of(stretches(), frames, audio.stop - audio.start, listener.weights, bands=bands)


def notes_of(
    stretches: Iterable[Power], frames: Frames, length: int, weights: bytes, *, bands: bool
) -> Boxes:
    """From the consecutive ratios over the noise floor of a sound of `length` samples."""
    found, waiting, first = [boxes_of([])], np.empty(0, _HEARD), 0
    for heard in _heard(stretches, frames, weights, bands):
        waiting = np.concatenate([waiting, heard])
        # A note that reaches the end of a stretch may go on in the next.
        quiet = np.flatnonzero(waiting["sure"] < 0.5)
        done = int(quiet[-1]) + 1 if len(quiet) else 0
        found.append(_notes(waiting[:done], first, frames))
        waiting, first = waiting[done:], first + done
    notes = np.concatenate([*found, _notes(waiting, first, frames)])
    # No frame is centred on the first and the last half of a window.
    notes["start"][notes["start"] <= frames.sample_at(0)] = 0
    notes["stop"][notes["stop"] >= frames.sample_at(first + len(waiting))] = length
    return notes


@lru_cache(maxsize=4)
def network_of(weights: bytes) -> "NoteNetwork":
    import safetensors.torch
    import torch

    from bioembed.segmentation.network import NoteNetwork

    with torch.device("meta"):
        network = NoteNetwork()
    network.load_state_dict(safetensors.torch.load(weights), assign=True)
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


def _heard(
    stretches: Iterable[Power], frames: Frames, weights: bytes, bands: bool
) -> Iterator[Boxes]:
    import torch

    from bioembed.segmentation.network import STRIDE

    silence = np.full((_SILENCE, ROWS), RANGE_DB[0], np.float32)
    seen = ((picture_of(ratios), _levels(ratios, frames)) for ratios in stretches)
    for own, around in with_neighbours(seen):
        before = silence if around[0] is own else around[0][0][-_CONTEXT:]
        after = silence if around[-1] is own else around[-1][0][:_CONTEXT]
        picture = np.concatenate([before, own[0], after])
        # Few sizes recur, since torch prepares each one anew.
        picture = np.pad(picture, ((0, -len(picture) % (16 * STRIDE)), (0, 0)), "edge")
        with torch.inference_mode():
            odds, rows = network_of(weights)(torch.from_numpy(picture)[None], rows=bands)
        inside = slice(len(before), len(before) + len(own[0]))
        heard = np.zeros(len(own[0]), _HEARD)
        heard["sure"], heard["begins"] = expit(odds[0, :, inside].numpy())
        heard["level_db"], heard["high"] = own[1], 1
        if rows is not None:
            heard["low"], heard["high"] = _extent(rows[0].numpy()).repeat(2, axis=1)[:, inside]
        yield heard


def _levels(ratios: Power, frames: Frames) -> Array:
    """How far the strongest sixteenth of the band stands above the background's mean."""
    parts = as_rows(ratios.astype(np.float32)).reshape(len(ratios), _PARTS, -1).mean(axis=2)
    # The fewer bins a band has, the further its floor lies below its mean.
    bins = (1 + np.diff(frames.edges).mean()) / 2
    floor = gammaincinv(bins, frames.analysis.floor_percentile / 100) / bins
    return decibels(floor * convolve1d(parts, np.full(3, 1 / 3), axis=0).max(axis=1))


def _extent(odds: Array) -> Array:
    sounding, count = odds >= np.minimum(odds.max(axis=1, keepdims=True), 0), odds.shape[1]
    rows = sounding.argmax(axis=1), count - sounding[:, ::-1].argmax(axis=1)
    return np.asarray(np.array(rows, np.float32) / count)


def _notes(heard: Boxes, first: int, frames: Frames) -> Boxes:
    inside, begins = heard["sure"] >= 0.5, heard["begins"]
    if not inside.any():
        return boxes_of([])
    follows = convolve1d(inside.astype(int), [1] * 7, mode="constant") == 7
    again = follows & (begins >= 0.5) & (begins == maximum_filter1d(begins, 7))
    starts = np.flatnonzero(inside & ~np.r_[False, inside[:-1]] | again)
    stops = np.flatnonzero(inside & ~np.r_[inside[1:] & ~again[1:], False]) + 1
    lengths, notes = stops - starts, np.zeros(len(starts), BOX)
    own, firsts = heard[inside], np.cumsum(lengths) - lengths
    notes["start"], notes["stop"] = (
        frames.sample_at(0) + frames.hop * (first + each) for each in (starts, stops)
    )
    notes["peak_db"] = np.maximum.reduceat(own["level_db"], firsts)
    notes["score"] = np.add.reduceat(own["sure"], firsts) / lengths
    low, high = frames.edges_hz[[0, -1]]
    notes["low_hz"] = low + (high - low) * np.minimum.reduceat(own["low"], firsts)
    notes["high_hz"] = low + (high - low) * np.maximum.reduceat(own["high"], firsts)
    return notes[lengths >= _SHORTEST]
