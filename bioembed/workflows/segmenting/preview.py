"""Choose a few stretches for the picture, and compute their spectrograms."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.report.segment_figure import Mark, Panel
from bioembed.segmentation.sampling import sample_of
from bioembed.segmentation.spectra import MOST_SAMPLES, Analysis, decibels, frames_for, over_floor
from bioembed.tables.clips import Item
from bioembed.workflows.segmenting.clips import SCORE

_PANELS = 5
_BOXES_WIDE = 30
_MOST_FRAMES = 1500


def panels_of(
    searched: Sequence[Item],
    found: Sequence[Item],
    true: Sequence[Item],
    missed: Sequence[Item],
    analysis: Analysis,
) -> list[Panel]:
    """Most show what was found. The others are chosen blindly, and so show what was not."""
    lengths = [item.audio.duration_s for item in found or true]
    width_s = 2 * analysis.stretch_s
    if lengths:
        usual_s = float(np.median(lengths))
        width_s = max(min(_BOXES_WIDE * usual_s, width_s), 3 * usual_s)
    audios = [item.audio for item in searched]
    centres = [*_spread(missed, 1), *_spread(found, _PANELS - 1 - bool(missed))]
    shown: list[tuple[Item, Audio]] = []
    for centre in [*centres, *sample_of(audios, width_s, _PANELS)]:
        middle = (centre.start + centre.stop) // 2
        if not any(_holds(audio, centre, middle) for _, audio in shown):
            whole = next(item for item in searched if _holds(item.audio, centre, middle))
            shown.append((whole, _stretch(whole.audio, middle, width_s)))
    panels: list[Panel] = []
    for item, audio in sorted(shown[:_PANELS], key=lambda pair: (pair[0].clip.id, pair[1].start)):
        with suppress(UnusableAudio):
            panels += _panel(item, audio, found, true, analysis)
    return panels


def _spread(items: Sequence[Item], count: int) -> list[Audio]:
    return [items[int((n + 0.5) * len(items) / count)].audio for n in range(count) if items]


def _holds(audio: Audio, other: Audio, sample: int) -> bool:
    return audio.sha256 == other.sha256 and audio.start <= sample <= audio.stop


def _stretch(whole: Audio, middle: int, width_s: float) -> Audio:
    size = min(round(width_s * whole.sample_rate), 2 * MOST_SAMPLES)
    start = max(min(middle - size // 2, whole.stop - size), whole.start)
    return replace(whole, start=start, stop=min(start + size, whole.stop), band_hz=None)


def _panel(
    item: Item, audio: Audio, found: Sequence[Item], true: Sequence[Item], analysis: Analysis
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

    def marks(items: Sequence[Item]) -> Iterator[Mark]:
        for each in items:
            box = each.audio
            if box.sha256 == audio.sha256 and box.stop > audio.start and box.start < audio.stop:
                band = box.band_hz and (box.band_hz[0] / speed, box.band_hz[1] / speed)
                yield Mark(box.start / rate, box.stop / rate, band, each.clip.extra.get(SCORE, ""))

    if ratios := list(over_floor(audio, frames)):
        levels = decibels(np.concatenate(ratios))
        times = [(audio.start + frames.sample_at(n)) / rate for n in range(len(levels) + 1)]
        yield Panel(
            title=item.clip.name or item.clip.path.name,
            levels_db=levels,
            edges_s=np.array(times),
            edges_hz=frames.edges_hz / speed,
            found=list(marks(found)),
            true=list(marks(true)),
        )
