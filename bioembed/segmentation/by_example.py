"""Search one recording for sounds that are like some examples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import blocks
from bioembed.segmentation.candidates import Shape, candidates_in, overlaps
from bioembed.segmentation.lessons import Lesson, Sound, View, view_of
from bioembed.segmentation.likeness import Judge, fit_judge
from bioembed.segmentation.pictures import pictures_of
from bioembed.segmentation.search import Boxes, Tick, boxes_of
from bioembed.segmentation.spectra import Analysis, Band, frames_for, with_neighbours

Embed = Callable[[Sequence[Sound]], Array]

# Likenesses. Only a candidate whose pictures reach the first is embedded. The second scores 0.5.
_WORTH_HEARING = 0.35
_EVEN_ODDS = 0.55
_STEEPNESS = 6
_MOST_SHARED = 0.5
_NOISE = 3.5  # the mean power of steady noise over its lower quartile


@dataclass(frozen=True, kw_only=True)
class Finder:
    """`by_sight` judges a candidate's pictures, and `by_all` those together with its vector."""

    shapes: Sequence[Shape]
    analysis: Analysis
    embed: Embed
    by_sight: Judge
    by_all: Judge


def fit_finder(
    lessons: Sequence[Lesson], shapes: Sequence[Shape], analysis: Analysis, embed: Embed
) -> Finder:
    pictures = np.stack([lesson.pictures for lesson in lessons])
    kinds, groups = np.array([(lesson.kind, lesson.example) for lesson in lessons]).T
    vectors = embed([lesson.sound for lesson in lessons])
    return Finder(
        shapes=shapes,
        analysis=analysis,
        embed=embed,
        by_sight=fit_judge(_parts(pictures), kinds, groups),
        by_all=fit_judge(_parts(pictures, vectors), kinds, groups),
    )


def search_like(audio: Audio, finder: Finder, tick: Tick) -> Boxes:
    """Boxes in order of time, each with a score from 0 to 1, however low."""
    found = [boxes_of([])]
    for view, offset, (start, stop) in _views(audio, finder):
        boxes = candidates_in(view.ratios, view.frames, finder.shapes)
        boxes = _judged(view, boxes[(boxes["stop"] > start) & (boxes["start"] < stop)], finder)
        boxes["start"] += offset
        boxes["stop"] = np.minimum(boxes["stop"] + offset, audio.stop - audio.start)
        # A box on the border between two views is found in both.
        earlier = found.pop()
        near = earlier["stop"] > offset
        found += [earlier[~near], _best_of(np.concatenate([earlier[near], boxes]))]
        tick((stop - start) / audio.sample_rate)
    boxes = np.concatenate(found)
    return np.sort(boxes[boxes["stop"] > boxes["start"]], order=["start", "low_hz"])


def _views(audio: Audio, finder: Finder) -> Iterator[tuple[View, int, tuple[int, int]]]:
    """Each stretch with its surroundings, their place in the clip, and the stretch's in them."""
    margin = round(3 * max(shape.most_s for shape in finder.shapes) * audio.sample_rate) + 1
    size = max(frames_for(audio.sample_rate, finder.analysis).stretch, margin)
    for number, (stretch, around) in enumerate(with_neighbours(blocks(audio, size))):
        # A short last stretch takes more of the one before, since it needs a noise floor.
        reach = max(margin, size - len(stretch))
        before = around[0][-reach:] if around[0] is not stretch else stretch[:0]
        after = around[-1][:margin] if around[-1] is not stretch else stretch[:0]
        view = view_of(np.concatenate([before, stretch, after]), audio.sample_rate, finder.analysis)
        yield view, number * size - len(before), (len(before), len(before) + len(stretch))


def _judged(view: View, boxes: Boxes, finder: Finder) -> Boxes:
    pictures = pictures_of(view.ratios, view.frames, boxes)
    boxes["score"] = finder.by_sight.likeness(_parts(pictures))[0]
    likely = np.flatnonzero(boxes["score"] >= _WORTH_HEARING)
    likely = likely[_unrivalled(boxes[likely])]
    boxes, pictures = boxes[likely], pictures[likely]
    if len(boxes):
        vectors = finder.embed([view.sound(box) for box in boxes])
        likeness, boxes["example"] = finder.by_all.likeness(_parts(pictures, vectors))
        boxes["score"] = expit(_STEEPNESS * (likeness - _EVEN_ODDS))
        boxes["low_hz"], boxes["high_hz"] = np.transpose([_own_band(view, box) for box in boxes])
    return boxes


def _own_band(view: View, box: np.void) -> Band:
    """The part of the shape's band, and of its surroundings, in which this sound lies."""
    frames, low, high = view.frames, float(box["low_hz"]), float(box["high_hz"])
    first, last = ((box[end] - frames.sample_at(0)) // frames.hop for end in ("start", "stop"))
    near = np.flatnonzero(np.abs(frames.centres_hz - (low + high) / 2) <= 0.75 * (high - low))
    spectrum = view.ratios[max(first, 0) : max(last, first + 1), near].mean(axis=0)
    edge = min(max(np.sqrt(spectrum.max() * _NOISE), spectrum.max() / 300), spectrum.max() / 4)
    heard = near[spectrum >= edge]
    below, above = max(heard[0] - 1, 0), min(heard[-1] + 2, len(frames.edges) - 1)
    return float(frames.edges_hz[below]), float(frames.edges_hz[above])


def _parts(pictures: Array, vectors: Array | None = None) -> list[Array]:
    return [pictures[:, 0], pictures[:, 1], *([] if vectors is None else [vectors])]


def _best_of(boxes: Boxes) -> Boxes:
    return boxes[_unrivalled(boxes)]


def _unrivalled(boxes: Boxes) -> list[int]:
    """Of boxes that hold the same sound, the best. Those in different bands are all kept."""
    times, bands = np.c_[boxes["start"], boxes["stop"]], np.c_[boxes["low_hz"], boxes["high_hz"]]
    rivals = (overlaps(times, times, of_smaller=True) > _MOST_SHARED) & (overlaps(bands, bands) > 0)
    kept: list[int] = []
    for place in np.argsort(-boxes["score"], kind="stable").tolist():
        if not rivals[place, kept].any():
            kept.append(place)
    return kept
