"""Search one recording for sounds that are like some examples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bioembed._util.arrays import Array
from bioembed.audio.band import Band
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import blocks
from bioembed.segmentation.candidates import BoxShape, candidates_in, overlaps
from bioembed.segmentation.classifier import Classifier, fit_classifier
from bioembed.segmentation.patches import patches_of
from bioembed.segmentation.search import Boxes, Tick, boxes_of
from bioembed.segmentation.spectra import Analysis, frames_for, with_neighbours
from bioembed.segmentation.training import Sound, Stretch, TrainingBox, stretch_of

Embed = Callable[[Sequence[Sound]], Array]

# Classifier scores. Only a candidate whose patches reach the first is embedded, and one that
# reaches the second is reported as 0.5.
_WORTH_EMBEDDING = 0.35
_EVEN_ODDS = 0.55
_STEEPNESS = 6
_MOST_SHARED = 0.5
_NOISE = 3.5  # the mean power of steady noise over its lower quartile


@dataclass(frozen=True, kw_only=True)
class Detector:
    """`first_pass` scores a candidate's patches, and `second_pass` those and its vector."""

    shapes: Sequence[BoxShape]
    analysis: Analysis
    embed: Embed
    first_pass: Classifier
    second_pass: Classifier


def fit_detector(
    boxes: Sequence[TrainingBox], shapes: Sequence[BoxShape], analysis: Analysis, embed: Embed
) -> Detector:
    patches = np.stack([box.patches for box in boxes])
    kinds, groups = np.array([(box.kind, box.example) for box in boxes]).T
    vectors = embed([box.sound for box in boxes])
    return Detector(
        shapes=shapes,
        analysis=analysis,
        embed=embed,
        first_pass=fit_classifier(_parts(patches), kinds, groups),
        second_pass=fit_classifier(_parts(patches, vectors), kinds, groups),
    )


def detect(audio: Audio, detector: Detector, tick: Tick) -> Boxes:
    """Boxes in order of time, each with a score from 0 to 1, however low."""
    found = [boxes_of([])]
    for stretch, offset, (start, stop) in _stretches(audio, detector):
        boxes = candidates_in(stretch.ratios, stretch.frames, detector.shapes)
        boxes = _scored(stretch, boxes[(boxes["stop"] > start) & (boxes["start"] < stop)], detector)
        boxes["start"] += offset
        boxes["stop"] = np.minimum(boxes["stop"] + offset, audio.stop - audio.start)
        # A box on the border between two stretches is found in both.
        earlier = found.pop()
        near = earlier["stop"] > offset
        found += [earlier[~near], _best_of(np.concatenate([earlier[near], boxes]))]
        tick((stop - start) / audio.sample_rate)
    boxes = np.concatenate(found)
    return np.sort(boxes[boxes["stop"] > boxes["start"]], order=["start", "low_hz"])


def _stretches(audio: Audio, detector: Detector) -> Iterator[tuple[Stretch, int, tuple[int, int]]]:
    """Each stretch with its surroundings, their place in the clip, and the stretch's in them."""
    margin = round(3 * max(shape.most_s for shape in detector.shapes) * audio.sample_rate) + 1
    size = max(frames_for(audio.sample_rate, detector.analysis).stretch, margin)
    for number, (own, around) in enumerate(with_neighbours(blocks(audio, size))):
        # A short last stretch takes more of the one before, since it needs a noise floor.
        reach = max(margin, size - len(own))
        before = around[0][-reach:] if around[0] is not own else own[:0]
        after = around[-1][:margin] if around[-1] is not own else own[:0]
        stretch = stretch_of(
            np.concatenate([before, own, after]), audio.sample_rate, detector.analysis
        )
        yield stretch, number * size - len(before), (len(before), len(before) + len(own))


def _scored(stretch: Stretch, boxes: Boxes, detector: Detector) -> Boxes:
    patches = patches_of(stretch.ratios, stretch.frames, boxes)
    boxes["score"] = detector.first_pass.scores(_parts(patches))[0]
    likely = np.flatnonzero(boxes["score"] >= _WORTH_EMBEDDING)
    likely = likely[_non_max_suppression(boxes[likely])]
    boxes, patches = boxes[likely], patches[likely]
    if len(boxes):
        vectors = detector.embed([stretch.sound(box) for box in boxes])
        scores, boxes["example"] = detector.second_pass.scores(_parts(patches, vectors))
        boxes["score"] = expit(_STEEPNESS * (scores - _EVEN_ODDS))
        boxes["low_hz"], boxes["high_hz"] = np.transpose([_own_band(stretch, box) for box in boxes])
    return boxes


def _own_band(stretch: Stretch, box: np.void) -> Band:
    """The part of the shape's band, and of its surroundings, in which this sound lies."""
    frames, low, high = stretch.frames, float(box["low_hz"]), float(box["high_hz"])
    first, last = ((box[end] - frames.sample_at(0)) // frames.hop for end in ("start", "stop"))
    near = np.flatnonzero(np.abs(frames.centres_hz - (low + high) / 2) <= 0.75 * (high - low))
    spectrum = stretch.ratios[max(first, 0) : max(last, first + 1), near].mean(axis=0)
    edge = min(max(np.sqrt(spectrum.max() * _NOISE), spectrum.max() / 300), spectrum.max() / 4)
    heard = near[spectrum >= edge]
    below, above = max(heard[0] - 1, 0), min(heard[-1] + 2, len(frames.edges) - 1)
    return float(frames.edges_hz[below]), float(frames.edges_hz[above])


def _parts(patches: Array, vectors: Array | None = None) -> list[Array]:
    return [patches[:, 0], patches[:, 1], *([] if vectors is None else [vectors])]


def _best_of(boxes: Boxes) -> Boxes:
    return boxes[_non_max_suppression(boxes)]


def _non_max_suppression(boxes: Boxes) -> list[int]:
    """Of boxes that hold the same sound, the best. Those in different bands are all kept."""
    times, bands = np.c_[boxes["start"], boxes["stop"]], np.c_[boxes["low_hz"], boxes["high_hz"]]
    rivals = (overlaps(times, times, of_smaller=True) > _MOST_SHARED) & (overlaps(bands, bands) > 0)
    kept: list[int] = []
    for place in np.argsort(-boxes["score"], kind="stable").tolist():
        if not rivals[place, kept].any():
            kept.append(place)
    return kept
