"""What a search by example learns from: copies of the examples, and a sample of the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import blocks
from bioembed.segmentation.boxes import Boxes, boxes_of
from bioembed.segmentation.candidates import overlaps
from bioembed.segmentation.classifier import REJECTED, UNKNOWN, WANTED
from bioembed.segmentation.examples import Example, augmented_copies, quiet_place
from bioembed.segmentation.patches import patches_of
from bioembed.segmentation.proposer import Proposer, in_place
from bioembed.segmentation.sampling import of_each, sample_of
from bioembed.segmentation.stretches import Sound, Stretch, stretch_of

_STRETCHES = 24
_CANDIDATES = 600
_COPIES = 160
_COPIES_OF_ONE = (2, 24)
_EMPTY_PLACES = 40
_LEAST_FIT = 0.12


@dataclass(frozen=True)
class TrainingBox:
    """One box. `example` is the place of the example that it is a copy of, if it is one."""

    patches: Array
    sound: Sound
    box: np.void
    kind: int = UNKNOWN
    example: int = -1


def labelled(
    stretch: Stretch, boxes: Boxes, kind: int = UNKNOWN, example: int = -1
) -> list[TrainingBox]:
    pairs = zip(patches_of(stretch.ratios, stretch.frames, boxes), boxes, strict=True)
    return [TrainingBox(patch, stretch.sound(box), box, kind, example) for patch, box in pairs]


def training_boxes(
    examples: Sequence[Example],
    audios: Sequence[Audio],
    proposer: Proposer,
    threads: int,
) -> list[TrainingBox]:
    """Empty if none of the recordings can be read."""
    analysis = proposer.analysis
    sample = sample_of(audios, analysis.stretch_s, _STRETCHES)

    def candidates(audio: Audio) -> tuple[Sound, list[TrainingBox], Array]:
        waveform = np.concatenate([np.empty(0, np.float32), *blocks(audio, 1 << 20)])
        stretch = stretch_of(waveform, audio.sample_rate, analysis)
        boxes = np.random.default_rng(0).permutation(proposer.candidates(stretch))
        training = labelled(stretch, boxes[: _CANDIDATES // len(sample)])
        return (stretch.waveform, audio.sample_rate), training, boxes["peak_db"]

    sampled = list(of_each(candidates, sample, threads))
    if not sampled:
        return []
    backgrounds, rng = [sound for sound, *_ in sampled], np.random.default_rng(0)
    training = [box for _, some, _ in sampled for box in some]
    loudest_db = float(np.quantile(np.concatenate([[0], *(db for *_, db in sampled)]), 0.97)) - 5
    for number, example in enumerate(examples):
        if (found := in_place(example, analysis)) is not None:
            training += _copy_as_found(*found, example, number, proposer)
        alike = sum(other.wanted == example.wanted for other in examples)
        count = int(np.clip(_COPIES // alike, *_COPIES_OF_ONE))
        for mixture in islice(augmented_copies(example, backgrounds, loudest_db, rng), count):
            stretch = stretch_of(mixture.waveform, mixture.rate, analysis)
            training += _copy_as_found(
                stretch, (mixture.start, mixture.stop), example, number, proposer
            )
    for shape in islice(cycle(proposer.shapes), _EMPTY_PLACES):
        background, rate = backgrounds[int(rng.integers(len(backgrounds)))]
        length = max(round(shape.usual_s * rate), 8)
        place, _ = quiet_place(background, rate, shape.band_hz, 3 * length, rng)
        stretch = stretch_of(place, rate, analysis)
        training += labelled(stretch, boxes_of([(length, 2 * length, 0, *shape.band_hz)]))
    return training


def _copy_as_found(
    stretch: Stretch,
    span: tuple[float, float],
    example: Example,
    place: int,
    proposer: Proposer,
) -> list[TrainingBox]:
    """The candidate that fits the copy, since people and the search draw their boxes differently.

    A candidate at the same time in another band is the copy's overtone, and is not wanted.
    """
    boxes = proposer.candidates(stretch)
    in_time = overlaps(np.c_[boxes["start"], boxes["stop"]], np.array([span]))[:, 0]
    in_pitch = overlaps(np.c_[boxes["low_hz"], boxes["high_hz"]], np.array([example.band_hz]))[:, 0]
    fit = in_time * in_pitch
    if not (fit >= _LEAST_FIT).any():
        return []
    training = labelled(
        stretch, boxes[[fit.argmax()]], WANTED if example.wanted else REJECTED, place
    )
    return training + labelled(stretch, boxes[(in_time > 0.4) & (in_pitch == 0)][:1])
