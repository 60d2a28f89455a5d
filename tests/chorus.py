"""A made-up chorus of three animals, and boxes around their calls."""

import numpy as np
import soundfile

from support import RATE

# Each animal's pitch from start to end, and when it calls. Two share a band, and two a moment.
CALLS = {
    "rising": ((1500, 2300), (1, 4, 7.5, 11, 14.9, 18, 21, 26)),
    "falling": ((2300, 1500), (2.5, 6, 9, 13, 16.5, 19.5, 24, 28)),
    "high": ((5000, 5600), (1, 5, 11.1, 15.7, 21, 23, 27)),
}
SECONDS = 0.3


def call(kind, rng):
    pitch = np.linspace(*CALLS[kind][0], round(SECONDS * RATE)) * rng.normal(1, 0.01)
    return np.sin(2 * np.pi * np.cumsum(pitch) / RATE) * np.hanning(len(pitch)) ** 0.3


def write_chorus(path, seed=0, rate=RATE):
    rng = np.random.default_rng(seed)
    sound = rng.normal(0, 0.01, 30 * RATE)
    for kind, (_, onsets) in CALLS.items():
        for onset in onsets:
            one = call(kind, rng) * rng.uniform(0.05, 0.2)
            sound[round(onset * RATE) :][: len(one)] += one
    soundfile.write(path, sound, rate)
    return path


def boxes(kind, count=3, path="other.wav", label=None, slowing=1):
    pitches, onsets = CALLS[kind]
    return [
        {
            "path": path,
            "onset_s": onset * slowing,
            "offset_s": (onset + SECONDS) * slowing,
            "label": label or kind,
            "Low Freq (Hz)": (min(pitches) - 100) / slowing,
            "High Freq (Hz)": (max(pitches) + 100) / slowing,
        }
        for onset in onsets[:count]
    ]
