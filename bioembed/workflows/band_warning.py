"""Warn when a sound lies mostly above what a species profile or an embedder listens to,
and when a file cannot hold the profile's band."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.text import counted
from bioembed._util.threads import ahead
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode
from bioembed.audio.stft import stft
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset

log = logging.getLogger("bioembed")

_SAMPLE = 32
_MOST_FRAMES = 1 << 18
_FFT = 2048


def warn_of_band(data: Dataset, rates: Mapping[str, int] | None = None) -> None:
    """`rates` are the embedders' sample rates. A sample keeps this quick on a cached run."""
    species = data.species
    _warn_of_low_rates(data)
    ceilings = {f"species '{species.name}'": species.fmax_hz}
    # An embedder that hears the species' whole band would only repeat the warning.
    ceilings |= {
        name: rate / 2 for name, rate in (rates or {}).items() if rate < 2 * species.fmax_hz
    }
    sample = _spread(data.items)
    above = defaultdict(list)
    wide = [item for item in sample if item.audio.sample_rate / 2 > min(ceilings.values())]
    for item, power in zip(wide, ahead(_spectrum, (each.audio for each in wide), 2), strict=True):
        hertz = np.linspace(0, item.audio.sample_rate / 2, len(power))
        for name, ceiling in ceilings.items():
            if power[hertz > ceiling].sum() > power.sum() / 2:
                above[name].append(item.clip.id)
    for name, ids in above.items():
        remedy = (
            "Use --species auto, or set time_expansion in the species profile."
            if name in (rates or {})
            else "Choose a --species with a higher band."
        )
        log.warning(
            "Most of the energy is above the band of %s (up to %g kHz) in %d of %s sampled, "
            "such as %s. %s",
            *(name, ceilings[name] / 1000, len(ids), counted(len(sample), "clip"), ids[0], remedy),
        )


def _warn_of_low_rates(data: Dataset) -> None:
    species = data.species
    narrow = [item for item in data.items if item.audio.sample_rate / 2 < species.fmax_hz]
    if not narrow:
        return
    mixed = len({item.audio.sample_rate for item in data.items}) > 1
    log.warning(
        "%s cannot hold the band of species '%s' (up to %g kHz), such as %s at %s Hz. %s"
        "--species auto uses only the band that all of them hold.",
        *(counted(len(narrow), "clip"), species.name, species.fmax_hz / 1000, narrow[0].clip.id),
        f"{narrow[0].audio.sample_rate:,}",
        "Clips may then be told apart by their sample rate. " * mixed,
    )


def _spread(items: Sequence[Item]) -> list[Item]:
    """Digests are as good as random, and every sample rate takes its turn."""
    by_rate = defaultdict(list)
    for item in sorted(items, key=lambda item: item.audio.key):
        by_rate[item.audio.sample_rate].append(item)
    return list(islice(filter(None, chain(*zip_longest(*by_rate.values()))), _SAMPLE))


def _spectrum(audio: Audio) -> Array:
    """The power from 0 Hz to half the rate, from the middle of a long clip."""
    start = max(audio.start, (audio.start + audio.stop - _MOST_FRAMES) // 2)
    try:
        waveform = decode(replace(audio, start=start, stop=min(audio.stop, start + _MOST_FRAMES)))
    except UnusableAudio:
        return np.empty(0, dtype=np.float32)
    waveform /= np.abs(waveform).max()  # or the squares could overflow
    padded = np.pad(waveform - waveform.mean(), (0, -len(waveform) % _FFT))
    spectra = np.vstack([*stft(padded, np.ones(_FFT, np.float32), _FFT)])
    power: Array = np.square(np.abs(spectra)).sum(axis=0)
    return power
