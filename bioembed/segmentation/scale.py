"""The band and the window at which the network hears some sounds best."""

from collections.abc import Sequence

import numpy as np

from bioembed.audio.band import Band
from bioembed.audio.excerpt import Audio
from bioembed.core.defaults import SURE
from bioembed.segmentation.boxes import Boxes, lengths_of
from bioembed.segmentation.notes import notes_in
from bioembed.segmentation.peak_frequencies import peak_frequencies
from bioembed.segmentation.pictures import Listener, note_analysis
from bioembed.segmentation.sampling import commonest_rate, of_each, sample_of
from bioembed.segmentation.spectra import Analysis
from bioembed.segmentation.statistics import rounded, weighted_quantiles

# Some notes with the sample rate of their recording.
Heard = tuple[Boxes, int]

_FIRST_WINDOW = 32  # periods of the centre frequency: 8 ms at 4 kHz
# The usual note gets this many windows, and the shorter ones at least the second number.
_WINDOWS_IN_A_NOTE = 7, 2
_BINS = 24, 320  # the fewest and the most across the band, as in training
_NARROWEST_BAND = 3.0
_FEWEST_NOTES = 3
_ROUNDS = 3
_STRETCHES = 24
_FRAMES_IN_A_STRETCH = 2000


def first_window(band: Band, centre_hz: float) -> float:
    return within_training(_FIRST_WINDOW / centre_hz, band)


def window_for(lengths_s: np.ndarray, band: Band) -> float:
    """For notes of these lengths, of which the long count most, as fragments are many."""
    usual_s, short_s = weighted_quantiles(lengths_s, lengths_s, [0.5, 0.05])
    return within_training(min(np.array([usual_s, short_s]) / _WINDOWS_IN_A_NOTE), band)


def within_training(window_s: float, band: Band) -> float:
    return rounded(float(np.clip(window_s, *np.array(_BINS) / (band[1] - band[0]))))


def measured_scale(
    audios: Sequence[Audio], within: Band | None, threads: int
) -> tuple[Analysis, float, list[Heard]]:
    """The analysis, the sounds' centre frequency, and the sure notes in a sample.

    The first guess is from whatever stands out. Wind and knocks mislead it, so it is then
    corrected by the notes that the network hears, until it holds still.
    """
    rate = commonest_rate(audios)
    peaks = peak_frequencies(audios, rate, within, threads)
    analysis = note_analysis(peaks.band_hz, first_window(peaks.band_hz, peaks.centre_hz))
    for number in range(_ROUNDS):
        sample = _notes_of_a_sample(peaks.heard_in, analysis, threads)
        if number == _ROUNDS - 1 or sum(len(notes) for notes, _ in sample) < _FEWEST_NOTES:
            break
        band = within or _band_of(sample, peaks.band_hz)
        better = note_analysis(band, window_for(seconds_of(sample), band))
        changes = better.window_s / analysis.window_s, np.ptp(band) / np.ptp(analysis.band_hz)
        if np.abs(np.log(changes)).max() < np.log(1.25):
            break
        analysis = better
    return analysis, peaks.centre_hz, sample


def seconds_of(sample: Sequence[Heard]) -> np.ndarray:
    return np.concatenate([[], *(lengths_of(notes) / rate for notes, rate in sample)])


def _notes_of_a_sample(audios: Sequence[Audio], analysis: Analysis, threads: int) -> list[Heard]:
    def sure_notes(audio: Audio) -> Heard:
        notes = notes_in(audio, Listener(analysis), lambda _: None, bands=True)
        return notes[notes["score"] >= SURE], audio.sample_rate

    stretch_s = _FRAMES_IN_A_STRETCH * analysis.window_s / analysis.hops_in_a_window
    return list(of_each(sure_notes, sample_of(audios, stretch_s, _STRETCHES), threads))


def _band_of(sample: Sequence[Heard], limits: Band) -> Band:
    """With room to spare, since the sample may have missed a rare song."""
    notes = np.concatenate([each for each, _ in sample])
    weights = seconds_of(sample) * notes["peak_db"].clip(1)
    (low,), (high,) = (
        weighted_quantiles(notes[edge], weights, [share])
        for edge, share in (("low_hz", 0.1), ("high_hz", 0.95))
    )
    high = min(1.5 * high, limits[1])
    return rounded(max(min(0.7 * low, high / _NARROWEST_BAND), limits[0])), rounded(high)
