"""The sounds that a user shows, and copies of them as they would be found in the recordings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import uniform_filter

from bioembed._util.arrays import Array
from bioembed.audio.band import Band, frequency_range
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, resample
from bioembed.audio.stft import hann, inverse_stft, stft
from bioembed.segmentation.spectra import MOST_SAMPLES

# A copy differs from its example in speed by about this share, and stands this far above the noise.
_SPEED = 0.04
_FAINTEST_DB, _LOUD_DB = 8, 26
_PLACES_TRIED = 6
_BAND_EDGE = 0.1


@dataclass(frozen=True, kw_only=True)
class Example:
    """The sound lies from `start` to `stop` in `waveform`, which may hold its surroundings too."""

    waveform: Array
    rate: int
    start: int
    stop: int
    band_hz: Band
    pause_s: float
    wanted: bool
    box: Audio | None  # where it lies in a recording, if it was boxed there

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) / self.rate


@dataclass(frozen=True)
class Mixture:
    """Background, with a copy of an example from `start` to `stop`."""

    waveform: Array
    rate: int
    start: float
    stop: float


def read_example(audio: Audio, *, boxed: bool, wanted: bool) -> Example:
    """A box is taken at its word. A whole file is trimmed, and a missing band is measured."""
    if audio.stop - audio.start > MOST_SAMPLES:
        raise UnusableAudio(
            f"at {audio.duration_s:.0f} s it is too long for an example; box single sounds in it"
        )
    audio, band_hz = replace(audio, band_hz=None), audio.band_hz
    waveform = decode(audio)
    if len(waveform) < 64:
        raise UnusableAudio("it is too short for an example")
    waveform = waveform / np.abs(waveform).max()
    low, high = band_hz or (0, np.inf)
    if low <= 0 or high >= 0.49 * audio.sample_rate:  # as when only times were marked
        low, high = _band_of(waveform, audio.sample_rate, (low, high))
    start, stop, pause = _sounding(in_band(waveform, audio.sample_rate, (low, high)))
    if boxed:
        start, stop = 0, len(waveform)
        with suppress(UnusableAudio):  # the file may end there
            margin = min(stop // 2, audio.start)
            wider = decode(replace(audio, start=audio.start - margin, stop=audio.stop + margin))
            waveform, start, stop = wider / np.abs(wider).max(), margin, margin + stop
    waveform = _without_background(waveform, start, stop)
    fade = max(min(start, len(waveform) - stop) // 2, len(waveform) // 100, 1)
    place = np.arange(len(waveform))
    waveform = waveform * np.sin(np.pi / 2 * (np.minimum(place, place[::-1]) / fade).clip(0, 1))
    return Example(
        waveform=waveform.astype(np.float32),
        rate=audio.sample_rate,
        start=start,
        stop=min(stop, len(waveform)),
        band_hz=(low, high),
        pause_s=pause / audio.sample_rate,
        wanted=wanted,
        box=audio if boxed else None,
    )


def _band_of(waveform: Array, rate: int, within: Band) -> Band:
    """The sound's range with some room around it, as a person would box it."""
    if (found := frequency_range(waveform, rate, within)) is None:
        raise UnusableAudio("it is too short for its band to be measured; give its frequencies")
    low, _, high, step = found
    return max(0.9 * low - step, step / 2), min(1.1 * high + step, 0.48 * rate)


def _sounding(waveform: Array) -> tuple[int, int, int]:
    """The first and last moment that is nearer the loudest than the quietest, and the longest
    pause between them."""
    step = max(len(waveform) // 100, 1)
    power = np.square(waveform[: len(waveform) // step * step]).reshape(-1, step).mean(axis=1)
    least = np.clip(np.sqrt(np.quantile(power, 0.1) * power.max()), *power.max() / [300, 4])
    loud = np.flatnonzero(power >= least)
    pause = int(np.diff(loud).max(initial=1)) - 1
    return int(loud[0]) * step, (int(loud[-1]) + 1) * step, pause * step


def _without_background(waveform: Array, start: int, stop: int) -> Array:
    """Take away the noise that is heard around the sound, or a loud copy would bring it along."""
    size = 1 << int(np.clip(np.log2((stop - start) / 12), 5, 13))
    hop, window = size // 4, hann(size)
    padded = np.pad(waveform, (size // 2, size // 2 + -len(waveform) % hop))
    spectra = np.vstack([*stft(padded, window, hop)])
    places = hop * np.arange(len(spectra))
    around = ((places < start) | (places > stop)) & (places > 0) & (places < len(waveform))
    if around.mean() < 0.15:
        return waveform
    power = uniform_filter(np.square(np.abs(spectra)), 3)
    noise = 2.5 * np.quantile(power[around], 0.3, axis=0)
    kept = (1 - noise / np.maximum(power, 1e-30)).clip(0.05)
    return inverse_stft(spectra * kept, window, hop)[size // 2 :][: len(waveform)]


def in_band(waveform: Array, rate: int, band_hz: Band, outside: float = 0.0) -> Array:
    """The waveform, with its amplitude beyond the band multiplied by `outside`."""
    size, (low, high) = next_fast_len(len(waveform), real=True), band_hz
    hertz = np.fft.rfftfreq(size, 1 / rate)
    depth = np.minimum(hertz - low, high - hertz) / (_BAND_EDGE * (high - low))
    gain = (depth + 1).clip(outside, 1).astype(np.float32)
    heard: Array = irfft(rfft(waveform, size) * gain, size)[: len(waveform)]
    return heard


def augmented_copies(
    example: Example,
    backgrounds: Sequence[tuple[Array, int]],
    loudest_db: float,
    rng: np.random.Generator,
) -> Iterator[Mixture]:
    """Endless copies, each in a quiet place of the recordings that are to be searched.

    They teach what the sound passes like against that background, and that its own is no cue.
    """
    while True:
        background, rate = backgrounds[int(rng.integers(len(backgrounds)))]
        sound = resample(example.waveform, example.rate, round(rate * rng.lognormal(0, _SPEED)))
        scale, margin = len(sound) / len(example.waveform), len(sound)
        start, stop = example.start * scale, example.stop * scale
        mixture, noise = quiet_place(background, rate, example.band_hz, 3 * len(sound), rng)
        level = in_band(sound, rate, example.band_hz)[int(start) : int(stop) + 1].std()
        gain = (
            noise
            / max(level, 1e-6)
            * 10 ** (rng.uniform(_FAINTEST_DB, max(loudest_db, _LOUD_DB)) / 20)
        )
        mixture[margin : margin + len(sound)] += np.float32(gain) * sound
        yield Mixture(mixture, rate, margin + start, margin + stop)


def quiet_place(
    background: Array, rate: int, band_hz: Band, length: int, rng: np.random.Generator
) -> tuple[Array, float]:
    """The quietest of a few places that are not digital silence, and its amplitude in the band."""
    if len(background) <= length:
        background = np.pad(background, (0, length + 1 - len(background)), "reflect")
    starts = rng.integers(len(background) - length, size=_PLACES_TRIED)
    places = [background[start : start + length] for start in starts]
    levels = [
        in_band(place[length // 3 : -length // 3], rate, band_hz).std()
        if np.count_nonzero(place) > length / 2
        else 0
        for place in places
    ]
    if not any(levels):
        return rng.normal(0, 1e-5, length).astype(np.float32), 1e-4
    best = min(np.flatnonzero(levels).tolist(), key=levels.__getitem__)
    return places[best].copy(), float(levels[best])
