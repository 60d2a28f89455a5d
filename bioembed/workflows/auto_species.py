"""`--species auto`: measure a profile from the clips themselves, with no labels.

The band comes from where the clips rise above their own background. The hop and the window then
follow from the clips' length and from the period of the band's centre. None of that is fixed in
hertz or in seconds, so recordings that are played ten times faster get a profile that is as much
faster. The time expansion then brings the band's centre to where pretrained models listen.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.fft import next_fast_len

from bioembed._util.limits import LEAST_SAMPLE_RATE
from bioembed._util.threads import ahead
from bioembed.audio.band import FrequencyRange, frequency_range
from bioembed.audio.excerpt import Audio
from bioembed.audio.expansion import expansion_for, expansion_text
from bioembed.audio.files import UnusableAudio
from bioembed.audio.waveforms import waveform_of
from bioembed.core.species import AUTO, Species
from bioembed.core.species_file import save_species
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import in_order_of_sound

log = logging.getLogger("bioembed")

SPECIES_FILE = "species.toml"
_CLIPS_MEASURED = 200
_MOST_SAMPLES = 1 << 21
_BANDS = 64
_LONGEST_WINDOW = 16_384
_FRAMES_IN_A_CLIP = 64
# In periods of the band's centre. At 4 kHz they are 10 ms and 8 ms.
_LONGEST_HOP = 40
_SHORTEST_WINDOW = 32
_NARROWEST_BAND = 3.0
_WIDEST_BAND = 60.0


def measured(data: Dataset, items: Sequence[Item]) -> Dataset:
    """The data set with a species that is measured from some of its clips."""
    return replace(data, species=measured_species(items, AUTO), species_choice="measured")


def measured_unless_named(data: Dataset) -> Dataset:
    return measured(data, data.items) if data.species_choice == "default" else data


def at_rate(species: Species, rate: int) -> Species:
    """The same band, window and hop, for sound at a rate that is no lower."""
    if rate <= species.sample_rate:
        return species
    factor = min(rate / species.sample_rate, _LONGEST_WINDOW / species.n_fft)
    n_fft, hop = round(species.n_fft * factor), round(species.hop * factor)
    return replace(species, sample_rate=rate, n_fft=n_fft, hop=hop)


def announce_species(data: Dataset) -> None:
    """Say what was measured, if anything was."""
    if data.species_choice != "measured":
        return
    species, per_ms = data.species, data.species.sample_rate / 1000
    log.info(
        "Measured from the clips: a band of %g to %g Hz, a window of %.3g ms and a hop of %.3g ms.",
        *(species.fmin_hz, species.fmax_hz, species.n_fft / per_ms, species.hop / per_ms),
    )
    if species.time_expansion != 1:
        log.info(
            "Models of a fixed rate, such as birdnet, hear them %s (time_expansion = %g).",
            *(expansion_text(species.time_expansion), species.time_expansion),
        )
    narrowest = min(data.items, key=lambda item: item.audio.sample_rate)
    rate = narrowest.audio.sample_rate
    if species.fmax_hz > 0.44 * rate and any(i.audio.sample_rate > rate for i in data.items):
        log.warning(
            "The clips have several sample rates. Only the band that all of them hold is used, "
            "which %s (%s Hz) limits. Leave out such files to use more of it.",
            *(narrowest.clip.id, f"{rate:,}"),
        )


def save_measured(data: Dataset, file: Path) -> None:
    """For editing. It follows a run's results, so that a failed run leaves the earlier pair."""
    if data.species_choice == "measured":
        save_species(data.species, file)
        log.info("To change that, edit %s and give it as --species.", file)


def measured_species(items: Sequence[Item], unmeasured: Species) -> Species:
    """`unmeasured` with every sound setting filled in. Only the decoded sounds play a part."""
    audios = [item.audio for item in items]
    rates = Counter(audio.sample_rate for audio in audios)
    ceiling = 0.45 * min(rates)  # resamplers and recorders dull what lies above
    some = in_order_of_sound([_middle(audio) for audio in audios])[:_CLIPS_MEASURED]
    ranges = np.array([*filter(None, ahead(_range_of, some, 2))])
    if not len(ranges):
        ranges = np.array([[ceiling / 30, ceiling / 5, ceiling, 0]])
    bottom, top = _band_of(ranges, ceiling)
    period = 1 / np.clip(np.median(ranges[:, 1]), bottom, top)
    short, seconds = np.quantile([audio.duration_s for audio in audios], [0.05, 0.5])
    hop_s = min(seconds / _FRAMES_IN_A_CLIP, _LONGEST_HOP * period)
    window_s = max(4 * hop_s, min(_SHORTEST_WINDOW * period, seconds / 3))
    window_s = min(window_s, max(short, _SHORTEST_WINDOW * period))  # notes among long calls
    # The recordings' own rate spares resampling, unless most of it would be empty.
    rate = max(rates, key=lambda rate: (rates[rate], rate))
    rate = max(rate // max(int(0.45 * rate / top), 1), LEAST_SAMPLE_RATE)
    n_fft = next_fast_len(int(np.clip(window_s * rate, 64, _LONGEST_WINDOW)), real=True)
    return replace(
        unmeasured,
        sample_rate=rate,
        fmin_hz=_rounded(bottom),
        fmax_hz=min(_rounded(top), rate / 2),
        n_fft=n_fft,
        hop=int(np.clip(round(hop_s * rate), n_fft // 8, n_fft // 2)),
        n_mels=_BANDS,
        time_expansion=expansion_for(1 / period, top, seconds),
    )


def _band_of(ranges: NDArray[np.float64], ceiling: float) -> tuple[float, float]:
    """What most clips span, widened for a rare type: two voiced clips that lie mostly outside."""
    lowest, middle, highest, first_bin = ranges.T
    bottom, top = 0.7 * np.quantile(lowest, 0.08), 1.3 * np.quantile(highest, 0.95)
    # Wind and handling lie below any band, or too low for so short a clip to resolve.
    voiced = (lowest > top / _WIDEST_BAND) & (middle > first_bin)
    if len(below := lowest[voiced & (middle < bottom)]) > 1:
        bottom = 0.7 * np.sort(below)[1]
    if len(above := highest[voiced & (middle > top)]) > 1:
        top = 1.3 * np.sort(above)[-2]
    top = min(top, ceiling)
    return np.clip(bottom, top / _WIDEST_BAND, top / _NARROWEST_BAND), top


def _middle(audio: Audio) -> Audio:
    start = (audio.start + audio.stop - _MOST_SAMPLES) // 2
    if start <= audio.start:
        return audio
    return replace(audio, start=start, stop=start + _MOST_SAMPLES, key=f"{audio.key} middle")


def _range_of(audio: Audio) -> FrequencyRange | None:
    try:
        return frequency_range(waveform_of(audio), audio.sample_rate)
    except UnusableAudio:
        return None


def _rounded(hertz: float) -> float:
    return float(f"{hertz:.3g}")
