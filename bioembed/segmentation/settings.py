"""What to search with: that which the user gives, else the species' own, else what is measured."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.core.defaults import DEFAULT_THRESHOLD_DB
from bioembed.core.species import AUTO, GENERIC, Species, Unit
from bioembed.errors import InputError
from bioembed.segmentation.gaps import bout_gap, rarest_gap
from bioembed.segmentation.levels import band_weights, loudness, prominence, without_echoes
from bioembed.segmentation.peak_frequencies import PeakFrequencies, peak_frequencies
from bioembed.segmentation.sampling import commonest_rate, of_each, sample_of
from bioembed.segmentation.spectra import Analysis, frames_for, over_floor
from bioembed.segmentation.statistics import otsu_split, rounded, weighted_quantiles
from bioembed.segmentation.thresholding import Span, joined, notes_in

# In periods of the sounds' centre frequency. At 4 kHz, 4 periods are a millisecond.
_NOTE_WINDOW = 18
_SONG_WINDOW = 128
_STRETCH = 40_000
_SONG_GAP = 2000
_SURELY_A_NOTE = 80
_SURELY_A_SONG = 400
# In lengths of the usual note or song.
_NOTE_GAP = 1 / 15
_SHORTEST = 0.35
_RUN_TOGETHER = 2.5
_MOST_SONG_GAP = 8
_LEAST_ABOVE_NOISE_DB = 10
_TOWARDS_LOUD = {"song": 0.35, "note": 0.6}


@dataclass(frozen=True, kw_only=True)
class GivenSettings:
    """What is known before the recordings are measured. None is yet to be chosen."""

    threshold_db: float | None = None
    gap_s: float | None = None
    min_duration_s: float | None = None
    max_duration_s: float | None = None
    bout_gap_s: float | None = None
    min_bout_s: float | None = None

    def __post_init__(self) -> None:
        if self.threshold_db is not None and not 0 < self.threshold_db < math.inf:
            raise InputError(f"The threshold is {self.threshold_db} dB. Give a number above 0.")
        lengths = {"--gap": self.gap_s, "--min-duration": self.min_duration_s}
        lengths |= {"--bout-gap": self.bout_gap_s, "--min-bout": self.min_bout_s}
        for flag, seconds in lengths.items():
            if seconds is not None and not 0 <= seconds < math.inf:
                raise InputError(f"{flag} is {seconds} s. Give a number of 0 or more.")
        least_s = self.min_duration_s or 0
        if self.max_duration_s is not None and not self.max_duration_s > least_s:
            raise InputError(
                f"Sounds cannot last from {least_s} to {self.max_duration_s} s. Give a "
                "--min-duration of 0 or more, and a --max-duration above it."
            )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`measured` names the fields that come from the recordings. Notes end at `edge_db`, and
    those that last longer than `run_together_s` are cut at their valleys."""

    unit: Unit
    analysis: Analysis
    threshold_db: float = DEFAULT_THRESHOLD_DB
    gap_s: float = 0.0
    min_duration_s: float = 0.0
    max_duration_s: float | None = None
    bout_gap_s: float = 0.0
    min_bout_s: float = 0.0
    edge_db: float = 0.0
    run_together_s: float = 0.0
    measured: tuple[str, ...] = ()


def is_unnamed(species: Species) -> bool:
    return species.name in (GENERIC.name, AUTO.name)


def levels_of(audio: Audio, unit: Unit, analysis: Analysis) -> Iterator[Array]:
    frames = frames_for(audio.sample_rate, analysis)
    if unit == "song":
        return map(prominence, over_floor(audio, frames))
    weights = band_weights(frames.edges_hz, analysis.usual_hz)
    return (loudness(ratios, weights) for ratios in over_floor(audio, frames))


def cut_apart(levels: Iterable[Array], settings: Settings, hop_s: float) -> Iterator[Span]:
    """The notes, with those that are too short still among them."""
    longest = round(settings.run_together_s / hop_s)
    apart = without_echoes(levels, settings.edge_db, longest)
    return notes_in(apart, settings.threshold_db, settings.edge_db, settings.gap_s / hop_s)


