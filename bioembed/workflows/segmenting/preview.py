"""Choose a few stretches for the picture, and compute their spectrograms."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.report.segment_figure import Mark, Panel
from bioembed.segmentation.sampling import sample_of
from bioembed.segmentation.spectra import MOST_SAMPLES, Analysis, decibels, frames_for, over_floor

_PANELS = 5
_BOXES_WIDE = 30
_MOST_FRAMES = 1500

Box = tuple[Audio, str]  # with its score, if it has one


def panels_of(
    searched: Sequence[Audio],
    found: Sequence[Box],
    true: Sequence[Audio],
    missed: Sequence[Audio],
    analysis: Analysis,
) -> list[Panel]:
    """Most show what was found. The others are chosen blindly, and so show what was not."""
    audios = [audio for audio, _ in found]
    lengths = [audio.duration_s for audio in audios or true]
    width_s = 2 * analysis.stretch_s
    if lengths:
        usual_s = float(np.median(lengths))
        width_s = max(min(_BOXES_WIDE * usual_s, width_s), 3 * usual_s)
    centres = [*_spread(missed, 1), *_spread(audios, _PANELS - 1 - bool(missed))]
    shown: list[Audio] = []
    for centre in [*centres, *sample_of(searched, width_s, _PANELS)]:
        middle = (centre.start + centre.stop) // 2
        if not any(_holds(audio, centre, middle) for audio in shown):
            whole = next(audio for audio in searched if _holds(audio, centre, middle))
            shown.append(_stretch(whole, middle, width_s))
    names = _names(searched)
    panels: list[Panel] = []
    for audio in sorted(shown[:_PANELS], key=lambda audio: (names[_file(audio)], audio.start)):
        with suppress(UnusableAudio):
            panels += _panel(names[_file(audio)], audio, found, true, analysis)
    return panels


def _file(audio: Audio) -> Path:
    return Path(os.path.abspath(audio.path), audio.member or "")


def _names(audios: Sequence[Audio]) -> dict[Path, str]:
    """Each file's name, with its folder's if that is needed. A picture shows no more of a disk."""
    files = set(map(_file, audios))
    parts = 1 if len({file.name for file in files}) == len(files) else 2
    return {file: "/".join(file.parts[-parts:]) for file in files}


def _spread(items: Sequence[Audio], count: int) -> list[Audio]:
    return [items[int((n + 0.5) * len(items) / count)] for n in range(count) if items]


def _holds(audio: Audio, other: Audio, sample: int) -> bool:
    return audio.sha256 == other.sha256 and audio.start <= sample <= audio.stop


def _stretch(whole: Audio, middle: int, width_s: float) -> Audio:
    size = min(round(width_s * whole.sample_rate), 2 * MOST_SAMPLES)
    start = max(min(middle - size // 2, whole.stop - size), whole.start)
    return replace(whole, start=start, stop=min(start + size, whole.stop), band_hz=None)


def _panel(
    title: str, audio: Audio, found: Sequence[Box], true: Sequence[Audio], analysis: Analysis
) -> Iterator[Panel]:
    window_s = max(2 * audio.duration_s / _MOST_FRAMES, 96 / analysis.band_hz[1])
    finer = replace(
        analysis,
        window_s=window_s,
        hops_in_a_window=2 if window_s < 4 * audio.duration_s / _MOST_FRAMES else 4,
        most_bands=160,
        bins_in_a_band=1,
        smoothing=1,
        floor_percentile=25,
        stretch_s=audio.duration_s + 1,
    )
    frames = frames_for(audio.sample_rate, finer)
    rate, speed = audio.sample_rate / audio.expansion, audio.expansion

    def marks(boxes: Sequence[Box]) -> Iterator[Mark]:
        for box, score in boxes:
            if box.sha256 == audio.sha256 and box.stop > audio.start and box.start < audio.stop:
                band = box.band_hz and (box.band_hz[0] / speed, box.band_hz[1] / speed)
                yield Mark(box.start / rate, box.stop / rate, band, score)

    if ratios := list(over_floor(audio, frames)):
        levels = decibels(np.concatenate(ratios))
        times = [(audio.start + frames.sample_at(n)) / rate for n in range(len(levels) + 1)]
        yield Panel(
            title=title,
            levels_db=levels,
            edges_s=np.array(times),
            edges_hz=frames.edges_hz / speed,
            found=list(marks(found)),
            true=list(marks([(box, "") for box in true])),
        )
