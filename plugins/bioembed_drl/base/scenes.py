"""The ways in which a generated sound is analysed: a band, a window, and the grain of its noise.

The generator draws straight into a mel spectrogram, so it has to know what the analysis would do
to a tone and to noise. Time is counted in frames throughout, so one scene stands for any tempo.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bioembed import Species
from bioembed.plugin import log_mel
from bioembed_drl.base.planes import BANDS, Array

# Tones are first put on a grid that is this much finer than the bands.
FINE = 3 * BANDS
SCENES = 48
_NOISE_FRAMES = 1500


@dataclass(frozen=True, eq=False)
class Scene:
    """hertz: the frequency of each step of the fine grid.
    spread: (bands, fine), the power that a tone at each step leaves in each band.
    window: how the power of one instant spreads over frames.
    grain: (bands, frames), the power of white noise, with a mean of 1 in each band.
    """

    hertz: Array
    spread: Array
    window: Array
    grain: Array

    def noise(self, frames: int, rng: np.random.Generator) -> Array:
        start = rng.integers(self.grain.shape[1] - frames)
        return self.grain[:, start : start + frames]


@cache
def scene(number: int) -> Scene:
    rng = np.random.default_rng([7, number])
    top = float(np.exp(rng.uniform(np.log(2500), np.log(16_000))))
    bottom = top / float(np.exp(rng.uniform(np.log(2.5), np.log(40))))
    size = int(np.exp(rng.uniform(np.log(160), np.log(1400)))) // 16 * 16
    hops = 4 if size > 400 else int(rng.integers(4, 9))
    species = Species(
        name="scene",
        sample_rate=round(2.2 * top),
        fmin_hz=bottom,
        fmax_hz=top,
        n_fft=size,
        hop=size // hops,
        n_mels=BANDS,
    )
    white = rng.standard_normal(_NOISE_FRAMES * species.hop).astype(np.float32)
    grain = np.exp(2 * log_mel(white, species))
    hertz = _fine_grid(bottom, top)
    # Analysing a real tone at each step gives the window's leakage and the filters' shapes.
    seconds = np.arange(2 * size) / species.sample_rate
    tones = (np.sin(2 * np.pi * each * seconds).astype(np.float32) for each in hertz)
    spread = np.exp(2 * np.stack([log_mel(tone, species)[:, hops] for tone in tones], axis=1))
    window = np.hanning(hops + 1 + hops % 2)[1:-1] ** 2
    return Scene(
        hertz=hertz,
        spread=spread / np.median(spread.max(axis=0)),
        window=(window / window.sum()).astype(np.float32),
        grain=grain / grain.mean(axis=1, keepdims=True),
    )


def _fine_grid(bottom: float, top: float) -> Array:
    """About evenly spaced in mels: linear in the bass, and logarithmic above."""
    grid: Array = (np.geomspace(bottom + 300, top + 300, FINE) - 300).astype(np.float32)
    return grid