def choose_settings(
    audios: Sequence[Audio], species: Species, unit: Unit, given: GivenSettings, threads: int
) -> Settings:
    given = with_species(given, species, unit)
    band = (species.fmin_hz, species.fmax_hz)
    if unit == "song" and not is_unnamed(species):
        window_s = species.n_fft / species.sample_rate
        analysis = Analysis(band_hz=band, window_s=window_s, stretch_s=max(10, 100 * window_s))
        return _overridden(Settings(unit=unit, analysis=analysis), given)
    rate = commonest_rate(audios)
    peaks = peak_frequencies(audios, rate, None if is_unnamed(species) else band, threads)
    analysis = _analysis(unit, peaks, rate)

    def measure(audio: Audio) -> tuple[Array, float]:
        levels = np.concatenate([np.empty(0, np.float32), *levels_of(audio, unit, analysis)])
        return levels, frames_for(audio.sample_rate, analysis).hop_s

    sample = list(of_each(measure, sample_of(audios, analysis.stretch_s), threads))
    noise_db, threshold_db = _noise_and_threshold([levels for levels, _ in sample], unit)
    threshold_db = given.threshold_db or threshold_db
    edge_db = min((noise_db + threshold_db) / 2, threshold_db)
    settings = Settings(unit=unit, analysis=analysis, threshold_db=threshold_db, edge_db=edge_db)
    lengths = _song_lengths if unit == "song" else _note_lengths
    settings = lengths(settings, sample, 1 / peaks.centre_hz, given)
    open_to_choice = ["threshold_db", "gap_s", "min_duration_s"] + ["bout_gap_s"] * (unit == "note")
    measured = [name for name in open_to_choice if getattr(given, name) is None]
    return replace(settings, measured=(*["band_hz"] * is_unnamed(species), *measured))


def with_species(given: GivenSettings, species: Species, unit: Unit) -> GivenSettings:
    """A profile describes its own unit, and the songs or bouts that its notes belong to."""
    least_s = max(species.min_song_s, species.min_duration_s)
    own = {
        "gap_s": species.song_gap_s,
        "min_duration_s": least_s,
        "max_duration_s": species.max_duration_s,
    }
    if is_unnamed(species):
        usual = {"gap_s": GENERIC.song_gap_s, "min_duration_s": GENERIC.min_song_s}
        own = {name: value for name, value in own.items() if value != usual.get(name)}
    elif unit == "note" == species.unit:
        own |= {"bout_gap_s": species.bout_gap_s, "min_bout_s": species.min_bout_s}
    elif unit == "note":
        own = {"bout_gap_s": species.song_gap_s, "min_bout_s": least_s}
    elif species.unit == "note":
        own = {"gap_s": species.bout_gap_s, "min_duration_s": species.min_bout_s}
    return replace(given, **{name: own[name] for name in own if getattr(given, name) is None})


def _overridden(settings: Settings, given: GivenSettings) -> Settings:
    values = {name: value for name, value in vars(given).items() if value not in (None, math.inf)}
    return replace(settings, **values)


def _analysis(unit: Unit, peaks: PeakFrequencies, rate: int) -> Analysis:
    period_s, (low, high) = 1 / peaks.centre_hz, peaks.band_hz
    if unit == "song":
        # The sample may have missed a rare song, and a wider band costs a song's prominence little.
        band = min(low, max(low / 2, rate / 100)), max(high, min(2 * high, 0.45 * rate))
        return Analysis(
            band_hz=band, window_s=_SONG_WINDOW * period_s, stretch_s=_STRETCH * period_s
        )
    return Analysis(
        band_hz=peaks.band_hz,
        window_s=max(_NOTE_WINDOW * period_s, 12 / (high - low)),
        hops_in_a_window=4,
        smoothing=1,
        stretch_s=_STRETCH * period_s,
        floor_percentile=10,  # notes may fill most of a recording that song has triggered
        usual_hz=peaks.usual_hz,
    )


