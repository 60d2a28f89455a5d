"""Search one recording for sounds that are like some examples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bioembed._util.arrays import Array, unit_rows
from bioembed.audio.band import Band
from bioembed.audio.excerpt import Audio
from bioembed.segmentation.boxes import Boxes, Tick, boxes_of, lengths_of
from bioembed.segmentation.candidates import overlaps
from bioembed.segmentation.classifier import Classifier, fit_classifier
from bioembed.segmentation.patches import patches_of
from bioembed.segmentation.proposer import Proposer
from bioembed.segmentation.stretches import Sound, Stretch, stretches_of
from bioembed.segmentation.training import TrainingBox

Embed = Callable[[Sequence[Sound]], Array]

# Classifier scores. Only a rise whose patches reach the first is embedded. The others are reported
# as 0.5 for a rise, and for a note, which the network has already found to be an animal's.
_WORTH_EMBEDDING = 0.35
_EVEN_ODDS_OF_A_RISE, _EVEN_ODDS_OF_A_NOTE = 0.6, 0.45
# The network's own score counts twice as much, from this usual one.
_USUAL_NOTE = 0.9
_MOST_MARGIN = 0.2  # of a box's own length
_STEEPNESS = 6
_MOST_SHARED = 0.5
_NOISE = 3.5  # the mean power of steady noise over its lower quartile


@dataclass(frozen=True)
class Probe:
    """One sound and its vector, by which a changed embedder is noticed."""

    waveform: Array
    rate: int
    vector: Array

    def cosine(self, embed: Embed) -> float:
        (now,) = unit_rows(embed([(self.waveform, self.rate)]))
        return float(now @ unit_rows(self.vector[None])[0]) if len(now) == len(self.vector) else 0


@dataclass(frozen=True, kw_only=True)
class ExampleSearch:
    """`first_pass` scores a candidate's patches, and `second_pass` those and its vector."""

    proposer: Proposer
    embed: Embed
    probe: Probe
    first_pass: Classifier
    second_pass: Classifier


def fit_search(boxes: Sequence[TrainingBox], proposer: Proposer, embed: Embed) -> ExampleSearch:
    patches = np.stack([box.patches for box in boxes])
    kinds, groups = np.array([(box.kind, box.example) for box in boxes]).T
    vectors = embed([box.sound for box in boxes])
    rates = np.array([box.sound[1] for box in boxes])
    outlines = _outlines(np.array([box.box for box in boxes]), rates, proposer)
    return ExampleSearch(
        proposer=proposer,
        embed=embed,
        probe=Probe(*boxes[first := int(kinds.argmax())].sound, vectors[first]),
        first_pass=fit_classifier(_parts(patches), outlines, kinds, groups),
        second_pass=fit_classifier(_parts(patches, vectors), outlines, kinds, groups),
    )


def detect(audio: Audio, search: ExampleSearch, tick: Tick) -> Boxes:
    """Boxes in order of time, each with a score from 0 to 1, however low."""
    found, proposer = [boxes_of([])], search.proposer
    margin_s = 3 * max(shape.most_s for shape in proposer.shapes)
    for stretch, offset, (start, stop) in stretches_of(audio, proposer.analysis, margin_s):
        boxes = proposer.candidates(stretch)
        boxes = _scored(stretch, boxes[(boxes["stop"] > start) & (boxes["start"] < stop)], search)
        boxes["start"] += offset
        boxes["stop"] = np.minimum(boxes["stop"] + offset, audio.stop - audio.start)
        # A box on the border between two stretches is found in both.
        earlier = found.pop()
        near = earlier["stop"] > offset
        found += [earlier[~near], _best_of(np.concatenate([earlier[near], boxes]))]
        tick((stop - start) / audio.sample_rate)
    boxes = np.concatenate(found)
    most = (_MOST_MARGIN * lengths_of(boxes)).astype(int)
    before, after = (np.clip(round(s * audio.sample_rate), -most, most) for s in proposer.margins_s)
    boxes["start"] = np.maximum(boxes["start"] - before, 0)
    boxes["stop"] = np.minimum(boxes["stop"] + after, audio.stop - audio.start)
    return np.sort(boxes[boxes["stop"] > boxes["start"]], order=["start", "low_hz"])


def _scored(stretch: Stretch, boxes: Boxes, search: ExampleSearch) -> Boxes:
    patches, proposer = patches_of(stretch.ratios, stretch.frames, boxes), search.proposer
    outlines = _outlines(boxes, stretch.frames.rate, proposer)
    if proposer.listener is None:
        boxes["score"] = search.first_pass.scores(_parts(patches), outlines)[0]
        likely = np.flatnonzero(boxes["score"] >= _WORTH_EMBEDDING)
        likely = likely[_non_max_suppression(boxes[likely])]
        boxes, patches, outlines = boxes[likely], patches[likely], outlines[likely]
    if not len(boxes):
        return boxes
    vectors = search.embed([stretch.sound(box) for box in boxes])
    scores, boxes["example"] = search.second_pass.scores(_parts(patches, vectors), outlines)
    if proposer.listener is None:
        scores -= _EVEN_ODDS_OF_A_RISE
        boxes["low_hz"], boxes["high_hz"] = np.transpose([_own_band(stretch, box) for box in boxes])
    else:
        scores += 2 * (boxes["score"] - _USUAL_NOTE) - _EVEN_ODDS_OF_A_NOTE
    boxes["score"] = expit(_STEEPNESS * scores)
    return boxes


def _outlines(boxes: Boxes, rate: "int | np.ndarray", proposer: Proposer) -> Array:
    """A rise has none, since its band and length are those of the examples."""
    sides = np.c_[boxes["low_hz"], boxes["high_hz"], lengths_of(boxes) / rate]
    return np.asarray(np.log(sides[:, : 3 * bool(proposer.listener)].clip(1e-9)).astype(np.float32))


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
