"""Tell a clip of plain background, in which nothing comes, goes or whistles."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter, uniform_filter

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, resample
from bioembed.audio.spectrogram import log_mel
from bioembed.core.species import Species

_DB = 20 / np.log(10)
# Steady noise varies by about 4 dB on the first measure, and 1 dB on the second.
_LEAST_CHANGE_DB = 8.0
_LEAST_TONE_DB = 5.0
_FEWEST_FRAMES = 32
_MOST_FRAMES = 4000


def is_plain_background(audio: Audio, species: Species) -> bool:
    """A clip that is too short, too long or too damaged to judge is given the doubt."""
    if not _FEWEST_FRAMES <= audio.duration_s * species.sample_rate / species.hop <= _MOST_FRAMES:
        return False
    try:
        waveform = resample(decode(audio), audio.sample_rate, species.sample_rate)
    except UnusableAudio:
        return False
    mel = _DB * log_mel(waveform, replace(species, n_mels=64))
    quiet, loud = np.quantile(uniform_filter(mel, (5, 9)), [0.2, 0.98], axis=1)
    steady = np.median(mel, axis=1)
    tones = steady - median_filter(steady, 15, mode="nearest")
    return bool((loud - quiet).max() < _LEAST_CHANGE_DB and tones.max() < _LEAST_TONE_DB)
