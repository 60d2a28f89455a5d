"""The notes and the pitch contour of one clip. They depend on no other clip."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from bioembed._util.arrays import Array
from bioembed.audio.band import Band, band_and_centre
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, resample
from bioembed.audio.spectrogram import spectrogram_of
from bioembed.core.defaults import SURE
from bioembed.segmentation.boxes import Boxes, boxes_of, joined, lengths_of
from bioembed.segmentation.notes import notes_of
from bioembed.segmentation.pictures import note_analysis, shipped_weights
from bioembed.segmentation.scale import first_window, window_for, within_training
from bioembed.segmentation.settings import note_gap
from bioembed.segmentation.spectra import band_power, frames_for
from bioembed.structure.pitch import Limits, pitch_track

# Seconds are from the clip's start. `peak_hz` is where the note is loudest, pitched or not.
NOTE = np.dtype([("onset_s", "<f8"), ("offset_s", "<f8"), ("peak_hz", "<f4")])

_RATE = 48_000
# Below the loudest note: what counts even if the network is in doubt, and what is a neighbour's.
_FOREGROUND_DB, _BACKGROUND_DB = 12, 40
_RUMBLE = 16  # what peaks this many times lower than the sound's centre is the room's
_STEPS_IN_A_NOTE = 16
_MOST_STEPS = 4000
_FRAMES_AT_FIRST = 400
_FRAMES_AT_ONCE = 4096
_NOISE_WINDOW = 256
# The lower quartile of steady noise's power, and how far a band's floor may lie above those
# around it before it is taken for a sound that fills the clip.
_QUARTILE = 0.288
_ABOVE_ITS_NEIGHBOURS = 3


@dataclass(frozen=True, eq=False)
class Inside:
    """`pitch_hz` has a value for each step, whose middle is at (n + 0.5) * `step_s`, or NaN."""

    notes: NDArray[np.void]
    pitch_hz: Array
    step_s: float

    @property
    def seconds(self) -> NDArray[np.float64]:
        return (np.arange(len(self.pitch_hz)) + 0.5) * self.step_s


def look_inside(audio: Audio, band: Band | None, *, one_note: bool) -> Inside:
    """Raises `UnusableAudio`.

    band: the box around the sound or the species' band, if there is one.
    one_note: the clip is known to be a single note, from end to end.
    """
    waveform, rate = decode(replace(audio, band_hz=None)), audio.sample_rate
    waveform = waveform / np.abs(waveform).max()
    (low, high), centre_hz = band_and_centre(waveform, rate, band)
    sounding = low if band else max(low, centre_hz / _RUMBLE)
    if band is None:  # softer notes and a weak fundamental may lie beyond what stands out most
        low, high = low / 4, 1.3 * high
    if low >= (high := min(high, 0.48 * rate)):
        raise UnusableAudio(f"its spectrum has nothing above {low:g} Hz")
    # One of a few rates, a little above twice the band's top, whatever the file's own.
    own = max(round(_RATE * 2 ** (math.ceil(2 * math.log2(2.3 * high / _RATE)) / 2)), 8)
    waveform, length = resample(waveform, rate, own), audio.duration_s
    whole = boxes_of([(0, len(waveform))])
    notes = whole if one_note else _notes(waveform, own, (low, high), centre_hz)
    found = _with_pitch(
        waveform, own, notes if len(notes) else whole, (low, sounding, high), length
    )
    # A tone that fills its clip has no beginning for the network to hear.
    if not len(notes) and np.isfinite(found.pitch_hz).mean() < 0.5:
        return replace(found, notes=found.notes[:0], pitch_hz=np.full_like(found.pitch_hz, np.nan))
    return found


def _notes(waveform: Array, rate: int, band: Band, centre_hz: float) -> Boxes:
    """A first, coarse hearing says how long the notes are, and so how to listen."""
    band = min(band[0], band[1] / 3), band[1]
    coarse_s = min(4 * len(waveform) / rate / _FRAMES_AT_FIRST, 2 * first_window(band, centre_hz))
    window_s = within_training(max(first_window(band, centre_hz), coarse_s), band)
    notes = _heard(waveform, rate, band, window_s)
    better_s = window_for(lengths_of(notes) / rate, band) if len(notes) else 4 * window_s
    if not 0.6 < better_s / window_s < 3.5:
        again = _heard(waveform, rate, band, within_training(better_s, band))
        notes = again if len(again) else notes
    return notes


def _heard(waveform: Array, rate: int, band: Band, window_s: float) -> Boxes:
    frames = frames_for(rate, note_analysis(band, window_s))
    if len(waveform) < 2 * frames.window:
        return boxes_of([])
    power = band_power(waveform, frames)
    ratios = power / _floor(power, frames.analysis.floor_percentile)
    stretches = np.array_split(ratios, math.ceil(len(ratios) / _FRAMES_AT_ONCE))
    notes = notes_of(stretches, frames, len(waveform), shipped_weights(), bands=False)
    notes = joined(notes, rate * note_gap([(notes[notes["score"] >= SURE], rate)]))
    sure = notes["score"] >= SURE
    fainter = notes["peak_db"][sure].max(initial=0) - notes["peak_db"]
    kept: Boxes = notes[
        (sure & (fainter <= _BACKGROUND_DB)) | (sure.any() & (fainter <= _FOREGROUND_DB))
    ]
    return kept


def _floor(power: NDArray[np.floating], percentile: float) -> NDArray[np.floating]:
    floor = np.percentile(power[:: len(power) // 200 + 1], percentile, axis=0)
    around = median_filter(floor, power.shape[1] // 3 | 1, mode="mirror")
    return np.asarray(
        np.minimum(floor, _ABOVE_ITS_NEIGHBOURS * around).clip(1e-8 * power.max() + 1e-30)
    )


def _with_pitch(
    waveform: Array, rate: int, notes: Boxes, band: tuple[float, ...], length_s: float
) -> Inside:
    lengths = lengths_of(notes)
    step = max(min(np.median(lengths) / _STEPS_IN_A_NOTE, 128), len(waveform) / _MOST_STEPS, 8)
    centres = ((np.arange(max(int(len(waveform) / step), 1)) + 0.5) * step).astype(np.intp)
    numbers = np.searchsorted(notes["start"], centres, "right") - 1
    within = np.flatnonzero((numbers >= 0) & (centres < notes["stop"][numbers]))
    window = min(_NOISE_WINDOW, max(len(waveform) // 4 * 2, 8))
    seen = spectrogram_of(
        np.pad(waveform, (0, max(window - len(waveform), 0))), rate, window, window // 2, (0, rate)
    )
    noise = (_floor(seen.power, 25) / (_QUARTILE * 3 / 8 * window)).astype(np.float32)
    pitch = np.full(len(centres), np.nan, np.float32)
    if len(within):
        own = np.unique(numbers[within], return_inverse=True)[1]
        pitch[within] = rate * pitch_track(
            waveform, centres[within], own, Limits(*(each / rate for each in band)), noise
        )
    rows = np.zeros(len(notes), NOTE)
    rows["onset_s"], rows["offset_s"] = (
        notes["start"] / rate,
        np.minimum(notes["stop"] / rate, length_s),
    )
    firsts = np.searchsorted(seen.seconds, rows["onset_s"]).clip(max=len(seen.seconds) - 1)
    lasts = np.maximum(np.searchsorted(seen.seconds, rows["offset_s"]), firsts + 1)
    heard = (seen.hertz >= band[1]) * (seen.hertz <= band[2])
    rows["peak_hz"] = [
        seen.hertz[(seen.power[a:b].sum(axis=0) * heard).argmax()]
        for a, b in zip(firsts, lasts, strict=True)
    ]
    return Inside(rows, pitch, step / rate)