def _noise_and_threshold(sample: Sequence[Array], unit: Unit) -> tuple[float, float]:
    """The threshold lies between the quiet and the loud frames, out of the reach of noise."""
    levels = np.concatenate([np.empty(0, np.float32), *sample])
    levels = levels[levels > -DEFAULT_THRESHOLD_DB]  # lower ones are digital silence
    # Where there is nothing but sounds and digital silence, there is no noise to tell them from.
    if len(levels) < 2 or np.percentile(levels, 5) > DEFAULT_THRESHOLD_DB:
        return 0.0, DEFAULT_THRESHOLD_DB
    _, quiet, loud = otsu_split(np.sort(levels))
    noise = float(np.median(levels[levels <= quiet]))
    least = DEFAULT_THRESHOLD_DB if unit == "song" else noise + _LEAST_ABOVE_NOISE_DB
    return noise, rounded(max(quiet + _TOWARDS_LOUD[unit] * (loud - quiet), least))


def _song_lengths(
    settings: Settings, sample: Sequence[tuple[Array, float]], period_s: float, given: GivenSettings
) -> Settings:
    notes = [(list(notes_in([each], settings.threshold_db)), hop_s) for each, hop_s in sample]
    expected_s = min(_SONG_GAP * period_s, _MOST_SONG_GAP * _usual_length(notes))
    gap_s = rarest_gap(_gaps(notes), expected_s) if given.gap_s is None else given.gap_s
    songs = [(list(joined(sounds, gap_s / hop_s)), hop_s) for sounds, hop_s in notes]
    least_s = rounded(min(_SHORTEST * _usual_length(songs), _SURELY_A_SONG * period_s))
    return _overridden(replace(settings, gap_s=gap_s, min_duration_s=least_s), given)


def _note_lengths(
    settings: Settings, sample: Sequence[tuple[Array, float]], period_s: float, given: GivenSettings
) -> Settings:
    def notes(settings: Settings) -> list[tuple[list[Span], float]]:
        return [(list(cut_apart([levels], settings, hop_s)), hop_s) for levels, hop_s in sample]

    usual_s = min(_usual_length(notes(settings)), settings.analysis.stretch_s)
    settings = replace(
        settings,
        gap_s=rounded(_NOTE_GAP * usual_s),
        run_together_s=rounded(_RUN_TOGETHER * usual_s),
    )
    found = notes(_overridden(settings, given))
    least_s = rounded(_shortest_note(found, min(_SHORTEST * usual_s, _SURELY_A_NOTE * period_s)))
    bout_gap_s = bout_gap(_gaps(found), _SONG_GAP * period_s)
    return _overridden(replace(settings, min_duration_s=least_s, bout_gap_s=bout_gap_s), given)


def _shortest_note(sample: Sequence[tuple[Sequence[Span], float]], expected_s: float) -> float:
    """Short sounds are clicks, unless many are as loud as the longer ones, as in a fast trill."""
    rows = [((s.stop - s.start) * hop_s, s.peak_db) for sounds, hop_s in sample for s in sounds]
    lengths, peaks = np.reshape(rows, (-1, 2)).T
    if not (lengths >= expected_s).any():
        return expected_s
    loud = lengths[peaks >= np.quantile(peaks[lengths >= expected_s], 0.25)]
    return min(expected_s, 0.7 * float(np.quantile(loud, 0.15)))


def _usual_length(sample: Sequence[tuple[Sequence[Span], float]]) -> float:
    """Half of the sounding time lies in longer sounds, so that a host of clicks counts little."""
    lengths = [(each.stop - each.start) * hop_s for sounds, hop_s in sample for each in sounds]
    return weighted_quantiles(lengths, lengths, [0.5])[0] if lengths else math.inf


def _gaps(sample: Sequence[tuple[Sequence[Span], float]]) -> list[float]:
    return [(b.start - a.stop) * hop_s for sounds, hop_s in sample for a, b in pairwise(sounds)]
