"""What a search by example learns from: copies of the examples, and a sample of the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import blocks
from bioembed.segmentation.candidates import Shape, candidates_in, overlaps
from bioembed.segmentation.examples import Example, in_band, quiet_place, scenes_of
from bioembed.segmentation.likeness import REJECTED, UNKNOWN, WANTED
from bioembed.segmentation.pictures import pictures_of
from bioembed.segmentation.search import Boxes, boxes_of
from bioembed.segmentation.spectra import Analysis, Frames, Power, frames_for, ratios_of
from bioembed.segmentation.survey import of_each, sample_of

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
class Lesson:
    """One box. `example` is the place of the example that it is a copy of, if it is one."""

    pictures: Array
    sound: Sound
    kind: int = UNKNOWN
    example: int = -1


@dataclass(frozen=True)
class View:
    """A waveform that is short enough to be looked at whole."""

    waveform: Array
    frames: Frames
    ratios: Power

    def sound(self, box: np.void) -> Sound:
        margin = int(_SURROUNDINGS * (box["stop"] - box["start"]))
        part = self.waveform[max(box["start"] - margin, 0) : box["stop"] + margin]
        band = float(box["low_hz"]), float(box["high_hz"])
        return in_band(part, self.frames.rate, band, _OUTSIDE), self.frames.rate

    def lessons(self, boxes: Boxes, kind: int = UNKNOWN, example: int = -1) -> list[Lesson]:
        pictures = pictures_of(self.ratios, self.frames, boxes)
        pairs = zip(pictures, boxes, strict=True)
        return [Lesson(picture, self.sound(box), kind, example) for picture, box in pairs]


def view_of(waveform: Array, rate: int, analysis: Analysis) -> View:
    frames = frames_for(rate, analysis)
    waveform = np.pad(waveform, (0, max(2 * frames.window - len(waveform), 0)))
    return View(waveform, frames, next(ratios_of([waveform], frames)))


def lessons_from(
    examples: Sequence[Example],
    audios: Sequence[Audio],
    shapes: Sequence[Shape],
    analysis: Analysis,
    seed: int,
    threads: int,
) -> list[Lesson]:
    """Empty if none of the recordings can be read."""
    sample = sample_of(audios, analysis.stretch_s, _STRETCHES)

    def survey(audio: Audio) -> tuple[Sound, list[Lesson], Array]:
        waveform = np.concatenate([np.empty(0, np.float32), *blocks(audio, 1 << 20)])
        view = view_of(waveform, audio.sample_rate, analysis)
        boxes = np.random.default_rng(seed).permutation(
            candidates_in(view.ratios, view.frames, shapes)
        )
        lessons = view.lessons(boxes[: _CANDIDATES // len(sample)])
        return (view.waveform, audio.sample_rate), lessons, boxes["peak_db"]

    surveyed = list(of_each(survey, sample, threads))
    if not surveyed:
        return []
    backgrounds, rng = [sound for sound, *_ in surveyed], np.random.default_rng(seed)
    lessons = [lesson for _, some, _ in surveyed for lesson in some]
    loudest_db = float(np.quantile(np.concatenate([[0], *(db for *_, db in surveyed)]), 0.97)) - 5
    for number, example in enumerate(examples):
        alike = sum(other.wanted == example.wanted for other in examples)
        count = int(np.clip(_COPIES // alike, *_COPIES_OF_ONE))
        for scene in islice(scenes_of(example, backgrounds, loudest_db, rng), count):
            view = view_of(scene.waveform, scene.rate, analysis)
            lessons += _copy_as_found(view, (scene.start, scene.stop), example, number, shapes)
    for shape in islice(cycle(shapes), _EMPTY_PLACES):
        background, rate = backgrounds[int(rng.integers(len(backgrounds)))]
        length = max(round(shape.usual_s * rate), 8)
        place, _ = quiet_place(background, rate, shape.band_hz, 3 * length, rng)
        view = view_of(place, rate, analysis)
        lessons += view.lessons(boxes_of([(length, 2 * length, 0, *shape.band_hz)]))
    return lessons


def _copy_as_found(
    view: View, span: tuple[float, float], example: Example, place: int, shapes: Sequence[Shape]
) -> list[Lesson]:
    """The candidate that fits the copy, since people and the search draw their boxes differently.

    A candidate at the same time in another band is the copy's overtone, and is not wanted.
    """
    boxes = candidates_in(view.ratios, view.frames, shapes)
    in_time = overlaps(np.c_[boxes["start"], boxes["stop"]], np.array([span]))[:, 0]
    in_pitch = overlaps(np.c_[boxes["low_hz"], boxes["high_hz"]], np.array([example.band_hz]))[:, 0]
    fit = in_time * in_pitch
    if not (fit >= _LEAST_FIT).any():
        return []
    lessons = view.lessons(boxes[[fit.argmax()]], WANTED if example.wanted else REJECTED, place)
    return lessons + view.lessons(boxes[(in_time > 0.4) & (in_pitch == 0)][:1])
