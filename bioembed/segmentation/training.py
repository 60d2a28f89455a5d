"""What a search by example learns from: copies of the examples, and a sample of the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import blocks
from bioembed.segmentation.candidates import BoxShape, candidates_in, overlaps
from bioembed.segmentation.classifier import REJECTED, UNKNOWN, WANTED
from bioembed.segmentation.examples import Example, augmented_copies, in_band, quiet_place
from bioembed.segmentation.patches import patches_of
from bioembed.segmentation.sampling import of_each, sample_of
from bioembed.segmentation.search import Boxes, boxes_of
from bioembed.segmentation.spectra import Analysis, Frames, Power, frames_for, ratios_of

_STRETCHES = 24
_CANDIDATES = 600
_COPIES = 160
_COPIES_OF_ONE = (2, 24)
_EMPTY_PLACES = 40
# An embedder hears this share of a box's length around it, and what is outside its band faintly.
_SURROUNDINGS = 0.25
_OUTSIDE = 0.1
_LEAST_FIT = 0.12

Sound = tuple[Array, int]


@dataclass(frozen=True)
class TrainingBox:
    """One box. `example` is the place of the example that it is a copy of, if it is one."""

    patches: Array
    sound: Sound
    kind: int = UNKNOWN
    example: int = -1


@dataclass(frozen=True)
class Stretch:
    """A waveform that is short enough to be looked at whole."""

    waveform: Array
    frames: Frames
    ratios: Power

    def sound(self, box: np.void) -> Sound:
        margin = int(_SURROUNDINGS * (box["stop"] - box["start"]))
        part = self.waveform[max(box["start"] - margin, 0) : box["stop"] + margin]
        band = float(box["low_hz"]), float(box["high_hz"])
        return in_band(part, self.frames.rate, band, _OUTSIDE), self.frames.rate

    def labelled(self, boxes: Boxes, kind: int = UNKNOWN, example: int = -1) -> list[TrainingBox]:
        patches = patches_of(self.ratios, self.frames, boxes)
        pairs = zip(patches, boxes, strict=True)
        return [TrainingBox(patch, self.sound(box), kind, example) for patch, box in pairs]


def stretch_of(waveform: Array, rate: int, analysis: Analysis) -> Stretch:
    frames = frames_for(rate, analysis)
    waveform = np.pad(waveform, (0, max(2 * frames.window - len(waveform), 0)))
    return Stretch(waveform, frames, next(ratios_of([waveform], frames)))


def training_boxes(
    examples: Sequence[Example],
    audios: Sequence[Audio],
    shapes: Sequence[BoxShape],
    analysis: Analysis,
    seed: int,
    threads: int,
) -> list[TrainingBox]:
    """Empty if none of the recordings can be read."""
    sample = sample_of(audios, analysis.stretch_s, _STRETCHES)

    def candidates(audio: Audio) -> tuple[Sound, list[TrainingBox], Array]:
        waveform = np.concatenate([np.empty(0, np.float32), *blocks(audio, 1 << 20)])
        stretch = stretch_of(waveform, audio.sample_rate, analysis)
        boxes = np.random.default_rng(seed).permutation(
            candidates_in(stretch.ratios, stretch.frames, shapes)
        )
        training = stretch.labelled(boxes[: _CANDIDATES // len(sample)])
        return (stretch.waveform, audio.sample_rate), training, boxes["peak_db"]

    sampled = list(of_each(candidates, sample, threads))
    if not sampled:
        return []
    backgrounds, rng = [sound for sound, *_ in sampled], np.random.default_rng(seed)
    training = [box for _, some, _ in sampled for box in some]
    loudest_db = float(np.quantile(np.concatenate([[0], *(db for *_, db in sampled)]), 0.97)) - 5
    for number, example in enumerate(examples):
        alike = sum(other.wanted == example.wanted for other in examples)
        count = int(np.clip(_COPIES // alike, *_COPIES_OF_ONE))
        for mixture in islice(augmented_copies(example, backgrounds, loudest_db, rng), count):
            stretch = stretch_of(mixture.waveform, mixture.rate, analysis)
            training += _copy_as_found(
                stretch, (mixture.start, mixture.stop), example, number, shapes
            )
    for shape in islice(cycle(shapes), _EMPTY_PLACES):
        background, rate = backgrounds[int(rng.integers(len(backgrounds)))]
        length = max(round(shape.usual_s * rate), 8)
        place, _ = quiet_place(background, rate, shape.band_hz, 3 * length, rng)
        stretch = stretch_of(place, rate, analysis)
        training += stretch.labelled(boxes_of([(length, 2 * length, 0, *shape.band_hz)]))
    return training


def _copy_as_found(
    stretch: Stretch,
    span: tuple[float, float],
    example: Example,
    place: int,
    shapes: Sequence[BoxShape],
) -> list[TrainingBox]:
    """The candidate that fits the copy, since people and the search draw their boxes differently.

    A candidate at the same time in another band is the copy's overtone, and is not wanted.
    """
    boxes = candidates_in(stretch.ratios, stretch.frames, shapes)
    in_time = overlaps(np.c_[boxes["start"], boxes["stop"]], np.array([span]))[:, 0]
    in_pitch = overlaps(np.c_[boxes["low_hz"], boxes["high_hz"]], np.array([example.band_hz]))[:, 0]
    fit = in_time * in_pitch
    if not (fit >= _LEAST_FIT).any():
        return []
    training = stretch.labelled(
        boxes[[fit.argmax()]], WANTED if example.wanted else REJECTED, place
    )
    return training + stretch.labelled(boxes[(in_time > 0.4) & (in_pitch == 0)][:1])
