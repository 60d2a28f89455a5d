"""A clip's duration, frequencies and entropy, as Raven Pro's manual defines them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bioembed.audio.files import UnusableAudio, decode
from bioembed.audio.spectrogram import spectrogram_of, window_of
from bioembed.core.species import Species
from bioembed.tables.clips import Item
from bioembed.tables.readers.numbers import Numbers, is_missing
from bioembed.tables.readers.table import key

# The headings of a box's edges in a manifest or a Raven table, as `key` writes them.
_EDGES = (("lowhz", "lowfreqhz"), ("highhz", "highfreqhz"))


class Acoustics(NamedTuple):
    """The selection is the whole clip, from `band_low_hz` to `band_high_hz`."""

    duration_90_s: float
    peak_freq_hz: float
    freq_5_hz: float
    center_freq_hz: float
    freq_95_hz: float
    bandwidth_90_hz: float
    agg_entropy_bits: float
    avg_entropy_bits: float
    band_low_hz: float
    band_high_hz: float


def measure_clip(item: Item, species: Species) -> Acoustics:
    """Raises `UnusableAudio`. Frames overlap by half, which is Raven's default."""
    rate = item.audio.sample_rate
    low, high = item.audio.band_hz or _box(item) or (species.fmin_hz, species.fmax_hz)
    band, window = (low, min(high, rate / 2)), window_of(species, rate)
    found = spectrogram_of(decode(item.audio), rate, window, window // 2, band)
    spectrum = found.power.sum(axis=0, dtype=np.float64)
    envelope = found.power.sum(axis=1, dtype=np.float64)
    if not 0 < spectrum.sum() < math.inf:
        raise UnusableAudio("silent in its band")
    start, end = found.seconds[_dividing(envelope, 0.05, 0.95)].tolist()
    lowest, middle, highest = found.hertz[_dividing(spectrum, 0.05, 0.5, 0.95)].tolist()
    return Acoustics(
        duration_90_s=end - start,
        peak_freq_hz=float(found.hertz[found.power.max(axis=0).argmax()]),
        freq_5_hz=lowest,
        center_freq_hz=middle,
        freq_95_hz=highest,
        bandwidth_90_hz=highest - lowest,
        agg_entropy_bits=float(_bits(spectrum)),
        avg_entropy_bits=float(_bits(found.power[envelope > 0]).mean()),
        band_low_hz=band[0],
        band_high_hz=band[1],
    )


def _box(item: Item) -> tuple[float, float] | None:
    """The band that an annotator drew, if the clip came with one, in true frequencies."""
    given = {key(name): text for name, text in item.clip.extra.items() if not is_missing(text)}
    texts = [next((given[name] for name in names if name in given), "") for names in _EDGES]
    if not all(texts):
        return None
    try:
        low, high = map(Numbers(texts).read, texts)
    except ValueError as error:
        raise UnusableAudio(f"its band is {texts[0]} to {texts[1]} Hz, {error}") from error
    return (low * item.audio.expansion, high * item.audio.expansion) if 0 <= low < high else None


def _dividing(energy: NDArray[np.float64], *shares: float) -> NDArray[np.intp]:
    """The first places by which these shares of the energy have been passed."""
    return np.searchsorted(np.cumsum(energy), [share * float(energy.sum()) for share in shares])


def _bits(power: NDArray[np.floating]) -> NDArray[np.floating]:
    shares = power / power.sum(axis=-1, keepdims=True)
    bits: NDArray[np.floating] = -(shares * np.log2(np.maximum(shares, 1e-30))).sum(axis=-1)
    return bits
