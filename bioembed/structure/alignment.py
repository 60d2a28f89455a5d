"""Two songs compared with no embedder: by their contours, and by their spectrograms."""

import math
from dataclasses import dataclass

import numpy as np
from dtaidistance import dtw
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import decode, resample
from bioembed.audio.spectrogram import log_mel
from bioembed.core.species import Species
from bioembed.structure.inside import Inside

_MOST_POINTS = 150
_FEWEST_POINTS = 4
# Without these, one moment of a song could stand for whole notes of the other.
_MOST_WARP = 0.15  # of the longer contour
_COST_OF_A_STALL = 0.03  # octaves
_RANGE = math.log(100)  # 40 dB


@dataclass(frozen=True, eq=False)
class Warping:
    """`seconds` and `hertz` have a row for each song, and a column for each pair of matched points.

    cents: their mean difference in pitch.
    """

    seconds: NDArray[np.float64]
    hertz: NDArray[np.float64]
    cents: float


def warped(first: Inside, second: Inside) -> Warping | None:
    """By dynamic time warping of the frames that have a pitch. None if either has too few."""
    tracks = []
    for inside in (first, second):
        voiced = np.flatnonzero(np.isfinite(inside.pitch_hz))
        if len(voiced) < _FEWEST_POINTS:
            return None
        some = voiced[np.linspace(0, len(voiced) - 1, min(len(voiced), _MOST_POINTS)).astype(int)]
        tracks.append(np.array([inside.seconds[some], inside.pitch_hz[some]]))
    octaves = [np.log2(track[1]) for track in tracks]
    reach = math.ceil(_MOST_WARP * max(map(len, octaves)))
    path = np.array(dtw.warping_path_fast(*octaves, window=reach, penalty=_COST_OF_A_STALL)).T
    seconds, hertz = np.stack([track[:, own] for track, own in zip(tracks, path, strict=True)], 1)
    return Warping(seconds, hertz, 1200 * float(np.abs(np.log2(hertz[0] / hertz[1])).mean()))


def cross_correlation(first: Audio, second: Audio, species: Species) -> float:
    """The peak of the spectrograms' normalised cross-correlation over lags in time."""
    pictures = [_picture(audio, species) for audio in (first, second)]
    size = next_fast_len(sum(picture.shape[1] for picture in pictures), real=True)
    one, other = (rfft(picture, size) for picture in pictures)
    scale = math.prod(float(np.linalg.norm(picture)) for picture in pictures)
    return float(irfft((one * other.conj()).sum(axis=0), size).max()) / scale if scale else math.nan


def _picture(audio: Audio, species: Species) -> Array:
    """What stands above the background, which would otherwise make any two clips alike."""
    levels = log_mel(resample(decode(audio), audio.sample_rate, species.sample_rate), species)
    usual = np.median(levels, axis=1, keepdims=True)
    floor = np.maximum(np.minimum(usual, np.median(usual) + 1) + 1, levels.max() - _RANGE)
    picture: Array = (levels - floor).clip(0)
    return picture
