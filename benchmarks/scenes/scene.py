"""Singers in their surroundings, as the network sees them, with what it should answer."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from bioembed._util.arrays import Array
from bioembed.segmentation.pictures import as_rows, note_analysis, picture_of
from bioembed.segmentation.spectra import Frames, band_power, frames_for, ratios_of
from scenes.stage import Stage, amplitude
from scenes.surroundings import disturbances, echo, steady
from scenes.voices import draw_voice, song

FRAMES = 512
_HOPS = (12, 16, 20, 24, 32, 32, 40, 48, 64, 64, 96, 128)
_RATE = 1000
# A note is heard where a band of it has this multiple of the background's power. Its evidence is
# the sum of the logarithms of those multiples, and between these limits nobody could be sure.
_HEARD = 2.0
_UNSURE = (4, 12)
# Beside a singer that is this much louder, within these frames, a note is background.
_DROWNED, _NEAR = 10 ** (16 / 10), 161
# People box the start of an echo too: for up to this share of the note, while it is this loud.
_RINGING, _FAINT = 0.2, 10 ** (-25 / 10)


@dataclass(frozen=True, eq=False)
class Scene:
    """`picture` and `sounding` are (frames, rows). The others have a value for each frame."""

    picture: Array
    sounding: Array
    in_a_note: Array
    begins: Array
    weight: Array


@dataclass(frozen=True, eq=False)
class _Singer:
    dry: Array
    wet: Array
    spans: list[tuple[int, int]]


def draw_scene(rng: Generator) -> Scene:
    hop = int(rng.choice(_HOPS))
    low = 0.2 * rng.random() ** 2
    stage = Stage(low, rng.uniform(0.4, 0.49), hop, (FRAMES + 3) * hop)
    analysis = note_analysis((_RATE * stage.low, _RATE * stage.high), 4 * hop / _RATE)
    frames = frames_for(_RATE, analysis)
    background = steady(stage, rng) + disturbances(stage, rng)
    if rng.random() < 0.03:
        background *= 1e-3 * (rng.random() < 0.5)  # made or cleaned by a computer
    loudest_db = rng.uniform(-14, 14) if rng.random() < 0.45 else rng.uniform(10, 50)
    count = rng.choice(4, p=[0.1, 0.58, 0.22, 0.1])
    singers = [
        _singer(stage, loudest_db - (rng.uniform(0, 35) if n else 0), rng) for n in range(count)
    ]
    sound = np.sum([background, *(singer.wet for singer in singers)], axis=0)
    if rng.random() < 0.05:
        sound = sound.clip(*np.abs(sound).max() * rng.uniform(0.1, 0.7) * np.array([-1, 1]))
    if rng.random() < 0.05:  # a recording or a clip that ends
        cut = int(rng.uniform(0.1, 0.9) * stage.samples)
        gone = slice(cut) if rng.random() < 0.5 else slice(cut, None)
        for each in (sound, *(each for singer in singers for each in (singer.dry, singer.wet))):
            each[gone] = 0
    picture = picture_of(next(ratios_of([sound.astype(np.float32)], frames)))
    return Scene(picture, *_answers(singers, background, frames))


def _singer(stage: Stage, level_db: float, rng: Generator) -> _Singer:
    dry, spans = np.zeros(stage.samples, np.float32), []
    for at, sound in song(draw_voice(stage, rng), stage, rng):
        heard = sound[max(-at, 0) : stage.samples - at]
        dry[max(at, 0) :][: len(heard)] = heard
        spans.append((round(at / stage.hop - 1.5), round((at + len(sound)) / stage.hop - 1.5)))
    dry *= amplitude(level_db)
    return _Singer(dry, dry + (echo(dry, stage, rng) if rng.random() < 0.65 else 0), spans)


def _answers(
    singers: list[_Singer], background: Array, frames: Frames
) -> tuple[Array, Array, Array, Array]:
    masking = uniform_filter1d(band_power(background, frames), 9, axis=0).clip(1e-6)
    powers = [band_power(singer.dry, frames) for singer in singers]
    totals = np.reshape([power.sum(axis=1) for power in powers], (-1, FRAMES))
    sounding = np.zeros(masking.shape, np.float32)
    in_a_note, begins, unsure = np.zeros((3, FRAMES), np.float32)
    for number, (singer, power) in enumerate(zip(singers, powers, strict=True)):
        others = np.delete(totals, number, axis=0).max(axis=0, initial=0)
        near, over = maximum_filter1d(others, _NEAR), power / masking
        ringing = band_power(singer.wet, frames)
        rings = np.where((ringing / masking).max(axis=1) > _HEARD, ringing.sum(axis=1), 0)
        for (start, stop), following in zip_longest(singer.spans, singer.spans[1:]):
            span = slice(max(start, 0), max(stop, 0))
            own, best = totals[number, span], over[span].max(axis=1)
            heard = np.flatnonzero((best > _HEARD) & (own > own.max(initial=0) / 10_000))
            evidence = np.log(best[heard]).sum()
            if evidence < _UNSURE[0] or _DROWNED * own.max() < near[span].max():
                continue
            span = slice(span.start + heard[0], span.start + heard[-1] + 1)
            last = span.stop + round(_RINGING * (stop - start))
            tail = rings[span.stop : max(min(last, following[0] - 3 if following else last), 0)]
            span = slice(
                span.start, span.stop + int(np.r_[tail < _FAINT * own.max(), True].argmax())
            )
            if evidence < _UNSURE[1]:
                unsure[max(span.start - 1, 0) : span.stop + 1] = 1
                continue
            in_a_note[span] = 1
            loud = power[span] > power[span].max() / 1000
            sounding[span] = np.maximum(sounding[span], loud & (over[span] > _HEARD))
            # Within a louder note of another singer, it would only cut that one in two.
            if start >= 0 and own.max() > others[max(span.start - 2, 0) : span.start + 3].max():
                begins[span.start] = 1
    weight = np.maximum(1 - unsure, in_a_note)
    return as_rows(sounding), in_a_note, begins, weight
